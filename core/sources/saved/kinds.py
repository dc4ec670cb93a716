"""What a saved file is, going by its name and its first lines."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from condortop.core.evidence.kinds import log_by_file_name
from condortop.core.sources.saved.found import Found
from condortop.parsers.logs.cut_events import without_stump
from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.logs.line_kinds import is_structured_event_log, kinds_of_lines
from condortop.parsers.paste import lines as pasted
from condortop.parsers.paste.logs import UNKNOWN_LOG
from condortop.parsers.record import AD, DAGMAN, EVENT, NOTES
from condortop.parsers.tools.classad import holds_job_ads, is_start_of_long_ad
from condortop.remote.probe import prefix
from condortop.remote.probe.contents import SAMPLE
from condortop.remote.probe.rotation import family

_SHORT_FILE = 100
"""Lines. A longer log may have one line of prose in `_LINES_TO_A_STRAY`; a shorter one with prose is a paste."""
_LINES_TO_A_STRAY = 50
_WIDEST_MAIL = 80
_LONGEST_FIRST_AD = 16 << 20


@dataclass(frozen=True)
class Sample:
    name: str
    """Without the suffixes of rotation and packing."""
    text: str
    """The start of the file, without the prefixes of `cat -n`, journalctl and the like."""

    @cached_property
    def lines(self) -> list[str]:
        """Whole lines only, unless there is just one."""
        lines = [line.rstrip("\r").lstrip("\0\ufeff\ufffd") for line in self.text.split("\n")]
        return lines[:-1] or lines

    @property
    def has_old_mac_line_ends(self) -> bool:
        return "\r" in self.text.strip() and "\n" not in self.text


def sample_of(file: Found) -> Sample:
    data = file.sample()
    if len(data) == SAMPLE and is_start_of_long_ad(data.decode("utf-8-sig", "replace")):
        # What shows the ad to be a job's may come after the long attribute.
        further = Sample(family(file.name), file.read(_LONGEST_FIRST_AD).decode("utf-8-sig", "replace"))
        if _ads(further):
            return further
    if not prefix.is_clean(data) and (shared := prefix.of_file(data)):
        data = shared.remove(data)
    return Sample(family(file.name), data.decode("utf-8-sig", "replace"))


def _named_evidence(sample: Sample) -> str | None:
    """Evidence that is no daemon's log, whose `file_name` fits."""
    kind = log_by_file_name(sample.name)
    if kind == DAGMAN and (sample.has_old_mac_line_ends or _was_pasted(sample)):
        return None
    return kind if kind != kind_by_name(sample.name) or kind == NOTES else None


def _was_pasted(sample: Sample) -> bool:
    """Whether it is quoted, or a mailer broke its lines. DAGMan itself indents the line after an error."""
    unstamped = [line for line in sample.lines if line.strip() and not pasted.starts_record(line)]
    is_quoted = not pasted.starts_record(sample.lines[0]) and pasted.are_quoted(unstamped)
    return is_quoted or (bool(unstamped) and max(map(len, sample.lines)) <= _WIDEST_MAIL)


def _structured_event_log(sample: Sample) -> str | None:
    return EVENT if is_structured_event_log(sample.text) else None


def _ads(sample: Sample) -> str | None:
    """A history file, or what condor_q or condor_history printed. A daemon's log may hold whole ads too."""
    return AD if holds_job_ads(sample.lines) and not any(map(pasted.starts_record, sample.lines)) else None


def _stamped_log(sample: Sample) -> str | None:
    """A daemon's log or an event log, with nothing added that has to be taken out again."""
    named = kind_by_name(sample.name)
    if not sample.text.strip():
        return named
    has_colours = "m\x1b[K" in sample.text
    lines = [without_stump(line) for line in sample.lines if line.strip() not in ("", "...")]
    if has_colours or sample.has_old_mac_line_ends or not lines:
        return None
    if named and all(map(pasted.starts_record, lines[: len(lines) // 2 + 1])):
        return named  # most lines are records, whatever the second half holds
    unstamped = [line for line in lines if not pasted.starts_record(line)]
    if len(unstamped) == len(lines):
        return None
    # A daemon's own log can quote a line too, but it opens with a record and has few others.
    is_mostly_records = pasted.starts_record(lines[0]) and len(unstamped) < len(lines) / 2
    if not (named and is_mostly_records) and pasted.are_quoted(unstamped):
        return None
    if named:
        return named
    prose = [line for line in unstamped if line[0] not in " \t" and not pasted.has_no_header(line)]
    if len(prose) > max(len(sample.lines) - _SHORT_FILE, 0) / _LINES_TO_A_STRAY:
        return None
    votes = kinds_of_lines(lines)
    if not votes:
        return UNKNOWN_LOG
    likeliest, count = votes.most_common(1)[0]
    return likeliest if count >= 0.95 * votes.total() else None


RECOGNIZERS: tuple[Callable[[Sample], str | None], ...] = (_named_evidence, _structured_event_log, _ads, _stamped_log)
"""Each returns the kind of evidence that a file holds, or None. The first answer counts.

Such a file is read as it stands. To add a kind of saved file, give its `Evidence` a `file_name`, or add a function here
if it must be told by what it holds. A file that none of them knows is searched for quoted log lines.
"""


def kind_of(file: Found) -> str | None:
    if file.kind is None:
        sample = sample_of(file)
        file.kind = next(filter(None, (recognize(sample) for recognize in RECOGNIZERS)), "")
    return file.kind or None
