import pytest

from condortop.parsers.logs.splitter import CUT_MARK, LONGEST_RECORD
from condortop.parsers.record import EVENT, GAP, SHADOW, START
from tests.parsers.helpers import parse, splitter, texts, utc

A, B = "01/02/25 03:04:05", "01/02/25 03:04:06"
DUMP = """Caught signal 11: si_code=1, si_pid=0, si_uid=0, si_addr=0x0
Stack dump for process 2088 at timestamp 1735787045 (2 frames)
/usr/lib/libcondor_utils.so(dprintf_dump_stack+0x25)[0x7f0000001]
condor_shadow(main+0x10)[0x400001]"""


def test_continuation_lines_stay_with_their_record():
    ad = f'{A} Job ad:\nOwner = "alice"\n\tBacktrace bt:1a2b:12 is\n  RequestMemory = 1'
    assert texts(f"{ad}\n{B} Next\n") == [ad, f"{B} Next"]


def test_a_stack_dump_is_one_record_and_not_the_last_writers():
    before, dump, _ = parse(f"{A} (7.0) (11): Innocent\n{DUMP}\n{B} (8.0) (12): Next\n", SHADOW)
    assert before.message == "Innocent"
    assert (dump.text, dump.job, dump.time) == (DUMP, None, before.time)


def test_two_crashes_in_a_row_are_two_records():
    old_style = DUMP.partition("\n")[2]
    assert texts(f"{DUMP}\n{DUMP}\n{old_style}\n{old_style}\n", SHADOW) == [DUMP, DUMP, old_style, old_style]


def test_lines_before_the_first_header_are_shown():
    assert texts(f"of a cut record\n{A} Next\n") == ["of a cut record", f"{A} Next"]


def test_two_shadows_glued_into_one_line():
    text = f"{A} ** PID = 410{A} (7.0) (411): Request accepted\n RealUID = 0\n{B} Next\n"
    banner, other, _ = parse(text, SHADOW)
    assert banner.text == f"{A} ** PID = 410 RealUID = 0"
    assert (other.job, other.pid, other.message) == ("7.0", 411, "Request accepted")
    assert other.position == text.index(f"{A} (7.0)")


def test_three_shadows_glued_into_one_line():
    text = f"{A} ** PID = 410{A} ** PID = 411{A} (7.0) (412): Text\n RealUID = 0\n RealUID = 0\n"
    assert texts(text, SHADOW) == [
        f"{A} ** PID = 410 RealUID = 0",
        f"{A} ** PID = 411 RealUID = 0",
        f"{A} (7.0) (412): Text",
    ]


def test_a_message_without_its_newline():
    assert texts("1/2 03:04:05 LogonUser failed (err=5)1/2 03:04:06 next\n") == [
        "1/2 03:04:05 LogonUser failed (err=5)",
        "1/2 03:04:06 next",
    ]


@pytest.mark.parametrize("line", ["1/2 03:04:05 ** Log last touched 1/2 03:04:01", f"{A} Lease ends at {B} or so"])
def test_a_time_inside_a_message_is_no_header(line):
    assert texts(line + "\n") == [line]


def test_windows_line_ends_and_a_byte_order_mark():
    assert texts(f"\ufeff{A} One\r\nmore\r\n{B} Two\r\n") == [f"{A} One\nmore", f"{B} Two"]


def test_bytes_that_are_not_utf8_keep_positions_right():
    data = f"{A} caf".encode() + b"\xe9\xff\n" + f"{B} é\n{B} Last\n".encode()
    records = parse(data)
    assert [record.message for record in records] == ["caf\ufffd\ufffd", "é", "Last"]
    assert data[records[2].position :] == f"{B} Last\n".encode()


@pytest.mark.parametrize("chunk", [1000, 1 << 17, 1 << 30])
def test_a_hole_of_nul_bytes_hides_no_record(chunk):
    data = f"{A} One\n".encode() + bytes(300_000) + f"{B} T\0wo\n{B} Three\n".encode()
    reader = splitter()
    records = [r for at in range(0, len(data), chunk) for r in reader.feed("f", at, data[at : at + chunk])]
    assert [record.text for record in records + reader.flush()] == [f"{A} One", f"{B} Two", f"{B} Three"]


@pytest.mark.parametrize("body", ["x" * 1_000_000, "more\n" * 200_000 + "end"], ids=["line", "lines"])
def test_a_huge_record_is_cut_and_says_so(body):
    huge, after = texts(f"{A} {body}\n{B} Next\n")
    assert huge.endswith(CUT_MARK) and len(huge) < LONGEST_RECORD + 100
    assert after == f"{B} Next"


def test_a_half_written_line_waits_for_its_end():
    reader, half = splitter(START), f"{A} slot1: Chang".encode()
    assert reader.feed("f", 0, half) + reader.flush() == []
    (record,) = reader.feed("f", len(half), b"ing state\n") + reader.flush()
    assert (record.position, record.message) == (0, "Changing state")


@pytest.mark.parametrize(("adjoins", "skipped"), [(True, 0), (False, GAP)])
def test_distance_across_a_rotation(adjoins, skipped):
    reader, line = splitter(), f"{A} Text\n".encode()
    old, new = reader.feed("f.old", 0, line) + reader.feed("f", 1 << 40, line, adjoins) + reader.flush()
    assert (old.file, new.file, new.at - old.at) == ("f.old", "f", len(line) + skipped)


HELD = {
    "classic": "012 (007.000.000) 2025-02-16 17:23:19 Job was held.\n\tOut of memory\n\tCode 34 Subcode 0\n...\n",
    "legacy": "012 (007.000.000) 02/16 17:23:19 Job was held.\n\tOut of memory\n\tCode 34 Subcode 0\n...\n",
    "json": '{\n "EventTypeNumber": 12, "Cluster": 7, "Proc": 0, "EventTime": "2025-02-16T17:23:19",\n'
    ' "HoldReason": "Out of memory", "HoldReasonCode": 34\n}\n',
    "xml": '<c>\n<a n="EventTypeNumber"><i>12</i></a><a n="Cluster"><i>7</i></a><a n="Proc"><i>0</i></a>\n'
    '<a n="EventTime"><s>2025-02-16T17:23:19</s></a><a n="HoldReason"><s>Out of memory</s></a>\n'
    '<a n="HoldReasonCode"><i>34</i></a>\n</c>\n',
}


@pytest.mark.parametrize("form", HELD)
def test_every_form_of_the_event_log(form):
    (event,) = parse(HELD[form], EVENT)
    assert (event.job, event.kind, event.time) == ("7.0", "hold", utc("2025-02-16 17:23:19"))
    assert (event.get("reason"), event.number("hold")) == ("Out of memory", 34)


def test_a_tab_left_by_the_message_above_does_not_hide_a_record():
    rule, exit_line = "01/02/25 03:04:05 JOB_TRANSFORM_A setup :\n\tNAME A", "01/02/25 03:09:00 Removing job 1.0"
    quoted = "\t01/01/25 00:00:00 an older line that the message quotes"
    records = parse(f"{rule}\n{quoted}\n\t{exit_line}\n")
    assert [(record.text, record.kind) for record in records] == [(f"{rule}\n{quoted}", ""), (exit_line, "aborted")]
