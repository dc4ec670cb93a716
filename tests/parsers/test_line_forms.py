"""Lines that differ only in digits have the same layout and shape, unless a digit matters."""

import random
import re
from dataclasses import replace

import pytest

from condortop.parsers.digits import tells_digits_apart
from condortop.parsers.record import SCHED, SHADOW, START, STARTER
from condortop.parsers.secrets import mask
from condortop.parsers.shapes.names import FIELD_NAMES
from condortop.parsers.shapes.table import table_for
from tests.parsers.helpers import parse

STAMP = "01/05/25 10:00:00 "


def described(record):
    shape = record.shape
    return shape and (shape.name, shape.pattern, shape.tone, {field: record.get(field) for field in FIELD_NAMES})


@pytest.mark.parametrize("kind", [SCHED, SHADOW, START, STARTER])
def test_each_line_gets_the_shape_and_the_fields_that_it_would_get_alone(kind):
    digits, table = random.Random(5), table_for(kind)
    examples = [shape.example for shape in table.shapes if "\n" not in shape.example]
    others = [re.sub(r"\d", lambda _: digits.choice("0139"), example) for example in examples for _ in range(6)]
    records = parse("".join(f"{STAMP}{message}\n" for message in examples + others), kind)
    assert len(records) >= len(examples)
    alone = [replace(record, shape=table.shape_of(record.text, record.body)) for record in records]
    assert list(map(described, records)) == list(map(described, alone))
    assert sum(bool(record.shape and record.shape.places) for record in records) > len(records) / 3


def test_a_field_runs_on_into_a_continuation_line():
    line = f"{STAMP}Job 1.0 going into Hold state (code 13,2): no such\n"
    records = parse(f"{line}{line}\tfile\n{line}", SHADOW)
    assert [record.get("reason") for record in records] == ["no such", "no such file", "no such"]


def test_records_share_their_equal_parts():
    first, second, third = parse(f"{STAMP}Got SIGTERM\n{STAMP}slot1: Changing activity: Idle -> Busy\n" * 2, START)[1:]
    assert first is not third and first.header is third.header and first.rest is third.rest
    assert (second.text, second.message) == (f"{STAMP}Got SIGTERM", "Got SIGTERM")


def test_a_digit_can_decide_a_shape():
    lines = (f"{STAMP}Shadow: Job 1.0 exited, termsig = {signal}, coredump = 0, retcode = 0\n" for signal in (6, 9, 6))
    assert [record.kind for record in parse("".join(lines), SHADOW)] == ["terminated", "", "terminated"]


def test_a_digit_can_decide_a_secret():
    lines = [f"{STAMP}sent Bearer%{code}abcdefgh" for code in (31, 20)]
    assert [record.text for record in parse("\n".join(lines) + "\n")] == [lines[0], mask(lines[1])]
    assert "abcdefgh" not in mask(lines[1])


def test_ten_digits_that_are_no_time_do_not_begin_a_record():
    records = parse("1736071200 first\n9736071200 goes on\n1736071201 third\n")
    assert [record.text for record in records] == ["1736071200 first\n9736071200 goes on", "1736071201 third"]


@pytest.mark.parametrize(
    ("pattern", "does"), [(r"\d{1,12}", False), ("[0-9a-f]{4}", False), ("[1-9]", True), ("status 0", True)]
)
def test_which_patterns_tell_digits_apart(pattern, does):
    assert tells_digits_apart(pattern) is does
