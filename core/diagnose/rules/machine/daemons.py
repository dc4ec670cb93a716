"""A machine whose master, or one of its daemons, does not run."""

from __future__ import annotations

import re

from condortop.core.diagnose.cause import proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import WARNING, Incident
from condortop.core.diagnose.rules.daemon.crash_words import fatal_advice
from condortop.core.diagnose.rules.machine.config import ABOUT_CONFIG, AFTER_A_SYNTAX_ERROR, fix_setting, knob_in
from condortop.core.diagnose.rules.machine.state import Machine, Trouble
from condortop.core.diagnose.sentence import HOST, MACHINE
from condortop.core.evidence.span import last_of
from condortop.core.rows import LONG_LIVED_DAEMONS
from condortop.parsers.codes import exit_text
from condortop.parsers.record import Record

_RESTART_SECONDS, _LIVE_RESTART_SECONDS = 60, 12
"""A daemon that exited in order is given this long to come back: in saved logs, and with a process list."""


def stopped_daemon(machine: Machine) -> Trouble | None:
    daemon = next((daemon for daemon in LONG_LIVED_DAEMONS if _is_down(machine, daemon)), None)
    if not daemon:
        return None
    last = machine.last_line(daemon)
    ended = _turned_off(machine, daemon) or _seen_by_master(machine, daemon) or last
    trouble = Trouble(
        kind="node-missing",
        state=f"had no {daemon} running",
        gist=f"{daemon} down",
        reason="",
        daemon=daemon,
        since=machine.case.time(ended) if ended else None,
        advice="Run "
        + Command("condor_on", "-name", MACHINE, "-daemon", daemon)
        + f". If the collector does not know the master, run {Command('condor_on', '-daemon', daemon)} on "
        + HOST
        + ".",
    )
    if daemon == "master":
        trouble.advice = (
            "Run `systemctl start condor` on " + HOST + ". `systemctl status condor` there says how it ended."
        )
    _explain_stop(machine, daemon, trouble)
    trouble.evidence = proof(*trouble.evidence, ended, last)
    if trouble.since:
        executes, submits = daemon in ("master", "startd"), daemon in ("master", "schedd")
        period = trouble.since, machine.case.now
        trouble.incident = Incident(
            "killed" if daemon == "master" else "", machine.host.name, (period,), executes, submits
        )
    return trouble


def _is_down(machine: Machine, daemon: str) -> bool:
    end = last_of(machine.of_this_life(daemon, "exit", "fatal"), "exit", "fatal")
    if end and machine.logs[daemon].is_of_an_earlier_process(end):
        end = None
    if end and end.kind == "exit" and end.number("code") == 0 and not _turned_off(machine, daemon):
        if _failure_to_start(machine, daemon):
            return daemon not in (machine.running or ())
        restarting = daemon != "master" and not _is_down(machine, "master")
        patience = _RESTART_SECONDS if machine.running is None else _LIVE_RESTART_SECONDS
        if restarting and machine.case.now - machine.case.time(end) < patience:
            return False
    if machine.running is not None:
        wanted = re.findall(r"\w+", machine.host.knob("DAEMON_LIST").lower())
        lately = end is not None and machine.case.now - machine.case.time(end) < 3600
        return daemon not in machine.running and (daemon == "master" or daemon in wanted or lately)
    # Without a process list, only a log that ends with the daemon's last words can tell.
    if end is None:
        return daemon == "master" and _died_reading_config(machine)
    if machine.host.name in machine.case.excerpts and daemon not in ("master", "startd"):
        return False
    if end.kind == "fatal":
        return end is machine.last_line(daemon) and bool(ABOUT_CONFIG.search(end.get("reason")))
    return bool(_turned_off(machine, daemon)) or machine.case.now - machine.case.time(end) >= _RESTART_SECONDS


def _failure_to_start(machine: Machine, daemon: str) -> Record | None:
    """What the master last said of it, if that is a failure that came after the daemon's own last line."""
    records = machine.of_this_life("master", "bad-config", "daemon-started", "daemon-exit", "daemon-died")
    about_it = [record for record in records if daemon in (record.get("daemon") or record.get("reason")).lower()]
    if not about_it or about_it[-1].kind == "daemon-started" or about_it[-1].get("code") in ("0", "99"):
        return None
    own = machine.last_line(daemon)
    return about_it[-1] if not own or machine.case.time(about_it[-1]) > machine.case.time(own) else None


def _restart_pause(machine: Machine, daemon: str) -> Record | None:
    """The master's plan to start it again after an orderly exit, if that is still to come."""
    records = machine.of_this_life("master", "restarting", "daemon-exit", "daemon-died")
    about_it = [record for record in records if record.get("daemon").lower() == daemon]
    if len(about_it) < 2 or about_it[-1].kind != "restarting" or about_it[-2].get("code") != "0":
        return None
    due = machine.case.time(about_it[-1]) + (about_it[-1].number("count") or 0)
    return about_it[-1] if machine.case.now <= due else None


def _died_reading_config(machine: Machine) -> bool:
    """A master that has read its configuration again always logs more."""
    last = machine.last_line("master")
    if not last or not last.message.startswith("Got SIGHUP"):
        return False
    return machine.case.now - machine.case.time(last) >= _RESTART_SECONDS


def _turned_off(machine: Machine, daemon: str) -> Record | None:
    """The command that stopped it, if it has not been started since."""
    started = machine.last(daemon, "banner")
    for order in reversed(machine.of_this_life("master", "turned-off")):
        if started and machine.case.time(order) < machine.case.time(started):
            return None
        of_all = "MASTER" in order.get("command") or (daemon != "master" and not order.get("daemon"))
        if of_all or order.get("daemon").lower() == daemon:
            return order
    return None


def _seen_by_master(machine: Machine, daemon: str) -> Record | None:
    """The first exit since the daemon last ran for a while: in a loop of crashes, that is when it stopped working."""
    records = machine.of_this_life("master", "daemon-started", "daemon-exit", "daemon-died")
    first: Record | None = None
    started: Record | None = None
    for record in records:
        if record.get("daemon").lower() != daemon:
            continue
        if record.kind == "daemon-started":
            started = record
        elif not first or first.get("code") == "0" or not started or record.time - started.time > _RESTART_SECONDS:
            first = record
    return first


def _explain_stop(machine: Machine, daemon: str, trouble: Trouble) -> None:
    own = machine.of_this_life(daemon, "fatal", "crash", "shutdown", "parent-gone", "exit")
    fatal, order, last = last_of(own, "fatal"), _turned_off(machine, daemon), machine.last_line(daemon)
    reaped = [
        r for r in machine.of_this_life("master", "daemon-exit", "daemon-died") if r.get("daemon").lower() == daemon
    ]
    wanted = machine.host.knob("DAEMON_LIST")
    if order:
        trouble.reason, trouble.evidence = "it was turned off with condor_off", [order]
        trouble.severity = WARNING
    elif fatal and ABOUT_CONFIG.search(fatal.get("reason")):
        trouble.kind, trouble.gist, trouble.evidence = "config-error", "config error", [fatal]
        said = re.sub(r"(?s) in (?:the )?condor configuration\.\s+Please.*", "", fatal.get("reason"))
        trouble.reason = f"it stops on an error in its configuration ({quote(said)})"
        trouble.advice = fix_setting(knob_in(said), "run " + Command("condor_restart", "-name", MACHINE))
    elif fatal:
        trouble.reason, trouble.evidence = f"it stopped on a fatal error ({quote(fatal.get('reason'))})", [fatal]
        trouble.advice = fatal_advice(fatal) + " Then start it again. " + trouble.advice
    elif wanted and daemon != "master" and daemon.upper() not in wanted.upper():
        trouble.reason, trouble.severity = f"DAEMON_LIST is {wanted}, without {daemon.upper()}", WARNING
        trouble.advice = (
            f"Add {daemon.upper()} to DAEMON_LIST, then run " + Command("condor_reconfig", "-name", MACHINE) + "."
        )
    elif failure := _failure_to_start(machine, daemon):
        _explain_failure(daemon, failure, trouble)
    elif pause := _restart_pause(machine, daemon):
        trouble.reason, trouble.severity = f"its master is {quote(pause.message)}", WARNING
        trouble.evidence = [pause]
    elif policy := _own_decision(machine, daemon):
        knob = "STARTD_NOCLAIM_SHUTDOWN" if policy.get("count") else "DAEMON_SHUTDOWN"
        trouble.reason, trouble.evidence = f"{knob} shut it down ({quote(policy.message)})", [policy]
        trouble.advice = f"If the machine should stay, first unset {knob} there, or it leaves again. " + trouble.advice
    elif shutdown := last_of(own, "shutdown"):
        trouble.reason, trouble.evidence = f"it was told to shut down (SIG{shutdown.get('name')})", [shutdown]
    elif reaped and reaped[-1].kind == "daemon-died":
        trouble.reason, trouble.evidence = f"it {quote(reaped[-1].get('reason'))}", reaped[-1:]
    elif end := last_of(own, "exit") or last_of(reaped, "daemon-exit"):
        trouble.reason, trouble.evidence = f"it exited with {exit_text(end.number('code') or 0)}", [end]
    elif last and last.kind == "reconfig":
        trouble.reason = "it exited while it read its configuration again, which usually means a syntax error"
        trouble.advice = AFTER_A_SYNTAX_ERROR
    elif daemon == "master":
        orphan = machine.last("startd", "parent-gone")
        trouble.reason = "its log has no exit line, so it was killed or the machine went down"
        if not last:
            trouble.reason = "no line of its MasterLog was read"
        # A master may log nothing for days, so the daemons that went with it tell the time better.
        gone = (machine.last_line(each) for each in machine.logs if each not in (machine.running or ()))
        latest = orphan or max(proof(last, *gone), key=machine.case.time, default=None)
        trouble.evidence, trouble.evidence_only_dates_it = proof(latest), True
        trouble.since = machine.case.time(latest) if latest else trouble.since
        trouble.remark = "That is the time of the last log line there." if latest and not orphan else ""
    else:
        trouble.reason = "its master has not started it"


def _own_decision(machine: Machine, daemon: str) -> Record | None:
    """The startd then signals its master or itself, so the next line reads like an order from outside."""
    said = machine.of_this_life("startd", "shutdown") if daemon in ("master", "startd") else []
    return next((each for each in said if each.get("count" if daemon == "master" else "reason")), None)


def _explain_failure(daemon: str, failure: Record, trouble: Trouble) -> None:
    trouble.evidence = [failure]
    trouble.advice = (
        "Its master tries again after ever longer pauses. "
        + Command("condor_restart", "-name", MACHINE)
        + " tries now."
    )
    if failure.kind == "bad-config":
        trouble.kind, trouble.gist = "config-error", "config error"
        trouble.reason = f"its master cannot start it ({quote(failure.get('reason'))})"
        trouble.advice = fix_setting(daemon.upper(), "run " + Command("condor_restart", "-name", MACHINE))
    elif failure.get("code") == "44":
        knob = f"{daemon.upper()}_LOG"
        trouble.reason = "it cannot write its log (status 44)"
        trouble.advice = f"Make the file that {knob} names writable by condor, and check that its disk is not full."
    elif failure.kind == "daemon-died":
        trouble.reason = f"it {quote(failure.get('reason'))}"
    else:
        trouble.reason = f"it exits with {exit_text(failure.number('code') or 0)} before it logs anything"
        trouble.advice = f"Check that condor can write the file that {daemon.upper()}_LOG names. " + trouble.advice
