"""Jobs that a person or a policy held or removed."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.outcome import is_local
from condortop.core.diagnose.cause import Blame, Cause, listed, marks, opening, proof, quote, saying, words
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, attempt_rule, statement_rule
from condortop.core.diagnose.rules.job import transfers
from condortop.core.diagnose.rules.job.failures import failed_job, own_failure
from condortop.core.diagnose.sentence import AFTER, HOST, ITS, JOB, WAS, WHERE, IfKnown, Words
from condortop.core.diagnose.statements import Statement, last_error
from condortop.core.evidence.span import all_of, first_of
from condortop.parsers.codes import FIRST_VACATE_CODE, HOLD_CODES, hold_text, is_by_condor_hold
from condortop.parsers.record import Record
from condortop.parsers.tools.job_ad import in_words, memory_used

declare_kind(
    "held",
    Topic.ENDING,
    "A user, a policy, a time limit or `WANT_HOLD` held the job, or the hold followed another finding",
    "The hold's code and reason",
    owner_can_fix=True,
)
declare_kind(
    "removed",
    Topic.ENDING,
    "`condor_rm`, DAGMan or a policy removed it",
    "`aborted`, `is being removed`, shadow status 102",
    owner_can_fix=True,
)


_BY_USER, _SUBMITTED_ON_HOLD, _SPOOLING = 1, 15, 16
_POLICIES = (3, 21, 26, 46, 47)
_IN_THE_QUEUE = " A job in the queue keeps the old value until `condor_qedit` changes it."
_ADVICE: dict[int, Words] = {
    3: "The submit file's `periodic_hold` or `on_exit_hold` did this. Change it, or fix what it tests." + _IN_THE_QUEUE,
    5: "A policy expression in the submit file uses an attribute that is not defined. Correct the expression."
    + _IN_THE_QUEUE,
    14: "Create that folder again, or correct `initialdir`. The job's owner must be able to enter it.",
    15: "The submit file has `hold = true`.",
    17: "Upgrade HTCondor on the access point, as its shadow cannot run this job.",
    20: "Set a later `deferral_time`, or a longer `deferral_window`." + _IN_THE_QUEUE,
    21: "The machine's WANT_HOLD did this. Change the job to keep within it, or change it on " + HOST + ".",
    24: "Upgrade HTCondor on the access point, as it has no shadow for this kind of job.",
    25: "Correct the `cron_*` settings in the submit file." + _IN_THE_QUEUE,
    26: "The access point's SYSTEM_PERIODIC_HOLD, or a SYSTEM_PERIODIC_HOLD_<name>, did this. Keep the job within it, "
    "or have an admin change it.",
    27: "SYSTEM_PERIODIC_HOLD on the access point uses an attribute that is not defined. An admin must correct it.",
    46: "Raise `allowed_job_duration` in the submit file, or make the job shorter.",
    47: "Raise `allowed_execute_duration` in the submit file, or make the job shorter or save checkpoints.",
}
_TIME_LIMITS = {46: "AllowedJobDuration", 47: "AllowedExecuteDuration"}
_ONLY_DOUBLED = (
    "Nothing shows how long a whole run takes, so the next command only doubles the limit. If that may be too "
    "short, give more seconds, or `undefined` for no limit."
)
# The schedd logs its own holds without their codes, and a pasted reason seldom has one.
_ADVICE_BY_REASON: dict[str, Words] = {
    r"(?i)cannot expand \$\$": "Require a machine that has this attribute, or give a default: `$$(NAME:default)`.",
    r"File '.*' is missing or not executable": "Create the executable, and make it executable with `chmod +x`.",
    r"The system macro \w+ expression .* evaluated to UNDEFINED$": _ADVICE[27],
    r"The system macro \w+ expression|Job in status \d put on hold by SYSTEM_PERIODIC_HOLD": _ADVICE[26],
    r"TransferInputSizeMB \(\d+\) is greater than": (
        "Send less, or raise `max_transfer_input_mb` in the submit file (MaxTransferInputMB, for `condor_qedit`)."
    ),
    r"Cannot access initial working directory": _ADVICE[14],
    r"submitted on hold at user": _ADVICE[15],
    r"The job exceeded allowed job duration": _ADVICE[46],
    r"The job exceeded allowed execute duration": _ADVICE[47],
    r"(?:Error from \S+ )?(?:disk usage exceeded request_disk|Job has exceeded (?:allocated disk|request_disk))": (
        "Raise `request_disk` in the submit file." + _IN_THE_QUEUE
    ),
}
_COMMANDS = {
    "PeriodicHold": "periodic_hold",
    "OnExitHold": "on_exit_hold",
    "PeriodicRelease": "periodic_release",
    "PeriodicRemove": "periodic_remove",
    "OnExitRemove": "on_exit_remove",
}
_MEASURES = {
    name.lower(): name for name in ("MemoryUsage", "ResidentSetSize", "DiskUsage", "RequestMemory", "RequestDisk")
}
_NO_REASON = "Reason unspecified"


@statement_rule("held", rank=Rank.DECISION, reads=("hold", "vacate", "evicted"), outranks=("machine_hold",))
def held_for_a_reason(attempt: Attempt, said: list[Statement]) -> Cause | None:
    """What else failed when a job was held is an effect of the hold."""
    if attempt.outcome != "held" and (attempt.sched or attempt.events):
        return None
    holds = list(filter(_gives_a_reason, sorted(said, key=lambda each: each.code is None)))
    told = next(iter(holds), None)
    if not told or attempt.hold_code in transfers.CODES:
        return None
    # A job that a policy holds before it has run may have its reason only in SchedLog.
    worded = next((each for each in holds if each.record.get("reason") not in ("", _NO_REASON)), told)
    return _hold(attempt, worded.record, told.code or attempt.hold_code)


def _gives_a_reason(said: Statement) -> bool:
    if said.code is None:
        return said.kind == "hold" and bool(said.record.get("reason"))
    return 0 < said.code < FIRST_VACATE_CODE and said.code not in transfers.CODES


def _hold(attempt: Attempt, record: Record, code: int | None) -> Cause:
    reason = record.get("reason")
    evidence = proof(record, *all_of(marks(attempt), "hold")[:3])
    if code == _BY_USER or (not code and is_by_condor_hold(reason)):
        head = JOB + " " + WAS + " put on hold" + WHERE + AFTER + f"{_by_whom(reason)} with condor_hold"
        own_words = "" if reason.startswith("via condor_hold") else re.sub(r" ?\(by user [^)]*\)", "", reason)
        return Cause(
            "held", head, "Someone asked for it.", evidence, quote(own_words), gist=WAS + " held by condor_hold"
        )
    head = JOB + " went on hold" + WHERE + AFTER + (f" with {hold_text(code)}" if code else "")
    cause = Cause("held", head, _advice(record, code), evidence, quote(reason), ERROR)
    cause.gist = _gist("held", reason) if code not in (46, 47) else "ran too long"
    if code in (3, 26):
        cause.advice = values_tested(reason, attempt) + cause.advice
    if limit := _TIME_LIMITS.get(code or 0):
        too_short = _limit_in(reason) or attempt.ad.number(limit) or round(attempt.seconds or 0)
        cause.edit = limit, str(2 * too_short or "SECONDS")
        cause.about_edit = _ONLY_DOUBLED if too_short else ""
    elif (policy := _own_policy(record, code)) in _COMMANDS:
        cause.edit = policy, "false" if policy == "OnExitHold" else "EXPRESSION"
    if code in _POLICIES:
        cause.blame = Blame.POLICY
    if code == _SUBMITTED_ON_HOLD:
        cause.severity = WARNING
    return _with_exit(attempt, cause) if code in (3, 26) else cause


def _limit_in(reason: str) -> int:
    """In seconds, from `1+02:00:00`, `2:00:00` or `00:05`."""
    found = re.search(r"duration of (?:(\d{1,6})\+)?(?:(\d\d?):)?(\d\d?):(\d\d)\b", reason)
    return sum(int(n) * unit for n, unit in zip(found.groups("0"), (86400, 3600, 60, 1), strict=True)) if found else 0


def _gist(done: str, reason: str) -> Words:
    policy = re.match(r"The (?:job attribute|system macro) (\w+) expression", reason)
    return WAS + f" {done} by {policy[1]}" if policy else opening(reason, 60)


def values_tested(reason: str, attempt: Attempt) -> str:
    """The usage and requests that a policy's expression names, as a sentence."""
    ad, values = attempt.ad, []
    for name in dict.fromkeys(filter(None, map(_MEASURES.get, re.findall(r"\w+", reason.lower())))):
        number = memory_used(ad) if name == "MemoryUsage" else ad.number(name)
        if number is not None:
            values.append(f"{name} was {in_words(name, str(number))}")
    return f"{listed(values, 4)}. " if values else ""


def _own_policy(record: Record, code: int | None) -> str:
    """The attribute of the job whose expression held it."""
    named = re.match(r"The job attribute (\w+) expression", record.get("reason"))
    return named[1] if named and code in (None, 0, 3, 5) else ""


def _advice(record: Record, code: int | None) -> Words:
    if name := _own_policy(record, code):
        policy = f"The submit file's `{_COMMANDS.get(name, name)}`"
        if code == 5 or record.get("reason").endswith("evaluated to UNDEFINED"):
            return f"{policy} uses an attribute that is not defined. Correct the expression."
        return f"{policy} did this. Change it, or fix what it tests."
    for pattern, advice in _ADVICE_BY_REASON.items():
        if code not in _ADVICE and re.match(pattern, record.get("reason")):
            return advice
    return _ADVICE.get(code or 0, "Fix what the reason names.")


def _with_exit(attempt: Attempt, hold: Cause) -> Cause:
    """A policy such as on_exit_hold only reports the job's own failure, so that comes first in the sentence."""
    failure = None if first_of(attempt.shadow, "evicted") else own_failure(attempt)
    if not failure:
        return hold
    cause = failed_job(attempt, failure, ", and so went on hold")
    cause.kind, cause.severity = "held", ERROR
    cause.detail = f"{cause.detail} ({hold.detail})" if cause.detail else hold.detail
    cause.evidence = proof(*hold.evidence, *cause.evidence)
    return cause


def _by_whom(reason: str) -> str:
    found = re.search(r"\(by user ([^)\s]+)\)", reason)
    return f" by {found[1]}" if found else ""


def is_routine(hold: Record) -> bool:
    """Every job that is submitted with -spool is held until its input has arrived."""
    return hold.number("hold") == _SPOOLING or hold.get("reason").startswith("Spooling input")


@attempt_rule("held", rank=Rank.DECISION, reads=("cause", "holding"), outranks=("eviction",))
def machine_hold(attempt: Attempt) -> Cause | None:
    record = saying(all_of(attempt.startd, "cause"), "want_hold is true")
    if not attempt.submit_side and not attempt.startd and not is_local(attempt):
        record = first_of(attempt.starter, "holding")
    if not record:
        return None
    is_held = attempt.outcome == "held"
    how = " put on hold" if is_held else " stopped"
    detail = "these logs do not say which limit it was"
    if not is_held:  # the schedd may queue it again instead, as for retry_request_memory
        detail += ", or whether the schedd then held it or queued it again"
    return Cause(
        "held",
        JOB + " " + WAS + how + WHERE + AFTER + " by the machine's WANT_HOLD policy",
        "That policy usually guards memory or disk. Raise the job's request, or change WANT_HOLD on " + HOST + ".",
        proof(record, saying(attempt.startd, "preempt is true"), first_of(attempt.starter, "holding")),
        detail,
        ERROR,
        blame=Blame.POLICY,
        gist=WAS + (" held" if is_held else " stopped") + " by WANT_HOLD",
        knobs=("WANT_HOLD",),
    )


@attempt_rule("held", rank=Rank.LAST_RESORT)
def held_otherwise(attempt: Attempt) -> Cause | None:
    if attempt.outcome != "held" or not attempt.ending:
        return None
    holds = all_of(marks(attempt), "hold")
    told = next((record for record in holds if record.get("reason") not in ("", _NO_REASON)), None)
    if told or attempt.hold_code in HOLD_CODES.keys() - {0}:
        return _hold(attempt, told or attempt.ending, attempt.hold_code)
    if missed := first_of(marks(attempt), "missed-start"):
        return _hold(attempt, missed, 20)
    evidence = proof(attempt.ending, *holds[:3])
    head = JOB + " went on hold" + WHERE + AFTER
    if error := last_error(attempt):
        detail = f"the last error in {error.origin.kind} was: {quote(error.message)}"
        return Cause("held", head, "Fix what that error names.", [error, *evidence], detail, ERROR)
    advice = "The job's ad has the reason." + IfKnown(
        " condortop reads it on a live access point, or from a saved "
        + Command("condor_q", "-l", JOB_IDS)
        + " that is given as a source."
    )
    return Cause("held", head, advice, evidence, "these logs do not give the reason", ERROR, blame=Blame.UNKNOWN)


def removal(records: list[Record]) -> Cause:
    record = next((record for record in records if record.get("reason")), records[0])
    reason, evidence = record.get("reason"), proof(record, *records)
    head = JOB + " " + WAS + " removed" + WHERE + AFTER
    if reason.startswith("via condor_rm"):
        head += f"{_by_whom(reason)} with condor_rm"
        return Cause("removed", head, "Someone asked for it, and nothing failed.", evidence, "", INFO, gist="condor_rm")
    if not reason:
        advice = "The job's ad says who removed it. condortop reads it on a live access point, or from a saved history."
        return Cause("removed", head, advice, evidence, "these logs do not say by whom", INFO)
    if re.match(r"(?i)(?:removed because <)?OtherJobRemoveRequirements|.*\bDAG\w* (?:job )?(?:abort|remov)", reason):
        advice = "DAGMan removes the jobs of its nodes when the DAG is removed or aborted."
        return Cause("removed", head, advice, evidence, quote(reason), INFO, gist=WAS + " removed with " + ITS + " DAG")
    if _by_whom(reason):
        return Cause("removed", head, "Someone asked for it, and gave this reason.", evidence, quote(reason), INFO)
    advice = f"{_remover(reason)} did this. Keep the job within that policy, and submit it again."
    if re.search(r"(?i)- ?QDate\b", reason):
        advice = (
            f"{_remover(reason)} did this. QDate is when the job was submitted, so its wait in the queue counts too. "
            "To limit only the run, use `allowed_execute_duration` instead, and submit again."
        )
    return Cause("removed", head, advice, evidence, quote(reason), blame=Blame.POLICY, gist=_gist("removed", reason))


def _remover(reason: str) -> str:
    """A policy's own `_REASON` takes the place of HTCondor's words, and may not name it."""
    if named := re.match(r"(?:The system macro|Job (?:in status \d )?removed by) (SYSTEM_\w+)", reason):
        return f"The access point's {named[1]}"
    if named := re.match(r"The job attribute (\w+) ", reason):
        return f"The submit file's `{_COMMANDS.get(named[1], named[1])}`"
    return "SYSTEM_PERIODIC_REMOVE on the access point, or the submit file's `periodic_remove`,"


@attempt_rule("removed", rank=Rank.DECISION, outranks=("eviction",))
def removed(attempt: Attempt) -> Cause | None:
    if attempt.outcome != "removed":
        return None
    said = sorted(all_of(marks(attempt), "aborted"), key=lambda record: words(record) == record.message)
    return removal(proof(*said[:3], attempt.ending, first_of(attempt.shadow, "told-to-stop")))


@attempt_rule("removed", rank=Rank.LAST_RESORT, outranks=("unexplained",))
def stopped_on_request(attempt: Attempt) -> Cause | None:
    """ShadowLog alone cannot tell a removal from a hold."""
    if attempt.outcome != "unknown" or not attempt.ending or attempt.ending.get("code") != "102":
        return None
    return Cause(
        "removed",
        "The schedd told the shadow to stop " + JOB + WHERE + AFTER,
        "Add SchedLog or the job's event log to the sources to see which it was.",
        proof(attempt.ending, first_of(attempt.shadow, "told-to-stop")),
        "it was removed or held, and ShadowLog cannot tell which",
        INFO,
    )
