"""What condor_q and condor_history add: reasons that are in no daemon log."""

from __future__ import annotations

import re
from dataclasses import replace

from condortop.core.diagnose.attempts import hold_alone
from condortop.core.diagnose.cause import Cause, pattern_of, quote
from condortop.core.diagnose.ending import removal
from condortop.core.diagnose.finding import INFO
from condortop.core.snapshot import Answer
from condortop.parsers.record import EVENT, Origin, Record
from condortop.parsers.shapes.shape import Shape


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


def _better(cause: Cause, answer: Answer) -> Cause | None:
    if cause.kind == "held" and not cause.aside and "daemon log" in cause.detail:
        record = _as_event(answer, "hold", "HoldReason", "LastHoldReason")
        return hold_alone(record) if record else None
    if cause.kind == "removed" and cause.severity == INFO and cause.detail:
        record = _as_event(answer, "aborted", "RemoveReason")
        return removal([record], "{where}{after}") if record else None
    if cause.kind == "never-matched" and answer.analysis:
        unmet = re.search(r"(?m)^\[\d+\]\s+0\s+(\S.*)", answer.analysis)
        return replace(cause, detail=f"no slot meets {quote(unmet[1])}") if unmet else None
    if cause.kind == "evicted" and "only StartLog" in cause.detail:
        record = _as_event(answer, "evicted", "VacateReason")
        return replace(cause, detail=quote(record.text)) if record else None
    return None


def with_answers(causes: list[Cause], answers: dict[str, Answer]) -> list[Cause]:
    """An ad speaks of the latest hold or eviction only."""
    latest = {(cause.label, cause.kind): cause for cause in causes if cause.label in answers}
    mended = {}
    for cause in latest.values():
        answer = answers[cause.label]
        if better := _better(cause, answer):
            detail = f"{better.detail} (from {answer.source})" if better.detail else f"so {answer.source} says"
            key = better.kind, better.head, pattern_of(detail)
            mended[cause] = replace(
                cause, kind=better.kind, head=better.head, advice=better.advice, detail=detail, key=key
            )
    return [mended.get(cause, cause) for cause in causes]
