"""The jobs that hold a slot now, with what their slots report and what their machines' policies are."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join.outcome import claim_forgotten, last_shadow
from condortop.core.correlate.usage import cpus_requested
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed, quote
from condortop.core.diagnose.subject import full_name
from condortop.core.evidence.span import first_of, last_of
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.queries.running import SLOT_USE, STARTD_KNOBS, SlotUse
from condortop.core.samples import Samples
from condortop.parsers.address import is_plain_name, short, split_slot
from condortop.parsers.record import Record
from condortop.parsers.tools.job_ad import status_of

IDLE_MILLICORES = 10
NEARLY_FULL = 0.9
PROCESSES_PER_CORE = 50
_WORTH_A_LOOK = (
    f'Activity != "Busy" || CpusUsage * 1000 < {IDLE_MILLICORES} || CpusUsage > Cpus + 0.25'
    f" || NumPids > {PROCESSES_PER_CORE} * Cpus"
    f" || MemoryUsage >= {NEARLY_FULL} * Memory || DiskUsage >= {NEARLY_FULL} * Disk"
)
"""For many jobs, the collector sends only the slots that a rule could speak of."""
_FEW_JOBS = 50
_MOST_MACHINES = 3
"""So many are asked for their policy, for each sort of trouble."""
_FRESH = 300
"""Seconds for which a live host's list of processes speaks of the present."""


class OnSlot(NamedTuple):
    job: Job
    run: Attempt
    use: SlotUse | None

    @property
    def cpus(self) -> int | None:
        return (self.use.cpus if self.use else None) or cpus_requested(self.run)

    @property
    def start_record(self) -> Record | None:
        run = self.run
        in_ad = first_of(run.ad_run.marks, "executing") if run.ad_run else None
        return run.spawned or first_of(run.events, "executing") or in_ad or first_of(run.shadow, "accepted")

    @property
    def told_to_stop(self) -> Record | None:
        """The first order to end the run, from whichever side."""
        run = self.run
        preempting = (r for r in run.startd if r.is_a("state") and r.get("new").startswith("Preempting"))
        _, shadow = last_shadow(run)
        # condor_vacate_job has the schedd signal the shadow. So does a schedd's shutdown, but then the shadow exits.
        signalled = None if first_of(shadow, "exit") else first_of(shadow, "shutdown")
        from_the_schedd = first_of(run.shadow, "told-to-stop") or signalled
        return from_the_schedd or next(preempting, None) or first_of(run.starter, "killing")

    @property
    def is_stopping(self) -> bool:
        return self.job.state != "running" or bool(self.told_to_stop or (self.use and self.use.state == "Preempting"))

    @property
    def suspensions(self) -> list[Record]:
        """This run's lines on being suspended and continued, from one log."""
        logs = self.run.starter, self.run.events
        return max(([record for record in log if record.is_a("suspended", "resumed")] for log in logs), key=len)

    @property
    def is_suspended(self) -> bool:
        """By the quickest witness that there is."""
        if last := last_of(self.suspensions, "suspended", "resumed"):
            return last.is_a("suspended")
        if status_of(self.job.ad):
            return self.job.ad.number("JobStatus") == 7
        return bool(self.use and self.use.activity == "Suspended")


def slot_questions(case: Case) -> Iterator[Question[list[SlotUse]]]:
    """One for all the jobs in view, as the collector looks at every slot for any question."""
    ids = sorted({job.id for job in case.jobs if _may_hold_a_slot(job)})
    if ids:
        quoted = ", ".join(f'"{job_id}"' for job_id in ids[:_FEW_JOBS])
        chosen = f"member(JobId, {{{quoted}}})" if len(ids) <= _FEW_JOBS else f"isString(JobId) && ({_WORTH_A_LOOK})"
        yield SLOT_USE.of(chosen, subject="jobs in view", version=chosen)


def _may_hold_a_slot(job: Job) -> bool:
    run = job.attempts[-1] if job.attempts else None
    if not run or not run.slot or job.state == "completed" or claim_forgotten(run):
        return False
    if run.outcome == "running":
        return job.state != "unknown"
    return is_removed_and_queued(job) or bool(first_of(run.starter, "killing") and not run.reaped)


def is_removed_and_queued(job: Job) -> bool:
    """A removed job's ad is otherwise in the history, and its shadow is gone."""
    if job.state != "removed":
        return False
    if job.dossier and job.dossier.job_ad and status_of(job.ad):
        return job.dossier.job_ad.file == "condor_q"
    return bool(job.attempts) and job.attempts[-1].outcome == "running"


def on_slots(case: Case) -> list[OnSlot]:
    """The runs that go on, and those that the access point has ended while their slot still reports them."""
    uses: list[SlotUse] = whatever_came(case.reply(SLOT_USE.of(subject="jobs in view")), [])

    def work() -> list[OnSlot]:
        by_place = {_place(use): use for use in uses}
        found = []
        for job in filter(_may_hold_a_slot, case.jobs):
            run = job.attempts[-1]
            use = by_place.get((run.job, run.slot, short(run.host)))
            # The report may be of the job's run before, on the same slot.
            if use and use.job_began and run.start and on_our_clock(case, run, use.job_began) < run.start - 30:
                use = None
            if case.has_attempt(run) and (use or run.outcome == "running" or is_removed_and_queued(job)):
                found.append(OnSlot(job, run, use))
        return found

    return case.remembered("on slots", (case.jobs, uses), work)


def slots_have_answered(case: Case) -> bool:
    return isinstance(case.reply(SLOT_USE.of(subject="jobs in view")), Answered)


def _place(use: SlotUse) -> tuple[str, str, str]:
    slot, machine = split_slot(use.name)
    return "".join(use.job.split("#")[1:2]), slot, short(machine)


def on_our_clock(case: Case, run: Attempt, time: int) -> float:
    host = case.model.hosts.get(run.host)
    return time - (host.skew if host else 0)


def current_samples(case: Case, run: Attempt) -> Samples | None:
    """Those of a saved host stand as they were when it was saved."""
    samples, host = case.samples(run), case.model.hosts.get(run.host)
    if not samples or not host or (host.live and case.now - samples.latest.time > _FRESH):
        return None
    return samples


def policy_questions(case: Case, troubled: Iterable[OnSlot], knobs: tuple[str, ...]) -> Iterator[Question[Any]]:
    questions = dict.fromkeys(filter(None, (_policy_question(case, each, knobs) for each in troubled)))
    yield from sorted(questions, key=lambda question: question.arguments)[:_MOST_MACHINES]


def machine_of(case: Case, each: OnSlot) -> str:
    """Its startd's name for HTCondor's tools. Empty for a pilot's, which is another site's and seldom answers."""
    machine = each.use.name.partition("@")[2] if each.use else full_name(case, each.run.host)
    return machine if is_plain_name(machine) and not each.run.in_pilot else ""


def _policy_question(case: Case, each: OnSlot, knobs: tuple[str, ...]) -> Question[list[str]] | None:
    machine = machine_of(case, each)
    return STARTD_KNOBS.of(machine, *knobs, listed=False) if machine else None


def policy_of(case: Case, each: OnSlot, knobs: tuple[str, ...]) -> dict[str, str]:
    """Those of the knobs that are known to be set on its machine."""
    question = _policy_question(case, each, knobs)
    values: list[str] = whatever_came(case.reply(question), []) if question else []
    if len(values) != len(knobs):
        return {}
    return {knob: value for knob, value in zip(knobs, values, strict=True) if not value.startswith("Not defined")}


def policy_words(policy: dict[str, str]) -> str:
    return listed(f"{knob} is `{quote(value)}`" for knob, value in policy.items())
