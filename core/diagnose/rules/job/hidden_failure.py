"""A wrapper script that exits with 0 after its program has died."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, opening, proof
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.job.error_advice import advice_for_error
from condortop.core.diagnose.rules.job.failures import error_line
from condortop.core.diagnose.same_words import pattern_of_error
from condortop.core.diagnose.sentence import ITS, JOB, WHERE, ByCount
from condortop.core.evidence.error_file import error_line_of

_KIND = declare_kind(
    "hidden-failure",
    Topic.ENDING,
    "The job exited with 0, but its error file ends in a traceback or a fatal error",
    "The end of the [error file](jobs.md#the-error-file)",
    owner_can_fix=True,
)
_LONGEST_ERROR = 500
_FILE_ENDS = ByCount(" error file ends", " error files end")
"""Not that the program died: it may have caught the error, printed it, and gone on."""
_ADVICE = (
    " HTCondor counts this as a success, so check the output. If a script ran the program, make it pass on the "
    "status with `set -e` or `exit $?`. `--filter kind:hidden-failure --ids` lists the jobs to run again."
)


@job_rule(_KIND)
def died_behind_its_script(job: Job, case: Case) -> Iterator[Cause]:
    last = job.attempts[-1] if job.error_file and job.attempts else None
    line = error_line(last) if last and last.outcome == "exited" and last.exit_code == 0 else None
    if not last or not line or not error_line_of(line).is_fatal or error_line_of(line).in_output:
        return
    error = opening(line.get("reason"), _LONGEST_ERROR)
    yield Cause(
        _KIND,
        JOB + " exited with status 0" + WHERE + ", but " + ITS + _FILE_ENDS + " in a failure",
        advice_for_error(error, last.ad, "Fix that error.") + _ADVICE,
        proof(line, last.ending),
        error,
        attempt=last,
        gist=f"exited with 0 after {opening(error, 50)}",
        in_cluster=pattern_of_error(error),
        signature=pattern_of_error(error),
    )
