"""A startd that runs but offers no slot: it drains, or its slots are broken."""

from __future__ import annotations

import re

from condortop.core.diagnose.cause import listed, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, WARNING
from condortop.core.diagnose.rules.machine.state import Machine, Trouble
from condortop.core.diagnose.sentence import MACHINE
from condortop.core.evidence.span import last_of
from condortop.core.evidence.startd import drain_reason
from condortop.core.wording import job_ranges, natural, plural
from condortop.parsers.address import address, short
from condortop.parsers.record import Record

_REQUEST = re.compile(r"Requesting: (.*?)\s+Available:\s+(.*)", re.DOTALL)
_AMOUNT = re.compile(r"(\w+): (auto|\d+(?:\.\d+)?)")
_SLOW_SHUTDOWN = 60


def draining(machine: Machine) -> Trouble | None:
    records = machine.of_this_life("startd", "drain", "drain-ended")
    ended = last_of(records, "drain-ended")
    records = [record for record in records if not ended or record.position > ended.position]
    # The startd logs a request even if it refuses it. Only a drain that begins has the line without a sender.
    began = next((record for record in reversed(records) if not record.get("reason")), None)
    requests = [record for record in records if began and record.position < began.position and record.get("reason")]
    ad = next((ad for ad in machine.ads_after(ended or machine.last("startd", "banner")) if ad.draining), None)
    if not (began or ad):
        return _shutting_down(machine)
    request = requests[-1] if requests else None
    if request and drain_reason(request):
        reason = drain_reason(request)
    elif ad and ad.drain_reason:
        reason = ad.drain_reason
    elif request:
        sender = address(request.get("reason").split()[0]).host
        reason = f"asked from {short(machine.case.model.names.canonical(sender))}, with no reason given"
    else:
        reason = "no reason was given"
    return Trouble(
        kind="node-draining",
        severity=WARNING,
        state="been draining",
        gist="draining",
        reason=quote(reason),
        since=machine.case.time(began) if began else ad and ad.drain_began,
        remark=_jobs_left(machine),
        advice="It takes no new jobs until the drain ends. To end it now, run "
        + Command("condor_drain", "-cancel", MACHINE)
        + ".",
        evidence=proof(request, began),
    )


def _shutting_down(machine: Machine) -> Trouble | None:
    """A peaceful or graceful shutdown waits for the jobs, as a drain does."""
    told = last_of(machine.of_this_life("startd", "shutdown"), "shutdown")
    if not told or machine.of_this_life("startd", "exit") or not _running_slots(machine):
        return None
    if "peaceful" not in told.text and machine.case.now - machine.case.time(told) < _SLOW_SHUTDOWN:
        return None
    return Trouble(
        kind="node-draining",
        severity=WARNING,
        state="been draining",
        gist="shutting down",
        reason="its startd was told to shut down, and waits for its jobs to end",
        since=machine.case.time(told),
        remark=_jobs_left(machine),
        advice="A shutdown cannot be cancelled. If the startd stays off after it, run "
        + Command("condor_on", "-name", MACHINE)
        + ".",
        evidence=proof(told, machine.last("master", "turned-off")),
    )


def _running_slots(machine: Machine) -> list[str]:
    """The job on each slot that runs one, or "" where no log names it."""
    return [row.job for row in machine.case.slots if row.host == machine.host.name and row.busy]


def _jobs_left(machine: Machine) -> str:
    jobs = _running_slots(machine)
    if not jobs:
        return "No job is left on it."
    count = f"{plural(len(jobs), 'job')} {'is' if len(jobs) == 1 else 'are'} left"
    if not all(jobs):
        return f"{count}."
    return f"{count}: {job_ranges(jobs, most=4)}."


def broken_slots(machine: Machine) -> Trouble | None:
    records = machine.of_this_life("startd", "slot-broken", "slots-restored")
    restored = last_of(records, "slots-restored")
    records = [record for record in records if not restored or record.position > restored.position]
    ads = [ad for ad in machine.ads_after(restored or machine.last("startd", "banner")) if ad.broken_reason]
    slots = sorted({record.slot or "" for record in records} | {ad.slot for ad in ads}, key=natural)
    if not slots:
        return None
    after_job = next((record for record in reversed(records) if record.get("reason")), None)
    causes = machine.of_this_life("startd", "execute-unusable", "slot-too-big")
    cause = after_job or last_of(causes, "execute-unusable") or last_of(causes, "slot-too-big")
    restart = "then run " + Command("condor_restart", "-daemon", "startd", "-name", MACHINE) + "."
    if after_job:
        reason = f"{quote(after_job.get('reason'))} (the starter exited with status {after_job.get('code')})"
        advice = "Remove what the last job left behind (processes, mounts, its folder in EXECUTE), " + restart
    elif cause and cause.kind == "execute-unusable":
        reason = _execute_fault(cause)
        advice = "Create that folder, owned by condor, or correct EXECUTE; " + restart
    else:
        said = cause.message if cause else next((ad.broken_reason for ad in ads), "")
        reason = shortage(said) or quote(said) or "the startd could not give it the resources that it is set up with"
        advice = "Make the SLOT_TYPE and NUM_SLOTS_TYPE settings fit the machine, " + restart
    names = listed(filter(None, slots), 6)
    count = "a broken slot" if len(slots) == 1 else f"{len(slots)} broken slots"
    return Trouble(
        kind="slot-broken",
        state=f"had {count}",
        gist=plural(len(slots), "broken slot"),
        reason=reason,
        since=machine.case.time(records[0]) if records else None,
        remark=f"No job can use {names}." if names else "",
        advice=advice,
        evidence=proof(cause, *records),
        slot=slots[0] if len(slots) == 1 else "",
        severity=ERROR,
    )


def _execute_fault(record: Record) -> str:
    missing = re.search(r"directory (.+) specified in the configuration setting (\w+): \(errno=\d+\) (.*)", record.text)
    if missing:
        return f"{missing[2]} is {missing[1]}, which cannot be used ({quote(missing[3])})"
    return quote(record.get("reason"))


def shortage(text: str) -> str:
    """What the startd's "Requesting: ... Available: ..." comes to."""
    found = _REQUEST.search(text)
    if not found:
        return ""
    available = {name: float(amount) for name, amount in _AMOUNT.findall(found[2]) if amount != "auto"}
    lacking = []
    for name, amount in _AMOUNT.findall(found[1]):
        left = available.get(name)
        if left is not None and amount != "auto" and float(amount) > left:
            lacking.append(f"{name} = {float(amount):.12g} with {left:.12g} left")
        elif left == 0 and amount == "auto":
            lacking.append(f"{name} with none left")
    return f"the slot settings ask for {listed(lacking)}" if lacking else ""


def slots_left_out(machine: Machine) -> Trouble | None:
    """Only the first slot of a type that does not fit is made broken. Later ones are not made at all."""
    record = last_of(machine.of_this_life("startd", "slot-too-big"), "slot-too-big")
    if not record or machine.of_this_life("startd", "slot-broken"):
        return None
    return Trouble(
        kind="config-error",
        severity=WARNING,
        state="had fewer slots than it is set up with",
        gist="slots missing",
        reason=shortage(record.message) or quote(record.message),
        since=machine.case.time(record),
        advice="Make the SLOT_TYPE and NUM_SLOTS_TYPE settings fit the machine, then restart its startd.",
        evidence=[record],
    )
