"""What HTCondor's tools say of jobs in a paste, as the ads that a live schedd would have given."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from condortop.parsers.logs.notes import reason_note
from condortop.parsers.paste.analyses import PastedAnalysis, find_analyses, may_hold_analyses, plain_id
from condortop.parsers.paste.lines import time_of, unquoted
from condortop.parsers.paste.reasons import PastedReason, find_reasons, may_hold_reasons
from condortop.parsers.paste.wrapped import whole_line
from condortop.parsers.stamps import DAY, StampReader
from condortop.parsers.tools.analysis import unmet_conditions

_HELD, _REMOVED = 5, 3
_ASKED_AT = re.compile(r"-- Schedd: .{0,400}?@\s+(\d\d/\d\d/\d\d)\s+(\d\d:\d\d:\d\d)", re.S)
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w* = \S")
_ID_IN_A_LOG = re.compile(r"(?<![\d.])\d{1,12}\.\d{1,9}")
_TELLING = 60
"""So many letters of a reason tell whether a log's line has it too."""
_MOST_COMPARED = 200


@dataclass
class PastedJobs:
    ads: list[str] = field(default_factory=list)
    analyses: dict[str, str] = field(default_factory=dict)
    """Those of idle jobs, by id."""
    notes: list[str] = field(default_factory=list)
    """Reasons that name no job."""
    has_analysis_of_no_job: bool = False
    refusals: list[str] | None = None
    """If a slot was analysed, those of its conditions that no job met."""


def may_tell_of_jobs(text: str) -> bool:
    lines = list(unquoted(text))
    return may_hold_reasons(lines) or may_hold_analyses(lines)


def find_jobs(text: str, logs: str, stamps: StampReader) -> PastedJobs:
    """`logs` are the lines of logs in the same paste. What they say already is not said again."""
    text = text.replace("_expression_", "expression")  # the archive of htcondor-users writes it so
    whole_ads, lines = _whole_ads_and_the_rest(list(unquoted(text)))
    reasons = _not_in(logs, find_reasons(lines))
    pasted = find_analyses(lines)
    analyses = [each for each in pasted if not each.is_of_a_slot]
    found = PastedJobs(ads=whole_ads, has_analysis_of_no_job=any(not analysis.job for analysis in analyses))
    if of_slots := [each for each in pasted if each.is_of_a_slot]:
        found.refusals = list(dict.fromkeys(unmet for each in of_slots for unmet in unmet_conditions(each.text)))
    analyses = sorted((each for each in analyses if each.job), key=lambda each: len(each.text))
    named = sorted((each for each in reasons if each.job), key=lambda each: len(each.text))
    told: list[PastedAnalysis | PastedReason] = [*analyses, *named]
    several_schedds = len({each.schedd for each in told} - {""}) > 1
    stamps = _at_the_time_of_asking(text, stamps)
    ads: dict[tuple[str, str], dict[str, object]] = {}
    for each in told:  # the fullest quotation comes last
        job, schedd = plain_id(each.job), each.schedd if several_schedds else ""
        cluster, proc = job.split(".")
        ad = ads.setdefault((schedd, job), {"ClusterId": cluster, "ProcId": proc})
        if schedd:
            ad["GlobalJobId"] = _string(f"{schedd}#{job}#0")
        if isinstance(each, PastedReason):
            ad.update(_attributes_of(each, stamps))
        else:
            ad.update(each.requests, JobStatus=each.status)
            if each.says_something:
                found.analyses[job] = each.text
    found.ads += ["".join(f"{name} = {value}\n" for name, value in ad.items()) for ad in ads.values()]
    found.notes = [
        reason_note(each.text, each.fate == "removed", each.code, each.subcode) for each in _of_no_job(reasons)
    ]
    return found


def _whole_ads_and_the_rest(lines: list[str]) -> tuple[list[str], list[str]]:
    """What `condor_q -long` printed. An attribute that a mailer broke is joined again."""
    ads, rest = [], []
    for paragraph in "\n".join(lines).split("\n\n"):
        own = paragraph.split("\n")
        attributes = [_attribute_at(own, n) for n, line in enumerate(own) if _ATTRIBUTE.match(line.lstrip())]
        if {"ClusterId", "ProcId", "JobStatus"} <= {attribute.partition(" ")[0] for attribute in attributes}:
            ads.append("\n".join(attributes) + "\n")
        else:
            rest += [*own, ""]
    return ads, rest


def _attribute_at(lines: list[str], number: int) -> str:
    """Only a string that is not closed goes on: prose may follow the last attribute."""
    is_closed = lines[number].replace('\\"', "").count('"') % 2 == 0
    return lines[number].strip() if is_closed else whole_line(lines, number, _ATTRIBUTE.match)[0]


def _letters(text: str) -> str:
    return "".join(text.split())


def _not_in(logs: str, reasons: list[PastedReason]) -> list[PastedReason]:
    if not logs:
        return reasons
    logged, jobs = _letters(logs), set(map(plain_id, _ID_IN_A_LOG.findall(logs)))
    openings = dict.fromkeys(_letters(reason.text)[:_TELLING] for reason in reasons)
    new = {opening for opening in list(openings)[:_MOST_COMPARED] if opening not in logged}
    return [
        reason
        for reason in reasons
        if _letters(reason.text)[:_TELLING] in new or (reason.job and plain_id(reason.job) not in jobs)
    ]


def _of_no_job(reasons: list[PastedReason]) -> list[PastedReason]:
    """A reply quotes a reason again, often only a part of it."""
    known = [_letters(reason.text) for reason in reasons if reason.job][:_MOST_COMPARED]
    kept = []
    for reason in sorted((each for each in reasons if not each.job), key=lambda each: -len(each.text)):
        letters = _letters(reason.text).rstrip(".")
        if not any(letters in other for other in known[: 2 * _MOST_COMPARED]):
            known.append(letters)
            kept.append(reason)
    return kept


def _at_the_time_of_asking(text: str, stamps: StampReader) -> StampReader:
    """The table's dates have no year, but its heading has."""
    asked = _ASKED_AT.search(text)
    time = asked and time_of(f"{asked[1]} {asked[2]} ", stamps)
    return StampReader(stamps.zone, time + DAY) if time else stamps


def _attributes_of(reason: PastedReason, stamps: StampReader) -> dict[str, object]:
    if reason.fate == "removed":
        return {"JobStatus": _REMOVED, "RemoveReason": _string(reason.text)}
    attributes: dict[str, object] = {
        "JobStatus": _HELD,
        "HoldReason": _string(reason.text),
        "HoldReasonCode": reason.code,
        "HoldReasonSubCode": reason.subcode,
        "Owner": reason.owner and _string(reason.owner),
    }
    if reason.since:
        month, day, hour, minute = map(int, re.findall(r"\d+", reason.since))
        since = time_of(f"{month:02}/{day:02} {hour:02}:{minute:02}:00 ", stamps)
        attributes["EnteredCurrentStatus"] = int(since) if since else ""
    return {name: value for name, value in attributes.items() if value}


def _string(text: str) -> str:
    return '"' + text.rstrip("\\").replace('\\"', '"').replace('"', '\\"') + '"'
