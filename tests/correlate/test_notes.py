"""What a reader keeps for findings, whichever job it is about."""

import pytest

from condortop.core.evidence.reader import Reader
from condortop.parsers.record import SCHED, Origin, Record
from condortop.parsers.shapes.shape import Shape


def test_a_new_shape_is_noted_without_being_listed():
    origin = Origin("ap1", "/log", SCHED, SCHED)
    record = Record(origin, SCHED, 0, 0, 1.0, "Something new", shape=Shape("new", "Something new", "Something new"))
    reader = Reader(origin, None)
    reader.feed([record])
    assert reader.noted("new") == [record]


def test_asking_for_a_shape_that_is_never_noted_fails_loudly():
    with pytest.raises(ValueError, match="job-id"):
        Reader(Origin("ap1", "/log", SCHED, SCHED), None).noted("fatal", "job-id")
