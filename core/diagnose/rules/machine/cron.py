"""A startd that cannot start one of its STARTD_CRON scripts, such as a health check."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.machine.state import Machine, machines_of
from condortop.core.wording import moment, plural
from condortop.parsers.record import Record
from condortop.parsers.tools.requirements import as_written

_KIND = declare_kind(
    "cron-failed",
    Topic.HOST,
    "The startd cannot start a `STARTD_CRON` script. It tells if `START` lacks an attribute",
    "`CronJob: Error running job`",
    owner_can_fix=False,
)


@host_rule(_KIND, reads=("cron-failed", "program-unusable"))
def unstartable_cron_jobs(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    if case.about_jobs or not case.noted("cron-failed"):
        return
    for machine in machines_of(case):
        by_name: dict[str, list[Record]] = defaultdict(list)
        for record in machine.of_this_life("startd", "cron-failed"):
            if case.covers(case.time(record)):
                by_name[record.get("name")].append(record)
        yield from (_finding(machine, name, failures) for name, failures in by_name.items())


def _finding(machine: Machine, name: str, failures: list[Record]) -> Finding:
    case, host, last = machine.case, machine.host.name, failures[-1]
    why = _error_before(machine, last)
    summary = f"The startd{case.on(host)} could not start its cron job {quote(name)}"
    summary += f" ({plural(len(failures), 'time')}, last at {moment(case.time(last), case.now)})"
    summary += f": {quote(why.get('program'))}: {quote(why.get('reason'))}." if why else "."
    if closed := next((ad for ad in machine.ads if ad.start_lacks), None):
        start = quote(as_written(closed.doubtful_start))
        summary += f" START (`{start}`) is false without {listed(closed.start_lacks)}, which its slots lack."
    advice = f"Make STARTD_CRON_{quote(name)}_EXECUTABLE name a program that the condor account can run."
    if why and why.get("reason") == "Permission denied":
        allow = Command("chmod", "a+rx", why.get("program"))
        advice = f"Run {allow}{case.on(host)}. The condor account must also be able to enter its folder."
    advice += " A periodic job is tried again by itself."
    evidence = proof(why, last)
    return Finding(_KIND, WARNING, summary, advice, evidence, len(failures), host, time=case.time(last), about=name)


def _error_before(machine: Machine, failure: Record) -> Record | None:
    """The error names no job, so it counts only if no other job's failure lies between."""
    records = machine.of_this_life("startd", "cron-failed", "program-unusable")
    before = max((each for each in records if each.position < failure.position), key=lambda r: r.position, default=None)
    return before if before and before.is_a("program-unusable") and failure.time - before.time <= 1 else None
