"""A table finds every wording of a shape, not only its example's."""

import pytest

from condortop.parsers.shapes.shape import Shape
from condortop.parsers.shapes.table import ShapeTable


@pytest.mark.parametrize(
    ("pattern", "messages"),
    [
        (r"(?:Lost|Dropped) the claim", ["Lost the claim", "Dropped the claim"]),
        (r"Lost it|Dropped it", ["Lost it", "Dropped it"]),
        (r"(?:ERROR: )?(?P<reason>cannot run)", ["ERROR: cannot run", "cannot run"]),
        (r"[Tt]imed out", ["Timed out", "timed out"]),
        (r"Jobs? gone", ["Job gone", "Jobs gone", "Job\n   gone"]),
        (r"(?i:done) <job>", ["DONE 1.0", "done 1.0"]),
        (r"\*{0,3}x", ["x", "**x"]),
        (r"<slot> is broken", ["slot1 is broken", "vm2 is broken"]),
    ],
)
def test_every_wording_is_found(pattern, messages):
    shape = Shape("cause", pattern, messages[0])
    table = ShapeTable([Shape("state", r"Changing state", "Changing state"), shape])
    assert [table.find(message) for message in messages] == [shape] * len(messages)
    assert table.find("Something else") is None


def test_a_misspelt_field_fails_when_its_table_is_made():
    with pytest.raises(ValueError, match="onwer"):
        ShapeTable([Shape("owner", r"Remote owner is (?P<onwer>\S+)", "Remote owner is ada")])
