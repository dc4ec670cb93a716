"""The ads of jobs that were handed on to a schedd with no login, asked for over the network from the first schedd."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import partial

from condortop.core.correlate.job import Hop, Job
from condortop.core.fetch.queries.intake import FEW_JOBS, Intake
from condortop.core.host import CONNECTING, STANDBY
from condortop.core.queries.hops import FAR_ANALYSIS, FAR_HISTORY, FAR_QUEUE, options_to_reach
from condortop.core.queries.reply import Answered, Reply, whatever_came
from condortop.core.sources.runner import Runner
from condortop.parsers.address import host_in, short
from condortop.parsers.tools.analysis import parse_analyses
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.grid_ids import global_job
from condortop.parsers.tools.job_ad import ATTRIBUTES, GRID_UNIVERSE, status_of

_MOST_SCHEDDS = 8
_MOST_JOBS = 200
_PROJECTION = ("-attributes", ",".join(ATTRIBUTES))

Way = tuple[str, tuple[str, ...]]
"""The source on which the tools run, and the options that point them at the far schedd."""


class FarSchedds:
    def __init__(self, runner: Runner, intake: Intake) -> None:
        self._runner, self._intake = runner, intake

    def ask(self, jobs: list[Job]) -> None:
        by_way: dict[Way, list[Job]] = defaultdict(list)
        for job in jobs:
            for hop in job.hops:
                if self._has_no_login(hop) and (way := self._way_to(hop, job)):
                    by_way[way].append(hop.job)
        for way, far_jobs in list(by_way.items())[:_MOST_SCHEDDS]:
            (host, options), far_jobs = way, far_jobs[:_MOST_JOBS]
            ids = tuple(sorted({job.id for job in far_jobs}))
            question = FAR_QUEUE.of(*options, *ids, *_PROJECTION, host=host, subject=options[1], version=ids)
            self._runner.ask(replace(question, about=short(options[1])), partial(self._on_queue, way, ids))
            for job in [job for job in far_jobs if _waits_for_a_slot(job)][:FEW_JOBS]:
                analysis = replace(FAR_ANALYSIS.of(*options, job.id, host=host), about=short(options[1]))
                self._runner.ask(analysis, partial(self._on_analysis, job))

    def _has_no_login(self, hop: Hop) -> bool:
        host = self._intake.model.hosts.get(host_in(hop.job.schedd))
        if hop.batch_system or self._runner.client_of(hop.job.schedd):
            return False
        return not host or (host.live and host.status not in (CONNECTING, STANDBY))

    def _way_to(self, hop: Hop, job: Job) -> Way | None:
        """A routed copy is on the schedd of its original. The first schedd is sought in the asker's own pool."""
        client = next(filter(None, (self._runner.client_of(each.job.schedd) for each in job.hops)), None)
        while hop.before and hop.via == "router":
            hop = hop.before
        submitters = (global_job(part.ad.text("SubmitterGlobalJobId")) for part in job.parts)
        named = hop.named or next((each for each in submitters if each and each.id == hop.job.id), None)
        options = options_to_reach(named.schedd, named.pool) if named else ()
        return (client.host.name, options) if client and options else None

    def _on_queue(self, way: Way, ids: tuple[str, ...], reply: Reply[list[Ad]]) -> None:
        host, options = way
        queued = self._intake.take_far_ads(host, whatever_came(reply, []), f"condor_q -name {options[1]}")
        left = tuple(sorted(set(ids) - {record.job for record in queued}))
        if left and isinstance(reply, Answered):
            arguments = *options, *left, *_PROJECTION, "-match", str(len(left))
            question = FAR_HISTORY.of(*arguments, host=host, subject=options[1], version=left)
            self._runner.ask(replace(question, about=short(options[1])), partial(self._on_history, way))

    def _on_history(self, way: Way, reply: Reply[list[Ad]]) -> None:
        self._intake.take_far_ads(way[0], whatever_came(reply, []), f"condor_history -name {way[1][1]}")

    def _on_analysis(self, job: Job, reply: Reply[str]) -> None:
        """An entry point's own collector has no slots, which says nothing of the job."""
        analysis = parse_analyses(whatever_came(reply, ""), {}).get(job.id)
        if job.dossier and analysis and analysis.slots:
            job.dossier.analysis = analysis
            self._intake.amended(job.dossier)


def _waits_for_a_slot(job: Job) -> bool:
    is_routed = job.ad.text("RoutedToJobId") or job.ad.number("JobUniverse") == GRID_UNIVERSE
    return job.state == "idle" and status_of(job.ad) == "idle" and not is_routed
