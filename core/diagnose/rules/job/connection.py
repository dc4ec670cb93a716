"""A shadow and its starter, or its startd, out of touch."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.outcome import claim_forgotten
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, marks, proof, quote, saying, words
from condortop.core.diagnose.command import OPEN_ON_MACHINE
from condortop.core.diagnose.finding import ERROR, INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, attempt_rule, host_rule
from condortop.core.diagnose.rules.running.ongoing import OngoingCause, findings_of
from condortop.core.diagnose.sentence import HOST, ITS, JOB, WHERE, IfKnown, Words
from condortop.core.evidence.span import all_of, first_of, last_of
from condortop.core.host import FAILED, LOST
from condortop.core.wording import lasted, plural
from condortop.parsers.address import host_in
from condortop.parsers.record import Record

declare_kind(
    "disconnected",
    Topic.LOSING_THE_CLAIM,
    "The shadow and starter lost touch, or the schedd shut down and left the job running. Info if they reconnected",
    "`Can no longer talk to`, `Sent signal 9`, `Reconnect SUCCESS`",
    owner_can_fix=False,
)
declare_kind(
    "lease-expired",
    Topic.LOSING_THE_CLAIM,
    "They stayed apart for the whole lease",
    "`Job disconnected too long`, `No reconnect from shadow`",
    owner_can_fix=False,
)
declare_kind(
    "reconnect-job-not-found",
    Topic.LOSING_THE_CLAIM,
    "The startd answered, but the starter was gone",
    "`Job not found at execution machine`, `Server rejected our session id`",
    owner_can_fix=False,
)
declare_kind(
    "startd-unresponsive",
    Topic.LOSING_THE_CLAIM,
    "A claim request, an activation or an order to stop got no answer",
    "A timeout or a closed connection, then the failed command",
    owner_can_fix=False,
)


_NETWORK = "A firewall or NAT that drops idle connections is the usual cause. A lower TCP_KEEPALIVE_INTERVAL helps."
_STILL_APART = (
    "Check that both machines are up and can reach each other. If so, a firewall or NAT may drop idle connections, "
    "and a lower TCP_KEEPALIVE_INTERVAL helps."
)
_LOST_TOUCH = "The shadow and starter of " + JOB + WHERE + " lost touch"
_STARTD = (
    "Start the startd on "
    + HOST
    + " if it is down. If it runs, it is blocked, often by a file system under EXECUTE, or its port is "
    "closed to the access point."
)
_TROUBLES = {
    "no daemon is currently registered": "the startd was no longer registered with its CCB broker",
    "no route to host": "no route to host",
    "connection refused": "connection refused",
    "timed out": "connection timed out",
    "timeout": "connection timed out",
}
_RECONNECT_FAILED = 1008
_LOST_ITS_SHADOW = 2
_LONG_SILENCE = 120


def _trouble(attempt: Attempt) -> tuple[Record | None, str]:
    errors = all_of(attempt.shadow, "network-error")
    for phrase, trouble in _TROUBLES.items():
        if record := saying(errors, phrase):
            return record, trouble
    return None, ""


def _loss(attempt: Attempt) -> Record | None:
    return (
        first_of(attempt.shadow, "starter-lost", "reconnecting")
        or first_of(attempt.events, "disconnected")
        or saying(all_of(attempt.shadow, "fatal") + all_of(attempt.events, "shadow-exception"), "can no longer ")
    )


def _reconnect_failures(attempt: Attempt) -> list[Record]:
    said = all_of(marks(attempt), "reconnect-failed", "evicted")
    return [record for record in said if record.is_a("reconnect-failed") or record.number("hold") == _RECONNECT_FAILED]


@attempt_rule("lease-expired", rank=Rank.DECISION, reads=("reconnect-failed", "evicted"), outranks=("eviction",))
def machine_out_of_reach(attempt: Attempt) -> Cause | None:
    """The startd drops the claim at the same time, and for the same reason."""
    failed = saying(_reconnect_failures(attempt), "disconnected too long", "expired")
    if not failed:
        return None
    found = re.search(r"(\d{1,9})\s+seconds", failed.message)
    lease = f"{lasted(int(found[1]))} lease" if found else "lease"
    if stopped := first_of(attempt.sched, "shadow-signalled"):
        head = f"The {lease} of " + JOB + WHERE + " ran out while the schedd was shut down"
        return _lease_expired(attempt, head, "Restart the schedd sooner.", proof(failed, stopped))
    head = f"The {lease} of " + JOB + WHERE + " ran out while the machine was out of reach"
    return _lease_expired(attempt, head, "The machine was down, or the network to it was.", [failed])


@attempt_rule("lease-expired", rank=Rank.SYMPTOM, reads=("lease-over",), outranks=("transfer_broke",))
def shadow_out_of_reach(attempt: Attempt) -> Cause | None:
    head = "The lease of " + JOB + WHERE + " ran out while the shadow was out of reach"
    return _lease_expired(attempt, head, "The access point was down, or the network to it was.", [])


def _lease_expired(attempt: Attempt, head: Words, advice: str, evidence: list[Record]) -> Cause:
    error, trouble = _trouble(attempt)
    abandoned, lost = first_of(attempt.starter, "lease-over"), first_of(attempt.starter, "shadow-lost")
    return Cause(
        "lease-expired",
        head,
        f"{advice} To survive longer outages, raise `job_lease_duration`.",
        proof(*evidence, abandoned, _loss(attempt), error, lost),
        trouble,
        blame=Blame.CONNECTION,
        gist="outlasted " + ITS + " lease",
    )


@attempt_rule(
    "reconnect-job-not-found", rank=Rank.SYMPTOM, reads=("reconnect-failed", "evicted"), outranks=("transfer_broke",)
)
def job_not_found(attempt: Attempt) -> Cause | None:
    record = saying(_reconnect_failures(attempt), "not found")
    if not record:
        return None
    moving = first_of(attempt.shadow, "transfer-error")
    advice: Words = "The starter had died or been stopped, or the machine had restarted."
    if not attempt.startd:
        advice += IfKnown(" If you can log in to the machine, run " + OPEN_ON_MACHINE + " to see which.")
    return Cause(
        "reconnect-job-not-found",
        "The startd no longer had " + JOB + WHERE + " when the shadow came to reconnect",
        advice,
        proof(record, _loss(attempt), moving),
        "the connection broke during a file transfer" if moving else "",
        blame=Blame.JOB_OR_MACHINE,
        gist="lost " + ITS + " starter",
    )


@attempt_rule("startd-unresponsive", rank=Rank.SYMPTOM, reads=("network-error", "activation-failed"))
def startd_out_of_reach(attempt: Attempt) -> Cause | None:
    if attempt.outcome != "refused" or first_of(attempt.shadow, "accepted", "refused"):
        return None
    error, trouble = _trouble(attempt)
    failed = first_of(attempt.shadow, "activation-failed")
    if failed and not trouble:
        # The shared port daemon takes the connection, and closes it when it finds no startd.
        error = saying(all_of(attempt.shadow, "network-error"), "closed abnormally")
        trouble = "the connection was closed before any answer" if error else quote(words(failed))
    if not error and not failed:
        return None
    head = "The shadow could not reach the startd to start " + JOB + WHERE
    cause = Cause("startd-unresponsive", head, _STARTD, proof(error, failed), trouble)
    cause.blame, cause.gist = Blame.CONNECTION, "could not reach a startd"
    return cause


@attempt_rule("startd-unresponsive", rank=Rank.ASIDE, reads=("deactivate-failed",))
def stop_unanswered(attempt: Attempt) -> Cause | None:
    """After an eviction `Could not send command to startd` is routine. After a timeout it is not."""
    failures = all_of(attempt.shadow, "deactivate-failed")
    error, trouble = _trouble(attempt)
    if not error:
        error, trouble = next((record for record in failures if record.get("reason")), None), "the reply timed out"
    failures = [record for record in failures if error and record.at >= error.at]
    if not error or not failures or _loss(attempt) or attempt.outcome == "refused":
        return None
    silence = failures[-1].time - error.time
    tries = f" on {len(failures)} tries over {lasted(silence)}" if len(failures) > 1 and silence else ""
    return Cause(
        "startd-unresponsive",
        "The startd did not answer the shadow's order to stop " + JOB + WHERE,
        _STARTD,
        proof(failures[0], error, failures[-1]),
        trouble + tries,
        ERROR if silence > _LONG_SILENCE else WARNING,
        aside=attempt.outcome != "running" and silence <= _LONG_SILENCE,
        blame=Blame.CONNECTION,
    )


@attempt_rule("disconnected", rank=Rank.LAST_RESORT, outranks=("unexplained",))
def never_reconnected(attempt: Attempt) -> Cause | None:
    if attempt.outcome not in ("lost", "running", "unknown") or first_of(attempt.sched[-2:], "shadow-signalled"):
        return None
    ended = first_of(attempt.startd, "starter-exit")
    loss, side = _loss_and_side(attempt)
    if not loss and ended and ended.number("code") == _LOST_ITS_SHADOW and not attempt.submit_side:
        return _lost_touch([ended], "the starter gave up with status 2 (it lost its shadow)")
    if not loss or _reconnections(side):
        return None
    if forgotten := claim_forgotten(attempt):
        return _run_is_lost(proof(forgotten, loss))
    error, trouble = _trouble(attempt)
    if final := first_of(side, "reconnect-failed"):
        return _lost_touch(proof(final, loss, error), quote(final.get("reason")))
    details = [trouble]
    if attempt.outcome == "running" and side is not attempt.starter:
        details.append("the shadow is trying to reconnect")
    elif attempt.outcome == "running" and (wait := re.search(r"waiting (\d{1,9}) secs", loss.message)):
        details.append(f"the starter keeps the job running for {lasted(int(wait[1]))} from then")
    cause = _lost_touch(proof(loss, error), "; ".join(filter(None, details)))
    return replace(cause, advice=_STILL_APART) if attempt.outcome == "running" else cause


def _run_is_lost(evidence: list[Record]) -> Cause:
    return Cause(
        "reconnect-job-not-found",
        "The run of " + JOB + WHERE + " is lost, though the queue still counts it as running",
        "That follows a restart of the startd or its machine. The job runs again once its lease ends, by default after "
        "40 minutes. A vacate or a hold does not shorten that, so if it cannot wait, remove it and submit it again.",
        evidence,
        "the startd no longer knows the claim",
        blame=Blame.CONNECTION,
        gist="lost " + ITS + " starter",
    )


def is_out_of_touch(attempt: Attempt) -> bool:
    """Whether it counts as running, while its shadow and starter have not found each other again."""
    loss, side = _loss_and_side(attempt)
    return attempt.outcome == "running" and loss is not None and not _reconnections(side)


@host_rule("disconnected", replaces=("disconnected",))
def one_side_is_gone(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    """A machine that condortop cannot reach either is the likely end of the break."""
    gone = {host.name for host in case.model.hosts.values() if host.status in (LOST, FAILED) and host.is_unreachable}
    jobs = {job.label: job for job in case.jobs} if gone else {}
    troubles = []
    for cause in causes:
        run = cause.attempt
        is_open = cause.kind == "disconnected" and cause.severity != INFO and run and run.outcome == "running"
        if not is_open or not run or cause.label not in jobs:
            continue
        if host := next((each for each in (host_in(run.schedd), run.host) if each in gone), None):
            name = case.host_name(host)
            told = replace(
                cause,
                head=_LOST_TOUCH + f", and condortop cannot reach {name} either",
                advice=f"Check whether {name} is up and on the network. If it is back before the job's lease ends, "
                "and has not lost the job, the run goes on.",
                signature=host,
            )
            troubles.append(OngoingCause(jobs[cause.label], run, told, cause.time))
    return findings_of(troubles, case)


@attempt_rule("disconnected", rank=Rank.ASIDE, reads=("reconnected", "shadow-back"))
def reconnected(attempt: Attempt) -> Cause | None:
    loss, side = _loss_and_side(attempt)
    backs = _reconnections(side)
    if not loss or not backs:
        return None
    times = f"after {lasted(backs[0].time - loss.time)}" if len(backs) == 1 else plural(len(backs), "time")
    cause = _lost_touch(proof(loss, *backs[:10]), f"they reconnected {times}, and the run went on")
    cause.severity = INFO
    if _follows_a_restart(loss) and all(map(_follows_a_restart, all_of(side, "disconnected"))):
        cause.head = "A new shadow took over " + JOB + WHERE + " after the schedd restarted"
        cause.advice = "Nothing was lost. A schedd that restarts starts new shadows, which find the running jobs again."
        cause.detail, cause.blame = "the run went on", Blame.ELSEWHERE
    return cause


def _follows_a_restart(loss: Record) -> bool:
    return loss.is_a("reconnecting") or "schedd now running again" in " ".join(loss.text.split())


def _loss_and_side(attempt: Attempt) -> tuple[Record | None, list[Record]]:
    """The first line about a lost connection, and the marks of the log that has it."""
    loss = _loss(attempt)
    if not loss and not attempt.submit_side:
        loss = first_of(attempt.starter, "shadow-lost")
    return loss, attempt.of(loss.origin.kind) if loss else []


def _reconnections(side: list[Record]) -> list[Record]:
    """Empty unless the last loss was followed by one."""
    backs = all_of(side, "reconnected", "shadow-back")
    last = last_of(side, "starter-lost", "reconnecting", "disconnected", "shadow-lost", "reconnected", "shadow-back")
    return backs if backs and last is backs[-1] else []


def _lost_touch(evidence: list[Record], detail: str) -> Cause:
    return Cause("disconnected", _LOST_TOUCH, _NETWORK, evidence, detail, blame=Blame.CONNECTION, gist="lost touch")
