"""Jobs that failed by themselves, outgrew their memory, or were held or removed."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.span import all_of, first_of
from condortop.core.diagnose.cause import Cause, marks, proof, quote, saying, words
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.rule import Rank, attempt_rule
from condortop.core.diagnose.starting import TRANSFER_CODES, TRANSFER_PHRASES, complaints
from condortop.parsers.codes import exit_text, hold_text, signal_text
from condortop.parsers.record import Record

ASK_HOLD = "`condor_q -hold` and the job's event log have the reason; condor_release lets the job run again."
MEMORY_ADVICE = "Raise request_memory (`condor_qedit JOB RequestMemory MB`), then condor_release."
_SPOOLING = 16
_OVER_MEMORY = (
    r"(?i)memory limit|out of memory|\boom\b|memory ?usage|request_?memory|residentsetsize|(?:more|much) memory"
)


@attempt_rule("job-failed", rank=Rank.LAST_RESORT, outranks=("unresponsive",))
def job_failed(attempt: Attempt) -> Cause | None:
    advice = "The job ended by itself and HTCondor did not stop it: read its own output and error files."
    if attempt.signal is not None:
        head = f"{{job}} died of {signal_text(attempt.signal)}{{where}}{{after}}"
        if attempt.signal in (9, 15):
            advice = (
                "No log here says who sent the signal. Look for the kernel's OOM killer in `dmesg` on that machine."
            )
    elif attempt.exit_code:
        head = f"{{job}} exited with {exit_text(attempt.exit_code)}{{where}}{{after}}"
    else:
        return None
    return Cause("job-failed", head, advice, proof(attempt.ending, attempt.reaped, attempt.spawned))


@attempt_rule("memory-limit", rank=Rank.FAULT, outranks=("container",))
def memory(attempt: Attempt) -> Cause | None:
    if record := first_of(attempt.starter, "host-out-of-memory"):
        return Cause(
            "memory-limit",
            "The machine ran out of memory and evicted {job}{where}{after}",
            "Something else on the machine uses memory that the slots promise: lower MEMORY or raise RESERVED_MEMORY.",
            [record],
            "the job was within its request",
        )
    said = all_of(attempt.starter, "over-memory") + complaints(attempt) + all_of(marks(attempt), "aborted")
    for record in said:
        coded = (record.get("hold"), record.get("subcode")) in (("34", "102"), ("21", "102"))
        daemons_own = record.kind == "fatal" and not record.get("reason").startswith("Error from")
        if coded or (re.search(_OVER_MEMORY, record.get("reason")) and not daemons_own):
            head = "{job} went over the memory limit{where}{after}"
            return Cause("memory-limit", head, MEMORY_ADVICE, [record], quote(words(record)), ERROR)
    return None


def _by_whom(reason: str) -> str:
    found = re.search(r"\(by user ([^)\s]+)\)", reason)
    return f" by {found[1]}" if found else ""


def hold(records: list[Record], code: int | None = None, where: str = "") -> Cause | None:
    """`records` tell of one hold."""
    record = next((record for record in records if record.get("reason")), records[0])
    reason, code = record.get("reason"), code if code is not None else record.number("hold")
    if code == _SPOOLING or reason.startswith("Spooling input"):
        return None
    if reason.startswith("via condor_hold"):
        head = f"{{job}} {{was}} put on hold{where}{_by_whom(reason)} with condor_hold"
        return Cause("held", head, "Someone asked for it; condor_release lets the job run again.", proof(record))
    head = f"{{job}} went on hold{where}" + (f" with {hold_text(code)}" if code else "")
    advice = "Mend that, then condor_release." if reason else ASK_HOLD
    if "expression" in reason:
        advice = "The expression is periodic_hold or on_exit_hold in the submit file, or SYSTEM_PERIODIC_HOLD."
    detail = quote(reason) or "the reason is not in these logs"
    return Cause("held", head, advice, proof(record, *records), detail, WARNING if code in (1, 15) else ERROR)


@attempt_rule("held", rank=Rank.LAST_RESORT, outranks=("stopped_on_request",))
def held(attempt: Attempt) -> Cause | None:
    if attempt.outcome != "held":
        return None
    said = all_of(attempt.shadow + attempt.events + attempt.sched, "hold")
    said += [record for record in all_of(attempt.starter, "vacate") if (record.number("hold") or 0) < 1000]
    cause = hold(proof(*said, attempt.ending), attempt.hold_code, "{where}{after}")
    if cause and cause.advice == ASK_HOLD and attempt.host and not attempt.starter:
        cause.detail += ", and the StarterLog that may have it is not here"
    return cause


@attempt_rule("held", rank=Rank.SYMPTOM, outranks=("job_not_found",))
def held_for_a_reason(attempt: Attempt) -> Cause | None:
    """A hold that says why, and that is no failed transfer's. What else failed then is its effect."""
    cause = held(attempt)
    if not cause or cause.advice == ASK_HOLD:
        return None
    about_files = attempt.hold_code in TRANSFER_CODES or saying(cause.evidence[:1], *TRANSFER_PHRASES)
    return None if about_files else cause


@attempt_rule("held", rank=Rank.DECISION, outranks=("foreign_release",))
def machine_hold(attempt: Attempt) -> Cause | None:
    record = saying(all_of(attempt.startd, "cause"), "want_hold is true")
    if not attempt.submit_side and not attempt.startd:
        record = first_of(attempt.starter, "holding")
    if not record or held_for_a_reason(attempt):
        return None
    return Cause(
        "held",
        "{job} {was} put on hold{where}{after} by the machine's WANT_HOLD policy",
        f"See `condor_config_val WANT_HOLD WANT_HOLD_REASON` there; it often guards memory or disk. {ASK_HOLD}",
        proof(record, saying(attempt.startd, "preempt is true"), first_of(attempt.starter, "holding")),
        "the reason is only in the job's ad and event log",
        ERROR,
    )


def removal(records: list[Record], where: str = "") -> Cause:
    record = next((record for record in records if record.get("reason")), records[0])
    reason, evidence = record.get("reason"), proof(record, *records)
    if reason.startswith("via condor_rm"):
        head = f"{{job}} {{was}} removed{where}{_by_whom(reason)} with condor_rm"
        return Cause("removed", head, "Someone asked for it; nothing failed.", evidence, severity=INFO)
    if reason:
        advice = "See periodic_remove in the submit file, and SYSTEM_PERIODIC_REMOVE on the access point."
        return Cause("removed", f"{{job}} {{was}} removed{where}", advice, evidence, quote(reason))
    advice = "`condor_history JOB -af RemoveReason` and the job's event log say who or what removed it."
    return Cause("removed", f"{{job}} {{was}} removed{where}", advice, evidence, "these logs do not say by whom", INFO)


@attempt_rule("removed", rank=Rank.DECISION, outranks=("machine_hold",))
def removed(attempt: Attempt) -> Cause | None:
    if attempt.outcome != "removed":
        return None
    said = all_of(attempt.shadow + attempt.events + attempt.sched, "aborted")
    return removal(proof(*said[:3], attempt.ending, first_of(attempt.shadow, "told-to-stop")), "{where}{after}")


@attempt_rule("removed", rank=Rank.LAST_RESORT, outranks=("job_failed",))
def stopped_on_request(attempt: Attempt) -> Cause | None:
    """ShadowLog alone cannot tell a removal from a hold."""
    if attempt.outcome != "unknown" or not attempt.ending or attempt.ending.get("code") != "102":
        return None
    return Cause(
        "removed",
        "The schedd told the shadow to stop {job}{where}{after}",
        "SchedLog, the job's event log or `condor_history` says which it was.",
        proof(attempt.ending, first_of(attempt.shadow, "told-to-stop")),
        "a removal or a hold, and ShadowLog cannot tell which",
        INFO,
    )


@attempt_rule("evicted", rank=Rank.ASIDE)
def put_back(attempt: Attempt) -> Cause | None:
    record = first_of(attempt.shadow, "put-back")
    if not record:
        return None
    advice = "See on_exit_remove and max_retries in the submit file."
    head = "{job} ended{where}{after} and {was} requeued by the submit file's policy"
    return Cause("evicted", head, advice, [record], quote(words(record)), INFO, aside=True)
