"""Hearing every witness that is no daemon's log. Each answer may name more to ask: an ad names files and startds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from condortop.core.correlate.job import Job, JobState
from condortop.core.correlate.model import Model
from condortop.core.fetch.queries import histories
from condortop.core.fetch.queries.ad_search import AdSearch, JobQuery
from condortop.core.fetch.queries.idle import IdleJobs
from condortop.core.fetch.queries.own_files import OwnFiles
from condortop.core.fetch.queries.runner import Errands, OnRecords
from condortop.core.fetch.queries.saved_witnesses import restore_answers, restore_dossiers
from condortop.core.host import OK, Host
from condortop.core.rows import Answer
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.labels import split_label
from condortop.parsers.record import EVENT, SCHED


class Inquiry:
    def __init__(self, peers: Mapping[str, ProbeClient], model: Model, on_records: OnRecords, follow: bool) -> None:
        self._peers, self._model, self._follow = peers, model, follow
        self.errands = Errands(peers, model, on_records)
        self._own_files, self._idle_jobs = OwnFiles(self.errands), IdleJobs(self.errands)
        self._searches: dict[JobQuery, AdSearch] = {}
        self._singled_out: dict[str, JobQuery] = {}
        """By label, the jobs whose ads the user has asked to see."""
        self._jobs: list[Job] = []
        self._states: list[tuple[JobState, int]] | None = None
        self._had_all_logs = False

    @property
    def pending(self) -> bool:
        return self.errands.out > 0 or any(search.pending for search in self._searches.values())

    def search(self, queries: Iterable[JobQuery]) -> None:
        """What was asked before costs nothing."""
        for query in queries:
            if query not in self._searches:
                self._searches[query] = AdSearch(query, self.errands, self._follow)
        for search in self._searches.values():
            search.step()

    def schedds(self) -> Iterator[str]:
        """Those on the live hosts among the sources."""
        for name, peer in self._peers.items():
            host = peer.host
            if not (host.live and host.status == OK and host.submits):
                continue
            if host.facts.get("tools"):
                yield from {self._model.names.schedd(log.origin) for log in host.logs_of(SCHED)} or [name]
            else:
                self.errands.notes["tools", name] = f"condor_q cannot be run on {name}, so no ads were read there."

    def restore(self, host: Host) -> None:
        """Take up what a bundle has kept."""
        for label in restore_answers(self.errands, host):
            self.single_out(label)
        restore_dossiers(self.errands, host)

    def single_out(self, label: str) -> None:
        if label not in self._singled_out:
            schedd, job_id = split_label(label)
            self._singled_out[label] = JobQuery(ids=(job_id,), schedd=schedd)
            self._jobs = []
            self.search([self._singled_out[label]])

    def follow_up(self, jobs: list[Job], all_jobs: bool, has_all_logs: bool) -> None:
        """Ask for what the ads of these jobs lead to; unless `all_jobs`, only for those that were singled out."""
        if jobs is self._jobs and has_all_logs == self._had_all_logs:
            return
        self._jobs, self._had_all_logs = jobs, has_all_logs
        states = [(job.state, len(job.attempts)) for job in jobs] if has_all_logs else None
        if self._states is not None and states != self._states:
            for search in self._searches.values():
                search.stir()
        self._states = states
        by_schedd: dict[str, list[Job]] = defaultdict(list)
        for job in jobs:
            if all_jobs or job.label in self._singled_out:
                by_schedd[job.schedd].append(job)
        for schedd, its_jobs in by_schedd.items():
            if peer := self.errands.peer_of(schedd):
                self._follow_up(peer, schedd, its_jobs)

    def _follow_up(self, peer: ProbeClient, schedd: str, jobs: list[Job]) -> None:
        searches = [search for search in self._searches.values() if search.query.schedd == schedd]
        with_ads = [job for job in jobs if job.dossier]
        is_silent = any(search.queue_error or search.is_slow for search in searches)
        histories.ask_for_epochs(self.errands, peer, schedd, jobs if is_silent else with_ads)
        histories.ask_startds(self.errands, peer, with_ads)
        self._own_files.ask_for_error_files(peer, with_ads)
        if self._had_all_logs or not peer.host.logs_of(EVENT):  # the global event log may make the job's own needless
            self._own_files.ask_for_events(peer, with_ads)
        if not is_silent:
            self._idle_jobs.ask(peer, schedd, with_ads)

    def answers(self, jobs: list[Job]) -> dict[str, Answer]:
        """For the jobs that were singled out."""
        if not self._singled_out:
            return {}
        by_label = {job.label: job for job in jobs}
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
        if not self.errands.peer_of(search.query.schedd):
            return Answer(label, pending=False, error="its access point is not a live host that can run condor_q")
        if search.pending:
            return Answer(label)
        error = search.queue_error or search.history_error or "it is neither in the queue nor in the history"
        return Answer(label, pending=False, source="condor_history", error=error)
