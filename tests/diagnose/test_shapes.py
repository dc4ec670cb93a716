"""The tables of message shapes hold their own examples."""

import pytest

from condortop.core.evidence.kinds import KINDS
from condortop.parsers.shapes import daemon
from condortop.parsers.shapes.table import OWN_SHAPES, table_for


@pytest.mark.parametrize("kind", OWN_SHAPES)
def test_each_example_finds_its_own_shape_even_when_a_mail_wrapped_it(kind):
    for shape in *OWN_SHAPES[kind], *daemon.SHAPES:
        assert table_for(kind).find(shape.example) is shape, shape.example
        opening, _, last = shape.example.rpartition(" ")
        if len(opening) > 4:
            assert table_for(kind).find(f"{opening}\n{last}") is shape, shape.example


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind.log not in OWN_SHAPES], ids=lambda kind: kind.log)
def test_the_examples_of_every_other_kind_of_evidence_match_their_patterns(kind):
    assert [shape.example for shape in kind.shapes.shapes if not shape.regex.match(shape.example)] == []
