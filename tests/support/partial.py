"""What an answer from a part of the evidence says that the answer from all of it does not bear out."""

from condortop.core.evidence.span import all_of
from condortop.core.summary.tally import standing
from condortop.parsers.address import is_ip, short, within

_EFFECTS = {
    *("activation-refused", "disconnected", "evicted", "exec-failed", "file-transfer-failed", "held"),
    *("lease-expired", "never-matched", "reconnect-job-not-found", "removed", "shadow-died", "starter-died"),
}
"""Kinds of finding that give way to their cause once the witness of that cause is read."""
_OF_MANY_JOBS = {"black-hole", "daemon-crash"}
_OF_A_CUT = {"disconnected", "lease-expired"}
_LESS_EXACT = {("exited", "signalled"), ("lost", "shadow_exception")}
"""SchedLog does not say how a job exited, nor StartLog what the shadow made of a starter's death."""
_SLACK = 600
"""Seconds by which witnesses may differ on an attempt's length. A mistaken zone is more."""


def untrue(part, whole):
    """Where the part does not tell which job or attempt it means, it is held against the one that fits best."""
    for job in part.jobs:
        alike = [true for true in whole.jobs if true.id == job.id and _may_be(job.schedd, true.schedd)]
        faults = [[*_of_job(job, true), *_of_findings(job, part, true, whole)] for true in alike]
        yield from (f"{job.label}: {fault}" for fault in min(faults, key=len, default=["there is no such job"]))


def _may_be(name, true):
    return not name or not true or is_ip(name) or is_ip(true) or short(name) == short(true)


def _of_job(job, true):
    if job.owner and true.owner and job.owner != true.owner:
        yield f"its owner is {true.owner}, not {job.owner}"
    if standing(job) not in ("unknown", standing(true)):
        yield f"it is {standing(true)}, not {standing(job)}"
    if len(job.attempts) > len(true.attempts):
        yield f"it has {len(true.attempts)} attempts, not {len(job.attempts)}"
    for attempt in job.attempts:
        yield from min((list(_of_attempt(attempt, each)) for each in true.attempts), key=len, default=[])


def _of_attempt(attempt, true):
    facts = {name: getattr(true, name) for name in ("outcome", "exit_code", "signal", "hold_code")}
    if not attempt.submit_side and true.reaped and attempt.outcome in ("exited", "signalled"):
        # The execute side speaks of the job's process, and not of what the queue then did.
        facts = {name: true.reaped.number(field) for name, field in (("exit_code", "code"), ("signal", "signal"))}
    elif attempt.outcome == "evicted" and not true.succeeded:
        del facts["outcome"]  # HTCondor's word for any run that leaves its job in the queue
    elif (attempt.outcome, true.outcome) in _LESS_EXACT:
        del facts["outcome"]
    facts |= {name: getattr(true, name) for name in ("shadow_pid", "starter_pid") if getattr(true, name)}
    if attempt.job_pid and true.starter:  # a job that checkpoints itself has several
        pids = [record.number("pid") for record in all_of(true.starter, "spawned") if not true.process.in_docker]
        facts["job_pid"] = attempt.job_pid if attempt.job_pid in pids else true.job_pid
    for name, fact in facts.items():
        if getattr(attempt, name) not in (None, "unknown", fact):
            yield f"its {name} is {fact}, not {getattr(attempt, name)}"
    if not _may_be(attempt.host, true.host) or (attempt.slot and true.slot and not within(true.slot, attempt.slot)):
        yield f"it ran on {true.place}, not {attempt.place}"
    if None not in (attempt.seconds, true.seconds) and abs(attempt.seconds - true.seconds) > _SLACK:
        yield f"it took {true.seconds} s, not {attempt.seconds}"


def _of_findings(job, part, true, whole):
    kinds = {each.kind for each in whole.findings if true.label in each.jobs or each.kind in _OF_MANY_JOBS}
    if any(attempt.exit_code or attempt.signal or _process_failed(attempt) for attempt in true.attempts):
        kinds.add("job-failed")
    if any(each.kind in _OF_A_CUT and true.label in each.jobs for each in whole.findings):
        kinds.add("node-missing")  # the cut is told from the machine's side while the logs do not show its end
    went_well = true.untroubled and standing(true) == "succeeded"
    for finding in part.findings:
        may_be_an_effect = finding.kind in _EFFECTS and (finding.severity == "info" or not went_well)
        if job.label in finding.jobs and finding.kind not in kinds and not may_be_an_effect:
            yield finding.summary


def _process_failed(attempt):
    result = attempt.process.result
    return result is not None and result.number("code") != 0
