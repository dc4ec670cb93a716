"""A hint for a job that failed: what has changed since its owner's last success with the same program."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed, quote
from condortop.core.diagnose.differences import Difference, Values, differences
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.queries.history import SAME_PROGRAM, written_before
from condortop.core.queries.reply import whatever_came
from condortop.core.wording import moment
from condortop.parsers.address import short, split_slot
from condortop.parsers.stamps import DAY
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import SCHEDULER_UNIVERSE

_KINDS = ("job-failed", "hidden-failure", "memory-limit", "exec-failed", "container-failed", "file-transfer-failed")
_LOOK_BACK = 30 * DAY
_NEAR = 3600
_MOST_OF_A_CLUSTER = 200
_INPUTS, _MACHINE = "transfer_input_files", "machine"
_REQUESTS = {"RequestCpus": "cpus", "RequestMemory": "memory", "RequestDisk": "disk", "RequestGPUs": "gpus"}
_UNCHANGED = (
    "Its arguments, input names, image and requests are the same. Its environment and what its files hold are not "
    "compared."
)
_SUCCEEDED = "ExitBySignal =!= true && ExitCode =?= (JobSuccessExitCode ?: 0)"


def has_succeeded(ad: Ad) -> bool:
    return not ad.flag("ExitBySignal") and ad.number("ExitCode") == (ad.number("JobSuccessExitCode") or 0)


def machine_of(case: Case, ad: Ad) -> str:
    host = split_slot(ad.text("LastRemoteHost") or ad.text("RemoteHost"))[1]
    return host and case.model.names.canonical(host)


def earlier_runs(case: Case, job: Job) -> list[Ad]:
    """The last success, by one query. For a job that is alone in view, it brings the rest of its cluster too."""
    with_cluster = len(case.jobs) == 1 and (job.ad.number("TotalSubmitProcs") or 1) > 1
    wanted = f"{_SUCCEEDED} && CompletionDate <= {_ended(job)}"
    if with_cluster:
        wanted = f"({wanted} || ClusterId == {job.order[0]})"
    return _runs(case, job, job.id, wanted, _MOST_OF_A_CLUSTER if with_cluster else 1, _LOOK_BACK)


def runs_around(case: Case, job: Job) -> list[Ad]:
    """The program's runs of about the same time, in any cluster, however they ended."""
    return _runs(case, job, f"around {job.id}", f"CompletionDate <= {_ended(job) + _NEAR}", _MOST_OF_A_CLUSTER, _NEAR)


def _runs(case: Case, job: Job, subject: str, wanted: str, most: int, look_back: int) -> list[Ad]:
    program, owner, submitted = job.ad.text("Cmd"), job.ad.text("Owner"), job.ad.number("QDate")
    if not submitted or not re.fullmatch(r"\w[\w.@-]*", owner) or not re.fullmatch(r'[^"\\\n]+', program):
        return []
    question = SAME_PROGRAM.of(
        *("-match", str(most), "-since", written_before(submitted - look_back)),
        *("-constraint", f'Owner == "{owner}" && Cmd =?= "{program}" && JobStatus == 4 && {wanted}'),
        host=job.schedd,
        subject=subject,
        listed=False,
    )
    ads = whatever_came(case.ask(question), [])
    return [each for each in ads if (each.text("Cmd"), each.text("Owner")) == (program, owner)]


def _ended(job: Job) -> int:
    return job.ad.number("CompletionDate") or job.ad.number("EnteredCurrentStatus") or 0


def with_hint(findings: list[Finding], case: Case) -> Iterator[Finding]:
    """For the verdict alone. Where a cluster has successes of its own, those are the better comparison."""
    verdict = next((each for each in findings if each.kind in _KINDS and each.severity != INFO and each.jobs), None)
    hinted = verdict
    if verdict and case.about_jobs and not verdict.comparison:
        job = next((job for job in case.jobs if job.label == verdict.jobs[0]), None)
        cluster = [each for each in case.jobs if job and (each.schedd, each.order[0]) == (job.schedd, job.order[0])]
        if job and not any(run.succeeded for each in cluster for run in each.attempts):
            hinted = _hinted(verdict, case, job)
    for finding in findings:
        yield hinted if hinted and finding is verdict else finding


def _hinted(verdict: Finding, case: Case, job: Job) -> Finding:
    # An ad without Requirements was asked for with few attributes, or anonymized. What it lacks has not changed.
    if not job.ad.text("Requirements") or job.ad.number("JobUniverse") == SCHEDULER_UNIVERSE:
        return verdict
    ads = [ad for ad in earlier_runs(case, job) if has_succeeded(ad)]
    ads = [ad for ad in ads if 0 < (ad.number("CompletionDate") or 0) <= _ended(job)]
    last = max(ads, key=lambda ad: ad.number("CompletionDate") or 0, default=None)
    if not last:
        return verdict
    found = differences("job", _values(case, job.ad), {"": _values(case, last)})
    changes = [each for each in found if each.name != _MACHINE or (each.own and each.others[""])]
    when = moment(last.number("CompletionDate") or 0, case.now)
    success = f"job {last.number('ClusterId')}.{last.number('ProcId')} at {when}"
    whose = f"In job {job.id}" if len(case.jobs) > 1 else "Since then"
    told = f"{whose}, {'; '.join(map(_words, changes))}." if changes else _UNCHANGED
    summary = f"{verdict.summary} A hint, not a cause: this program last succeeded as {success}. {told}"
    advice = verdict.advice
    if verdict.kind == "job-failed" and [each.name for each in changes] == [_MACHINE]:
        advice += f" But first try it on {changes[0].others['']} again, as only the machine is known to have changed."
    return replace(verdict, summary=summary, advice=advice)


def _values(case: Case, ad: Ad) -> Values:
    requests = {f"request_{name}": ad.number(attribute) for attribute, name in _REQUESTS.items()}
    values = {
        "arguments": ad.text("Arguments") or ad.text("Args"),
        _INPUTS: ",".join(sorted({name.strip() for name in ad.text("TransferInput").split(",")} - {""})),
        "container_image": ad.text("ContainerImage") or ad.text("DockerImage"),
        # A request that is an expression follows the job's own use, and is no change by its owner.
        **{name: str(value) for name, value in requests.items() if value},
        _MACHINE: short(machine_of(case, ad)),
    }
    if not ad.text("RequestDisk").isdecimal():
        values.pop("request_disk", None)
    return {name: value for name, value in values.items() if value}


def _words(change: Difference) -> str:
    before = change.others[""]
    if change.name == _MACHINE:
        return f"the machine changed from {before} to {change.own}"
    if change.name == _INPUTS:
        now, then = change.own.split(","), before.split(",")
        parts = {"gained": [name for name in now if name not in then], "lost": [n for n in then if n not in now]}
        told = (f"{how} {listed(f'`{quote(name)}`' for name in names)}" for how, names in parts.items() if any(names))
        return f"{_INPUTS} {' and '.join(told)}"
    if not before or not change.own:
        return f"{change.name} {change.shown(before or change.own)} was {'dropped' if before else 'added'}"
    return f"{change.name} changed from {change.shown(before)} to {change.shown(change.own)}"
