"""What `condor_q -better-analyze` prints for idle jobs (src/condor_q.V6/jobmatch.cpp)."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

_FIRST_LINE = re.compile(r"^The Requirements expression for job (\d{1,12})\.(\d{1,9}) is", re.M)
# Where a partitionable slot is partly used, a second count is of those that would match if drained.
_CONDITION = re.compile(r"^(\[\d+\]) +(\d{1,12}(?: +\d{1,12}(?=  ))?|never|always) +(\S.*)", re.M)
_STEP = re.compile(r"^ +(\[\d+\]) +: (\S.*)", re.M)
_REFERENCE = re.compile(r"(?<![\w)\]])\[\d+\]")
_COUNT = re.compile(r"^ +(\d{1,12}) (?:slots )?((?:are|reject|match|would) .*)", re.M)
_LAST_COUNT = re.compile(r"are (?:able|available)|match and are willing")
_COUNTS_SLOTS = re.compile(r"Of \d+ slots on ")
_LAST_REJECTION = re.compile(r"^Reason for last match failure: (.*\S)", re.M)
# Released bundles hold this mark in an analysis, so it is part of their format and must not be reworded.
NO_NEGOTIATOR = "The collector lists no negotiator."
NOT_MATCHED = "WARNING: Analysis is only meaningful for Grid universe jobs"
_NONE_MATCHED = "No machines matched the job's constraints"
_NEXT_PART = "The same for the next part of the slots:"
_LONGEST_CONDITION = 400


class Condition(NamedTuple):
    text: str
    parts: tuple[str, ...]
    """If it is an `&&` of conditions that some slot each meets, those."""


class Analysis(NamedTuple):
    job: str
    text: str
    """After it come the knobs of the job's concurrency limits, and `NO_NEGOTIATOR` if that is so."""
    unmet: list[Condition]
    """The conditions that no slot meets, without those that are only one choice among several."""
    is_counted: bool
    """Whether the counts of slots are all there. A paste may end before them."""
    slots: int
    """How many there are."""
    unsuitable: int
    """Slots that the job's Requirements turn down."""
    unwilling: int
    """Slots whose own START turns the job down."""
    matching: int
    """Slots that can run it, now or once their present work is done."""
    willing: int
    """Those of them that are free. Older versions count some busy ones too."""
    offline: int
    """Slots that could run it, on machines that are powered down."""
    tries_draining: bool
    """Whether `matching` takes in partitionable slots that are too full just now. Older versions do not look."""
    last_rejection: str
    largest: dict[str, int]
    """The most of each resource that any slot has in all, such as Memory. condor_status gives these."""
    key_lines: list[str]
    """The conditions that no slot meets, the counts that are not 0, and the last rejection."""
    lacks_negotiator: bool


def parse_analyses(text: str, largest: dict[str, int]) -> dict[str, Analysis]:
    """By job id."""
    starts = list(_FIRST_LINE.finditer(text))
    analyses = {}
    for start, following in zip(starts, [*starts[1:], None], strict=False):
        job_id = f"{int(start[1])}.{int(start[2])}"
        its_text = text[start.start() : following.start() if following else None].strip()
        has_rows = _CONDITION.search(its_text) or _COUNT.search(its_text)
        if "Run analysis summary" in its_text or "did not match any" in its_text or has_rows:
            analyses[job_id] = _analysis(job_id, its_text, largest)
    return analyses


def joined_parts(texts: list[str]) -> str:
    """One job's analyses against each part of the slots, as the text of one analysis."""
    return f"\n\n{_NEXT_PART}\n".join([texts[0], *(text.partition("\n")[2] for text in texts[1:])])


def _analysis(job_id: str, text: str, largest: dict[str, int]) -> Analysis:
    counts = [(int(count), words) for count, words in _COUNT.findall(text)]
    unsuitable = sum(count for count, words in counts if words.startswith("are rejected"))
    unwilling = sum(count for count, words in counts if words.startswith("reject"))
    offline = sum(count for count, words in counts if "offline" in words)
    # An offline slot is counted twice: as offline, and as willing.
    can_run = ("match", "would", "are able", "are available")
    fitting = sum(count for count, words in counts if words.startswith(can_run)) - offline
    matching = max(fitting - offline, 0)
    rejection = _LAST_REJECTION.search(text)
    return Analysis(
        job=job_id,
        text=text,
        unmet=_unmet_in_all(list(map(_unmet, text.split(_NEXT_PART)))),
        is_counted="did not match any" in text or any(_LAST_COUNT.match(words) for _, words in counts),
        slots=unsuitable + unwilling + matching + offline,
        unsuitable=unsuitable,
        unwilling=unwilling,
        matching=matching,
        willing=max(sum(count for count, words in counts if _LAST_COUNT.match(words)) - offline, 0),
        offline=offline,
        tries_draining=bool(_COUNTS_SLOTS.search(text)),
        last_rejection=rejection[1] if rejection else "",
        largest=largest,
        key_lines=_key_lines(text),
        lacks_negotiator=text.endswith(NO_NEGOTIATOR),
    )


def unmet_conditions(text: str) -> list[str]:
    return [condition.text for condition in _unmet(text)]


def _is_none(counts: str) -> bool:
    return set(counts.split()) <= {"0", "never"}


def _key_lines(text: str) -> list[str]:
    """The parts of the slots are told as one: their counts are added up, and what they all fail comes once."""
    parts = [[row[0] for row in _CONDITION.finditer(part) if _is_none(row[2])] for part in text.split(_NEXT_PART)]
    common = [row for row in parts[0] if all(row in part for part in parts)]
    unmet = common or [row for part in parts if all(parts) for row in part]
    slots: Counter[str] = Counter()
    for row in _COUNT.finditer(text):
        slots[text[row.end(1) : row.end()]] += int(row[1])
    counts = [f"{count}{words}" for words, count in slots.items() if count]
    return list(dict.fromkeys(" ".join(line.split()) for line in unmet + counts + _LAST_REJECTION.findall(text)))


def _unmet_in_all(parts: list[list[Condition]]) -> list[Condition]:
    """If each part of the slots fails a condition of its own, no slot meets these together."""
    common = [condition for condition in parts[0] if all(condition in part for part in parts)]
    if common or not all(parts):
        return common
    each = tuple(dict.fromkeys(part[0].text for part in parts))
    return [Condition(" && ".join(each), each)]


def _unmet(text: str) -> list[Condition]:
    rows = [(step, count, condition.strip()) for step, count, condition in _CONDITION.findall(text)]
    written: dict[str, str] = {}
    steps = dict(_STEP.findall(text)) | {step: condition for step, _, condition in rows}
    for step in sorted(steps, key=lambda step: int(step[1:-1][:9])):  # a step refers only to earlier ones
        whole = _REFERENCE.sub(lambda found: written.get(found[0], found[0]), steps[step])
        written[step] = whole[:_LONGEST_CONDITION]
    empty = {step for step, count, _ in rows if _is_none(count)}
    choices = {part for condition in steps.values() if "&&" not in condition for part in _REFERENCE.findall(condition)}
    unmet = []
    for step, _, condition in rows:
        parts = _REFERENCE.findall(condition)
        follows_from_a_part = "&&" in condition and not empty.isdisjoint(parts)
        if step in empty and step not in choices and not follows_from_a_part:
            joined = tuple(written.get(part, part) for part in parts) if "&&" in condition else ()
            unmet.append(Condition(written[step], joined))
    if unmet or _NONE_MATCHED not in text:
        return unmet
    # An `||` has no row if the job's own attributes rule out its other choice.
    shown = {step for step, _, _ in rows}
    alternatives = {step: set(_REFERENCE.findall(each)) for step, each in steps.items() if "||" in each}
    return [Condition(written[step], ()) for step, parts in alternatives.items() if set() < parts & shown <= empty]
