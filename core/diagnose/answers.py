"""What condor_q and condor_history add: reasons that are in no daemon log."""

from __future__ import annotations

import re
from dataclasses import replace

from condortop.core.diagnose.attempts import hold_alone
from condortop.core.diagnose.cause import Cause, pattern_of, quote
from condortop.core.diagnose.ending import removal
from condortop.core.diagnose.eviction import EVICTED
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.matching import MATCH_ADVICE, REJECTED
from condortop.core.snapshot import Answer
from condortop.parsers.record import EVENT, Origin, Record
from condortop.parsers.shapes.shape import Shape

_DUE = {"1": "never-matched", "3": "removed", "5": "held"}
"""By JobStatus."""


def _as_event(answer: Answer, kind: str, *attributes: str) -> Record | None:
    """An attribute in the form of the event that would carry it, so that the same rules read it."""
    name = next((name for name in attributes if answer.ad.get(name, "undefined") != "undefined"), None)
    if not name:
        return None
    reason = answer.ad[name].strip('"')
    codes = {"hold": answer.ad.get(f"{name}Code", ""), "subcode": answer.ad.get(f"{name}SubCode", "")}
    given = {field: code for field, code in codes.items() if re.fullmatch(r"-?[0-9]{1,9}", code)}
    origin = Origin("", "", EVENT, answer.source)
    return Record(origin, "", 0, 0, 0, reason, shape=Shape(kind, "", ""), given={"reason": reason, **given})


def _unmatched(answer: Answer) -> Cause | None:
    unmet = re.search(r"(?m)^\[\d+\]\s+0\s+(\S.*)", answer.analysis)
    rejected = _as_event(answer, "rejected", "LastRejMatchReason")
    if unmet:
        advice = "Change that condition in the submit file or with condor_qedit, or add a machine that meets it."
        return Cause("never-matched", "No slot can run {job}", advice, [], f"none meets {quote(unmet[1])}")
    if rejected and answer.ad.get("NumJobStarts", "0") == "0":
        return Cause("never-matched", REJECTED, MATCH_ADVICE, [], quote(rejected.text), INFO)
    return None


def _told(answer: Answer, kind: str, placed: bool) -> Cause | None:
    """What the answer says in place of a cause of this kind."""
    if kind == "never-matched":
        return _unmatched(answer)
    if kind == "held":
        record = _as_event(answer, "hold", "HoldReason", "LastHoldReason")
        return hold_alone(record) if record else None
    if kind == "removed":
        record = _as_event(answer, "aborted", "RemoveReason")
        return removal([record], "{where}{after}" * placed) if record else None
    record = _as_event(answer, "evicted", "VacateReason")
    return Cause(kind, EVICTED, "StartLog on that machine has more.", [], quote(record.text)) if record else None


def _leaves_open(cause: Cause) -> bool:
    unsaid = {"held": "the reason is ", "removed": "do not say", "evicted": "can say", "never-matched": ""}
    return cause.kind in unsaid and unsaid[cause.kind] in cause.detail and not cause.aside


def _labelled(told: Cause, answer: Answer, logged: Cause | None, now: float) -> Cause:
    source = f" (from {answer.source})"
    head, detail = (told.head, told.detail + source) if told.detail else (told.head + source, "")
    cause = replace(told, head=head, detail=detail, key=(told.kind, head, pattern_of(detail)), label=answer.job)
    if not logged:
        return replace(cause, evidence=[], time=now)
    severity = logged.severity if logged.kind == "held" else told.severity
    return replace(cause, evidence=logged.evidence, attempt=logged.attempt, time=logged.time, severity=severity)


def with_answers(causes: list[Cause], answers: dict[str, Answer], now: float) -> list[Cause]:
    causes = list(causes)
    for label, answer in answers.items():
        # An ad speaks of the latest hold or eviction only.
        latest = {cause.kind: cause for cause in causes if cause.label == label}
        for logged in filter(_leaves_open, latest.values()):
            if told := _told(answer, logged.kind, bool(logged.attempt)):
                causes[causes.index(logged)] = _labelled(told, answer, logged, now)
        due = _DUE.get(answer.ad.get("JobStatus", ""))
        if due and due not in latest and (told := _told(answer, due, False)):
            causes.append(_labelled(told, answer, None, now))
    return causes
