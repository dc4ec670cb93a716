"""Shadows that hang, die or hit a fatal error."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join.outcome import last_shadow
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, advice_for, marks, proof, quote
from condortop.core.diagnose.finding import ERROR, INFO, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, attempt_rule, host_rule, job_rule, statement_rule
from condortop.core.diagnose.sentence import AFTER, ITS, JOB, WAITS, WHERE
from condortop.core.diagnose.statements import Statement, last_error
from condortop.core.evidence.span import Role, all_of, first_of, last_of
from condortop.core.wording import plural
from condortop.parsers.codes import shadow_text, signal_text
from condortop.parsers.logs.notes import frames
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import shapes

declare_kind(
    "queue-update-failed",
    Topic.ENDING,
    "The job finished, and its shadow could not tell the schedd",
    "`Failed to perform final update`",
    owner_can_fix=False,
)
declare_kind(
    "shadow-hung",
    Topic.SHADOW_AND_STARTER,
    "The schedd killed a silent shadow. It tells whether the claim was given up and the job requeued",
    "`appears hung`",
    owner_can_fix=False,
)
declare_kind(
    "shadow-died",
    Topic.SHADOW_AND_STARTER,
    "A shadow crashed or was killed. Inferred where a run has no end and another follows",
    "`Shadow pid ... died with`, a stack dump",
    owner_can_fix=False,
)
declare_kind(
    "shadow-exceptions",
    Topic.SHADOW_AND_STARTER,
    "A shadow hit a fatal error or could not be started, or a claim reached MAX_SHADOW_EXCEPTIONS",
    '`ERROR "..."`, status 4, `has had N shadow exceptions`',
    owner_can_fix=False,
)


_AFTERMATH = shapes(
    "shadow-exit", "shadow-exception", "too-many-exceptions", "sent-release", "match-deleted", "marked-idle"
)
_LOG_UNWRITABLE, _NO_MEMORY = 44, 105
_ADVICE_BY_STATUS = {
    _LOG_UNWRITABLE: "Free space in LOG on the access point, and let the condor user write to ShadowLog.",
    _NO_MEMORY: "The access point is short of memory or swap. Lower MAX_JOBS_RUNNING, or set RESERVED_SWAP = 0.",
}
_ADVICE_BY_ERROR = {
    r"keep alive": "The schedd was too busy to answer its new shadow. If this repeats, lower JOB_START_COUNT.",
}
KILLED = (
    "HTCondor cannot log who sends a SIGKILL. The usual sender is the kernel's OOM killer, which `dmesg` shows to "
    "root. Otherwise it was a person or a script."
)


def sender(crash: Record) -> str:
    """Who sent the signal, if a process did. The kernel's own signals have a positive si_code."""
    code = crash.number("si_code")
    pid, own = crash.get("sender"), crash.get("pid")
    # SI_TKILL is how abort() signals its own process.
    if code is None or code > 0 or pid == own or (code == -6 and not own):
        return ""
    return f"pid {pid} (uid {crash.get('uid')})"


def crash_words(crash: Record) -> str:
    signal, stack = crash.number("signal"), frames(crash.text)
    how = signal_text(signal) if signal else "a crash"
    if sender(crash):
        return f"{how}, sent by {sender(crash)}"
    return f"{how} in {stack[0]}" if stack else how


def _aftermath(sched: list[Record]) -> str:
    steps = []
    if limit := first_of(sched, "too-many-exceptions"):
        steps.append(f"that made {limit.get('count')} shadow exceptions on the claim, so it was given up")
    if first_of(sched, "marked-idle"):
        steps.append("the job was requeued")
    return " and ".join(steps)


@attempt_rule("shadow-hung", rank=Rank.BREAKDOWN, reads=("child-hung", "shadow-hung"), outranks=("shadow_died",))
def shadow_hung(attempt: Attempt) -> Cause | None:
    sched, shadow = last_shadow(attempt)
    hung = all_of(sched, "child-hung", "shadow-hung")
    if not hung:
        return None
    return Cause(
        "shadow-hung",
        "The shadow of " + JOB + WHERE + " hung, and the schedd killed it" + AFTER,
        "No keep-alive came within SHADOW_NOT_RESPONDING_TIMEOUT, an hour by default. A file system or a name lookup "
        "that does not answer is the usual cause. NOT_RESPONDING_WANT_CORE leaves a core file next time. Old versions "
        "send keep-alives by UDP, so lost packets look the same.",
        proof(*hung, *all_of(sched, "shadow-died", *_AFTERMATH), *shadow[-1:]),
        _aftermath(sched),
        ERROR,
        gist="had a hung shadow",
    )


@attempt_rule(
    "shadow-died", "starter-died", rank=Rank.BREAKDOWN, reads=("shadow-died", "crash"), outranks=("starter_died",)
)
def shadow_died(attempt: Attempt) -> Cause | None:
    sched, shadow = last_shadow(attempt)
    died, crash = first_of(sched, "shadow-died"), first_of(shadow, "crash")
    if first_of(sched, "shadow-signalled"):
        return None
    signal = None
    if crash and (crash.get("signal") or not died):
        how = crash_words(crash)
    elif died:
        found = re.match(r"signal (\d{1,9})", died.get("reason"))
        signal = int(found[1]) if found else None
        how = signal_text(signal) if signal else quote(died.get("reason"))
    else:
        return None
    advice = "This is a bug in HTCondor. Report it with these lines, and any core file from LOG on the access point."
    if signal == 9 and first_of(shadow, "told-to-stop"):
        if attempt.outcome == "removed":
            return None
        advice = "It had been told to stop its job, and `condor_rm -forcex` kills a shadow that has not yet done so."
    elif signal == 9:
        advice = KILLED
    elif crash and sender(crash):
        advice = "Another process sent the signal, so this is not a bug in the shadow. Find that process."
    # A local-universe job has a starter in place of a shadow.
    daemon = "starter" if died and died.get("what") else "shadow"
    head = f"The {daemon} of " + JOB + WHERE + " died" + AFTER
    evidence = proof(crash, died, *all_of(sched, *_AFTERMATH))
    return Cause(f"{daemon}-died", head, advice, evidence, how, ERROR, gist="lost " + ITS + f" {daemon}")


@attempt_rule("disconnected", rank=Rank.LAST_RESORT, reads=("shadow-signalled",))
def schedd_stopped(attempt: Attempt) -> Cause | None:
    """A schedd that stops kills its shadows, so that their jobs run on until it is back."""
    sched = last_shadow(attempt)[0]
    signalled = first_of(sched, "shadow-signalled")
    if not signalled:
        return None
    advice = "Start the schedd again before the job's lease ends, and it reconnects. After that the run is lost."
    if is_lost := attempt.outcome == "lost" and not attempt.reaped:
        advice = "The run was lost. A schedd reconnects only if it is back within the job's lease, with its queue."
    return Cause(
        "disconnected",
        "The schedd shut down and left " + JOB + " running" + WHERE,
        advice,
        proof(signalled, first_of(sched, "shadow-died"), first_of(attempt.starter, "shadow-lost")),
        gist="lost " + ITS + " schedd" if is_lost else WAITS + " for " + ITS + " schedd",
    )


@attempt_rule("queue-update-failed", rank=Rank.FAULT, reads=("queue-update-failed",))
def queue_update_failed(attempt: Attempt) -> Cause | None:
    failures = all_of(attempt.shadow, "queue-update-failed")
    again = " and will be run again" if attempt.outcome == "evicted" else ""
    return Cause(
        "queue-update-failed",
        JOB + " finished" + WHERE + again,
        "The schedd was too busy or down, or could not write its queue in SPOOL. Raise SHADOW_MAX_JOB_CLEANUP_RETRIES "
        "or SHADOW_JOB_CLEANUP_RETRY_DELAY on the access point, so that the shadow waits longer.",
        proof(failures[-1], failures[0], attempt.reaped),
        "the shadow could not record the result in the schedd's job queue",
        ERROR,
        gist="could not be recorded as finished",
    )


@attempt_rule("shadow-died", rank=Rank.LAST_RESORT)
def vanished(attempt: Attempt) -> Cause | None:
    """A run that has no end on record, and another after it."""
    if attempt.outcome != "lost" or attempt.ending or first_of(attempt.sched, "shadow-signalled"):
        return None
    return Cause(
        "shadow-died",
        "The logs show no end of the shadow of " + JOB + WHERE + ", and the job was started again",
        "The shadow was killed, or the schedd or its machine went down.",
        (attempt.shadow or attempt.events or marks(attempt))[-1:],
        "it is inferred that the shadow died or was killed",
        gist="lost " + ITS + " shadow",
    )


@statement_rule(
    "shadow-exceptions",
    rank=Rank.LAST_RESORT,
    reads=("fatal", "shadow-exception", "starter-lost", "shadow-exit", "local-exit", "exit", "reported"),
)
def shadow_exception(attempt: Attempt, said: list[Statement]) -> Cause | None:
    if attempt.outcome != "shadow_exception" or not attempt.ending:
        return None
    sched, shadow = last_shadow(attempt)
    record = first_of(shadow, "fatal") or first_of(attempt.events, "shadow-exception")
    told = next((each for each in said if each.record is record), None)
    cause = Cause("shadow-exceptions", "The shadow of " + JOB + WHERE + " failed" + AFTER, "", [], severity=ERROR)
    otherwise = "The job goes back to the queue. If this repeats, SHADOW_DEBUG = D_FULLDEBUG logs each step."
    if told and told.kind == "starter-lost":
        cause.detail, cause.blame = "it lost its starter and could not reconnect", Blame.JOB_OR_MACHINE
        cause.advice = "Either the starter died, or the network failed. With `job_lease_duration`, a shadow reconnects."
    elif told:
        cause.detail, cause.advice = quote(told.text), advice_for(told.text, _ADVICE_BY_ERROR, otherwise)
    else:
        status = attempt.ending.number("code") or 0
        cause.detail, cause.advice = f"it exited with {shadow_text(status)}", _ADVICE_BY_STATUS.get(status, otherwise)
        cause.blame = Blame.UNKNOWN
        if record := last_error(attempt):
            cause.detail += f", and the last error in {record.origin.kind} was: {quote(record.message)}"
        elif not attempt.shadow:
            cause.detail += ", and its ShadowLog lines are not here"
    cause.evidence, cause.gist = proof(record, attempt.ending, *all_of(sched, *_AFTERMATH)), "had a shadow exception"
    return cause


@attempt_rule("shadow-exceptions", rank=Rank.ASIDE, reads=("too-many-exceptions",))
def too_many_exceptions(attempt: Attempt) -> Cause | None:
    record = first_of(attempt.sched, "too-many-exceptions")
    if not record:
        return None
    return Cause(
        "shadow-exceptions",
        "The schedd gave up the claim of " + JOB + WHERE + f" after {record.get('count')} shadow exceptions",
        "MAX_SHADOW_EXCEPTIONS counts them for the claim, not for the job. The job waits for another match.",
        proof(record, *all_of(attempt.sched, *_AFTERMATH)),
        aside=True,
    )


@job_rule("waiting", reads=("cool-down",))
def cooling_down(job: Job, case: Case) -> Iterator[Cause]:
    record = last_of(job.marks(Role.QUEUE), "cool-down")
    if record and job.state == "idle" and (not job.attempts or case.time(record) >= job.attempts[-1].seen):
        head = "The schedd makes " + JOB + " wait before the next run"
        advice = "SYSTEM_ON_VACATE_COOL_DOWN on the access point sets how long it waits."
        yield Cause("waiting", head, advice, [record], severity=INFO, aside=True)


@host_rule("shadow-exceptions", reads=("shadow-not-spawned",))
def shadows_not_spawned(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader, records in case.noted("shadow-not-spawned"):
        host = reader.origin.host
        yield Finding(
            kind="shadow-exceptions",
            severity=ERROR,
            summary=f"The schedd{case.on(host)} could not start {quote(records[-1].get('program'))} "
            f"({plural(len(records), 'time')}).",
            advice="Check that this program exists, and that the access point is not out of memory or processes.",
            evidence=records[::-1],
            count=len(records),
            host=host,
            time=case.time(records[-1]),
        )
