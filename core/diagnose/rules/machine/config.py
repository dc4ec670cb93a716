"""A machine whose configuration HTCondor refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.diagnose.cause import listed, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, WARNING
from condortop.core.diagnose.rules.machine.setup import config_of
from condortop.core.diagnose.rules.machine.state import Machine, Trouble
from condortop.core.diagnose.sentence import HOST, MACHINE, Words
from condortop.core.evidence.span import last_of
from condortop.core.queries.machines import TOTALS
from condortop.core.queries.reply import whatever_came

ABOUT_CONFIG = re.compile(
    r"(?i)condor configuration|config file|configuration (?:error|setting)|syntax error in \w+ expression"
    r"|required attribute|invalid execute directory|ran out of system resources|slot_type|machine_resource_|slot type"
)
_SIZES = {"NUM_CPUS": "cores", "MEMORY": "MB"}
_LEAST_MEMORY = 128
"""MB. A partitionable slot gives no job less, by default."""
AFTER_A_SYNTAX_ERROR = (
    "`condor_config_val LOG` on "
    + HOST
    + " names the file and line if there is one. Fix it, and then run `systemctl start condor` there."
)


def unreadable_config(machine: Machine) -> Trouble | None:
    """A daemon that meets this error exits without a word in its log, so only condor_config_val can tell of it."""
    facts, case = machine.host.facts, machine.case
    error = facts.get("config_error")
    if not error or case.scope.until:
        return None
    later = proof(
        machine.last("master", "banner"), machine.last("startd", "banner"), machine.last("master", "daemon-started")
    )
    if any(case.time(record) > facts.get("now", 0) - machine.host.skew for record in later):
        return None
    if machine.running is None:
        remark = "No daemon can start or reconfigure until it is fixed."
    elif "master" in machine.running:
        remark = "Its daemons still run, but will exit at the next reconfig."
    else:
        remark = "Its master is not running."
    changed = facts.get("config_changed")
    return Trouble(
        kind="config-error",
        state="had an error in its configuration",
        gist="config error",
        reason=quote(error, 300),
        since=changed - machine.host.skew if changed else None,
        remark=remark,
        advice="Fix that line. If the master has exited, then run `systemctl start condor` on " + HOST + ".",
        evidence=proof(machine.last_line("master"), machine.last_line("startd")) if not machine.running else [],
    )


def bad_settings(machine: Machine) -> Iterator[Trouble]:
    """Settings that a daemon refused when it last read them, and went on without."""
    for daemon in "master", "startd":
        records = machine.of_this_life(daemon, "bad-config", "reconfig")
        read = last_of(records, "reconfig")
        refused = [record for record in records if record.kind == "bad-config"]
        if daemon == "master":
            # The master reads its configuration before it logs the reconfig.
            current = [record for record in refused if not read or record.time >= read.time - 1]
        else:
            current = [record for record in refused if not read or record.position > read.position]
        if current:
            knobs = {record.get("name") for record in current}
            first = next(record for record in refused if record.get("reason") == current[-1].get("reason"))
            yield Trouble(
                kind="config-error",
                severity=ERROR if knobs & {"START", ""} else WARNING,
                state="had an error in its configuration",
                gist="config error",
                reason=listed(quote(record.get("reason")) for record in current),
                since=machine.case.time(first),
                remark="No job can start on it." if "START" in knobs else "",
                advice=fix_setting(min(knobs), "run " + Command("condor_reconfig", "-name", MACHINE)),
                evidence=current[::-1],
            )


def awaits_restart(machine: Machine) -> Trouble | None:
    """A startd divides up its machine only when it starts, and a reconfig does not say so."""
    case, reconfigs = machine.case, machine.of_this_life("startd", "reconfig")
    given = {knob: value for knob in _SIZES if (value := machine.host.knob(knob)).isdecimal() and int(value)}
    if not (reconfigs and given and machine.ads):
        return None
    totals = whatever_came(case.ask(TOTALS.of(listed=False)), {}).get(machine.ads[0].machine, {})
    differing = {knob: total for knob, value in given.items() if (total := totals.get(knob)) and total != int(value)}
    if not differing:
        return None
    # The files may be newer than the reconfig, and other knobs take from these amounts.
    config = whatever_came(config_of(case, machine.host.name, listed=False), {})
    stale = [
        f"{knob} is {given[knob]}, and its slots have {total:,.0f} {_SIZES[knob]}"
        for knob, total in differing.items()
        if config.get(knob) == given[knob] and not config.keys() & {f"STARTD.{knob}", f"MAX_{knob}", f"RESERVED_{knob}"}
    ]
    if not stale:
        return None
    return Trouble(
        kind="config-error",
        severity=WARNING,
        state="a setting that a reconfig does not apply",
        gist="needs a restart",
        reason="; ".join(stale),
        advice="Restart its startd. "
        + Command("condor_restart", "-peaceful", "-daemon", "startd", "-name", MACHINE)
        + " lets its jobs end first.",
        evidence=reconfigs[-1:],
        settings=frozenset(differing),
    )


def tiny_memory(machine: Machine) -> Trouble | None:
    given = machine.host.knob("MEMORY")
    if not (machine.ads and given.isdecimal() and 0 < int(given) < _LEAST_MEMORY):
        return None
    totals = whatever_came(machine.case.ask(TOTALS.of(listed=False)), {}).get(machine.ads[0].machine, {})
    if totals.get("MEMORY") != int(given):
        return None
    return Trouble(
        kind="config-error",
        severity=WARNING,
        state="hardly any memory for jobs",
        gist="little memory",
        reason=f"MEMORY is {given}, which counts MB",
        advice=f"If GB were meant, set `MEMORY = {int(given) * 1024}` on "
        + HOST
        + ", then run "
        + Command("condor_restart", "-peaceful", "-daemon", "startd", "-name", MACHINE)
        + ".",
    )


def knob_in(error: str) -> str:
    if "execute directory" in error:
        return "EXECUTE"
    found = re.search(r"\b[A-Z]+(?:_[A-Z\d]+)+\b|(?<=error in )[A-Z]+(?= expression)", error)
    return found[0] if found else ""


def fix_setting(knob: str, then: Words) -> Words:
    if not knob:
        return "Fix that setting, then " + then + "."
    return (
        f"Fix {knob}, then " + then + f". On the node, `condor_config_val -verbose {knob}` shows the file that sets it."
    )
