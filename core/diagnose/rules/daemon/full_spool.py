"""An access point whose disk under SPOOL is full. Its schedd lives on for as long as it can write its queue."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof, quote
from condortop.core.diagnose.finding import ERROR, Finding
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.sentence import ITS, JOB, WAS
from condortop.core.evidence.span import Role, last_of
from condortop.core.queries.machines import FULL_DISK, SPOOL_SPACE
from condortop.core.queries.reply import whatever_came
from condortop.core.wording import size
from condortop.parsers.record import SCHED, SHADOW, Record


@job_rule("disk-full", reads=("spooling-failed",))
def not_spooled(job: Job, case: Case) -> Iterator[Cause]:
    marks = job.marks(Role.QUEUE)
    if full := last_of(marks, "disk-full"):
        head = JOB + " " + WAS + " not submitted, as " + ITS + " input did not fit in SPOOL" + case.on(full.origin.host)
        advice = "Have an administrator free space on the disk under SPOOL, then submit again."
        evidence = proof(full, last_of(marks, "spooling-failed"))
        yield Cause("disk-full", head, advice, evidence, severity=ERROR, gist="did not fit in SPOOL")


def full_spools(case: Case, causes: list[Cause]) -> dict[str, Finding]:
    """By host. No log need say so, so the host is asked; for jobs, only if one of them ran into a full disk."""
    is_in_view = case.about_pool or case.user or any(cause.kind == "disk-full" for cause in causes)
    found = {}
    for name, host in case.model.hosts.items() if is_in_view and not case.scope.until else ():
        if not (host.submits and (folder := host.knob("SPOOL")).startswith("/")):
            continue
        if not (case.about_pool or case.user or any(job.schedd == name for job in case.jobs)):
            continue
        free = whatever_came(case.ask(SPOOL_SPACE.of(folder, host=name, listed=False)), None)
        if free is not None and free < FULL_DISK:
            found[name] = Finding(
                "disk-full",
                ERROR,
                f"The disk under SPOOL{case.on(name)} is full: {quote(folder)} has {size(free)} free.",
                f"Free space on the file system of {quote(folder)}, but keep job_queue.log. Until then spooled files, "
                "checkpoints and history may be lost, and the schedd exits once it cannot write its queue.",
                host=name,
                time=case.now,
                lasting=True,
                about=(name, "SPOOL"),
            )
    return found


def may_be_about_spool(record: Record, case: Case) -> bool:
    """For a line about a full disk. It is not if it names a path elsewhere."""
    folder = case.model.hosts[record.origin.host].knob("SPOOL")
    return record.origin.kind in (SCHED, SHADOW) and (folder in record.message or " /" not in record.message)
