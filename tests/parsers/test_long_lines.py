"""No pattern is worse than linear.

A line of 32 kB takes a linear pattern about a millisecond and a quadratic one seconds, so one generous bound on this
thread's CPU time tells them apart on any machine.
"""

import re
import time
from functools import partial

import pytest

from condortop.core.evidence.kinds import KINDS, evidence_of
from condortop.core.line import Line
from condortop.parsers import address
from condortop.parsers.logs import notes
from condortop.parsers.logs.line_kinds import kind_of_line
from condortop.parsers.record import EVENT, NOTES, SCHED, SHADOW, START, STARTER
from condortop.parsers.shapes import reasons
from tests.parsers.helpers import parse

LENGTH = 32_000
BLOWN_UP = 0.1
FILLERS = (" ", "\n", "a", "1", "a ", "1.", "<", "(", '"', ":", "a@", "/")
TABLES = {kind.log: kind.shapes.shapes for kind in KINDS if kind.log != EVENT} | {"reasons": reasons.SHAPES}


def blows_up(work, opening, piece):
    """Short lines come first: most patterns are cleared by them, and a bad one is not given a line that takes hours."""
    for length in LENGTH // 16, LENGTH // 4, LENGTH:
        line = opening + piece * (length // len(piece))
        cleared = BLOWN_UP * (length / LENGTH) ** 2
        # The first time may also compile a pattern.
        if seconds(work, line) < cleared or (taken := seconds(work, line)) < cleared:
            return False
        if taken > BLOWN_UP:
            break
    return True


def seconds(work, line):
    began = time.thread_time()
    work(line)
    return time.thread_time() - began


def near_misses(example):
    """Lines that begin like the example and then go on for long, with filler or with their own last words."""
    cuts = [found.start() for found in re.finditer(r"(?<=\w)\W|(?<=\W)\w|$", example)]
    for index, cut in enumerate(cuts):
        own = [example[start:cut] for start in cuts[max(index - 8, 0) : index]]
        for piece in {*FILLERS, *own, example[:cut] or "x"}:
            yield example[:cut], piece


@pytest.mark.parametrize("table", TABLES)
def test_every_shape_is_linear(table):
    slow = {}
    for shape in TABLES[table]:
        # Notes are searched for in a whole mail; all other shapes are matched at the start of a message.
        find = shape.regex.search if table == NOTES else shape.regex.match
        for opening, piece in near_misses(shape.example):
            if blows_up(find, opening, piece):
                slow[shape.pattern] = opening, piece
                break
    assert slow == {}


def test_a_quadratic_pattern_is_noticed():
    assert blows_up(re.compile(r"job \w+.* failed").match, "job ", "a")


STAMP = "01/02/25 03:04:05 "
OPENINGS = {
    SCHED: ["", STAMP, f"{STAMP}(pid:7) ", f"{STAMP}Job 1.0 ", f"{STAMP}Match record (<"],
    SHADOW: [f"{STAMP}(1.0) (7): ", f"{STAMP}(1.0) (7): Job 1.0 going into Hold state: Error from "],
    START: [STAMP, f"{STAMP}slot1", f"{STAMP}slot1: Got activate_claim request from shadow ("],
    STARTER: [f"{STAMP}(pid:7) ", f"{STAMP}(pid:7) Stack dump for process 7\n"],
    EVENT: ["", "012 (001.000.000) 2025-01-02 03:04:05 Job was held.\n\t", "<c>", '{"EventTypeNumber": 5, "a": "'],
}
OWN_FILLERS = (STAMP, "01/02", "(D_ALWAYS) ", "job 1.0 ", "from a", "host: <", '<a n="a"><s>', "CondorScratchDir = ")
LINE_FILLERS = ("\n\ta", "\n ", "\n#0 a", "(_Z", "<a:1?", "@a", "slot1@a.", "starterlog.")


def read_and_show(kind, text):
    records = parse(text, kind)
    for record in records:
        evidence_of(kind).reader(record.origin, lambda job: True).feed([record])
        assert Line(record, 0).brief is not None


@pytest.mark.parametrize("kind", OPENINGS)
def test_splitters_headers_and_readers_are_linear(kind):
    pieces = (*FILLERS, *OWN_FILLERS, *LINE_FILLERS)
    cases = [(opening, piece) for opening in OPENINGS[kind] for piece in pieces]
    assert [case for case in cases if blows_up(partial(read_and_show, kind), *case)] == []


@pytest.mark.parametrize("read", [address.address.__wrapped__, address.is_ip, kind_of_line, notes.frames])
def test_the_small_parsers_are_linear(read):
    pieces = (*FILLERS, *OWN_FILLERS, *LINE_FILLERS)
    cases = [(opening, piece) for opening in ("", "<", "#0 ", STAMP) for piece in pieces]
    assert [case for case in cases if blows_up(read, *case)] == []
