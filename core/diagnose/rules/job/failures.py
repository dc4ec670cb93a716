"""Jobs that failed by themselves."""

from __future__ import annotations

import re
from typing import NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.outcome import put_back, told_to_stop
from condortop.core.diagnose.cause import Blame, Cause, marks, opening, proof, quote, words
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, attempt_rule, statement_rule
from condortop.core.diagnose.rules.job import transfers
from condortop.core.diagnose.rules.job.error_advice import NO_MEMORY, NO_SUCH_PROGRAM, advice_for_error
from condortop.core.diagnose.same_words import pattern_of_error
from condortop.core.diagnose.sentence import AFTER, HOST, IT, ITS, JOB, WAS, WHERE, Words
from condortop.core.diagnose.statements import Statement
from condortop.core.evidence.error_file import error_line_of
from condortop.core.evidence.span import all_of, first_of
from condortop.core.wording import size
from condortop.parsers.codes import exit_text, signal_name, signal_text
from condortop.parsers.record import Record

declare_kind(
    "job-failed",
    Topic.ENDING,
    "The job itself exited with a non-zero status or died of a signal. It quotes the [error "
    "file](jobs.md#the-error-file)",
    "`terminated`, `Process exited`, `Mock terminating job`, event 005",
    owner_can_fix=True,
)
declare_kind(
    "requeued",
    Topic.ENDING,
    "`max_retries` or `on_exit_remove` queued the job again. Always info",
    "`is being put back in the job queue`, `terminated and was requeued`",
    owner_can_fix=False,
)


_KILL, _TERMINATE = 9, 15
_SHELL_SIGNAL = 128
_LONGEST_ERROR = 500
_ADVICE_BY_STATUS: dict[int, Words] = {
    126: "A program that the job's script calls is not executable. Fix its mode, or the path that the script uses.",
    127: NO_SUCH_PROGRAM + " A missing shared library or a bad #! line gives the same status.",
}
_KILLED = (
    "HTCondor did not send the signal. The usual sender is the kernel's OOM killer, so try a higher "
    "`request_memory`. `dmesg` on " + HOST + " shows it to root."
)
_CRASHED = "The program crashed by itself. Debug it with the same arguments and input."
FIX_THE_PROGRAM = "The job ended by itself, and HTCondor did not stop it. Fix the program or its input."
_PERHAPS_REMOVED = (
    "The schedd sends such a signal to a scheduler universe job that is removed, and may not log the removal. The "
    "job's ad says whether it was."
)
_DAGMAN = "A scheduler universe job is nearly always DAGMan, which exits like this when one of its nodes has failed."


class Failure(NamedTuple):
    """How the job's own process ended badly."""

    record: Record
    code: int | None
    signal: int | None

    @property
    def words(self) -> str:
        if self.signal is not None:
            return f"died of {signal_text(self.signal)}"
        return f"exited with {exit_text(self.code or 0)}"

    @property
    def brief(self) -> str:
        if self.signal is not None:
            return f"died of {signal_name(self.signal)}"
        return f"exited with status {self.code}"

    @property
    def number(self) -> int | None:
        """The signal, also where a shell has reported it as a status."""
        if self.signal is not None:
            return self.signal
        return self.code - _SHELL_SIGNAL if self.code and self.code > _SHELL_SIGNAL else None


def own_failure(attempt: Attempt) -> Failure | None:
    """Also where the attempt went on to be held or queued again, and so has no exit status of its own."""
    if attempt.succeeded:
        return None
    if attempt.ending and (attempt.exit_code is not None or attempt.signal is not None):
        return Failure(attempt.ending, attempt.exit_code, attempt.signal)
    if told_to_stop(attempt):
        return None
    for record in proof(*all_of(marks(attempt), "output-lost", "terminated", "evicted"), attempt.process.result):
        failure = Failure(record, record.number("code"), record.number("signal"))
        if failure.code not in (None, 0, attempt.success_code) or failure.signal is not None:
            # Only StarterLog can tell these two signals from an eviction.
            evicted = not attempt.starter and failure.number in (_KILL, _TERMINATE)
            return None if evicted else failure
    return None


def error_line(attempt: Attempt) -> Record | None:
    """The line of the job's error file that tells why it failed."""
    return first_of(marks(attempt), "error-line")


def failed_job(attempt: Attempt, failure: Failure, sequel: Words = "") -> Cause:
    """`sequel` goes on with the sentence."""
    line = error_line(attempt)
    detail = opening(line.get("reason"), _LONGEST_ERROR) if line else ""
    error = detail if line and error_line_of(line).is_error else ""
    # The loader also exits with 127, so the usual meaning of a status gives way to what the job said.
    how = failure.brief if error and failure.code in _ADVICE_BY_STATUS else failure.words
    return Cause(
        "job-failed",
        JOB + f" {how}" + WHERE + AFTER + sequel,
        _under_rlimit(attempt, error, advice_for_error(error, attempt.ad, _advice(failure))),
        proof(failure.record, line, attempt.reaped, attempt.spawned),
        detail,
        blame=Blame.JOB_OR_MACHINE,
        gist=opening(error, 60) or _gist(failure, line),
        # Unrelated programs share their exit statuses, so only an error line ties two clusters together.
        in_cluster=pattern_of_error(error),
        signature=pattern_of_error(error),
        sequel=sequel,
    )


def _under_rlimit(attempt: Attempt, error: str, advice: Words) -> Words:
    """At this limit HTCondor stops nothing. The program is refused memory, and so seems to fail by itself."""
    record = first_of(attempt.starter, "memory-rlimit")
    if not record:
        return advice
    most = size(record.number("count") or 0)
    limit = "STARTER_RLIMIT_AS on " + HOST + f" allowed each process {most} of virtual memory"
    if re.search(NO_MEMORY, error, re.I) and "CUDA" not in error:
        return limit + ". Have an administrator raise it. Raising `request_memory` helps only if the limit follows it."
    return advice if error else advice + " " + limit + ", and a program that needs more can fail like this."


def _gist(failure: Failure, last_line: Record | None) -> str:
    return f"{failure.brief} ({opening(last_line.text, 40)})" if last_line else failure.brief


def join_retries(causes: list[Cause]) -> None:
    """Each run overwrites the error file, so earlier runs that ended the same way join the one whose line is left."""
    told = next((cause for cause in causes if cause.attempt and cause.in_cluster and error_line(cause.attempt)), None)
    if not told:
        return
    for cause in causes:
        if cause.in_cluster == "" and not cause.aside and _way_of_ending(cause) == _way_of_ending(told):
            cause.head, cause.key, cause.in_cluster, cause.gist = told.head, told.key, told.in_cluster, told.gist


def _way_of_ending(cause: Cause) -> tuple[str, str, Words]:
    failure = own_failure(cause.attempt) if cause.attempt else None
    return cause.kind, failure.brief if failure else "", cause.sequel


def _advice(failure: Failure) -> Words:
    if failure.record.is_a("scheduler-exit") and failure.code == 1:
        return _DAGMAN
    if failure.record.is_a("scheduler-exit") and failure.number in (_KILL, _TERMINATE):
        return _PERHAPS_REMOVED
    if failure.code == 0:
        return "The submit file's `success_exit_code` names another status. Take it out if 0 means success."
    if failure.number == _KILL:
        return _KILLED
    if failure.number == _TERMINATE:
        return "HTCondor did not send the signal. Find the script or person on " + HOST + " that ends processes."
    if failure.signal is not None:
        return _CRASHED
    return _ADVICE_BY_STATUS.get(failure.code or 0, FIX_THE_PROGRAM)


@statement_rule(
    "job-failed", rank=Rank.SYMPTOM, reads=transfers.SHAPES, codes=transfers.CODES, outranks=("output_failed",)
)
def failed_before_output(attempt: Attempt, said: list[Statement]) -> Cause | None:
    failure, lost = own_failure(attempt), transfers.failures(attempt, said)
    if not failure or not lost or not lost[0].missing_output:
        return None
    cause = failed_job(attempt, failure, ", before " + IT + " wrote " + ITS + " output")
    cause.advice += f" The missing `{quote(lost[0].name)}` only follows from that."
    cause.evidence.append(lost[0].said.record)
    cause.severity = ERROR if attempt.outcome == "held" else WARNING
    return cause


@attempt_rule("job-failed", rank=Rank.LAST_RESORT, after_exit=True)
def job_failed(attempt: Attempt) -> Cause | None:
    if attempt.outcome not in ("exited", "signalled"):
        return None
    if failure := own_failure(attempt):
        return failed_job(attempt, failure)
    again = put_back(attempt)
    if again and attempt.exit_code is None and _by_max_retries(again):
        head = JOB + " failed" + WHERE + AFTER
        detail = "ShadowLog does not give the exit status of a run that is retried"
        return Cause("job-failed", head, FIX_THE_PROGRAM, [again], detail, blame=Blame.JOB_OR_MACHINE, in_cluster="")
    return None


def _by_max_retries(requeue: Record) -> bool:
    return "JobMaxRetries" in words(requeue)


@attempt_rule("requeued", rank=Rank.ASIDE, reads=("put-back", "evicted"))
def requeued(attempt: Attempt) -> Cause | None:
    record = put_back(attempt)
    if not record:
        return None
    if _by_max_retries(record):
        head = JOB + " " + WAS + " queued again by `max_retries`"
        advice = "The job runs again until it succeeds or has used up `max_retries`."
        return Cause("requeued", head, advice, [record], severity=INFO, aside=True)
    advice = "Change `on_exit_remove` in the submit file if the job should have left the queue."
    head = JOB + " ended and " + WAS + " queued again by the submit file's policy"
    return Cause("requeued", head, advice, [record], quote(words(record)), INFO, aside=True)
