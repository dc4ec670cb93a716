"""The causes of a job that went by several ids. Each id is judged by itself, and mere echoes are dropped."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from condortop.core.correlate.job import Hop, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import OF_WAITING, Blame, Cause, listed, marks, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.sentence import (
    HAS,
    JOB,
    WAITS,
    WAS,
    Blank,
    ByCount,
    Sentence,
    Words,
    pieces_of,
    render,
)
from condortop.core.diagnose.statements import REASONS
from condortop.core.diagnose.subject import say, subject_of
from condortop.core.evidence.span import Role, all_of
from condortop.parsers.address import host_in, short
from condortop.parsers.labels import id_in
from condortop.parsers.record import Record

_SAME_ORDER = 5


def causes_of_chain(job: Job, case: Case, causes_of: Callable[[Job, Case], Sequence[Cause]]) -> list[Cause]:
    own = {hop: [replace(cause) for cause in causes_of(hop.job, case)] for hop in job.hops if hop.known}
    for hop, causes in own.items():
        if job.state == "completed" and hop.job.ad.number(
            "CompletionDate"
        ):  # a removal after its end is only housekeeping
            causes[:] = [cause for cause in causes if cause.kind != "removed"]
    for hop, causes in own.items():
        if later := hop.later(job.hops):
            _drop_echoes(causes, [own[each] for each in later if each.known], later)
            _drop_effects(causes, [own[each] for each in later if each.known])
    current = _leading_to(job.hops[-1])
    befell: dict[Hashable, list[Hop]] = defaultdict(list)
    for hop, causes in own.items():
        for cause in causes:
            if cause.kind == "removed" and cause.blame is Blame.POLICY and _is_routed_again(hop):
                _advise_on_loop(cause, hop, case)
            if hop.via == "router" and (hop in current or cause.kind not in OF_WAITING):
                befell[cause.key].append(hop)
    for hop, causes in own.items():
        for cause in causes:
            cause.held = cause.held and job.state == "held"
            if cause.severity == ERROR and not cause.held and (hop not in current or job.state == "removed"):
                cause.severity = WARNING
            if cause.held and hop.job.state == "held":
                cause.held_as, cause.released_as = hop.label, _to_release(hop)
            alike = befell[cause.key] if hop.via == "router" else []
            if hop.label != job.label or len(set(alike)) > 1:
                _tell_of(cause, hop, alike or [hop], job, case)
            cause.label, cause.at_fault = job.label, cause.at_fault or hop.label
    kept = [cause for hop, causes in own.items() for cause in causes if hop in current or cause.kind not in OF_WAITING]
    return [*kept, *_waits_at_the_far_end(job, case)]


def _to_release(held: Hop) -> tuple[str, ...]:
    """No edit reaches a copy. A release goes from a grid job to its far job, and from a routed copy to its original."""
    hops = [hop.before for hop in _leading_to(held) if hop.via == "grid" and hop.before]
    hops = [hop for hop in hops if hop.job.state == "held"]
    if held.via != "grid" or not hops:
        hops.insert(0, held)
    return tuple(hop.label for hop in hops)


def _is_routed_again(hop: Hop) -> bool:
    return hop.via == "router" and hop.before is not None and hop.before.job.state in ("idle", "running")


def _advise_on_loop(cause: Cause, hop: Hop, case: Case) -> None:
    """Submitting the job again, as is usual after a removal, would only make a second one that goes round."""
    first = _leading_to(hop)[0].job
    route = f"the route {quote(hop.route)}" if hop.route else "its route"
    cause.advice = (
        "A policy removed the copy, and the job router makes a new one each time. Unless the job fits that policy on "
        f"{route}, this repeats until " + say(case, Command("condor_rm", JOB_IDS), [first.label]) + " ends it."
    )


def _waits_at_the_far_end(job: Job, case: Case) -> Iterator[Cause]:
    """All that can be said of an idle job whose trail ends."""
    last = job.hops[-1]
    if job.state != "idle" or job.attempts or last.known or not last.witness or last.via != "grid":
        return
    if job.ad.text("GridResourceUnavailableTime") or all_of(job.marks(Role.EVENTS), "resource-down", "hold"):
        return
    there = short(last.job.schedd)
    advice = f"Add {there} to the sources to see why."
    if last.batch_system:
        slurm = f", as in {Command('squeue', '-j', last.job.id)}" if there == "slurm" else ""
        advice = f"Only the batch system knows why{slurm}."
    head = JOB + " " + WAS + f" handed on to {there}, and " + HAS + " not started there"
    cause = Cause("waiting", head, advice, [last.witness], "", INFO, gist=WAITS + f" at {there}")
    cause.label, cause.time, cause.key = job.label, case.time(last.witness), (cause.kind, head, "")
    yield cause


def _leading_to(hop: Hop | None) -> list[Hop]:
    return [*_leading_to(hop.before), hop] if hop else []


def _drop_echoes(causes: list[Cause], far: list[list[Cause]], later: list[Hop]) -> None:
    """A job that was handed on waits for no slot, and is held when its copy is held or is gone."""
    far_causes = [cause for each in far for cause in each if not cause.aside]
    far_reasons = {record.get("reason") for hop in later for record in _holds(hop.job)} - {""}
    for cause in list(causes):
        reasons = {record.get("reason") for record in all_of(cause.evidence, "hold")} - {""}
        original = None
        if all_of(cause.evidence, "copy-removed"):
            copy = cause.evidence[0].get("copy")
            original = _latest(each for each in far_causes if each.kind == "removed" and id_in(each.label) == copy)
            if original and original.severity == INFO:
                original.severity = WARNING  # nobody asked for the job itself to end
        elif any(_is_lost(reason) for reason in reasons):
            original = _latest(each for each in far_causes if each.kind == "removed")
        elif any(reason in own for reason in far_reasons for own in reasons):
            original = _latest(each for each in far_causes if each.held or all_of(each.evidence, "hold"))
        if original and cause.held:
            original.held, original.severity = True, ERROR
            if original.kind == "removed":
                original.head += ", and so went on hold"
            original.evidence = [*original.evidence, *cause.evidence]
        if original or cause.kind in OF_WAITING:
            causes.remove(cause)
        elif cause.kind == "route-failed" and cause.severity == ERROR:
            cause.severity = INFO  # a later try worked


def _drop_effects(causes: list[Cause], far: list[list[Cause]]) -> None:
    """Removing or holding a job removes or holds its copies."""
    orders = [cause.time for cause in causes if cause.kind == "removed" or cause.held]
    for its_causes in far if orders else ():
        for cause in list(its_causes):
            if cause.kind in ("removed", "held") and cause.time >= min(orders) - _SAME_ORDER:
                its_causes.remove(cause)


def _holds(job: Job) -> list[Record]:
    records = [mark for span in job.spans for mark in span.marks]
    return all_of(records + [mark for attempt in job.attempts for mark in marks(attempt)], "hold")


def _is_lost(reason: str) -> bool:
    shape = REASONS.find(reason)
    return shape is not None and shape.name == "grid-lost"


def _latest(causes: Iterable[Cause]) -> Cause | None:
    return max(causes, key=lambda cause: cause.time, default=None)


def _tell_of(cause: Cause, hop: Hop, alike: list[Hop], job: Job, case: Case) -> None:
    """Say under which ids it happened, and point the advice's commands at this one."""
    schedd = case.host_name(host_in(hop.job.schedd)) or short(hop.job.schedd)
    elsewhere = hop.job.schedd != job.schedd and not case.model.names.is_loose(hop.job.schedd)
    if len(case.jobs) == 1:
        ids = listed(each.job.id for each in alike)
        aside = f" (as {ids} on {schedd})" if elsewhere else f" (as {ids})"
    else:  # without the id, so that jobs which fared alike are one finding
        aside = f" (handed on to {schedd})" if elsewhere else " (routed)"
    cause.head = _joined(piece + aside if piece is JOB else piece for piece in pieces_of(cause.head))
    cause.key = cause.kind, cause.head, cause.key[2]

    subject = subject_of(case, [hop.label], cause.host or (cause.attempt.host if cause.attempt else ""))
    if elsewhere:
        queues = [queue._replace(where=f" on {schedd}") for queue in subject.queues()]
        subject = replace(subject, queues=lambda: queues)
    stays = str, Blank, ByCount
    pieces = pieces_of(cause.advice)
    cause.advice = _joined(piece if isinstance(piece, stays) else render(piece, subject) for piece in pieces)


def _joined(pieces: Iterable[Words]) -> Words:
    whole: Words = Sentence(())
    for piece in pieces:
        whole += piece
    return whole
