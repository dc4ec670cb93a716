"""Jobs whose pilot ended under them. Each end looks the same to the payload, so the reason is the pilot's own."""

from __future__ import annotations

from condortop.core.correlate.hops.pilots import SAME_END, STARTD_SHUT_DOWN, is_named
from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.attempts import attempt_causes, hold_alone
from condortop.core.diagnose.cause import Blame, Cause, marks, proof, quote, saying
from condortop.core.diagnose.registry import Rank, attempt_rule
from condortop.core.diagnose.rules.job.holds import removal
from condortop.core.diagnose.sentence import AFTER, ITS, JOB, WAS, WHERE, Subject, render
from condortop.core.diagnose.statements import statements
from condortop.core.evidence.span import Role, all_of, first_of
from condortop.parsers.record import Record

_RECONNECT_FAILED = 1008
_SLOWEST_END = 60
"""Seconds by which a pilot may outlive the startd that it has shut down."""
_PASSED_ON = ("JobRouter aborted job", "JobRouter orphan", "by gridmanager")
_RUNS_AGAIN = "The job did nothing wrong, and goes back to the queue."


@attempt_rule("evicted", "lease-expired", rank=Rank.DECISION, outranks=("machine_out_of_reach",))
def pilot_ended(attempt: Attempt) -> Cause | None:
    if attempt.outcome not in ("evicted", "lost") or first_of(attempt.sched, "shadow-signalled", "shadow-died"):
        return None
    if retired := next((each for each in all_of(attempt.startd, "shutdown") if each.get("reason")), None):
        return _retired(attempt, retired)
    if not attempt.in_pilot:
        return None
    shutdown, silence = _shutdown(attempt), _silence(attempt)
    pilot = attempt.pilot
    outlived_by = pilot.end - attempt.end if pilot and pilot.end and attempt.end else None
    if pilot and outlived_by is not None:
        unexplained = abs(outlived_by) <= SAME_END and not any(said.code for said in statements(attempt))
        if unexplained or ((shutdown or silence) and outlived_by <= _SLOWEST_END):
            return _with_its_pilot(attempt, pilot, silence, shutdown)
    if silence:
        return _out_of_reach(attempt, silence)
    if not shutdown:
        return None
    head = JOB + " " + WAS + " evicted" + WHERE + AFTER + " because " + ITS + " pilot shut down"
    advice = (
        f"{_RUNS_AGAIN} A pilot that retires, is removed or is held for its memory looks the same to the job. Only the "
        "pilot's own logs, or those of the schedd that submitted it, can say which."
    )
    evidence = proof(shutdown, attempt.ending)
    return Cause("evicted", head, advice, evidence, blame=Blame.MACHINE, gist="lost " + ITS + " pilot")


def _shutdown(attempt: Attempt) -> Record | None:
    coded = next((said.record for said in statements(attempt) if said.code == STARTD_SHUT_DOWN), None)
    return coded or first_of(attempt.startd, "shutdown")


def _silence(attempt: Attempt) -> Record | None:
    """Where the shadow gave up a startd that never answered again."""
    said = all_of(marks(attempt), "reconnect-failed", "evicted")
    failed = [each for each in said if each.is_a("reconnect-failed") or each.number("hold") == _RECONNECT_FAILED]
    return saying(failed, "disconnected too long", "expired")


def _refused(attempt: Attempt) -> Record | None:
    return saying(all_of(attempt.shadow, "network-error"), "connection refused")


def _retired(attempt: Attempt, record: Record) -> Cause:
    why = ITS + " pilot retired" if attempt.in_pilot else "the startd shut itself down"
    head = JOB + " " + WAS + " evicted" + WHERE + AFTER + " because " + why
    advice = f"{_RUNS_AGAIN} Have it ask for a slot with enough time left, or make it save checkpoints."
    detail = f"DAEMON_SHUTDOWN, {quote(record.get('reason'))}, became true"
    evidence = proof(record, _shutdown(attempt), attempt.ending)
    return Cause("evicted", head, advice, evidence, detail, blame=Blame.POLICY, gist="outlived " + ITS + " slot")


def _with_its_pilot(attempt: Attempt, pilot: Attempt, silence: Record | None, shutdown: Record | None) -> Cause:
    its_own = next((cause for cause in attempt_causes(pilot) if not cause.aside), None)
    label = pilot.label
    for original in attempt.pilots_originals:
        if its_own and _is_passed_on(its_own):
            label, its_own = original.label, _order_to_stop(original) or its_own
    name = f"the pilot, job {label},"
    if its_own and _is_passed_on(its_own):
        detail = f"{name} was removed or held, for a reason that only the schedd that submitted it knows"
    elif its_own:
        detail = render(its_own.head, Subject(job=name)) + (f": {its_own.detail}" if its_own.detail else "")
        detail = detail[0].lower() + detail[1:]
    elif pilot.succeeded:
        detail = f"{name} exited with status 0, as a pilot does when it retires"
    else:
        detail = f"{name} ended, and its logs do not say why"
    lost = " lost the claim" if silence else " " + WAS + " evicted"
    head = JOB + lost + WHERE + AFTER + " because " + ITS + " pilot ended"
    advice = f"{_RUNS_AGAIN} Whoever submits the pilots can see the rest with `condortop --job {label}`."
    if its_own and its_own.kind == "memory-limit":
        advice = (
            "The pilot asked for less memory than it and the jobs in it used. Raise the pilot's `request_memory`, or "
            "have it offer less. The job goes back to the queue."
        )
    if not is_named(pilot, attempt):
        advice += (
            " That this job was the pilot is inferred: it ran on that machine, and was stopped at the same moment."
        )
    evidence = proof(silence or shutdown, *(its_own.evidence[:4] if its_own else [pilot.ending]), attempt.ending)
    cause = Cause("lease-expired" if silence else "evicted", head, advice, proof(*evidence, _refused(attempt)), detail)
    cause.blame, cause.gist, cause.signature = Blame.MACHINE, "lost " + ITS + " pilot", its_own.kind if its_own else ""
    cause.at_fault = label
    return cause


def _is_passed_on(cause: Cause) -> bool:
    """The router and the gridmanager remove a copy, with a reason of their own, when its original is stopped."""
    return any(record.get("reason").startswith(_PASSED_ON) for record in all_of(cause.evidence, "aborted"))


def _order_to_stop(job: Job) -> Cause | None:
    """The removal or the hold in which it stands. An ad, an event log and SchedLog may each tell of it."""
    said = job.marks(Role.ADS, Role.EVENTS, Role.QUEUE) + [mark for run in job.attempts[-1:] for mark in marks(run)]
    if job.state == "removed" and (removals := all_of(said, "aborted")):
        return removal(removals)
    hold = max(all_of(said, "hold"), key=lambda record: record.time, default=None)
    return hold_alone([hold]) if hold and job.state == "held" else None


def _out_of_reach(attempt: Attempt, silence: Record) -> Cause:
    head = "The lease of " + JOB + WHERE + " ran out, as " + ITS + " pilot no longer answered"
    advice = "The pilot was killed, or its machine or the network went down. The job goes back to the queue."
    refused, detail = _refused(attempt), ""
    if refused:
        detail = "the machine was up and refused connections, so the pilot had ended"
        advice = f"{_RUNS_AGAIN} Only the batch system that ran the pilot knows why it ended."
    evidence = proof(silence, refused, first_of(attempt.shadow, "starter-lost"))
    return Cause("lease-expired", head, advice, evidence, detail, blame=Blame.CONNECTION, gist="lost " + ITS + " pilot")
