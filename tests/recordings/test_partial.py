"""Seeded: with any logs dropped or cut at the start, whatever is still said is true of the whole."""

import random
import re
import tarfile
from pathlib import Path

import pytest

from condortop.core.sources.demo import RECORDING, WORKFLOWS
from tests.diagnose.test_production import CASES, files_of
from tests.support.logs import read
from tests.support.partial import untrue

ARCHIVES = {path.name: path for path in [*sorted(Path(__file__).parent.glob("*.tar.xz")), RECORDING, WORKFLOWS]}
_LOG = re.compile(r"(?:Sched|Shadow|Start|Starter|Negotiator|Master)Log|Ads$|\.log$")
_ROTATED = re.compile(r"\.(?:old|\d{8}T\d{6})$")


def files_in(archive):
    """A log's rotated files are put before it, so that a cut takes the oldest lines."""
    files = {}
    with tarfile.open(archive) as opened:
        members = [member for member in opened if _LOG.search(member.name)]
        for member in sorted(members, key=lambda member: (not _ROTATED.search(member.name), member.name)):
            name = _ROTATED.sub("", member.name.removeprefix("logs/"))
            files[name] = files.get(name, "") + opened.extractfile(member).read().decode()
    return files


def kind_of(name):
    return _LOG.search(name)[0]


def part_of(files, rng):
    """Half the time all logs of one kind share their lot, as when only one sort of host can be reached."""
    group = rng.choice([kind_of, str])
    lots = {each: rng.choice([0, 0, 1, 1, rng.random(), rng.random()]) for each in sorted(set(map(group, files)))}
    part = {name: cut(text, lots[group(name)]) for name, text in files.items()}
    return {name: text for name, text in part.items() if text}


def cut(text, share):
    lines = text.splitlines(keepends=True)
    return "".join(lines[int(len(lines) * share) :])


def faults(folder, files, seeds):
    files = {name: text for name, text in files.items() if _LOG.search(name)}
    whole = read(folder / "whole", files)
    assert whole.jobs or whole.findings
    parts = {seed: part_of(files, random.Random(seed)) for seed in seeds}
    found = {seed: list(untrue(read(folder / seed, part), whole)) for seed, part in parts.items() if part}
    return {seed: untruths for seed, untruths in found.items() if untruths}


@pytest.mark.parametrize("case", sorted(path.stem for path in CASES.glob("*.txt")))
def test_a_part_of_a_case(tmp_path, case):
    assert faults(tmp_path, files_of(case), [f"{case}{n}" for n in range(8)]) == {}


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_part_of_a_recording(tmp_path, name):
    assert faults(tmp_path, files_in(ARCHIVES[name]), [f"{name}{n}" for n in range(4)]) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", ARCHIVES)
def test_many_parts_of_a_recording(tmp_path, name):
    assert faults(tmp_path, files_in(ARCHIVES[name]), [f"{name}{n}" for n in range(4, 30)]) == {}
