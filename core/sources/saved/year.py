"""The year of stamps that leave it out, as HTCondor's did before 8.0 and syslog's still do."""

from __future__ import annotations

from condortop.core.sources.saved.found import Found
from condortop.core.sources.saved.kinds import sample_of
from condortop.parsers.paste import mail
from condortop.parsers.paste.lines import time_of
from condortop.parsers.stamps import DAY, LocalZone, StampReader

_FILES_TRIED = 200
_LINES_TRIED = 40
_HALF_A_YEAR = 180 * DAY


def latest(files: list[Found]) -> float | None:
    """The end of the twelve months in which such stamps lie. None to go by each file's own time."""
    with_year: list[float] = []
    without_year: list[float] = []
    times_are_the_logs_own = False
    texts = []
    for file in files[:_FILES_TRIED]:
        text = sample_of(file).text
        texts.append(text)
        stamps = StampReader(LocalZone(), file.mtime + 2 * DAY)
        first = _first_time(text, stamps)
        if first and stamps.yearless:
            without_year.append(first)
            times_are_the_logs_own = times_are_the_logs_own or file.mtime - first < 30 * DAY
        elif first:
            with_year.append(first)
    if with_year:
        return max(with_year) + _HALF_A_YEAR
    if sent := max(filter(None, map(mail.last_sent, texts)), default=None):
        return sent + 2 * DAY
    if times_are_the_logs_own:
        return None
    if built := max(filter(None, map(mail.last_built, texts)), default=None):
        return built + 364 * DAY
    return without_year[0] + _HALF_A_YEAR if without_year else None


def _first_time(text: str, stamps: StampReader) -> float | None:
    times = (time_of(line, stamps) for line in text.split("\n", _LINES_TRIED)[:_LINES_TRIED])
    return next(filter(None, times), None)
