"""The causes of one job: for each attempt that of the highest rule that applies, and what came with it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join.outcome import preemption, put_back
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, Program, marks, pattern_of, proof, quote, words
from condortop.core.diagnose.chain import causes_of_chain
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.registry import Rank, Rule, StatementJudge
from condortop.core.diagnose.rulebook import rulebook
from condortop.core.diagnose.rules.hops.elsewhere import without_false_nevers
from condortop.core.diagnose.rules.job.failures import error_line, join_retries
from condortop.core.diagnose.rules.job.holds import is_routine, removal, removed
from condortop.core.diagnose.sentence import JOB, WHERE
from condortop.core.diagnose.statements import statements
from condortop.core.evidence.error_file import error_line_of
from condortop.core.evidence.span import Role, all_of, first_of, last_of
from condortop.core.give_way import give_way
from condortop.parsers.codes import hold_text, is_by_condor_hold
from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.record import START, STARTER, Record

_MOST_CONTEXT = 12
_FEW_REFUSALS = 2
_AFTERMATH = 10
_SAME_HOLD = 5
"""Seconds within which several witnesses tell of one hold."""


def causes_of_all(jobs: Iterable[Job], case: Case) -> list[Cause]:
    causes: list[Cause] = []
    for job in jobs:
        causes += causes_of_chain(job, case, _kept_causes) if job.hops else _kept_causes(job, case)
    return causes


def _kept_causes(job: Job, case: Case) -> Sequence[Cause]:
    if job.causes is None:
        give_way()
        job.causes = _causes_of(job, case) or ()
    return job.causes


def _causes_of(job: Job, case: Case) -> list[Cause]:
    causes: list[Cause] = []
    if job.state != "completed" or not job.untroubled or not job.attempts[0].shadow:
        for attempt in job.attempts:
            causes += (place(cause, attempt, job.label, case) for cause in attempt_causes(_until_end(attempt, case)))
        causes += (place(cause, None, job.label, case) for cause in _while_idle(job, case))
        _weigh(causes, job)
        join_retries(causes)
    shapes = {record.kind for span in job.spans for record in span.marks}
    for rule in rulebook().jobs:
        if rule.reads and rule.reads.isdisjoint(shapes):
            continue
        for cause in rule.judge(job, case):
            causes.append(place(cause, cause.attempt, job.label, case))
    if wrong := {kind for cause in causes for kind in cause.in_place_of}:
        causes = [cause for cause in causes if cause.in_place_of or cause.kind not in wrong]
    if job.state == "removed":
        _removed_after_trouble(causes, job)
    if job.state == "idle":
        without_false_nevers(job, causes, case)
    return causes


def place(cause: Cause, attempt: Attempt | None, label: str, case: Case) -> Cause:
    """Fill in what no rule needs to know."""
    cause.attempt, cause.label = attempt, label
    cause.time = case.time(cause.evidence[0]) if cause.evidence else 0
    cause.key = cause.kind, cause.head, pattern_of(cause.detail) if cause.signature is None else cause.signature
    if attempt and cause.in_cluster is not None:
        cause.program = program_of(attempt)
    return cause


def program_of(attempt: Attempt) -> Program | None:
    """Without an executable's name, jobs whose own event logs lie in one folder count as one user's one program."""
    command = last_of(attempt.starter, "exec")
    path = command.get("reason").partition(" ")[0] if command else attempt.ad.text("Cmd")
    name = path.rpartition("/")[2]
    if name and attempt.owner and not name.startswith("condor_exec"):
        return Program(attempt.owner, executable=name)
    log = attempt.events[0].origin if attempt.events else None
    return Program(attempt.owner, folder=log.path.rpartition("/")[0]) if log and not kind_by_name(log.name) else None


def _removed_after_trouble(causes: list[Cause], job: Job) -> None:
    """A job that is removed while it is held, or as it fails, ended of that trouble."""
    gone = next((cause for cause in causes if cause.kind == "removed"), None)
    troubles = [cause for cause in causes if cause is not gone and not cause.aside and cause.severity != INFO]
    holds = [cause for cause in causes if cause.kind != "removed" and not cause.aside and _ends_in_a_hold(cause)]
    if not gone:
        return
    hold = max(holds, key=lambda cause: cause.time, default=None)
    told = all_of(job.marks(Role.EVENTS, Role.QUEUE), "hold", "released")
    ran_again = hold and hold.attempt and hold.attempt is not job.attempts[-1]
    by_a_person = hold and any(is_by_condor_hold(words(each)) or each.number("hold") == 1 for each in hold.evidence)
    if hold and not (gone.attempt or ran_again or by_a_person or (told and told[-1].is_a("released"))):
        hold.severity = WARNING
        gone.advice = "The job was still on hold then, so the reason for the hold is what to fix."
        gone.severity, gone.aside = INFO, True
    elif troubles and gone.evidence and words(gone.evidence[0]).startswith("via condor_rm"):
        gone.advice = "Someone asked for it, after the trouble that is shown here."
        gone.key = gone.kind, gone.head, "after trouble"  # apart from the jobs of which "nothing failed" is true


def _weigh(causes: list[Cause], job: Job) -> None:
    """Only what the job is stuck on now is an error, and only a job that is held can be released."""
    refusals = sum(attempt.outcome == "refused" for attempt in job.attempts)
    # A starter that has just failed lingers, and so its slot refuses the next try.
    failures = sum(attempt.failed for attempt in job.attempts) - refusals
    last = job.attempts[-1] if job.attempts else None
    holds = [cause for cause in causes if not cause.aside and _ends_in_a_hold(cause)]
    if holds and job.state == "held":
        max(holds, key=lambda cause: cause.time).held = True
    tried = next((attempt for attempt in reversed(job.attempts) if attempt.outcome != "refused"), None)
    stuck = any(cause.attempt is tried and cause.severity == ERROR and cause.kind != "held" for cause in causes)
    for cause in causes:
        # A person who holds a job that keeps failing is not why it does not run.
        if stuck and cause.kind == "held" and cause.severity == WARNING and not cause.attempt:
            cause.severity = INFO
        was_held = _ends_in_a_hold(cause)
        refused = cause.kind == "activation-refused" and refusals <= _FEW_REFUSALS + failures
        current = cause.attempt is last and not was_held and job.state not in ("removed", "completed")
        if cause.held or (current and not (refused and failures)):
            continue
        if cause.severity == ERROR:
            cause.severity = WARNING
        elif cause.kind == "held" or refused:
            cause.severity = INFO


def _ends_in_a_hold(cause: Cause) -> bool:
    return cause.attempt.outcome == "held" if cause.attempt else cause.kind != "removed"


def _until_end(attempt: Attempt, case: Case) -> Attempt:
    """What a starter does after the access point has given the attempt up is an effect, never the cause."""
    if not attempt.end or not attempt.submit_side or not attempt.failed:
        return attempt
    end = attempt.end + _AFTERMATH
    late = [log for log in (START, STARTER) if attempt.of(log) and case.time(attempt.of(log)[-1]) > end]
    if not late:
        return attempt
    cut = replace(attempt)
    for log in late:
        cut.put(log, [record for record in attempt.of(log) if case.time(record) <= end] or attempt.of(log))
    return cut


def _while_idle(job: Job, case: Case) -> Iterator[Cause]:
    """Holds and removals of a job that was not running."""
    said = all_of(job.marks(Role.EVENTS, Role.QUEUE, Role.ADS, Role.REMARKS), "hold", "aborted")
    if not said:
        return
    ends = sorted(attempt.end or 0 for attempt in job.attempts if attempt.outcome in ("held", "removed"))
    holds: list[list[Record]] = []
    for record in sorted(all_of(said, "hold"), key=case.time):
        time = case.time(record)
        nearest = bisect_left(ends, time - _SAME_HOLD)
        if nearest < len(ends) and ends[nearest] <= time + _SAME_HOLD:
            continue
        if not holds or time - case.time(holds[-1][0]) > _SAME_HOLD:
            holds.append([])
        holds[-1].append(record)
    for records in holds:
        if not any(map(is_routine, records)) and (cause := hold_alone(records)):
            yield cause
    removals = all_of(said, "aborted")
    if removals and not any(attempt.outcome == "removed" for attempt in job.attempts):
        yield removal(removals)


def hold_alone(records: list[Record]) -> Cause | None:
    """Where there is a hold and none of the run, its code and reason are all there is to go by."""
    code = next(filter(None, (record.number("hold") for record in records)), None)
    attempt = Attempt(outcome="held", ending=records[0], hold_code=code)
    for record in records:
        attempt.add(record)
    return next(attempt_causes(attempt), None)


def attempt_causes(attempt: Attempt) -> Iterator[Cause]:
    """Why the attempt ended, or what ails it; then what only came with that."""
    its_marks = marks(attempt)
    alarming = [record for record in its_marks if record.shape and record.shape.tone == "error"]
    exited = attempt.outcome in ("exited", "signalled") and attempt.submit_side
    untroubled = attempt.outcome in ("running", "exited") and not _ails(attempt, alarming)
    well = not attempt.failed and (exited or untroubled)
    if put_back(attempt):
        well = attempt.succeeded
    elif well and not first_of(its_marks, "reconnected", "shadow-back"):
        return
    main = None
    for rule, cause in judgements(attempt, _rules_asked(well, exited)):
        if rule.rank == Rank.ASIDE:
            cause.aside = cause.aside or (main is not None and cause.severity == INFO)
            yield cause
        else:
            main = cause
            _add_runtimes_error(main, attempt)
            main.evidence = proof(*main.evidence, *alarming[:_MOST_CONTEXT], attempt.ending)
            yield main
    if main:
        yield from _sequel(attempt, main)


def _add_runtimes_error(cause: Cause, attempt: Attempt) -> None:
    """Docker and Apptainer write why they failed to the job's error file, and HTCondor logs only that they did."""
    line = error_line(attempt) if cause.kind == "container-failed" else None
    if line and error_line_of(line).is_error and (error := quote(line.get("reason"))) not in cause.detail:
        cause.signature = pattern_of(cause.detail) if cause.signature is None else cause.signature
        cause.detail += f"; its error file says: {error}"
        cause.evidence.append(line)


def _ails(attempt: Attempt, alarming: list[Record]) -> bool:
    return bool(alarming or preemption(attempt) or first_of(attempt.sched, "shadow-signalled"))


@cache
def _rules_asked(well: bool, exited: bool) -> list[Rule[StatementJudge]]:
    rules = rulebook().attempts
    return [rule for rule in rules if rule.rank == Rank.ASIDE or (not well and (rule.after_exit or not exited))]


def judgements(attempt: Attempt, rules: list[Rule[StatementJudge]]) -> Iterator[tuple[Rule[StatementJudge], Cause]]:
    """The first of these rules that finds a cause, and every aside."""
    said = statements(attempt)
    shapes, codes = {each.kind for each in said}, {each.code for each in said}
    found = False
    for rule in rules:
        if found and rule.rank != Rank.ASIDE:
            continue
        its_own = []
        if rule.reads or rule.codes:
            if rule.reads.isdisjoint(shapes) and rule.codes.isdisjoint(codes):
                continue
            its_own = [each for each in said if each.kind in rule.reads or each.code in rule.codes]
        if cause := rule.judge(attempt, its_own):
            found = True
            yield rule, cause


def _sequel(attempt: Attempt, main: Cause) -> Iterator[Cause]:
    """What became of the job, where the cause does not say."""
    if attempt.outcome == "held" and main.kind != "held":
        reason = attempt.ending.get("reason") if attempt.ending else ""
        code = f", with {hold_text(attempt.hold_code, reason)}" if attempt.hold_code else ""
        head = JOB + " went on hold after failing" + WHERE + f"{code}"
        yield Cause("held", head, "The hold only follows from that failure.", proof(attempt.ending), "", INFO, True)
    elif main.kind != "removed" and (cause := removed(attempt)):
        yield replace(cause, severity=INFO, aside=True)
