"""The view of one job, across the four logs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator

from condortop.core.correlate.dag_paths import is_dagman
from condortop.core.correlate.dags import dags_of
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case, JobsCase
from condortop.core.diagnose.finding import Finding
from condortop.core.evidence.dagman import NodeSpan
from condortop.core.export.report import job_section
from condortop.core.fetch.queries.running_output import RunningOutput
from condortop.core.host import OK
from condortop.core.scope import DagScope, JobScope, Scope
from condortop.core.snapshot import Snapshot, Story
from condortop.core.story.job import JobStory
from condortop.core.views import missing_lines
from condortop.core.views.rows import host_rows
from condortop.core.views.tracing import TracingView
from condortop.core.views.view import shows
from condortop.parsers.address import host_in
from condortop.parsers.record import DAGMAN
from condortop.parsers.user_input.selectors import JobSelector

_MOST_STORIES = 8


class JobSnapshot(Snapshot):
    screen = "job"

    def text(self) -> Iterator[str]:
        alone = len(self.stories) == 1
        for story in self.stories:
            assert story.job
            if story is not self.stories[0]:
                yield ""
            own = self.findings_of(story.job)
            own = [finding for finding in self.findings if alone or finding in own or not finding.jobs]
            yield from job_section(story, own, self)

    def saved_as(self) -> dict[str, str]:
        return {"job": self.jobs[0].label if len(self.jobs) == 1 else str(self.scope)}


@shows(JobScope)
class JobView(TracingView):
    scope: JobScope
    most_jobs = 2000

    def lines_wanted(self) -> Callable[[str], bool]:
        return lambda job_id: self.scope.job.has(job_id) or job_id in self.linked.ids

    @property
    def follows_links(self) -> bool:
        return len(self.jobs) <= _MOST_STORIES

    def prepare(self) -> None:
        super().prepare()
        self.selector = self.scope.job
        self._looked_at: list[Job] = []
        self._stories: dict[tuple[str, int], JobStory] = {}
        self._output, self._output_of = RunningOutput(self.runner), ""

    def follow_output(self, label: str) -> None:
        def apply() -> None:
            self._output_of, self.changed = label, True

        self.session.call(apply)

    def selectors(self) -> list[JobSelector]:
        return [self.selector]

    def advance(self) -> bool:
        done = super().advance()
        listed = [self.session.poll_processes(name, 1 if self.follow else 1e9) for name in self._running_on()]
        return done and (self.ready or all(listed))

    def instead(self) -> Scope | None:
        """A DAGMan job is shown as its DAG."""
        if len(self.jobs) != 1 or self._looked_at is self.jobs:
            return None
        self._looked_at, job = self.jobs, self.jobs[0]
        has_own_log = any(span.origin.kind == DAGMAN and not isinstance(span, NodeSpan) for span in job.spans)
        can_be_read = is_dagman(job) and (self.runner.client_of(job.schedd) or self.was_saved_live(job.schedd))
        if has_own_log or can_be_read or any(dag.id == job.id and dag.parent for dag in dags_of(self.model)):
            return DagScope(self.selector._replace(proc=0))
        return None

    def _running_on(self) -> list[str]:
        """The hosts on which it may have processes."""
        last = [job.attempts[-1] for job in self.jobs if job.attempts]
        names = {run.host for attempt in last for run in attempt.runs}
        names |= {host_in(attempt.schedd) for attempt in last if attempt.outcome == "running"}
        return sorted(name for name in names if name in self.hosts and self.hosts[name].status == OK)

    def processes_changed(self, host: str) -> None:
        if self.session.process_lists[host].processes and host in self._running_on():
            self.changed = True

    def select(self) -> list[Job]:
        jobs = [
            job
            for job_id in filter(self.selector.has, list(self.model.spans))
            for job in self.model.jobs_with_id(job_id)
        ]
        jobs = [job for job in jobs if self.is_of_schedd(self.selector, job.schedd) and self._in_window(job)]
        # A host that a log led to has run other schedds' jobs with this id, which nobody asked for.
        led_to = self.session.from_logs
        jobs = [job for job in jobs if not _sources_of(job) <= led_to] or jobs
        # Two schedds may have given one job the same id.
        labels = {job.label for job in jobs}
        jobs = [job for job in jobs if not job.is_copy or job.parts[0].label not in labels]
        return sorted(jobs, key=lambda job: job.order)

    def _in_window(self, job: Job) -> bool:
        return self.scope.covers(job.first, job.last, job.state == "running")

    def stories(self, jobs: list[Job]) -> list[Story]:
        stories, kept, clocks = [], {}, self.model.clocks
        generations: Counter[str] = Counter()
        for job in jobs:
            key = job.label, generations[job.label]
            generations[job.label] += 1
            story = self._stories.get(key)
            kept[key] = story = (
                story if story and story.continues(job, clocks) else JobStory(clocks, self.follow, self.scope)
            )
            fresh = story.update(job, self.gaps.marks)
            if self.on_lines and fresh:
                self.on_lines(fresh)
            stories.append(story.builder.story([job], missing_lines.of_job_logs(job, self), job))
        self._stories = kept
        return stories

    def snapshot(self) -> Snapshot:
        self.jobs = self.select()
        jobs, now = self.jobs, self.now()
        labels = {label for job in jobs for label in job.labels}
        processes = [process for process in self.processes(self._running_on()) if process.job in labels]
        case = JobsCase(self.model, self.scope, jobs, now, processes=processes)
        return self.snapshot_of(case, self.diagnose(case))

    def snapshot_of(self, case: Case, findings: list[Finding]) -> Snapshot:
        jobs = case.jobs
        if self.terms:
            from condortop.core.summary.filtering import Filter

            jobs = Filter(self.terms, findings, case.now).jobs(jobs)
        listed = self.follow and not self.on_lines and len(jobs) > _MOST_STORIES
        return JobSnapshot(
            **self.common_fields(),
            now=case.now,
            window=self.window(),
            hosts=host_rows(self, [], case.now),
            jobs=jobs,
            findings=findings,
            stories=[] if listed else self.stories(jobs),
            processes=case.processes,
            output=[end for job in jobs if job.label == self._output_of for end in self._output.ends(job)],
            missing=missing_lines.of_job(self) if self.ready and not jobs else "",
        )

    def window(self) -> str:
        window = missing_lines.window(self, None)
        if cut := sorted(name for feed in self.feeds.values() for name in feed.store.cut):
            return f"{window}; too much was found in {', '.join(cut)} to fetch it all"
        return window


def _sources_of(job: Job) -> set[str]:
    return {span.origin.host for spans in (job.spans, *(attempt.spans for attempt in job.attempts)) for span in spans}
