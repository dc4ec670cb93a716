"""What ties each line to its job, in words."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.evidence.span import Role, Span
from condortop.parsers.record import Record


def with_reasons(span: Span, records: list[Record], job_id: str) -> Iterator[tuple[Record, str]]:
    """Each of these records of the span, with its reason."""
    usual = _usual_reason(span, job_id)
    if span.role is Role.QUEUE:
        for record in records:
            yield record, f"names {job_id}" if job_id in record.message else usual
    elif span.role is Role.ACTIVATION:
        yield from _of_activation(span, records, job_id, usual)
    else:
        for record in records:
            yield record, usual


def _of_activation(span: Span, records: list[Record], job_id: str, usual: str) -> Iterator[tuple[Record, str]]:
    """A claim begins before its job and may outlive it."""
    slot = span.slot or "the slot"
    began, ended = span.find("job-id"), span.find("starter-gone")
    for record in records:
        if began and record.position < began.position:
            yield record, f"the claim on {slot} that went on to run {job_id}"
        elif ended and record.position > ended.position:
            yield record, f"the claim on {slot}, whose last job was {job_id}"
        else:
            yield record, usual


def _usual_reason(span: Span, job_id: str) -> str:
    slot = span.slot or "the slot"
    pid = f", pid {span.pid}" if span.pid else ""
    if span.role is Role.STARTER_RUN and not span.job:
        return f"the starter that began on {slot} when {job_id} did"
    reasons = {
        Role.QUEUE: f"about the shadow or the match of {job_id}",
        Role.RUN: f"the shadow of {job_id}{pid}",
        Role.ACTIVATION: f"{slot} while it ran {job_id}",
        Role.REFUSAL: f"{slot} refused a shadow at the moment that the shadow of {job_id} was refused",
        Role.STARTER_RUN: f"the starter of {job_id}{pid}",
        Role.EVENTS: f"an event of {job_id}",
        Role.MATCHES: f"names {job_id} and its schedd",
    }
    return reasons.get(span.role, f"about {job_id}")
