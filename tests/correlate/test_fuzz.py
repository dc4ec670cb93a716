"""Seeded: no order or damage of lines crashes a reader, the join or a rule."""

import random

import pytest

from condortop.core.evidence.kinds import evidence_of
from condortop.core.export.document import document
from condortop.parsers.record import SCHED, SHADOW, START, STARTER
from tests.parsers.test_properties import mangled
from tests.support.logs import read
from tests.support.runs import Logs

HEADERS = {
    f"ap1/{SCHED}": [""],
    f"ap1/{SHADOW}": ["", "(12.0) (410): ", "(12.0) (411): ", "(?.?) (410): "],
    f"ep1/{START}": ["", "slot1: ", "slot1_1: ", "slot1[12.0]: "],
    f"ep1/{STARTER}.slot1": ["", "(pid:77) ", "(pid:78) ", "(pid:77) (12.0) "],
}


def jumbled(rng):
    """Real runs, with examples of any shape thrown in and some lines lost or damaged."""
    logs = Logs()
    for at in range(0, 60, 20):
        logs.claim(at)
        logs.run("12.0", at + 1, at + 10, code=rng.randrange(2), shadow=rng.choice([410, 411]), starter=77)
    for path, headers in HEADERS.items():
        shapes = evidence_of(path.partition("/")[2].partition(".")[0]).shapes.shapes
        for shape in rng.choices(shapes, k=60):
            logs.say(path, rng.randrange(70), rng.choice(headers) + shape.example)
    files = {}
    for path, text in logs.files.items():
        kept = [line for line in text.splitlines() if rng.random() < 0.9]
        files[path] = "".join((mangled(rng, line) if rng.random() < 0.05 else line) + "\n" for line in kept)
    return files


@pytest.mark.parametrize("job", [None, "12.0"])
def test_jumbled_logs_still_give_an_answer(tmp_path, job):
    for seed in range(25):
        told = document(read(tmp_path / str(seed), jumbled(random.Random(seed)), job))
        assert any(each["job"] == "12.0" and each["attempts"] for each in told["jobs"]), seed
