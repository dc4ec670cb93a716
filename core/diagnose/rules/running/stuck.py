"""A job that was told to stop and keeps its slot, or was removed and stays in the queue."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, pattern_of, proof, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.running.on_slot import (
    OnSlot,
    current_samples,
    is_removed_and_queued,
    machine_of,
    on_our_clock,
    on_slots,
    policy_of,
    policy_questions,
    slot_questions,
)
from condortop.core.diagnose.rules.running.ongoing import HOLDS, OngoingCause, findings_of
from condortop.core.diagnose.sentence import HAS, HOST, IS, ITS, JOB, WAS, WHERE, Words
from condortop.core.evidence.span import all_of, first_of, last_of
from condortop.core.queries.query import Question
from condortop.core.wording import lasted, moment
from condortop.parsers.tools.job_ad import date

declare_kind(
    "slot-stuck",
    Topic.RUNNING,
    "A job was told to stop, and its slot is still Vacating, Killing or Busy; or it was removed and is still in the "
    "queue. A note after 30 seconds. A warning after 5 minutes, after one if it was removed, and at once if a kill "
    "would not end it",
    "`ShutdownGraceful all jobs` with no exit after it, the slot's state, `JobStatus = 3`",
    owner_can_fix=False,
)

_NOTE_AFTER, _WARN_AFTER_REMOVAL, _WARN_AFTER = 30, 60, 300
_KNOBS = ("KILLING_TIMEOUT",)
_FORCE = Command("condor_rm", "-forcex", JOB_IDS)


def _since(each: OnSlot, case: Case) -> float | None:
    if record := each.told_to_stop:
        return case.time(record)
    if each.use and each.use.state == "Preempting" and each.use.entered:
        return on_our_clock(case, each.run, each.use.entered)
    return (date(each.job.ad, "EnteredCurrentStatus") or None) if each.job.state == "removed" else None


def _troubled(case: Case) -> Iterator[tuple[OnSlot, float]]:
    for each in on_slots(case):
        is_stopping = each.is_stopping if each.job.is_carried_on_by(each.run) else each.told_to_stop
        since = _since(each, case) if is_stopping else None
        if since and case.now - since >= _NOTE_AFTER and not _has_let_go(each, since, case):
            yield each, since


def _has_let_go(each: OnSlot, since: float, case: Case) -> bool:
    """Once its program has ended, what is left is a transfer. A slot's report may be older than the order to stop."""
    run, use = each.run, each.use
    if run.reaped or first_of(run.startd, "starter-exit", "starter-gone") or first_of(run.starter, "exit"):
        return True
    if is_removed_and_queued(each.job):
        return not (use or run.starter or (run.shadow and not first_of(run.shadow, "exit")))
    if use and use.reported and on_our_clock(case, run, use.reported) >= since:
        return False
    # Without a live witness, a log that ends at the order shows nothing unless its machine logged on.
    host = case.model.hosts.get(run.host)
    if not host or not run.starter or run.outcome != "running":
        return True
    ends = (log.last + case.model.clocks.shift(log.origin, log.last) for log in host.logs.values() if log.last)
    return not current_samples(case, run) and max(ends, default=0) < since + _NOTE_AFTER


def _activity(each: OnSlot) -> str:
    """`Vacating` or `Killing`, if the slot is Preempting."""
    if change := last_of(each.run.startd, "state"):
        activity = change.get("new").rpartition("/")[2]
    else:
        activity = each.use.activity if each.use else ""
    return activity if activity in ("Vacating", "Killing") else ""


def _asks(case: Case) -> Iterator[Question[Any]]:
    yield from slot_questions(case)
    yield from policy_questions(case, (each for each, _ in _troubled(case) if _activity(each) == "Killing"), _KNOBS)


@host_rule("slot-stuck", asks=_asks)
def slot_stuck(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    troubles = [_stuck(each, since, case) for each, since in _troubled(case)]
    on_a_slot = {trouble.job for trouble in troubles}
    troubles += filter(None, (_only_in_the_queue(job, case) for job in case.jobs if job not in on_a_slot))
    return findings_of(troubles, case)


def _stuck(each: OnSlot, since: float, case: Case) -> OngoingCause:
    job, run, activity = each.job, each.run, _activity(each)
    patience = _WARN_AFTER
    if is_removed_and_queued(job):
        patience = _WARN_AFTER_REMOVAL
        head = JOB + " " + WAS + " removed, but " + IS + " still in the queue and " + HOLDS + " " + ITS + " slot"
        head += f", which is {activity}," * bool(activity) + WHERE
        gist = IS + " removed and still in the queue"
    elif activity:
        head, gist = JOB + " " + IS + f" stuck in {activity}" + WHERE, IS + f" stuck in {activity}"
    else:
        head = JOB + " " + WAS + " told to vacate, but " + HAS + " not stopped" + WHERE
        gist = HAS + " not stopped"
    why, advice, is_beyond_a_kill = _why(each, since, case)
    if is_removed_and_queued(job):
        advice += " " + _FORCE + " takes it out of the queue at once, but does not end its processes."
    cause = Cause(
        "slot-stuck",
        head,
        advice,
        proof(last_of(run.starter, "killing"), each.told_to_stop, last_of(run.shadow, "lease-wait"))
        or proof(*(job.dossier.marks if job.dossier else ()), each.start_record),
        f"for {lasted(case.now - since)} so far; {why}".removesuffix("; "),
        WARNING if is_beyond_a_kill or case.now - since >= patience else INFO,
        gist=gist,
        signature=pattern_of(why),
    )
    return OngoingCause(job, run, cause, since)


def _why(each: OnSlot, since: float, case: Case) -> tuple[str, Words, bool]:
    """What holds it up, what to do, and whether killing the job would not help."""
    run = each.run
    its_own = [process for process in case.processes if (process.host, process.job) == (run.host, run.label)]
    orders, waits = all_of(run.starter, "killing"), last_of(run.shadow, "lease-wait")
    lease = f", and the shadow waits {lasted(waits.number('seconds') or 0)} for the lease to end" if waits else ""
    if starter := next((p for p in its_own if p.role == "starter" and p.state == "T"), None):
        advice = f"As root{case.on(run.host)}, {Command('kill', '-CONT', str(starter.pid))} lets the starter go on."
        return f"its starter is stopped{lease}", advice, True
    if run.starter and not orders and current_samples(case, run):  # so its StarterLog is up to date
        return f"its starter has not acted on the order{lease}", "Look at the starter's process on " + HOST + ".", True
    if waits:
        return f"the shadow could not reach the starter{lease}", "Check that " + HOST + " is up and answers.", True
    killed = [order for order in orders if "Fast" in order.message and case.now - case.time(order) >= _NOTE_AFTER]
    if killed or (_activity(each) == "Killing" and not orders):
        samples = current_samples(case, run)
        in_io = ", as it is in uninterruptible I/O" if samples and "D" in samples.latest.states else ""
        timeout = policy_of(case, each, _KNOBS).get("KILLING_TIMEOUT")
        limit = f"; KILLING_TIMEOUT is `{quote(timeout)}`" if timeout else ""
        advice = "A process that waits for a disk or a network file system cannot be killed. Check the mounts on "
        return f"a kill has not ended it{in_io}{limit}", advice + HOST + ".", True
    why = ["it has not exited on SIGTERM"] if orders else []
    if each.use and (allowed := each.use.max_vacate_time) is not None:
        enforced = _activity(each) and since + allowed > case.now
        ends = f", so it is killed by {moment(since + allowed, case.now)}" if enforced else ""
        why.append(f"the slot's MachineMaxVacateTime is {allowed}{ends}")
    kill = ""
    if machine := machine_of(case, each):  # condor_vacate_job does nothing for a job that is already being vacated
        kill = f" An administrator can kill it now with {Command('condor_vacate', '-fast', f'{run.slot}@{machine}')}."
    return "; ".join(why), "Make the job exit on SIGTERM, or set `job_max_vacate_time` lower." + kill, False


def _only_in_the_queue(job: Job, case: Case) -> OngoingCause | None:
    if not job.dossier or not is_removed_and_queued(job) or not case.has_attempt(None):
        return None
    since = date(job.ad, "EnteredCurrentStatus")
    if not since or case.now - since < _NOTE_AFTER:
        return None
    why = ""
    if resource := job.ad.text("GridResource"):
        why = f"; the schedd waits for `{quote(resource)}` to confirm"
    elif kept := job.ad.text("LeaveJobInQueue").removeprefix("false"):
        why = f"; `leave_in_queue` is `{quote(kept)}`"
    cause = Cause(
        "slot-stuck",
        JOB + " " + WAS + " removed, but " + IS + " still in the queue",
        _FORCE + " takes it out of the queue at once, without cleaning up where it ran.",
        proof(*job.dossier.marks),
        f"for {lasted(case.now - since)} so far{why}",
        WARNING if case.now - since >= _WARN_AFTER_REMOVAL else INFO,
        gist=IS + " removed and still in the queue",
        signature=why,
    )
    return OngoingCause(job, None, cause, since)
