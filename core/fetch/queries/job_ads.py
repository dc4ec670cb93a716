"""Finds jobs' ads, and then asks for what they lead to: the jobs' own files, earlier runs, and why they are idle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from condortop.core.correlate.job import Job, JobState
from condortop.core.correlate.model import Model
from condortop.core.fetch.queries.ad_search import AdSearch, JobQuery
from condortop.core.fetch.queries.histories import Histories
from condortop.core.fetch.queries.idle import IdleJobs
from condortop.core.fetch.queries.intake import Intake, OnRecords
from condortop.core.fetch.queries.own_files import OwnFiles
from condortop.core.fetch.queries.saved_witnesses import restore_answers, restore_dossiers
from condortop.core.host import OK, Host
from condortop.core.queries.schedd import QUEUE
from condortop.core.rows import Answer
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.runner import Runner
from condortop.parsers.labels import split_label
from condortop.parsers.record import EVENT, SCHED


class JobAds:
    def __init__(self, runner: Runner, model: Model, on_records: OnRecords, follow: bool) -> None:
        self._runner, self._model, self._follow = runner, model, follow
        self.intake = intake = Intake(model, on_records)
        self.has_all_logs = False
        self._own_files, self._idle_jobs = OwnFiles(runner, intake), IdleJobs(runner, intake, follow)
        self._histories = Histories(runner, intake)
        self._searches: dict[JobQuery, AdSearch] = {}
        self._singled_out: dict[str, JobQuery] = {}
        """By label, the jobs whose ads the user has asked to see."""
        self._jobs: list[Job] = []
        self._states: list[tuple[JobState, int]] | None = None
        self._had_all_logs = False
        self._with_own_files: set[Job] = set()

    @property
    def pending(self) -> bool:
        return self._runner.pending or any(search.pending for search in self._searches.values())

    def search(self, queries: Iterable[JobQuery]) -> None:
        """What was asked before costs nothing."""
        for query in queries:
            if query not in self._searches:
                self._searches[query] = AdSearch(query, self._runner, self.intake, self._follow)
        for search in self._searches.values():
            search.step(self.has_all_logs)

    def schedds(self) -> Iterator[str]:
        """Those on the live hosts among the sources."""
        for name, host in self._model.hosts.items():
            if not (host.live and host.status == OK and host.submits):
                continue
            if host.facts.get("tools"):
                yield from {self._model.names.schedd(log.origin) for log in host.logs_of(SCHED)} or [name]
            else:
                self._runner.skip(QUEUE.of(host=name), "condor_q cannot be run there")

    def restore(self, host: Host) -> None:
        """Take up what a bundle has kept."""
        for label in restore_answers(self.intake, host):
            self.single_out(label)
        restore_dossiers(self.intake, host)

    def single_out(self, label: str) -> None:
        if label not in self._singled_out:
            schedd, job_id = split_label(label)
            self._singled_out[label] = JobQuery(ids=(job_id,), schedd=schedd)
            self._jobs = []
            self.search([self._singled_out[label]])

    def follow_up(self, jobs: list[Job], all_jobs: bool) -> None:
        """Ask for what the ads of these jobs lead to; unless `all_jobs`, only for those that were singled out."""
        has_all_logs = self.has_all_logs
        if jobs is self._jobs and has_all_logs == self._had_all_logs:
            return
        self._jobs, self._had_all_logs = jobs, has_all_logs
        states = [(job.state, len(job.attempts)) for job in jobs] if has_all_logs else None
        if self._states is not None and states != self._states:
            for search in self._searches.values():
                search.stir()
        self._states = states
        by_schedd: dict[str, list[Job]] = defaultdict(list)
        self._with_own_files = set(map(_writer_of_files, jobs))
        for job in jobs:
            if all_jobs or job.label in self._singled_out:
                for part in job.parts:
                    by_schedd[part.schedd].append(part)
        for schedd, its_jobs in by_schedd.items():
            if client := self._runner.client_of(schedd):
                self._follow_up(client, schedd, its_jobs)

    def _follow_up(self, client: ProbeClient, schedd: str, jobs: list[Job]) -> None:
        searches = [search for search in self._searches.values() if search.query.schedd == schedd]
        with_ads = [job for job in jobs if job.dossier]
        is_silent = any(search.queue_error or search.is_slow for search in searches)
        self._histories.ask_for_epochs(schedd, jobs if is_silent else with_ads)
        self._histories.ask_startds(client.host.name, with_ads)
        self._own_files.ask_for_error_files(client, [job for job in with_ads if job in self._with_own_files])
        if self._had_all_logs or not client.host.logs_of(EVENT):  # the global event log may make the job's own needless
            self._own_files.ask_for_events(client, with_ads)
        if not is_silent:
            self._idle_jobs.ask(schedd, with_ads)

    def where_sought(self) -> str:
        return " ".join(dict.fromkeys(each.where_sought() for each in self._searches.values() if each.has_ended))

    def answers(self, jobs: list[Job]) -> dict[str, Answer]:
        """For the jobs that were singled out."""
        if not self._singled_out:
            return {}
        by_label = {part.label: part for job in jobs for part in job.parts}
        return {label: self._answer(label, by_label.get(label)) for label in self._singled_out}

    def _answer(self, label: str, job: Job | None) -> Answer:
        search = self._searches[self._singled_out[label]]
        dossier = job.dossier if job else None
        if dossier and dossier.job_ad:
            ad = dossier.ad
            return Answer(
                job=label,
                pending=False,
                source=dossier.job_ad.file,
                ad={name: ad.text(name) for name in ad.attributes},
                analysis=dossier.analysis.text if dossier.analysis else "",
            )
        if not self._runner.client_of(search.query.schedd):
            return Answer(
                label, pending=False, error="No ad could be read, as condor_q cannot be run on its access point."
            )
        if not search.has_ended:
            return Answer(label)
        error = search.where_sought()
        return Answer(label, pending=False, source="condor_history", error=error)


def _writer_of_files(job: Job) -> Job:
    """A routed copy writes to its original's files. Those of a job on another schedd come back to the first."""
    first, *later = job.parts
    return next((part for part in reversed(later) if part.schedd == first.schedd and part.attempts), first)
