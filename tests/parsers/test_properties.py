"""Seeded: how the bytes arrive changes nothing, and no input crashes a parser."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest

from condortop.parsers import address
from condortop.parsers.errors import UsageError
from condortop.parsers.logs.line_kinds import kinds_of_lines
from condortop.parsers.paste import mail
from condortop.parsers.paste.logs import extract
from condortop.parsers.record import EVENT, MASTER, NEGOTIATOR, SCHED, SHADOW, START, STARTER
from condortop.parsers.shapes.table import OWN_SHAPES
from condortop.parsers.stamps import StampReader, Zone
from condortop.parsers.tools import classad
from condortop.parsers.user_input import host_list, ranges, selectors
from condortop.parsers.user_input.filters import parse_filter
from tests.parsers.helpers import parse, splitter, utc
from tests.parsers.test_records import DUMP, HELD
from tests.parsers.test_secrets import SECRETS

KINDS = (SCHED, SHADOW, START, STARTER, MASTER, NEGOTIATOR, EVENT)
STAMPS = ("01/02/25 03:04:%02d", "1/2 03:04:%02d", "17357870%02d.250", "2025-01-02T03:04:%02d+0100")
IDS = {SHADOW: ["(12.0) (410): ", "(?.?) (411): ", ""], START: ["slot1_2: ", ""]}
ODD = [*"\0\r\n\t\x1a\x1b\ufeff\u2028²٣ſİ#[]{}()<>\"'\\%*:,!@.- ", "9" * 30, "9" * 5000, "-1", "nan", "\n\n", "&#x0;"]


def entry(rng, kind):
    """One write of a daemon's, or several that ran into each other."""
    if kind == EVENT:
        return rng.choice(list(HELD.values())).encode()
    stamp = rng.choice(STAMPS) % rng.randrange(60)
    line = f"{stamp} {rng.choice(IDS.get(kind, ['(pid:7) ', '']))}{rng.choice(OWN_SHAPES[kind]).example}"
    forms = [
        f"{line}\n",
        f"{line}\r\n",
        f"{line}\n\tmore ünïcödé\n\nA = 1\n",
        f"{line}\n{DUMP}\n",
        f"{line} {rng.choice(SECRETS)[0]}\n",
        f"{stamp} ** PID = 410{line}\n RealUID = 0\n",
        f"{stamp} ** PID = 410{line}\n{line}\n RealUID = 0\n",
        f"\x1a{line}\n",
        f"\0\0{line}\n",
    ]
    if rng.random() < 0.01:
        forms = ["\0" * 300_000 + f"{line}\n", line + rng.choice("\0xé") * rng.choice([40_000, 300_000]) + "\n"]
    return rng.choice(forms).encode()


def summary(records):
    return [(r.text, r.time, r.at - records[0].at, r.pid, r.job, r.slot, r.kind, r.given) for r in records]


@pytest.mark.parametrize("kind", KINDS)
def test_any_split_into_chunks_and_files_gives_the_same_records(kind):
    for seed in range(60):
        rng = random.Random(seed)
        entries = [entry(rng, kind) for _ in range(30)]
        rotations = sorted({0, len(entries), *rng.sample(range(len(entries)), rng.randrange(4))})
        reader, records = splitter(kind), []
        for number, (first, last) in enumerate(pairwise(rotations)):
            data, at = b"".join(entries[first:last]), 0
            while at < len(data):
                chunk = data[at : at + rng.choice([1, 2, 7, 60, 500, 9000])]
                records += reader.feed(f"file{number}", (number << 40) + at, chunk, adjoins=not at)
                at += len(chunk)
        assert summary(records + reader.flush(final=True)) == summary(parse(b"".join(entries), kind)), seed


def mangled(rng, text):
    for _ in range(rng.randrange(1, 5)):
        at, source = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        piece = rng.choice([rng.choice(ODD), rng.choice(ODD), "", text[source : source + rng.randrange(40)]])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 2, 9]) :]
    return text


@pytest.mark.parametrize("kind", KINDS)
def test_no_log_crashes_its_parser(kind):
    for seed in range(400):
        rng = random.Random(seed)
        data = "".join(mangled(rng, entry(rng, kind)[:900].decode(errors="ignore")) for _ in range(5)).encode()
        for record in parse(data + rng.randbytes(rng.randrange(50)), kind):
            assert record.time >= 0 and "\0" not in record.message
            for field in record.shape.regex.groupindex if record.shape else ():
                assert isinstance(record.get(field), str)


def test_no_paste_crashes_its_parser():
    found = 0
    for seed in range(300):
        rng = random.Random(seed)
        lines = b"".join(entry(rng, rng.choice(KINDS))[:900] for _ in range(4)).decode(errors="ignore").split("\n")
        quote = rng.choice(["", "> ", "  ", "ShadowLog:12:"])
        top = "Date: Thu, 2 Jan 2025\nMIME-Version: 1.0\n\n<pre>My StarterLog.slot1, $CondorVersion: 6.8.0 Jul 19 2006"
        text = mail.plain_text("\n".join(mangled(rng, line) for line in [top, *(quote + x for x in lines)]).encode())
        latest = mail.last_sent(text) or mail.last_built(text) or utc("2025-06-01")
        kinds_of_lines(text.split("\n"))
        found += len(extract(text, StampReader(Zone(), latest)))
    assert found > 300


@pytest.mark.parametrize(
    ("read", "examples"),
    [
        (selectors.job_selector, ["12.0", "012.000.000", "ap1#12.0#1735786470"]),
        (selectors.slot_selector, ["slot1_1@ep1", "slot1@glidein@ep1"]),
        (lambda text: selectors.moment(text, 1735786470), ["1h30m", "14:30", "0001-01-01T00:00", "1/2/25 03:04:05"]),
        (parse_filter, ["owner:bio,phys exit:!0 host:ep* since:30m", "state:held !word attempts:>1"]),
        (ranges.expand, ["ep[01-40,7]", "r[1-2]n[1-3]:/log", "[2001:db8::5]"]),
        (
            lambda text: host_list.entries(text.encode()),
            ["ap1 # submit\n'ep[1-3]'\r\n", "[a]\nep[1:3]:22 ansible_user='x'\n[a:vars]\nb=1"],
        ),
        (classad.parse_ads, ['Owner = "a\\"b\\x41\\u00e9"\nRequirements = (A == 1) && B\n']),
        (lambda text: classad.parse_table(text, ("A", "B")), ["1\tundefined\n2\tx\n"]),
        (classad.parse_totals, ["Total for all users: 3 jobs; 1 idle, 1 running, 1 held"]),
        (address.address, ["<[2001:db8::5]:9618?addrs=192.0.2.5-9618&alias=ep.example.org>"]),
    ],
    ids=["job", "slot", "moment", "filter", "range", "hosts", "ad", "table", "totals", "address"],
)
def test_what_is_typed_or_printed_is_read_or_refused_in_words(read, examples):
    rng, accepted = random.Random(1), 0
    for _ in range(500):
        with suppress(UsageError):
            accepted += read(mangled(rng, rng.choice(examples))) is not None
    assert accepted
