"""A machine whose configuration HTCondor refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.diagnose.cause import listed, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, WARNING
from condortop.core.diagnose.rules.machine.state import Machine, Trouble
from condortop.core.diagnose.sentence import HOST, MACHINE, Words
from condortop.core.evidence.span import last_of

ABOUT_CONFIG = re.compile(
    r"(?i)condor configuration|config file|configuration (?:error|setting)|syntax error in \w+ expression"
    r"|required attribute|invalid execute directory|ran out of system resources|slot_type|machine_resource_|slot type"
)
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
