"""What a probe brings for a need, when it is more than the need allows or is shared among workers."""

import os
import random
import sys

import pytest

from condortop.parsers.stamps import patterns
from condortop.remote.probe import workers
from condortop.remote.probe.disk import Disk
from condortop.remote.probe.excerpts import excerpts, frames
from condortop.remote.probe.log import Log, MovedError
from condortop.remote.probe.search import Searcher, Stamps

END = 1 << 62
LINES = [f"03/04/25 10:00:00 {'(7.0)' if n % 20 == 0 else '(17.0)'} line {n}\n" for n in range(4001)]
OWN = LINES[::20]


@pytest.fixture
def searcher(tmp_path):
    (tmp_path / "ShadowLog.old").write_text("".join(LINES[:1500]))
    (tmp_path / "ShadowLog").write_text("".join(LINES[1500:]))
    log = Log(Disk(), str(tmp_path), "ShadowLog")
    log.update(Disk().scan(str(tmp_path)))
    return Searcher(log, Stamps(patterns(), ""), END)


def brought(searcher, texts=(), reach=0, most=END, workers=1):
    ranges, cut = excerpts(searcher, {"start": 0, "end": END, "texts": texts, "reach": reach, "most": most}, workers)
    return b"".join(data for _, data in frames(searcher.log, ranges)).decode().splitlines(keepends=True), cut


def test_past_the_limit_the_lines_around_the_middle_hits_go_first(searcher):
    assert brought(searcher, ["7.0"], reach=1000) == (LINES, False)
    lines, cut = brought(searcher, ["7.0"], reach=1000, most=30_000)
    assert cut
    assert len("".join(lines)) < 40_000
    assert [line for line in lines if "(7.0)" in line] == OWN
    assert (lines[:200], lines[-200:]) == (LINES[:200], LINES[-200:])


@pytest.mark.parametrize(("texts", "due"), [(["7.0"], OWN), ([], LINES)])
def test_the_beginning_and_the_end_are_kept_whatever_the_limit(searcher, texts, due):
    for most in random.Random(1).sample(range(300, 5000), 20):
        lines, cut = brought(searcher, texts, most=most)
        assert cut
        assert len("".join(lines)) < most + 100
        assert (lines[:2], lines[-2:]) == (due[:2], due[-2:])
        assert lines == sorted(set(lines), key=lambda line: int(line.split()[-1]))


def test_a_limit_of_one_brings_the_first_hit(searcher):
    assert brought(searcher, ["17.0"], most=1) == ([LINES[1]], False)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("count", [2, 3, 7])
def test_workers_find_each_hit_once_and_report_a_file_that_went(searcher, tmp_path, monkeypatch, count):
    monkeypatch.setattr(workers, "SMALLEST_SHARE", 1000)
    texts = [b"line", b"10:00:00 (17.0) ", b"7.0"]
    assert list(workers.hits_in_parallel(searcher, texts, 0, END, count)) == list(searcher.hits(texts, 0, END))
    (tmp_path / "ShadowLog").write_text("".join(LINES[1500:3900]))
    with pytest.raises(MovedError):
        brought(searcher, ["7.0"], workers=count)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere all threads have one priority")
def test_only_the_search_has_a_low_priority():
    before = os.nice(0)
    assert workers.at_low_priority(lambda: os.nice(0)) == max(before, 10)
    assert os.nice(0) == before
    with pytest.raises(FileNotFoundError):
        workers.at_low_priority(lambda: os.stat(""))
