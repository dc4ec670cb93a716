"""Who took the slot from a running job."""

from __future__ import annotations

from typing import NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.outcome import preemption, told_to_stop
from condortop.core.correlate.span import all_of, first_of, last_of
from condortop.core.diagnose.cause import Cause, proof, quote, saying, words
from condortop.core.diagnose.rule import Rank, attempt_rule
from condortop.parsers.address import address
from condortop.parsers.codes import hold_text
from condortop.parsers.record import Record

EVICTED = "{job} {was} evicted{where}{after}"
UNKNOWN = EVICTED + " for an unknown reason"
_PREEMPTED = "{job} {was} preempted{where}{after}"
_LOST = "{job} lost the claim{where}{after}"


class _Reason(NamedTuple):
    phrases: tuple[str, ...]
    """In the startd's line, in lower case."""
    codes: tuple[int, ...]
    """Vacate codes, from 24.5."""
    kind: str
    head: str
    advice: str


_RETIREMENT = "MaxJobRetirementTime lets a running job finish first."
_RELEASE = _Reason(
    ("received release_claim command",),
    (1017,),
    "evicted",
    f"{EVICTED} because the schedd released the claim",
    "SchedLog at that second says why: a removal, a hold, a dead shadow or a shutdown. STARTD_DEBUG = D_COMMAND "
    "shows which host sent the release.",
)
_REASONS = (
    _Reason(
        ("based on machine rank",),
        (1018,),
        "preempted",
        f"{_PREEMPTED} for a job that the machine's RANK prefers",
        f"See `condor_config_val RANK` on that machine. {_RETIREMENT}",
    ),
    _Reason(
        ("based on user priority",),
        (1019,),
        "preempted",
        f"{_PREEMPTED} for a user with better priority",
        f"See condor_userprio, and PREEMPTION_REQUIREMENTS on the central manager. {_RETIREMENT}",
    ),
    _Reason(
        ("preempting claims", "retiring due to preempting claim"),
        (),
        "preempted",
        f"{_PREEMPTED} for another claim",
        "NegotiatorLog says whether by rank or by priority; see RANK, PREEMPTION_REQUIREMENTS and "
        f"ALLOW_PSLOT_PREEMPTION. {_RETIREMENT}",
    ),
    _Reason(
        ("preempt is true", "preempt_vanilla is true"),
        (1011,),
        "preempted",
        f"{_PREEMPTED} by the machine's PREEMPT policy",
        f"See `condor_config_val -verbose PREEMPT` on that machine. {_RETIREMENT}",
    ),
    _Reason(
        ("drain",),
        (1014,),
        "evicted",
        f"{EVICTED} to drain the machine",
        f"Someone ran condor_drain, or the defrag daemon did (see DefragLog). {_RETIREMENT}",
    ),
    _Reason(
        ("received vacate_",),
        (1010,),
        "evicted",
        f"{EVICTED} by an administrator's condor_vacate",
        "STARTD_DEBUG = D_COMMAND shows who sends such commands; ALLOW_ADMINISTRATOR says who may.",
    ),
    _Reason(
        ("got sigterm", "got sigquit"),
        (1013,),
        "evicted",
        f"{EVICTED} by a shutdown or restart of the startd",
        "MasterLog on that machine says who asked for it. `condor_off -peaceful` and `condor_restart -peaceful` let "
        "jobs finish.",
    ),
    _Reason(
        ('error "', "caught signal", "stack dump for"),
        (1012,),
        "evicted",
        f"{EVICTED} because the startd died",
        "StartLog's last lines before the restart, and MasterLog, say how.",
    ),
    _Reason(
        ("claim lease expired",),
        (),
        "claim-lost",
        f"{_LOST} because the schedd's keep-alives stopped",
        "Was the schedd down or overloaded, or is a firewall dropping the keep-alives? See ALIVE_INTERVAL, "
        "MAX_CLAIM_ALIVES_MISSED and job_lease_duration.",
    ),
    _Reason(
        ("no longer recognized", "alive response of -1"),
        (),
        "claim-lost",
        f"{_LOST} because the schedd told the startd that it did not know that claim",
        "SchedLog then says whether the schedd had restarted, deleted the match, or failed to read the message.",
    ),
    _RELEASE,
    _Reason(
        (),
        (1000, 1001),
        "evicted",
        f"{EVICTED} by a vacate policy on the access point",
        "See periodic_vacate in the submit file, and SYSTEM_PERIODIC_VACATE.",
    ),
    _Reason((), (1004,), "evicted", f"{EVICTED} by condor_vacate_job", "Someone asked for it; nothing failed."),
)
_STARTD_REASONS = ("cause", "shutdown", "drain", "fatal", "crash", "alive-refused")
_WITHDRAWN = ("unretiring", "from preempting", "cancel", "no longer draining")


def _while_running(attempt: Attempt) -> list[Record]:
    """The startd's marks from the activation to the job's eviction or end."""
    opening = first_of(attempt.startd, "job-id")
    records = attempt.startd[attempt.startd.index(opening) if opening else 0 :]
    end = preemption(attempt) or first_of(records, "deactivate", "starter-exit", "starter-gone")
    return records[: records.index(end)] if end in records else records


def _startd_reason(attempt: Attempt) -> tuple[_Reason, Record] | None:
    found = None
    for record in all_of(_while_running(attempt), *_STARTD_REASONS):
        if saying([record], *_WITHDRAWN):
            found = None
        # `retiring due to` only repeats the rank or priority line before it.
        elif not (found and saying([record], "retiring due to")):
            found = next(((reason, record) for reason in _REASONS if saying([record], *reason.phrases)), found)
    return found


def _coded_reason(attempt: Attempt) -> tuple[_Reason, Record] | None:
    for record in all_of(attempt.starter, "vacate") + all_of(attempt.events, "evicted"):
        for reason in _REASONS:
            if record.number("hold") in reason.codes:
                return reason, record
    return None


def _trail(attempt: Attempt) -> list[Record]:
    evicted = first_of(attempt.shadow + attempt.events, "evicted")
    return proof(preemption(attempt), told_to_stop(attempt), first_of(attempt.starter, "killing"), evicted)


def _sender(records: list[Record], effect: Record) -> Record | None:
    """With D_COMMAND, the line that says where the command behind `effect` came from."""
    command = last_of(records[: records.index(effect)][-2:], "command") if effect in records else None
    return command if command and effect.time - command.time <= 1 else None


@attempt_rule("claim-id-mismatch", rank=Rank.DECISION, outranks=("lease_given_up",))
def foreign_release(attempt: Attempt) -> Cause | None:
    found = _startd_reason(attempt)
    if not found or found[0] is not _RELEASE:
        return None
    release, records = found[1], _while_running(attempt)
    refusal = last_of(records[: records.index(release)], "wrong-claim-id")
    refusal = refusal if refusal and release.time - refusal.time <= 10 else None
    command, activation = _sender(records, release), first_of(attempt.startd, "activate")
    sender, owner = (address(record.get("address")).ip if record else "" for record in (command, activation))
    if not refusal or (sender and sender == owner):
        return None
    whose = f"; the claim belonged to {owner}" * bool(owner)
    return Cause(
        "claim-id-mismatch",
        f"{EVICTED} because a second schedd{f' ({sender})' * bool(sender)} released the claim",
        "Rank, priority and PREEMPT played no part. Inferred: the negotiator handed the claim's id out again from a "
        "stale ad; set UPDATE_COLLECTOR_WITH_TCP, and upgrade, as from 6.9.2 a schedd releases only claims it won.",
        proof(refusal, _sender(records, refusal), command, release, *_trail(attempt), activation),
        f"that schedd had just offered the claim's id and been refused{whose}"
        if sender
        else "inferred, as the release came right after a request with the wrong claim id",
    )


@attempt_rule("evicted", "preempted", "claim-lost", rank=Rank.DECISION)
def eviction(attempt: Attempt) -> Cause | None:
    """An eviction whose cause is on record."""
    began = preemption(attempt)
    if attempt.outcome in ("exited", "signalled", "held") or (attempt.outcome == "running" and not began):
        return None
    found = _startd_reason(attempt)
    # A job may outlast a long retirement, and then end in some other way.
    if found and not began and attempt.outcome == "unknown" and first_of(attempt.startd, "deactivate", "starter-gone"):
        return None
    found = found or _coded_reason(attempt)
    if not found:
        return None
    reason, record = found
    command = _sender(attempt.startd, record)
    asked = first_of(attempt.startd, "drain") if 1014 in reason.codes else None
    sender = command.get("address") if command else asked.get("reason") if asked else ""
    detail = f"the command came from {quote(sender)}" if sender and reason.kind == "evicted" else ""
    if record.kind == "fatal":
        detail = quote(words(record))
    evidence = proof(record, command, asked, first_of(attempt.startd, "alive-refused"), *_trail(attempt))
    return Cause(reason.kind, reason.head, reason.advice, evidence, detail)


@attempt_rule("evicted", rank=Rank.LAST_RESORT, outranks=("vanished",))
def unexplained(attempt: Attempt) -> Cause | None:
    stop = told_to_stop(attempt)
    if attempt.outcome != "evicted" and not (stop and attempt.outcome in ("unknown", "lost")):
        return None
    evidence = proof(*_trail(attempt), attempt.ending)
    advice = "On that machine, read the slot's `State change:` lines in StartLog at that second, then its StarterLog."
    said = all_of(attempt.events, "evicted") + all_of(attempt.starter, "vacate")
    if record := next((record for record in said if record.get("reason") or record.number("hold")), None):
        detail = quote(record.get("reason")) or hold_text(record.number("hold") or 0)
        return Cause("evicted", EVICTED, advice, proof(record, *evidence), detail)
    if first_of(attempt.shadow, "told-to-stop") or (first_of(attempt.startd, "deactivate") and not preemption(attempt)):
        advice = "Not the machine's policy. Look in SchedLog for a shutdown, or ask who ran condor_vacate_job."
        head = f"{EVICTED} at the access point's request"
        asked = first_of(attempt.shadow, "told-to-stop") or first_of(attempt.startd, "deactivate")
        return Cause("evicted", head, advice, proof(asked, *evidence), "these logs do not say why")
    if attempt.startd:
        detail = "StartLog gives none"
    elif stop:
        detail = "its starter was told to stop, and only StartLog can say by whom"
    elif attempt.shadow or attempt.events:
        detail = "only StartLog or StarterLog there can say, and their lines are not here"
    else:
        detail = "shadow status 107 is no cause; only ShadowLog and that machine's logs can say more"
    return Cause("evicted", UNKNOWN, advice, evidence, detail)
