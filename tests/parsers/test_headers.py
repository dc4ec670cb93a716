import pytest

from condortop.parsers.record import SCHED, SHADOW, START, STARTER
from tests.parsers.helpers import parse, utc

WHEN = utc("2025-01-02 02:54:30")
STAMP = "01/02/25 02:54:30"


@pytest.mark.parametrize(
    ("stamp", "later"),
    [
        ("1/2 02:54:30", 0),
        ("01/02 02:54:30", 0),
        ("01/02/25 02:54:30", 0),
        ("01/02/25 02:54:30.123", 0.123),
        ("1/2 02:54:30.123456", 0.123456),
        ("1735786470", 0),
        ("1735786470.123", 0.123),
        ("2025-01-02 02:54:30", 0),
        ("2025-01-02T02:54:30Z", 0),
        ("2025-01-02T03:54:30+0100", 0),
        ("2025-01-02T03:54:30+0100.250", 0.25),
        ("2025-01-01T21:24:30.5-05:30", 0.5),
        ("2025/01/02 02:54:30", 0),
        ("01/02/2025 02:54:30", 0),
        ("02.01.2025 02:54:30", 0),
        ("02-Jan-2025 02:54:30", 0),
        ("Thu Jan  2 02:54:30 2025", 0),
        ("Jan  2 02:54:30", 0),
        ("20250102T025430", 0),
    ],
)
@pytest.mark.parametrize("spaces", [" ", "  "])
def test_forms_of_the_time(stamp, later, spaces):
    (record,) = parse(f"{stamp}{spaces}(pid:7) Started\n")
    assert (record.time - WHEN, record.pid, record.message) == (pytest.approx(later, abs=1e-6), 7, "Started")


@pytest.mark.parametrize(
    ("own_format", "stamp"),
    [
        ('"%d/%m/%y %H:%M:%S "', "02/01/25 02:54:30 "),
        ("%d/%m/%y %H:%M:%S", "02/01/25 02:54:30"),
        ("[%F %T %z]", "[2025-01-02 04:54:30 +0200] "),
        ("%T %a %e %b %Y", "02:54:30 Thu  2 Jan 2025 "),
        ("%D %T %Z", "01/02/25 02:54:30 UTC "),
    ],
)
def test_a_hosts_own_format(own_format, stamp):
    (record,) = parse(f"{stamp}(pid:7) Started\n", own_format=own_format)
    assert (record.time, record.pid, record.message) == (WHEN, 7, "Started")


@pytest.mark.parametrize(
    ("parts", "pid"),
    [
        ("(fd:7)", None),
        ("(pid:15872)", 15872),
        ("(tid:3)", None),
        ("(cid:42)", None),
        ("(bt:1a2b:12)", None),
        ("(D_ALWAYS:2)", None),
        ("(D_SECURITY|D_FAILURE)", None),
        ("(fd:7) (pid:15872) (tid:3) (cid:42) (bt:1a2b:12) (D_ERROR)", 15872),
    ],
)
def test_optional_parts(parts, pid):
    (record,) = parse(f"{STAMP} {parts} (1) Normal\n")
    assert (record.pid, record.message) == (pid, "(1) Normal")


@pytest.mark.parametrize(
    ("kind", "rest", "expected"),
    [
        (SHADOW, "(525.19) (2088): Text", ("525.19", 2088, None, "Text")),
        (SHADOW, "(pid:2088) (D_ALWAYS) (525.19) (2088): Text", ("525.19", 2088, None, "Text")),
        (SHADOW, "(?.?) (2088): Text", (None, 2088, None, "Text")),
        (SHADOW, "(12.0) (2088>2090): Text", ("12.0", 2088, None, "Text")),
        (SHADOW, "(12.0) (2088):Text", ("12.0", 2088, None, "Text")),
        (SHADOW, "Initializing", (None, None, None, "Initializing")),
        (STARTER, "(pid:9) (12.0)  Text", ("12.0", 9, None, "Text")),
        (START, "slot1_3: Text", (None, None, "slot1_3", "Text")),
        (START, "(pid:4) vm2: Text", (None, 4, "vm2", "Text")),
        (START, "gpu1_7: Text", (None, None, "gpu1_7", "Text")),
        (START, "ERROR: Text", (None, None, None, "ERROR: Text")),
        (SCHED, "slot1: Text", (None, None, None, "slot1: Text")),
    ],
)
def test_daemon_ids_and_slots(kind, rest, expected):
    (record,) = parse(f"{STAMP} {rest}\n", kind)
    assert (record.job, record.pid, record.slot, record.message) == expected


@pytest.mark.parametrize("line", [STAMP, f"{STAMP} ", f"{STAMP} (pid:7) ", f"{STAMP} (pid:7)"])
def test_an_empty_message_is_a_record(line):
    _, record = parse(f"{STAMP} Before\n{line}\n")
    assert (record.time, record.message) == (WHEN, "")


def test_the_form_may_change_in_mid_file():
    records = parse("1/2 02:54:30 A\n1735786471 B\n01/02/25 02:54:32.500 (pid:1) C\n2025-01-02 02:54:33 D\n")
    assert [record.time - WHEN for record in records] == [0, 1, 2.5, 3]


@pytest.mark.parametrize("line", ["13/45/25 02:54:30 x", "02/30/25 02:54:30 x", "17357864701 bytes", "1/2 02:54:301"])
def test_what_only_looks_like_a_stamp_starts_no_record(line):
    assert [record.text for record in parse(f"{STAMP} A\n{line}\n")] == [f"{STAMP} A\n{line}"]


@pytest.mark.parametrize("kind", [SCHED, SHADOW, START, STARTER])
def test_a_header_is_read_the_same_after_any_other(kind):
    ends = [
        "",
        " ",
        "+0100 ",
        "UTC ",
        "(pid:7) ",
        "(pid:7) (D_ALWAYS) ",
        "(1.0) ",
        "(1.0) (7): ",
        "slot1: ",
        "slot1: \t",
    ]
    lines = [f"{STAMP} {end}Message\n" for end in ends]

    def fields(record):
        return record.time, record.pid, record.job, record.slot, record.message

    for first in lines:
        for second in lines:
            assert fields(parse(first + second, kind)[1]) == fields(parse(second, kind)[0]), (first, second)
