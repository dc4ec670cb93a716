"""Getting a slot: the negotiator's rejections, and a startd's refusals."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.span import MATCHES, REFUSAL, all_of, first_of, last_of
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof, quote, saying
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.needs import lines_near_trouble
from condortop.core.diagnose.rule import Rank, attempt_rule, host_rule
from condortop.core.wording import lasted, plural
from condortop.parsers.address import address, short, split_slot
from condortop.parsers.record import SCHED, Record

REJECTED = "The negotiator rejected {job}, and no run followed"
MATCH_ADVICE = (
    "`condor_q -better-analyze JOB` says which requirement no slot meets. In a full pool this is only the wait for a "
    "free slot."
)
_PATIENCE = 300
"""Seconds of rejections that are only a busy pool's normal wait."""
_CHANCE_REFUSALS = 2
"""So many refused claims come of slots that changed after they were advertised."""
_REFUSALS = {
    "can't be split": "the partitionable slot had too little left for the request",
    "job requirements": "the job's Requirements did not hold there",
    "machine requirements": "the machine's START did not hold for the job",
    "slot requirements": "the slot's START or resources did not fit the job",
    "sufficient rank": "the new claim did not outrank the running one",
    "while in preempting": "the slot was still being taken from its last claim",
    "while in claimed/busy": "the slot was still busy with the previous job",
    "starter is still alive": "the previous job's starter was still there",
    "previous job still": "the previous job was still being vacated",
}


def _why_refused(records: list[Record]) -> str:
    return next((words for phrase, words in _REFUSALS.items() if saying(records, phrase)), "")


def never_matched(job: Job, case: Case) -> Cause | None:
    said = all_of(job.marks(MATCHES), "matched", "rejected")
    match = last_of(said, "matched")
    since = job.attempts[-1].seen if job.attempts else 0
    rejections = [record for record in said[said.index(match) + 1 if match else 0 :] if case.time(record) > since]
    if not rejections or job.state not in ("idle", "unknown"):
        return None
    submit = case.model.hosts.get(job.schedd)
    logs = submit.logs_of(SCHED) if submit else []
    if logs and all(
        log.first + case.model.clocks.shift(log.origin, log.first) > case.time(rejections[-1]) for log in logs
    ):
        return None  # it may have run before that SchedLog begins
    waited, still = rejections[-1].time - rejections[0].time, job.state == "idle"
    times = f" ({plural(len(rejections), 'time')} in {lasted(waited)})" if len(rejections) > 1 else ""
    return Cause(
        "never-matched",
        REJECTED + ("" if still else " (perhaps removed since)"),
        MATCH_ADVICE,
        proof(rejections[-1], rejections[0]),
        quote(rejections[-1].get("reason") or "no reason given") + times,
        WARNING if still and waited >= _PATIENCE else INFO,
    )


@attempt_rule("activation-refused", rank=Rank.LAST_RESORT, outranks=("shadow_exception",))
def activation_refused(attempt: Attempt) -> Cause | None:
    if attempt.outcome != "refused":
        return None
    startd = [record for span in attempt.spans if span.role == REFUSAL for record in span.marks]
    refused = first_of(attempt.shadow, "refused")
    said = proof(refused, *startd[:6], last_of(attempt.shadow, "delayed"), attempt.ending)
    told = next(filter(None, (record.get("reason") for record in all_of(said, "refused", "activate-refused"))), "")
    detail = _why_refused(said) or quote(told)
    if not detail and not first_of(said, "refused", "gave-up", "activate-refused"):
        detail = "shadow status 108, which is also what an unreachable startd gives"
    return Cause(
        "activation-refused",
        "The startd refused to start {job}{where}",
        "The job never ran there, whatever `is being evicted` suggests, and goes back to the queue. Now and then this "
        "is harmless; if it repeats, StartLog at that second has the reason, often a START that changed.",
        said,
        detail or "these logs do not say why",
    )


@host_rule(
    "claim-refused", "startd-unresponsive", reads=("claim-refused", "claim-unanswered"), needs=lines_near_trouble
)
def refused_claims(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader, records in case.noted("claim-refused"):
        if reader.origin.kind == SCHED:
            where, host, reasons = f" on {listed(map(_startd, records))}", None, []
        else:
            host, slots = reader.origin.host, {record.slot or "" for record in records}
            where = case.on(host, slots.pop() if len(slots) == 1 else "")
            times = {record.time for record in records}
            reasons = [record for record in reader.noted("unsatisfied") if {record.time, record.time + 1} & times]
        why = _why_refused(records + reasons) or "see StartLog there for why" * (reader.origin.kind == SCHED)
        yield Finding(
            "claim-refused",
            WARNING if len(records) > _CHANCE_REFUSALS else INFO,
            f"The startd refused {plural(len(records), 'claim')}{where}{f': {why}' * bool(why)}.",
            "The slot had changed since the negotiator saw its ad, and the job waits for another match. If it repeats, "
            "see `condor_q -better-analyze -reverse -machine SLOT`, START, and MODIFY_REQUEST_EXPR_* on a "
            "partitionable slot.",
            records + reasons,
            len(records),
            host,
            jobs=_named_jobs(records),
            time=case.time(records[-1]),
        )
    for reader, records in case.noted("claim-unanswered"):
        yield Finding(
            "startd-unresponsive",
            WARNING,
            f"The schedd{case.on(reader.origin.host)} got no answer from {listed(map(_startd, records))} to "
            f"{plural(len(records), 'claim request')}.",
            "See whether the startd runs, whether its port can be reached from the access point (firewall, CCB), and "
            "whether its StartLog shows PERMISSION DENIED.",
            records,
            len(records),
            jobs=_named_jobs(records),
            time=case.time(records[-1]),
        )


def _startd(record: Record) -> str:
    return short(split_slot(record.get("slot"))[1] or address(record.get("address")).host) or "a startd"


def _named_jobs(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(f"{record.origin.host}#{record.get('job')}" for record in records if record.get("job")))
