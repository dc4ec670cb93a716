"""Long runs of what each pattern begins with. A pattern that is worse than linear would not end within the timeout."""

import pytest

from condortop.core.bundle.anonymize import Anonymizer
from condortop.core.sources.saved.prefixed import without_prefixes
from condortop.parsers.paste import mail
from condortop.parsers.paste.jobs import find_jobs
from condortop.parsers.paste.logs import extract
from condortop.parsers.secrets import mask
from condortop.parsers.stamps import StampReader, Zone

RECORD = "01/02/25 03:04:05 Job 1.0 of dmiller@wn9 has --token SEKRET\n"
UNITS = [
    *("a", "A1", "1", " ", "a.", "a-1", "a/", "a:", "::", "@a", "'", '"', "`", "> ", "<a", "[0x", "#1", "#0 a"),
    *("://", "://?", "eyJ", "-key", " -e A=", "env A=", "Env = A='", 'token="', "user ", "StartLog ", '"condor_'),
]


@pytest.mark.slow
@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", UNITS)
def test_a_very_long_line_harms_nothing_around_it(unit):
    text = f"{RECORD}\n{unit * (200_000 // len(unit))}\n"
    logs = extract(without_prefixes(mail.plain_text(text.encode())), StampReader(Zone(), 1.8e9))
    assert logs["Log"].startswith(RECORD.strip())
    assert "SEKRET" not in mask(text)
    assert "dmiller" not in Anonymizer([], ["job"], [], [text]).text(text)


OPENINGS = [
    "",
    "Hold reason: ",
    "1.0 a 1/2 03:04 ",
    "[0] 0 ",
    "Condition  Machines Matched\n1 (",
    "-- Schedd: ",
    'A = "',
]


@pytest.mark.slow
@pytest.mark.timeout(60)
@pytest.mark.parametrize("unit", [*UNITS, ") ", "1 ", ": ", "condor_q ", "-anal ", "Error from ", "a" * 70 + "\n"])
def test_a_very_long_line_hides_no_reason_after_it(unit):
    long_lines = "".join(f"{opening}{unit * (100_000 // len(unit))}\n\n" for opening in OPENINGS)
    jobs = find_jobs(f"{long_lines}77.0 via condor_hold (by user bio)\n", RECORD, StampReader(Zone(), 1.8e9))
    assert any("ClusterId = 77" in ad for ad in jobs.ads)
