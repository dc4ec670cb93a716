"""What ails a host: a full disk, a wrong clock, processes that jobs left behind."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.needs import lines_near_trouble
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.daemon.full_spool import full_spools, may_be_about_spool
from condortop.core.diagnose.rules.job.resources import DISK_ADVICE
from condortop.core.process import Process
from condortop.core.wording import lasted, plural, size

declare_kind("leaked-process", Topic.HOST, "A process outlived its job", "The live process list", owner_can_fix=False)
declare_kind(
    "clock-skew",
    Topic.HOST,
    "A clock is wrong by 10 s or more, time zones aside",
    "A live host's time, or job starts that two hosts logged",
    owner_can_fix=False,
)


SKEWED = 10
_MOST_PIDS = 20


@host_rule("disk-full", rank=Rank.FAULT, outranks=("daemon_deaths",), needs=lines_near_trouble)
def full_disks(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    told = {record for cause in causes if cause.kind != "job-failed" for record in cause.evidence}
    spools = full_spools(case, causes)
    for reader, records in case.noted("disk-full"):
        host, records = reader.origin.host, [record for record in records if record not in told]
        if host in spools:
            spools[host].evidence += [record for record in reversed(records) if may_be_about_spool(record, case)]
            records = [record for record in records if not may_be_about_spool(record, case)]
        if records:
            summary = f"A disk{case.on(host)} is full: {quote(records[-1].message)}."
            yield Finding(
                "disk-full", ERROR, summary, DISK_ADVICE, records[::-1], len(records), host, time=case.time(records[-1])
            )
    yield from spools.values()


@host_rule("clock-skew")
def skewed_clocks(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for skew in case.model.clocks.skews:
        if abs(skew.seconds) < SKEWED or not case.has_host(skew.host):
            continue
        other = "this machine's"
        if skew.evidence:
            other = f"{case.host_name(skew.evidence[0].origin.host) or 'the access point'}'s"
        verb = "may be" if skew.pairs == 1 else "is"
        starts = plural(skew.pairs, "job start")
        basis = f" (time zones aside, going by {starts} that both logged)" if skew.pairs else ""
        yield Finding(
            "clock-skew",
            INFO if case.about_jobs or skew.pairs == 1 else WARNING,
            f"The clock{case.on(skew.host) or ' of the execute point'} {verb} {lasted(abs(skew.seconds))} "
            f"{'ahead of' if skew.seconds > 0 else 'behind'} {other}{basis}.",
            "condortop shows the times corrected. Fix NTP on the host that is wrong, as skew breaks tokens and leases.",
            skew.evidence,
            host=skew.host,
            time=case.now,
        )


@host_rule("leaked-process")
def leaked_processes(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    by_host: dict[str, list[Process]] = defaultdict(list)
    for process in case.processes:
        in_view = case.has_job(process.job) and case.has_slot(process.host, process.slot)
        if process.role == "leaked" and in_view:
            by_host[process.host].append(process)
    for host, leaked in by_host.items():
        yield _leak(case, host, leaked)


def _leak(case: Case, host: str, leaked: list[Process]) -> Finding:
    first, jobs = leaked[0], list(dict.fromkeys(process.job for process in leaked if process.job))
    doubtful = all(process.doubtful for process in leaked)
    outlived = "may have outlived" if doubtful else "outlived"
    whose = f"job {listed(jobs)}" if jobs else "a job"
    holds = "holds" if len(leaked) == 1 else "hold"
    memory = size(sum(process.memory for process in leaked))
    what = listed((f"{quote(process.command, 40)} (pid {process.pid})" for process in leaked), 2)
    basis = f"The process list shows it: {first.mark}." if first.mark else "The process list shows it."
    kill = Command("kill", *(str(process.pid) for process in leaked[:_MOST_PIDS]))
    unwanted = "If it is not wanted" if len(leaked) == 1 else "If they are not wanted"
    ends = f" to end the first {_MOST_PIDS}" * (len(leaked) > _MOST_PIDS)
    return Finding(
        kind="leaked-process",
        severity=INFO if case.about_jobs and doubtful else WARNING,
        summary=f"{plural(len(leaked), 'process')}{case.on(host)} {outlived} {whose} and {holds} {memory}: {what}.",
        advice=f"{basis} {unwanted}, run {kill} there as root{ends}. With cgroups (BASE_CGROUP) or a dedicated "
        "account for each slot, the starter ends every process that a job started.",
        count=len(leaked),
        host=host,
        slot=first.slot if len(leaked) == 1 and first.slot else None,
        jobs=jobs,
        gist="may have left a process behind" if doubtful else "left a process behind",
        time=max(process.started for process in leaked),
    )
