"""What an attempt's witnesses say went wrong, in one form, whichever log, event or ad says it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.cause import words
from condortop.core.evidence.span import all_of, first_of
from condortop.parsers.codes import HOLD_CODES
from condortop.parsers.record import EVENT, SCHED, START, Record
from condortop.parsers.shapes import reasons
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import ShapeTable

REASONS = ShapeTable(reasons.SHAPES)
_CARRIERS = shapes("hold", "evicted", "vacate", "remote-error", "shadow-exception", "fatal", "queue-reason")
_RELAYED = re.compile(r"^(?:Error from (?:starter on )?\S+: )+")
_STOPS = shapes("vacate", "shutdown", "killing", "holding", "removing")
_AT_THE_START = shapes(
    "account-failed", "container-failed", "credential-failed", "exec-failed", "setup-failed", "start-failed",
    "stream-failed",
)  # fmt: skip
_MACHINE_POLICY = 21
_AUTHORED = frozenset((1, 3, 5, _MACHINE_POLICY, 26, 27, 1000, 1001))
"""With these codes a user or an admin may have written the reason, so its words prove nothing."""
LAST_MOMENTS = 120
"""Seconds before the end of a run in which an error may have to do with that end."""


class Statement(NamedTuple):
    record: Record
    kind: ShapeName
    """The record's shape, or that of the reason which it carries if HTCondor itself worded that."""
    code: int | None = None
    """A hold or vacate code."""
    reason: re.Match[str] | None = None

    @property
    def text(self) -> str:
        """The part that tells."""
        if self.code and not self.record.get("reason"):
            return HOLD_CODES.get(self.code, "")
        if self.reason is None:
            return _RELAYED.sub("", words(self.record))
        return self.reason.groupdict().get("reason") or self.reason.string

    @property
    def program(self) -> str:
        if self.reason is None:
            return self.record.get("program")
        return self.reason.groupdict().get("program") or ""

    @property
    def relayed(self) -> bool:
        """Whether the access point is passing on the starter's words."""
        return self.record.is_a("remote-error") or bool(_RELAYED.match(self.record.get("reason")))


def statements(attempt: Attempt) -> list[Statement]:
    """The starter's first, as it is nearest to most faults."""
    records = [*_of_starter(attempt.starter), *attempt.sched, *attempt.shadow, *attempt.startd, *attempt.events]
    records += attempt.other_marks
    carriers = {record: _code(record, attempt) for record in all_of(records, *_CARRIERS) if _is_about_the_job(record)}
    authored = _AUTHORED.intersection(carriers.values())
    said = []
    for record in records:
        if record not in carriers:
            said.append(Statement(record, record.kind))
        elif statement := _carried(record, carriers[record], authored):
            said.append(statement)
    return said


def _code(record: Record, attempt: Attempt) -> int | None:
    """A shadow that updates the queue logs the reason and its code on two lines."""
    coded = first_of(attempt.shadow, "queue-code") if record.is_a("queue-reason") else record
    return coded.number("hold") if coded else None


def _is_about_the_job(record: Record) -> bool:
    """A startd's or schedd's fatal error is about that daemon."""
    return not (record.is_a("fatal") and record.origin.kind in (START, SCHED))


def _carried(record: Record, code: int | None, authored: frozenset[int]) -> Statement | None:
    """None for a message that only informs, such as that of a hook which succeeded."""
    if record.origin.kind == EVENT and record.message.startswith(("Message from", "Warning from")):
        return None
    text = _RELAYED.sub("", record.get("reason"))
    shape = REASONS.find(text)
    if shape and not shape.name:
        return None
    # HTCondor's own template for a machine's memory policy is the one authored reason that can be trusted.
    from_template = authored == {_MACHINE_POLICY} and shape is not None and shape.name == "over-memory"
    if shape is None or (authored and not from_template):
        return Statement(record, "vacate" if record.is_a("queue-reason") else record.kind, code)
    return Statement(record, shape.name, code, shape.regex.match(text))


def _of_starter(records: list[Record]) -> Iterator[Record]:
    """Without the failures to start that cannot be why the run ended."""
    last_spawn = max((index for index, record in enumerate(records) if record.is_a("spawned")), default=-1)
    running = stopped = False
    for index, record in enumerate(records):
        kind = record.kind
        if kind in ("spawned", "reaped"):
            running = kind == "spawned"
        elif kind in _STOPS:
            stopped = True
        elif kind in _AT_THE_START and (index < last_spawn or running):
            continue  # a second try worked, or something beside the job failed, such as condor_ssh_to_job
        elif stopped and (kind in _AT_THE_START or record.is_a("hook-failed", "script-failed", "skipped")):
            continue  # the order to stop cut it short
        yield record


def last_error(attempt: Attempt) -> Record | None:
    """The last error that no rule knows, if the starter or else the shadow logged one just before the end."""
    for records in attempt.starter, attempt.shadow:
        end = first_of(records, "start-failed", "skipped", "evicted", "hold", "fatal", "exit", *_STOPS)
        before = records[: records.index(end)] if end else records
        for record in reversed(before):
            if record.is_a("spawned") or (end or records[-1]).time - record.time > LAST_MOMENTS:
                break
            if record.is_a("complaint", "site-message"):
                return record
    return None
