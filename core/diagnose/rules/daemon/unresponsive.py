"""The finding about a daemon that is up and not working."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import OF_WAITING, Cause, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.daemon.hangs import hung_daemons, questions
from condortop.core.diagnose.rules.daemon.hung.hang import Hang, local_name_of, log_of
from condortop.core.diagnose.sentence import WAITS
from condortop.core.wording import moment

declare_kind(
    "schedd-unresponsive",
    Topic.DAEMON,
    "A schedd is [stopped, or gives no answer](causes.md#nodes-and-daemons)",
    "The process list; the query's error",
    owner_can_fix=False,
)
declare_kind(
    "daemon-unresponsive",
    Topic.DAEMON,
    "A collector, negotiator or startd is stopped, or gives no answer",
    "The process list; a query that timed out, and the daemon's last log line or update",
    owner_can_fix=False,
)

_EFFECTS = {
    "schedd": "its jobs cannot start or finish, and its queue was not read",
    "collector": "no job can be matched",
    "negotiator": "no job is matched",
    "startd": "no job can start there",
}


@host_rule("schedd-unresponsive", "daemon-unresponsive", rank=Rank.FAULT, replaces=OF_WAITING, asks=questions)
def unresponsive_daemons(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for hang in hung_daemons(case):
        severity = ERROR if hang.is_stopped or (hang.process and hang.since) else WARNING
        if case.about_jobs and case.jobs and not hang.jobs:
            severity = INFO
        log = log_of(case, hang.host, hang.daemon, hang.schedd)
        yield Finding(
            kind="schedd-unresponsive" if hang.daemon == "schedd" else "daemon-unresponsive",
            severity=severity,
            summary=_summary(case, hang),
            advice=_advice(case, hang),
            evidence=proof(log.recent[-1] if log and log.recent and not case.about_jobs else None),
            host=hang.host or None,
            hosts=[hang.host] if hang.daemon == "startd" and hang.host in case.model.hosts else [],
            jobs=[job.label for job in hang.jobs] if case.about_jobs else [],
            time=hang.since or 0,
            since=hang.since,
            about=(hang.daemon, hang.schedd),
            lasting=True,
            gist=WAITS + f" for the {hang.daemon}" if case.about_jobs else f"{hang.daemon} hung",
        )


def _summary(case: Case, hang: Hang) -> str:
    name = hang.schedd or (case.host_name(hang.host) if hang.host else "")
    who = f"The {hang.daemon}{f' on {name}' if name else ''}"
    since = f" Its last known sign of life was at {moment(hang.since, case.now)}." if hang.since else ""
    if hang.is_stopped:
        return f"{who} is stopped (process state T), so {_EFFECTS[hang.daemon]}.{since}"
    # Asleep and running take turns, and the sentence must not.
    state = "is up but " if hang.process else ""
    if hang.process and hang.process.state == "D" and hang.since:
        state = "is stuck in uninterruptible I/O (process state D) and "
    effect = "its queue was not read" if hang.daemon == "schedd" and not hang.since else _EFFECTS[hang.daemon]
    if hang.daemon == "negotiator" and not hang.since:
        return f"{who} is not answering when it should be between cycles, so it is hung or blocked: {quote(hang.why)}."
    return f"{who} {state}is not answering, so {effect}: {quote(hang.why)}.{since}"


def _advice(case: Case, hang: Hang) -> str:
    name = (case.host_name(hang.host) if hang.host else "") or "the central manager"
    host, local_name = case.model.hosts.get(hang.host), local_name_of(case, hang.schedd)
    which = ("-daemon", local_name) if local_name else (f"-{hang.daemon}",)
    prefix = "condor_ce" if host and host.facts.get("is_ce") else "condor"
    # condor_restart would send its order to the hung daemon itself. These two go to the master.
    stop, start = Command(f"{prefix}_off", "-fast", *which), Command(f"{prefix}_on", *which)
    if hang.process and hang.is_stopped:
        resume = Command("kill", "-CONT", str(hang.process.pid))
        return f"Someone sent it SIGSTOP. As root on {name}, {resume} lets it go on."
    if hang.process and hang.process.state == "D" and hang.since:
        look = Command("cat", f"/proc/{hang.process.pid}/stack")
        waits = "It waits for a disk or a network file system, which a restart does not cure."
        return f"{waits} As root on {name}, {look} shows which."
    if hang.process and hang.since:
        end = Command("kill", "-KILL", str(hang.process.pid))
        loss = " Jobs that run there are lost and start again." if hang.daemon == "startd" else ""
        return f"If it stays so, run {end} as root on {name}. Its master then starts a new one.{loss}"
    if hang.daemon == "schedd" and "Can't find address" in hang.why:
        return f"It is not running. Run {start} on {name}, or start HTCondor there."
    doubt = "It is down or overloaded. If it stays so,"
    if hang.daemon == "negotiator" and not hang.since:
        doubt = "It may wait for a hung schedd, which the end of NegotiatorLog then names. If it does not,"
    return (
        f"{doubt} run {stop} on {name}, and {start} once it has exited. "
        "Its master kills it after SHUTDOWN_FAST_TIMEOUT, 5 minutes by default."
    )
