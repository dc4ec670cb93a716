"""A job that holds its cores and uses none of them, and one that has not begun because it is deferred."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from condortop.core.correlate.phases import phases_on_the_slot
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.running.no_cpu import Idle, idle_runs, slot_reports_idle
from condortop.core.diagnose.rules.running.on_slot import (
    OnSlot,
    current_samples,
    on_slots,
    slot_questions,
)
from condortop.core.diagnose.rules.running.ongoing import HOLDS, USES, OngoingCause, findings_of
from condortop.core.diagnose.rules.running.suspended import is_suspended_again_and_again
from condortop.core.diagnose.sentence import HOST, IS, ITS, JOB, WHERE, ByCount, Words
from condortop.core.evidence.span import first_of
from condortop.core.queries.query import Question
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.running import EXECUTING
from condortop.core.queries.schedd import in_ranges
from condortop.core.wording import lasted, moment, plural
from condortop.parsers.tools.job_ad import date

declare_kind(
    "job-stalled",
    Topic.RUNNING,
    "A job's program uses under a hundredth of a core. A note after 90 seconds, and a warning after an hour. A job "
    "that has paused before must be idle for twice as long as then",
    "Its processes, or else `CpusUsage` in its slot's ad",
    owner_can_fix=True,
)

_WARN_AFTER = 3600
_WAITS = {"S": "sleeping", "D": "in uninterruptible I/O", "T": "stopped by a signal", "Z": "zombies"}
_GIVE_UP = ByCount(" If it hangs, ", " If they hang, ") + Command("condor_hold", JOB_IDS) + " frees " + ITS + " cores."


def _asks(case: Case) -> Iterator[Question[Any]]:
    """Without a job's ad or its node's logs, only the schedd can tell a stall from a transfer."""
    yield from slot_questions(case)
    clusters: dict[str, set[int]] = defaultdict(set)
    for each in on_slots(case):
        if slot_reports_idle(each, case) and not (each.run.starter or each.run.ad_run or each.run.events):
            clusters[each.job.schedd].add(each.job.order[0])
    for schedd, numbers in clusters.items():
        ranges = in_ranges("ClusterId", numbers)
        yield EXECUTING.of(ranges, host=schedd, subject="idle on their slots", version=ranges, listed=False)


@host_rule("job-stalled", asks=_asks)
def stalled(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    alike: dict[tuple[str, str | None], list[tuple[OngoingCause, int | None]]] = defaultdict(list)
    for each, idle in idle_runs(case):
        if stall := _stall(each, idle, case):
            alike[stall.cause.severity, stall.cause.signature].append((stall, each.cpus))
    for group in alike.values():
        head = JOB + " " + HOLDS + " " + _held([cpus for _, cpus in group]) + WHERE + " and " + USES + " no CPU"
        yield from findings_of((stall._replace(cause=replace(stall.cause, head=head)) for stall, _ in group), case)


def _held(cores: list[int | None]) -> Words:
    known = list(filter(None, cores))
    if len(known) < len(cores):
        return "a slot" + ByCount("", " each")
    if len(set(known)) > 1:
        return f"{sum(known):,} cores in all"
    return plural(known[0], "core") + ByCount("", " each")


def _stall(each: OnSlot, idle: Idle, case: Case) -> OngoingCause | None:
    if each.is_stopping or each.is_suspended or is_suspended_again_and_again(each, case):
        return None
    if not _is_executing(each, case):
        return None
    samples = current_samples(case, each.run)
    details = [f"idle for {'at least ' * idle.at_least}{lasted(idle.seconds)}"] if idle.seconds >= 60 else []
    states = samples.latest.states.replace("R", "") if samples else ""
    worst = next((letter for letter in "DT" if letter in states), "")
    if samples and (waits := [words for letter, words in _WAITS.items() if letter in states]):
        count = samples.latest.processes
        whose = "its process is" if count == 1 else f"its {count:,} processes are"
        if len(waits) > 1 and worst and (some := len(_pids_in(worst, each, case))):
            whose, waits = f"{some:,} of its {count:,} processes {'is' if some == 1 else 'are'}", [_WAITS[worst]]
        details.append(f"{whose} {' or '.join(waits)}")
    cause = Cause(
        "job-stalled",
        "",  # it counts the cores of the whole group
        _advice(worst, each, case),
        proof(each.start_record),
        ", and ".join(details) or "CpusUsage is 0.00 in the slot's last report",
        WARNING if idle.seconds >= _WARN_AFTER else INFO,
        gist=USES + " no CPU",
        signature=worst,
    )
    return OngoingCause(each.job, each.run, cause, idle.since)


def _pids_in(state: str, each: OnSlot, case: Case) -> list[str]:
    return [str(p.pid) for p in case.processes if (p.job, p.role, p.state) == (each.run.label, "job", state)]


def _advice(state: str, each: OnSlot, case: Case) -> Words:
    if state == "D":
        return "A disk or a network file system is not answering. Check the mounts on " + HOST + "." + _GIVE_UP
    if state == "T":
        pids = _pids_in("T", each, case)
        kill = Command("kill", "-CONT", *pids)
        go_on = f" As root{case.on(each.run.host)}, {kill} lets it go on." if 0 < len(pids) <= 20 else ""
        return "HTCondor did not suspend it, so a person or a program stopped it." + go_on + _GIVE_UP
    guess = ByCount("It", "They") + " may be waiting for a server, a lock or input, or be meant to sleep."
    has_no_output = each.job.ad.text("Out") == "/dev/null"
    return guess + " `condor_tail` shows a job's owner what it has printed so far." * (not has_no_output) + _GIVE_UP


def _is_executing(each: OnSlot, case: Case) -> bool:
    """Whether the job's own program runs, and no transfer before or after it."""
    run = each.run
    if run.starter or run.ad_run or run.events:
        phases = phases_on_the_slot(run, case.model.clocks)
        sending = run.ad.flag("TransferringOutput") or run.ad.number("JobStatus") == 6
        return bool(phases) and phases[-1].name == "run" and phases[-1].end is None and not sending
    reply = case.reply(EXECUTING.of(host=each.job.schedd, subject="idle on their slots"))
    return each.use is not None and each.use.job in whatever_came(reply, frozenset())


@host_rule("waiting")
def deferred_on_its_slot(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    return findings_of(filter(None, (_deferral(each, case) for each in on_slots(case))), case)


def _deferral(each: OnSlot, case: Case) -> OngoingCause | None:
    run = each.run
    until: float | None
    if record := first_of(run.starter, "deferred"):
        since, until = case.time(record), case.time(record) + (record.number("seconds") or 0)
    elif run.ad_run and run.ad.text("DeferralTime"):
        record, since = run.ad_run.about("DeferralTime"), run.start or run.seen
        until = date(run.ad, "DeferralTime") or None  # it may be an expression, which only the starter works out
    else:
        return None
    if run.spawned or each.is_stopping:
        return None
    if until and until > case.now:
        settings = [f"it starts at {moment(until, case.now)}, in {lasted(until - case.now)}"]
    elif not until and _has_its_input_and_waits(each, case):
        settings = [f"`deferral_time` is `{quote(run.ad.text('DeferralTime'))}`"]
    else:
        return None
    if (prep_time := run.ad.number("DeferralPrepTime")) is not None:
        settings.append(f"`deferral_prep_time` is {prep_time}")
    cause = Cause(
        "waiting",
        JOB + " " + IS + " deferred" + WHERE + ", and " + HOLDS + " the slot until " + ITS + " `deferral_time`",
        "HTCondor counts a deferred job as running. To keep it off the slot until shortly before it starts, lower "
        "`deferral_prep_time` in the submit file.",
        [record],
        listed(settings),
        INFO,
        gist=IS + " deferred",
    )
    return OngoingCause(each.job, run, cause, since)


def _has_its_input_and_waits(each: OnSlot, case: Case) -> bool:
    run = each.run
    has_begun = any(phase.name != "input" for phase in phases_on_the_slot(run, case.model.clocks))
    return not has_begun and not run.ad.flag("TransferringInput") and case.now - (run.start or run.seen) >= 30
