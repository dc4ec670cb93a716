"""Who took the slot from a running job."""

from __future__ import annotations

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.outcome import preemption, told_to_stop
from condortop.core.diagnose.cause import Blame, Cause, proof, quote, saying, words
from condortop.core.diagnose.command import OPEN_ON_MACHINE
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, attempt_rule, statement_rule
from condortop.core.diagnose.rules.job.eviction_reasons import BY_CODE, DRAIN, EVICTED, REASONS, RELEASE, Reason
from condortop.core.diagnose.sentence import AFTER, HOST, JOB, WAS, WHERE, IfKnown
from condortop.core.diagnose.statements import Statement, last_error, statements
from condortop.core.evidence.span import all_of, first_of, last_of
from condortop.parsers.address import address
from condortop.parsers.codes import hold_text
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import shapes

declare_kind(
    "preempted",
    Topic.ENDING,
    "RANK, user priority or PREEMPT took the slot",
    "The `State change:` before Preempting; codes 1011, 1018, 1019",
    owner_can_fix=False,
)
declare_kind(
    "evicted",
    Topic.ENDING,
    "A drain, a vacate, a shutdown, a checkpoint at the end of a claim, or an unknown reason. Also a job that was "
    "killed because it did not stop in time",
    "The `State change:` before Preempting, and the other vacate codes; `max vacate time expired`",
    owner_can_fix=False,
)
declare_kind(
    "claim-id-mismatch",
    Topic.LOSING_THE_CLAIM,
    "A second schedd offered the running claim's id, was refused, and released it. With `D_COMMAND` it names both "
    "hosts",
    "`ClaimId from schedd ... doesn't match`, then RELEASE_CLAIM within 10 s",
    owner_can_fix=False,
)
declare_kind(
    "claim-lost",
    Topic.LOSING_THE_CLAIM,
    "The startd dropped a claim that the schedd no longer knew or kept alive",
    "`claim lease expired`, `no longer recognized`",
    owner_can_fix=False,
)


_STARTD_REASONS = shapes("cause", "shutdown", "drain", "fatal", "crash", "alive-refused")
_WITHDRAWN = ("unretiring", "from preempting", "cancel", "no longer draining")
_CHECKPOINTED, _CHECKPOINT_STATUS = 1025, 107
_DEACTIVATED, _RELEASED = 1009, 1017
_SAY_NOTHING = (0, 1005, _DEACTIVATED, _RELEASED)
"""Vacate codes that any kind of end can bring."""
STALE_ADS = "If UPDATE_COLLECTOR_WITH_TCP is false, as it is in old versions, set it to true."


def _while_running(attempt: Attempt) -> list[Record]:
    """The startd's marks from the activation to the job's eviction or end."""
    opening = first_of(attempt.startd, "job-id")
    records = attempt.startd[attempt.startd.index(opening) if opening else 0 :]
    end = preemption(attempt) or first_of(records, "deactivate", "starter-exit", "starter-gone")
    return records[: records.index(end)] if end in records else records


def _startd_reason(attempt: Attempt) -> tuple[Reason, Record] | None:
    found = None
    for record in all_of(_while_running(attempt), *_STARTD_REASONS):
        if saying([record], *_WITHDRAWN):
            found = None
        # `retiring due to` only repeats the rank or priority line before it.
        elif not (found and saying([record], "retiring due to")):
            found = next(((reason, record) for reason in REASONS if saying([record], *reason.phrases)), found)
    return found


def _trail(attempt: Attempt) -> list[Record]:
    evicted = first_of(attempt.shadow + attempt.events, "evicted")
    return proof(preemption(attempt), told_to_stop(attempt), first_of(attempt.starter, "killing"), evicted)


def _sender(records: list[Record], effect: Record) -> Record | None:
    """With D_COMMAND, the line that says where the command behind `effect` came from."""
    command = last_of(records[: records.index(effect)][-2:], "command") if effect in records else None
    return command if command and effect.time - command.time <= 1 else None


@attempt_rule("claim-id-mismatch", rank=Rank.DECISION, reads=("wrong-claim-id",))
def foreign_release(attempt: Attempt) -> Cause | None:
    found = _startd_reason(attempt)
    if not found or found[0] is not RELEASE:
        return None
    release, records = found[1], _while_running(attempt)
    refusal = last_of(records[: records.index(release)], "wrong-claim-id")
    if not refusal or release.time - refusal.time > 10:
        return None
    command, activation = _sender(records, release), first_of(attempt.startd, "activate")
    sender, owner = (address(record.get("address")).ip if record else "" for record in (command, activation))
    if sender and sender == owner:
        return None
    schedd, detail = "a second schedd", "inferred, as the release came right after a request with the wrong claim id"
    if sender:
        schedd += f" ({sender})"
        detail = "that schedd had just offered the claim's id and been refused"
        detail += f"; the claim belonged to {owner}" if owner else ""
    return Cause(
        "claim-id-mismatch",
        EVICTED + f" because {schedd} released the claim",
        "Rank, priority and PREEMPT played no part. The negotiator probably handed the claim's id out again from a "
        "stale ad. Upgrade: from 6.9.2 a schedd releases only claims that it won. " + STALE_ADS,
        proof(refusal, _sender(records, refusal), command, release, *_trail(attempt), activation),
        detail,
    )


@statement_rule("evicted", "preempted", "claim-lost", rank=Rank.DECISION, reads=_STARTD_REASONS, codes=BY_CODE)
def eviction(attempt: Attempt, said: list[Statement]) -> Cause | None:
    """An eviction whose cause is on record."""
    began = preemption(attempt)
    if attempt.outcome in ("exited", "signalled", "held") or (attempt.outcome == "running" and not began):
        return None
    logged = _startd_reason(attempt)
    coded = next(((BY_CODE[each.code], each.record) for each in said if each.code in BY_CODE), None)
    # A job may outlast a long retirement, and then end in some other way.
    ended_alone = not began and first_of(attempt.startd, "deactivate", "starter-gone")
    if logged and (logged[0] is RELEASE or (ended_alone and not told_to_stop(attempt))):
        logged = None
    # StartLog tells rank from priority where the code does not; otherwise the code counts.
    if logged and coded and logged[0].kind == "evicted" and logged[0] is not coded[0]:
        logged = None
    found = logged or coded
    return _evicted(attempt, *found) if found else None


def _evicted(attempt: Attempt, reason: Reason, record: Record) -> Cause:
    command = _sender(attempt.startd, record)
    asked = first_of(attempt.startd, "drain") if reason is DRAIN else None
    detail = ""
    if record.is_a("fatal"):
        detail = quote(words(record))
    elif command and reason.kind == "evicted":
        detail = f"the command came from {quote(command.get('address'))}"
    elif asked and asked.get("reason"):
        sender, _, request = asked.text[asked.body :].partition(" from ")[2].partition("\n")
        why = request.partition('DrainReason = "')[2].partition('"')[0]
        detail = f"the command came from {quote(sender)}" + (f', with the reason "{quote(why)}"' if why else "")
    elif reason.quotes:
        detail = quote(record.get("reason"))
    evidence = proof(record, command, asked, first_of(attempt.startd, "alive-refused"), *_trail(attempt))
    cause = Cause(reason.kind, reason.head, reason.advice, evidence, detail)
    cause.blame, cause.gist, cause.knobs = reason.blame, reason.gist, reason.knobs
    return cause


@attempt_rule("evicted", rank=Rank.DECISION, reads=("vacate-sent",), outranks=("eviction",))
def shed_by_the_schedd(attempt: Attempt) -> Cause | None:
    """A schedd sends this command itself only when it runs too many jobs, or shuts down."""
    sent, excess = first_of(attempt.sched, "vacate-sent"), first_of(attempt.sched, "too-many-running")
    if not sent or attempt.outcome in ("exited", "signalled", "held", "removed", "running"):
        return None
    head = EVICTED + " by the schedd, which was shutting down or ran more jobs than MAX_JOBS_RUNNING allows"
    advice = "The job is not at fault, and goes back to the queue."
    if excess:
        head = EVICTED + " because the schedd ran more jobs than MAX_JOBS_RUNNING allows"
        advice += " To stop this, raise MAX_JOBS_RUNNING on the access point and run `condor_reconfig` there."
    return Cause("evicted", head, advice, proof(excess, sent, *_trail(attempt)), gist=WAS + " evicted by the schedd")


@statement_rule("evicted", rank=Rank.DECISION, reads=("checkpoint-stop", "starter-exit"), codes=(_CHECKPOINTED,))
def checkpointed(attempt: Attempt, said: list[Statement]) -> Cause | None:
    told = [each.record for each in said if each.kind != "starter-exit" or _after_a_checkpoint(each.record)]
    if not told:
        return None
    return Cause(
        "evicted",
        JOB + " saved a checkpoint" + WHERE + AFTER + " and " + WAS + " queued again, as the claim was ending",
        "No work was lost. The job goes on from its checkpoint in a new claim. "
        "CLAIM_WORKLIFE sets how long a claim may be reused.",
        proof(*told, *_trail(attempt)),
        severity=INFO,
        gist="moved on after a checkpoint",
    )


def _after_a_checkpoint(starter_exit: Record) -> bool:
    return starter_exit.number("code") == _CHECKPOINT_STATUS


@statement_rule("evicted", rank=Rank.ASIDE, reads=("vacate-expired",))
def killed_after_grace(attempt: Attempt, said: list[Statement]) -> Cause | None:
    head = JOB + " did not stop in time and " + WAS + " killed" + WHERE
    advice = (
        "Make the job exit sooner on SIGTERM, or raise `job_max_vacate_time` and MachineMaxVacateTime on " + HOST + "."
    )
    return Cause("evicted", head, advice, [said[0].record], severity=INFO, aside=True)


@attempt_rule("evicted", rank=Rank.LAST_RESORT)
def unexplained(attempt: Attempt) -> Cause | None:
    stop = told_to_stop(attempt)
    if attempt.outcome != "evicted" and not (stop and attempt.outcome in ("unknown", "lost")):
        return None
    evidence = proof(*_trail(attempt), attempt.ending)
    cause = _in_its_own_words(attempt) or _on_request(attempt) or _after_an_error(attempt) or _unknown(attempt)
    cause.evidence = proof(*cause.evidence, *evidence)
    return cause


def _in_its_own_words(attempt: Attempt) -> Cause | None:
    for said in statements(attempt):
        if said.kind not in ("evicted", "vacate"):
            continue
        record, code, reason = said.record, said.code, quote(said.record.get("reason"))
        if code not in _SAY_NOTHING and (code or reason) and not reason.startswith("Unspecified job interruption"):
            head = EVICTED + f" with {hold_text(code)}" if code else EVICTED
            advice = "The job goes back to the queue. If this repeats, fix what the reason names."
            return Cause("evicted", head, advice, [record], reason, blame=Blame.UNKNOWN, gist=quote(reason, 60))
    return None


def _on_request(attempt: Attempt) -> Cause | None:
    head = EVICTED + " at the access point's request"
    if signal := first_of(attempt.shadow, "shutdown", "told-to-stop"):
        advice = "Someone ran condor_vacate_job, or a vacate policy fired, or the schedd had more jobs than it may run."
        return Cause("evicted", head, advice, [signal], "the schedd told the shadow to stop", gist=WAS + " vacated")
    logged = _startd_reason(attempt)
    if logged and logged[0] is RELEASE:
        return _evicted(attempt, *logged)
    stop, deactivate = told_to_stop(attempt), first_of(attempt.startd, "deactivate")
    coded = stop or first_of(attempt.events, "evicted")
    code = coded.number("hold") if coded else None
    if coded and code == _RELEASED and not deactivate and not attempt.shadow:
        return _evicted(attempt, RELEASE, coded)
    # A shadow also deactivates the claim when its starter has given up, and then says that the job is done.
    asked = deactivate and not preemption(attempt) and not saying([deactivate], "job_done")
    if code == _DEACTIVATED or (asked and (stop or not attempt.starter)):
        advice = (
            "The machine's policy played no part. A hold, a removal or condor_vacate_job does this, and so does a "
            "schedd that shuts down or is over MAX_JOBS_RUNNING."
        )
        return Cause("evicted", head, advice, proof(deactivate, coded), gist=WAS + " vacated")
    return None


def _after_an_error(attempt: Attempt) -> Cause | None:
    error, stop = last_error(attempt), told_to_stop(attempt)
    if not error or (stop and stop.number("hold") != _RELEASED):
        return None
    detail = f"the last error in {error.origin.kind} was: {quote(error.message)}"
    advice = "This error may not be the cause. If the job is evicted again, fix what the error names."
    return Cause("evicted", EVICTED, advice, [error], detail, blame=Blame.UNKNOWN, gist=WAS + " evicted after an error")


def _put_back_or_evicted() -> Cause:
    head = JOB + " " + WAS + " evicted or queued again" + WHERE + AFTER + " for an unknown reason"
    detail = "shadow status 107 also follows an exit that `max_retries` or `on_exit_remove` does not accept"
    advice = "ShadowLog or the job's event log says which it was. Give one of them as a source too." + IfKnown(
        " If it was evicted, the machine's logs have the reason: run " + OPEN_ON_MACHINE + "."
    )
    gist = "went back to the queue for an unknown reason"
    return Cause("evicted", head, advice, [], detail, blame=Blame.UNKNOWN, gist=gist)


def _unknown(attempt: Attempt) -> Cause:
    advice = (
        "Only the machine's logs have the reason."
        + IfKnown(" If you can log in to it, run " + OPEN_ON_MACHINE + ".")
        + " An administrator can also add `--fetchlog` on the access point."
    )
    if attempt.startd and attempt.starter:
        detail = "neither StartLog nor StarterLog gives one"
        advice = "If it repeats, set STARTD_DEBUG = D_COMMAND and STARTER_DEBUG = D_FULLDEBUG on " + HOST + "."
    elif attempt.startd:
        detail = "StartLog gives none, and StarterLog was not read"
    elif told_to_stop(attempt):
        detail = "its starter was told to stop, and only StartLog can say by whom"
    elif attempt.shadow or attempt.events:
        detail = "only StartLog or StarterLog there can say, and no line of theirs was read"
    else:
        return _put_back_or_evicted()
    head = EVICTED + " for an unknown reason"
    return Cause("evicted", head, advice, [], detail, blame=Blame.UNKNOWN, gist=WAS + " evicted for an unknown reason")
