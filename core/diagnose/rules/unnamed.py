"""Causes in lines that name no job, as in most pasted excerpts and at the start of a rotated log."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.execute_side import attempt_of
from condortop.core.correlate.join.outcome import settle
from condortop.core.diagnose.attempts import attempt_causes, hold_alone, place
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.rules.job.eviction import STALE_ADS
from condortop.core.diagnose.rules.job.holds import removal
from condortop.core.diagnose.sentence import WHERE
from condortop.core.evidence.span import Role, Span, all_of
from condortop.parsers.record import NOTES, SCHED, SHADOW, Record
from condortop.parsers.shapes.names import shapes

_RELAYED = re.compile(r"Error from (?P<slot>[^@\s]+)@(?:\S*@)?(?P<host>[^@\s:]+): ")
_SAME_RUN = 5
_MOST_SPANS = 200
"""Of one slot."""


def _runs(case: Case, spans: list[Span]) -> Iterator[Attempt]:
    starters = [span for span in spans if span.role is Role.STARTER_RUN]
    for span in spans:
        if span.role is Role.REFUSAL:
            if not all("still" in record.text or "again" in record.text for record in span.marks):  # only a delay
                yield Attempt(spans=[span], host=span.origin.host, slot=span.slot, outcome="refused", ending=span.last)
        elif span.role is Role.ACTIVATION:
            starter = next((starter for starter in starters if _fits(case, span, starter)), None)
            starters = [other for other in starters if other is not starter]
            yield attempt_of(span, starter, case.model.clocks)
    yield from (attempt_of(None, starter, case.model.clocks) for starter in starters)


def _fits(case: Case, activation: Span, starter: Span) -> bool:
    if activation.pid and starter.pid:
        return activation.pid == starter.pid
    same_slot = "" in (activation.slot, starter.slot) or activation.slot == starter.slot
    return (
        same_slot
        and case.time(activation.first) - _SAME_RUN <= case.time(starter.last) <= case.time(activation.last) + _SAME_RUN
    )


def _causes(case: Case, spans: list[Span]) -> list[Cause]:
    causes = []
    for run in _runs(case, spans):
        if not run.ending:
            settle(run, False, lambda: 0, case.model.clocks)
        causes += [place(cause, run, "", case) for cause in attempt_causes(run)]
    return causes


def _of_execute_side(case: Case) -> list[Cause]:
    by_place: dict[tuple[str, str], list[Span]] = {}
    for (host, slot), spans in case.model.nameless.items():
        if spans:
            # A paste does not say which slot's StarterLog it quotes.
            key = host, "" if case.model.names.is_loose(host) else slot
            by_place.setdefault(key, []).extend(list(spans)[-_MOST_SPANS:])
    causes = []
    for key, found in by_place.items():
        version = case.model.clocks, [(span.last, span.closed) for span in found]
        causes += case.remembered(("unnamed", key), version, partial(_causes, case, found))
    if not causes:
        return []
    joined = {span for run in case.neighbours for span in run.nameless_spans}
    return [cause for cause in causes if cause.attempt and joined.isdisjoint(cause.attempt.spans)]


def _of_access_point(case: Case, told: set[Record]) -> Iterator[Cause]:
    kinds = shapes("shadow-hung", "shadow-died", "too-many-exceptions", "fatal", "crash", "user-log-failed")
    for reader, records in case.noted(*kinds):
        if reader.origin.kind not in (SCHED, SHADOW):
            continue
        on_purpose = {record.get("pid") for record in reader.noted("shadow-signalled")}
        for record in records:
            if record in told or record.job or (record.is_a("shadow-died") and record.get("pid") in on_purpose):
                continue
            if reader.origin.kind == SHADOW or record.kind == "user-log-failed":
                run = Attempt(shadow=[record], outcome="shadow_exception", ending=record)
            elif record.kind not in ("fatal", "crash"):
                hung = [r for r in reader.noted("child-hung") if r.get("pid") == record.get("pid")]
                run = Attempt(sched=[*hung, record], outcome="lost", ending=record)
            else:
                continue
            yield from (place(cause, run, "", case) for cause in attempt_causes(run))


def _wrong_claim_ids(case: Case, told: set[Record]) -> Iterator[Cause]:
    for reader, records in case.noted("wrong-claim-id", "unknown-claim"):
        for record in all_of([record for record in records if record not in told], "wrong-claim-id"):
            head = "The startd" + WHERE + " refused a schedd that offered the wrong claim id"
            advice = f"The negotiator matched from a stale ad. The refusal hurt no job. {STALE_ADS}"
            run = Attempt(host=reader.origin.host, slot=record.slot or "")
            yield place(Cause("claim-id-mismatch", head, advice, [record], aside=True), run, "", case)
        for record in all_of(records, "unknown-claim"):
            head = "The schedd did not know the claim that a startd's keep-alive named"
            advice = "The startd then drops the claim. That is harmless if its job had already ended."
            yield place(Cause("claim-lost", head, advice, [record], "", INFO, aside=True), None, "", case)


def _of_pasted_reasons(case: Case) -> Iterator[Cause]:
    for reader, records in case.noted("hold", "aborted"):
        for record in records if reader.origin.kind == NOTES else ():
            if cause := hold_alone([record]) if record.is_a("hold") else removal([record]):
                relayed = _RELAYED.match(record.get("reason"))
                run = Attempt(slot=relayed["slot"], host=relayed["host"], outcome="held") if relayed else None
                yield place(cause, run, "", case)


def unnamed_causes(case: Case, told: set[Record]) -> list[Cause]:
    """`told` holds the lines that the jobs' causes have already."""
    causes = [
        cause
        for cause in _of_execute_side(case)
        if cause.attempt and case.has_slot(cause.attempt.host, cause.attempt.slot) and case.covers(cause.time)
    ]
    causes += _of_pasted_reasons(case)
    if case.about_jobs:
        # Whoever cut the excerpt thought that it bears on the job, but no line proves so.
        causes = [
            replace(cause, severity=WARNING if cause.severity == ERROR else cause.severity, aside=True)
            for cause in causes
            if cause.evidence[0].origin.host in case.excerpts
        ]
    told = told.union(*(cause.evidence for cause in causes))
    return [*causes, *_of_access_point(case, told), *_wrong_claim_ids(case, told)]
