"""The view of a cluster: a tally of its jobs, and one finding a cause."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.rules.job.factory import Pause, finding_of_pause, was_never_made
from condortop.core.fetch.logs.feed import Feed
from condortop.core.need import Need
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.schedd import FACTORY
from condortop.core.scope import ClusterScope
from condortop.core.snapshot import Snapshot
from condortop.core.summary.tally import MARKS, Standing, standing
from condortop.core.views import missing_lines
from condortop.core.views.first_tally import FirstTally
from condortop.core.views.job import JobView
from condortop.core.views.many import ManyJobsSnapshot, summed_up
from condortop.core.views.rows import host_rows
from condortop.core.views.view import shows
from condortop.parsers.address import user_in

_MAP_WIDTH, _MOST_MAP_ROWS = 100, 10


@dataclass(frozen=True, kw_only=True)
class ClusterSnapshot(ManyJobsSnapshot):
    scope: ClusterScope
    procs: dict[int, Job]
    """By proc number, for the map. Empty if several clusters had this number."""

    @property
    def title(self) -> str:
        owner = next((user_in(job.owner) for job in islice(self.procs.values(), 100) if job.owner), "")
        return f"Cluster {self.scope} of {owner}" if owner else f"Cluster {self.scope}"

    @property
    def headline(self) -> str:
        if any(finding.kind == "factory-paused" for finding in self.findings):
            return f"{super().headline} Its factory is paused."
        return super().headline

    def overview(self) -> Iterator[str]:
        """The map. Of a long one, only rows that hold more than successes."""
        standings = {proc: standing(job) for proc, job in self.procs.items()}
        starts = sorted({proc - proc % _MAP_WIDTH for proc in standings})
        shown = starts
        if len(starts) > _MOST_MAP_ROWS:
            troubled = {proc - proc % _MAP_WIDTH for proc, stands in standings.items() if stands != "succeeded"}
            shown = sorted(troubled)[:_MOST_MAP_ROWS]
        if not shown:
            return
        legend = ", ".join(f"{MARKS[name]} {name}" for name in self.tally.counts)
        some = f"; {len(shown)} of {len(starts):,} rows" if len(shown) < len(starts) else ""
        yield f"\nProcs ({legend}{some})"
        for start in shown:
            yield f"  {start:>{len(str(shown[-1]))}}  {_map_row(standings, start)}"

    def saved_as(self) -> dict[str, str]:
        return {"job": str(self.scope)}


def _map_row(standings: dict[int, Standing], start: int) -> str:
    marks = "".join(MARKS[standings[proc]] if proc in standings else " " for proc in range(start, start + _MAP_WIDTH))
    return " ".join(marks[ten : ten + 10] for ten in range(0, _MAP_WIDTH, 10)).rstrip()


@shows(ClusterScope)
class ClusterView(JobView):
    scope: ClusterScope

    def prepare(self) -> None:
        super().prepare()
        self.first_tally = FirstTally(self.selector)

    def needs(self, case: Case) -> Iterator[Need]:
        if self.follow and not self.ready and not (self.on_lines or self.scope.since or self.scope.until):
            yield from self.first_tally.needs(feed for feed in self.feeds.values() if self._has_the_schedd(feed))

    def select(self) -> list[Job]:
        return [job for job in super().select() if not was_never_made(job, self.model)]

    def _has_the_schedd(self, feed: Feed) -> bool:
        return self.is_of_schedd(self.selector, feed.client.host.name)

    def advance(self) -> bool:
        self.first_tally.count()
        self._pauses()  # so that they are asked for beside the ads
        return super().advance()

    def _pauses(self) -> list[Pause]:
        """No daemon's log says that a factory was put on hold."""
        cluster = str(self.selector.cluster)
        schedds = [schedd for schedd in self.schedds() if self.asks and self.is_of_schedd(self.selector, schedd)]
        pauses = []
        for schedd in schedds:
            rows = [row.values() for row in whatever_came(self.runner.ask(FACTORY.of(cluster, host=schedd)), [])]
            pauses += [Pause(schedd, cluster, int(code), reason) for code, reason in rows if code in ("1", "-1")]
        return pauses

    def snapshot_of(self, case: Case, findings: list[Finding]) -> Snapshot:
        """A cluster of one job is shown as that job."""
        paused = any(finding.kind == "factory-paused" for finding in findings)
        if not paused and (pauses := [each for pause in self._pauses() if (each := finding_of_pause(pause, case))]):
            paused, findings = True, [*pauses, *findings]
        if len({job.id for job in case.jobs}) == 1 and not paused:
            return super().snapshot_of(case, findings)
        fields = summed_up(case, findings, self.terms)
        procs = {job.order[1]: job for job in case.jobs}
        one_cluster = len(procs) == len(case.jobs) and len({job.schedd for job in case.jobs}) == 1
        # The screen opens a job's lines when it is chosen, and the text report has none.
        wants_lines = self.on_lines or not (self.follow or self.brief)
        found = case.jobs or findings or not self.ready
        return ClusterSnapshot(
            **self.common_fields(),
            **fields,
            window=self.window(),
            hosts=host_rows(self, [], case.now),
            stories=self.stories(fields["jobs"]) if wants_lines else [],
            processes=case.processes,
            first_tally=self.first_tally.text,
            procs=procs if one_cluster else {},
            missing="" if found else missing_lines.of_job(self),
        )
