"""Grid-universe jobs that their resource refuses or loses."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, job_rule, statement_rule
from condortop.core.diagnose.sentence import JOB, WAS, WHERE
from condortop.core.diagnose.statements import REASONS, Statement
from condortop.core.evidence.span import Role, all_of
from condortop.core.wording import plural
from condortop.parsers.record import Record

declare_kind(
    "grid-submit-failed",
    Topic.HOPS,
    "The far schedd or the batch system refused a grid-universe job",
    "`condor_job_submit() failed`, `submission command failed` with the words of `sbatch`",
    owner_can_fix=True,
)

_SUBMITS = ("condor_job_submit", "blah_job_submit", "")


@statement_rule("authentication-failed", "grid-submit-failed", rank=Rank.FAULT, reads=("grid-refused", "batch-refused"))
def resource_refused(attempt: Attempt, said: list[Statement]) -> Cause | None:
    return _refusal(said[0].record)


@job_rule("authentication-failed", "grid-submit-failed", reads=("grid-failed",))
def resource_keeps_refusing(job: Job, case: Case) -> Iterator[Cause]:
    """The gridmanager tries a few times before it holds the job."""
    failures = [each for each in all_of(job.marks(Role.REMARKS), "grid-failed") if each.get("command") in _SUBMITS]
    if not failures or job.state not in ("idle", "unknown") or job.attempts or job.ad.text("GridJobStatus"):
        return
    outcomes = all_of(job.marks(Role.EVENTS), "grid-submitted", "hold")
    if not any(case.time(record) >= case.time(failures[-1]) for record in outcomes):
        cause = _refusal(failures[-1])
        earlier = {record.message: record for record in failures if record.message != failures[-1].message}
        cause.evidence += reversed(earlier.values())
        cause.detail += f" ({plural(len(failures), 'time')})" if len(failures) > 1 else ""
        yield cause


def _refusal(record: Record) -> Cause:
    reason = record.get("reason")
    shape = REASONS.find(reason)
    found = shape.regex.match(reason) if shape else None
    if shape and found and shape.name == "batch-refused":
        # The blahp turns the line ends of sbatch's error into hyphens.
        said = (found["reason"] or "").rstrip().removesuffix("Error from sbatch:").rstrip("- ")
        detail = quote(said.replace("-sbatch:", "; sbatch:") or reason)
        advice = "Correct what it names. `batch_queue` and `batch_project` set the partition and the account."
        head = "The batch system refused " + JOB
        return Cause("grid-submit-failed", head, advice, [record], detail, ERROR, gist=WAS + " refused by the resource")
    if shape and found and shape.name == "grid-refused" and found["reason"].startswith("AUTHENTICATE:"):
        return _unauthenticated(record, found["schedd"], found["reason"])
    advice = "Correct what the reason names, in the job or at the resource that `grid_resource` names."
    head = JOB + " could not be submitted to its grid resource"
    return Cause("grid-submit-failed", head, advice, [record], quote(reason), ERROR, gist="could not be handed on")


def _unauthenticated(record: Record, schedd: str, reason: str) -> Cause:
    methods = listed(re.findall(r"authenticate using (\w+)", reason), 6)
    head = JOB + f" could not be submitted to {quote(schedd)}, as the owner could not authenticate there"
    advice = (
        f"The job's owner needs a credential that {quote(schedd)} accepts: a token of that pool in "
        "~/.condor/tokens.d, or `scitokens_file` in the submit file. A missing and an expired one look the same here. "
        "As the owner, `condor_token_list` shows each token's `exp`, and "
        + Command("condor_ping", "-name", schedd, "-type", "SCHEDD", "-verbose", "WRITE")
        + " tests the login."
    )
    detail = f"{methods} failed" if methods else quote(reason)
    return Cause("authentication-failed", head, advice, [record], detail, ERROR, gist="could not authenticate")


@statement_rule("held", rank=Rank.FAULT, reads=("grid-lost",))
def lost_by_resource(attempt: Attempt, said: list[Statement]) -> Cause | None:
    """Where the far end was read, its own reason takes the place of this one."""
    record = said[0].record
    advice = "Only the far end knows who removed it: see `RemoveReason` in that schedd's history."
    if "batch queue" in record.get("reason"):
        advice = "Only the batch system knows who cancelled it. With Slurm, `sacct` says."
    head = JOB + " " + WAS + " removed at the grid resource, and went on hold" + WHERE
    gist = WAS + " removed at the resource"
    return Cause("held", head, advice, proof(record), quote(record.get("reason")), ERROR, gist=gist)
