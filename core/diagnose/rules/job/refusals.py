"""A startd that turns down a claim or a job."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, listed, marks, proof, quote, saying
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.needs import lines_near_trouble
from condortop.core.diagnose.registry import Rank, attempt_rule, host_rule
from condortop.core.diagnose.sentence import HOST, JOB, WAS, WHERE
from condortop.core.diagnose.statements import last_error
from condortop.core.evidence.reader import Reader
from condortop.core.evidence.span import Role, all_of, first_of, last_of
from condortop.core.wording import plural
from condortop.parsers.address import address, short, split_slot
from condortop.parsers.codes import HOLD_CODES
from condortop.parsers.record import SCHED, Record

declare_kind(
    "claim-refused",
    Topic.GETTING_A_SLOT,
    "The startd turned a claim down. It names the condition that was not met, if StartLog does. It is a warning from "
    "the third refusal on",
    "`Request was NOT accepted`, `Request to claim resource refused`, `can't be split`",
    owner_can_fix=False,
)
declare_kind(
    "activation-refused",
    Topic.GETTING_A_SLOT,
    "The schedd had the claim, but the startd refused to start the job. It is info if that happened at most twice "
    "and the job went on",
    "`was REFUSED`, shadow status 108, codes 1026 to 1036",
    owner_can_fix=False,
)


_CHANCE_REFUSALS = 2
"""So many refused claims come of slots that changed after they were advertised."""
_NOT_ACTIVATED = 1006
_REFUSAL_CODES = (_NOT_ACTIVATED, *range(1026, 1037))
_REFUSALS = {
    "can't be split": "the partitionable slot had too little left for the request",
    "job requirements": "the job's Requirements did not hold there",
    "machine requirements": "the machine's START did not hold for the job",
    "slot requirements": "the slot's START or resources did not fit the job",
    "startd requirements": "the slot's START or resources did not fit the job",
    "sufficient rank": "the new claim did not outrank the running one",
    "pslot": "another schedd had claimed the partitionable slot",
    "while in preempting": "the slot was still being taken from its last claim",
    "while in claimed/busy": "the slot was still busy with the previous job",
    "while shutting down": "the startd was shutting down",
    "starter is still alive": "the previous job's starter was still there",
    "previous job still": "the previous job was still being vacated",
}
# A row of an analysis that no slot meets. A row that only combines others holds their numbers.
_UNMET = re.compile(r"(?m)^\s*\[\d+\]\s+(?:0|never)\s+(?!\[\d)(\S.*)")


def _why_refused(records: list[Record]) -> str:
    return next((words for phrase, words in _REFUSALS.items() if saying(records, phrase)), "")


def _unmet(records: list[Record]) -> str:
    """The conditions that failed, where the startd gave its analysis."""
    for record in reversed(records):
        if conditions := _UNMET.findall(record.text):
            return f" (not met: {listed(map(quote, conditions))})"
    return ""


@attempt_rule("activation-refused", rank=Rank.LAST_RESORT, outranks=("unexplained",))
def activation_refused(attempt: Attempt) -> Cause | None:
    coded = next((record for record in marks(attempt) if record.number("hold") in _REFUSAL_CODES), None)
    if attempt.outcome != "refused" and not coded:
        return None
    startd = [record for span in attempt.spans if span.role == Role.REFUSAL for record in span.marks]
    refused, analysis = first_of(attempt.shadow, "refused"), first_of(attempt.shadow, "analysis")
    said = proof(refused, analysis, coded, *startd[:6], last_of(attempt.shadow, "delayed"), attempt.ending)
    head = "The startd refused to start " + JOB + WHERE
    advice = (
        "The job never ran there, and goes back to the queue. Now and then this is harmless. If it "
        "repeats, make START on " + HOST + " give the same answer at the match and at the start."
    )
    if refused and refused.get("reason"):
        detail = quote(refused.get("reason"))
    elif coded and (coded.number("hold") != _NOT_ACTIVATED or not _why_refused(said)):
        detail = quote(coded.get("reason")) or HOLD_CODES[coded.number("hold") or 0]
    else:
        told = (record.get("reason") for record in all_of(said, "activate-refused"))
        detail = _why_refused(said) or quote(next(filter(None, told), ""))
    if not detail and not first_of(said, "refused", "gave-up", "activate-refused"):
        head = "The shadow did not start " + JOB + WHERE
        advice = "The job goes back to the queue. If this repeats, SHADOW_DEBUG = D_FULLDEBUG logs each step."
        detail = "it exited with status 108, so the startd either refused the job or could not be reached"
        if error := last_error(attempt):
            detail, said = f"the last error in {error.origin.kind} was: {quote(error.message)}", [error, *said]
    detail = (detail or "the reason is in StartLog, and was not among the lines read") + _unmet(said)
    cause = Cause("activation-refused", head, advice, said, detail, blame=Blame.JOB_OR_MACHINE, knobs=("START",))
    if saying(said, "starter is still alive"):
        cause.knobs = ()
        cause.advice = (
            "The job is not at fault, and goes back to the queue. The slot is free again once that starter exits, "
            "which after a failed transfer can take until its job's lease ends."
        )
    cause.gist = WAS + " refused by a startd"
    return cause


@host_rule("claim-refused", reads=("claim-refused",), needs=lines_near_trouble)
def refused_claims(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader, records in case.noted("claim-refused"):
        of_schedd = reader.origin.kind == SCHED
        host, reasons = reader.origin.host, _reasons_beside(reader, records)
        slots = {record.slot or "" for record in records}
        where = case.on(host, slots.pop() if len(slots) == 1 else "")
        why = _why_refused(records + reasons) + _unmet(reasons)
        summary = f"The startd refused {plural(len(records), 'claim')}"
        summary += f" on {listed(map(startd_of, records))}" if of_schedd else where
        yield Finding(
            kind="claim-refused",
            severity=WARNING if len(records) > _CHANCE_REFUSALS else INFO,
            summary=f"{summary}: {why}." if why else f"{summary}.",
            advice="The job waits for another match. Now and then a slot changes after the negotiator saw its ad. If "
            "this repeats, change START, or MODIFY_REQUEST_EXPR_* on a partitionable slot.",
            evidence=records + reasons,
            count=len(records),
            host=None if of_schedd else host,
            jobs=_named_jobs(records),
            time=case.time(records[-1]),
        )


def _reasons_beside(reader: Reader, refusals: list[Record]) -> list[Record]:
    times = {record.time for record in refusals}
    return [record for record in reader.noted("unsatisfied") if {record.time, record.time + 1} & times]


@host_rule("startd-unresponsive", reads=("claim-unanswered",), needs=lines_near_trouble)
def unanswered_claims(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader, failed in case.noted("claim-unanswered"):
        for records in filter(None, ([each for each in failed if is_denied(each) == kind] for kind in (True, False))):
            trouble, advice = why_unclaimed(records)
            yield Finding(
                kind="startd-unresponsive",
                severity=WARNING,
                summary=f"The schedd{case.on(reader.origin.host)} {trouble}.",
                advice=advice,
                evidence=records,
                count=len(records),
                jobs=_named_jobs(records),
                time=case.time(records[-1]),
                about="denied" if is_denied(records[0]) else None,
            )


def is_denied(request: Record) -> bool:
    return 'Received "DENIED"' in request.message


def _is_to_loopback(request: Record) -> bool:
    """The address is sound in a pool of one machine, where it is the only one, and behind CCB."""
    given, schedd = request.get("address"), request.origin.host
    is_elsewhere = request.get("slot") and short(schedd) not in ("", "localhost", startd_of(request))
    return bool(is_elsewhere) and address(given).ip.startswith("127.") and "CCBID" not in given


def why_unclaimed(requests: list[Record]) -> tuple[str, str]:
    """What befell the schedd that sent these, and the advice."""
    denied = list(filter(is_denied, requests))
    startds, count = listed(map(startd_of, denied or requests)), plural(len(denied or requests), "claim request")
    if denied:
        advice = f"On {startds}, add the access point to ALLOW_DAEMON and take it out of DENY_DAEMON and DENY_WRITE."
        return f"was denied access by {startds} in {count}", f"{advice} Then run `condor_reconfig` there."
    if looped := [each for each in requests if _is_to_loopback(each)]:
        startds, ip = listed(map(startd_of, looped)), address(looped[-1].get("address")).ip
        advice = (
            f"No other machine can reach that address. Unless the schedd runs on {startds} too, set NETWORK_INTERFACE "
            "there to the machine's real address, then restart HTCondor there. If it does, start the startd."
        )
        return f"sent {plural(len(looped), 'claim request')} for {startds} to {ip}, its advertised address", advice
    advice = (
        "Start the startd if it is down. If it runs, open its port to the access point (firewall, CCB), and "
        "let the schedd in with ALLOW_DAEMON."
    )
    return f"got no answer from {startds} to {count}", advice


def startd_of(record: Record) -> str:
    return short(split_slot(record.get("slot"))[1] or address(record.get("address")).host) or "a startd"


def _named_jobs(records: list[Record]) -> list[str]:
    return list(dict.fromkeys(f"{record.origin.host}#{record.get('job')}" for record in records if record.get("job")))
