"""The view of the pool: the recent past of every host, and what goes on now."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from condortop.core.correlate.clocks import Clocks
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.findings import diagnose
from condortop.core.export import document, report
from condortop.core.fetch.feed import Feed
from condortop.core.fetch.window import RECENT, before_window, window_start
from condortop.core.host import OK, LogInfo
from condortop.core.need import END_OF_LOG, Need, Place, Stamp, Time
from condortop.core.scope import Scope
from condortop.core.snapshot import Snapshot
from condortop.core.sources import queries
from condortop.core.sources.peer import Peer
from condortop.core.views import absence
from condortop.core.views.rows import host_rows, slot_rows
from condortop.core.views.view import LATER_LOGS, View, shows
from condortop.core.wording import plural
from condortop.parsers.classad import parse_table, parse_totals

_QUERY_SECONDS = 5
_COUNTED = ("running", "idle", "held")


@dataclass(frozen=True)
class PoolScope(Scope):
    screen = "pool"
    about_pool = True
    logs = Scope.logs | {"CollectorLog", "SharedPortLog", "Log"}

    def __str__(self) -> str:
        return "pool"


class PoolSnapshot(Snapshot):
    def text(self) -> Iterator[str]:
        reached = sum(host.status == OK for host in self.sources)
        counts = ", ".join(f"{count} {state}" for state, count in self.counts.items())
        yield f"{reached} of {plural(len(self.sources), 'source')} read; {counts}"
        yield from report.findings_section(self.findings, self)
        yield from report.hosts_section(self.hosts)
        if slots := [row for row in self.slots if row.state != "Delete"]:
            yield "\nSlots (runs: . succeeded, x failed, > running)"
            yield from report.slots_table(slots, self.now)
        yield from report.processes_section([process for process in self.processes if process.mark], self.now)
        yield from report.jobs_section(self.jobs)

    def json_fields(self) -> document.Json:
        return {"slots": [document.slot(row) for row in self.slots], "counts": self.counts}


@shows(PoolScope)
class PoolView(View):
    def prepare(self) -> None:
        self.ads: list[dict[str, str]] = []
        """The collector's slots, when the view was opened."""
        self._fitted: Clocks | None = None
        self._opened = time.time()
        self._clock_at: dict[str, float] = {}
        self._asked: set[str] = set()
        self._ads_asked_of: list[Peer] = []
        self._unanswered = 0
        self._totals: dict[str, dict[str, int]] = {}
        self._counted_then: dict[str, Counter[str]] = {}

    def advance(self) -> bool:
        ready = True
        for name, feed in self.feeds.items():
            if feed.peer.host.status == OK and feed.listed:
                listed = self.session.poll_processes(name, self.process_interval(name) if self.follow else 1e9)
                if not feed.streaming:
                    self._query(feed)
                    self._read(name, feed, listed)
            ready = ready and (feed.current or feed.peer.host.status != OK)
        if ready and self.scope.until and not self._fitted and self.session.settled:
            return not self._read_again()
        return ready and (self.follow or not self._unanswered)

    def _read_again(self) -> bool:
        """Where `--until` lies in a file is known only once its clock has been fitted to the others'."""
        if all(feed.peer.host.zone_known for feed in self.feeds.values()):
            return False
        self.model.refresh(thorough=True)
        fitted = self.model.clocks
        for name, feed in self.feeds.items():
            for log in feed.logs:
                self.restart(log)
            self.planner.reopen(name)
        self.prepare()
        self._fitted = fitted
        return True

    def process_interval(self, name: str) -> float:
        return max(2, len(self.feeds) / 10)

    def _read(self, name: str, feed: Feed, listed: bool) -> None:
        host, until = feed.peer.host, self.scope.until or 0

        def start(log: LogInfo) -> Place:
            return window_start(self.scope, host, log, self._clock_at[name])

        # Reading stops at `--until`, so slots and jobs stand as they stood then.
        stopping = [log for log in feed.logs if until and (host.zone_known or self._fitted) and not log.structured]
        if listed and name not in self._clock_at:
            self._clock_at[name] = feed.peer.now
            processes = self.session.process_lists[name].processes or []
            opened = self.scope.since or feed.peer.now - RECENT
            self.planner.ask(before_window(feed.logs, start, processes, opened), exactly=True)
            end: Place = Time(until + 1) if self._fitted else Stamp(until + host.skew + 1)
            up_to_end = [Need(log.origin, start(log), end, most=None) for log in stopping]
            self.planner.ask(up_to_end, exactly=True, clocks=self._fitted)
        if listed and not feed.busy:
            feed.read_excerpts()
            feed.stream(lambda log: END_OF_LOG if log in stopping else start(log), LATER_LOGS)

    def _query(self, feed: Feed) -> None:
        host = feed.peer.host
        if not host.live or self.scope.until:
            return
        if host.submits and self.scope.about_pool and host.name not in self._asked:
            self._asked.add(host.name)
            self._unanswered += 1
            queries.run(feed.peer, queries.TOTALS, _QUERY_SECONDS, partial(self._on_totals, host.name))
        if not self._ads_asked_of:
            self._ask_for_ads()

    def _ask_for_ads(self) -> None:
        peers = [feed.peer for feed in self.feeds.values() if feed.peer not in self._ads_asked_of]
        if peer := next((peer for peer in peers if peer.host.live and peer.host.status == OK), None):
            self._ads_asked_of.append(peer)
            self._unanswered += 1
            pool = ["-pool", self.session.collector] if self.session.collector else []
            queries.run(peer, [*queries.SLOTS, *pool], _QUERY_SECONDS, self._on_slots)

    def _on_totals(self, name: str, output: str, _: str) -> None:
        self._unanswered, self.changed = self._unanswered - 1, True
        if totals := parse_totals(output):
            self._totals[name] = totals

    def _on_slots(self, output: str, error: str) -> None:
        self._unanswered, self.changed = self._unanswered - 1, True
        self.ads = parse_table(output, queries.SLOT_ATTRIBUTES)
        # Another host may have the tool; but a collector that is slow for one is slow for all.
        if error and "within" not in error and len(self._ads_asked_of) < 3:
            self._ask_for_ads()

    def jobs(self) -> list[Job]:
        """The model also holds the last job of each slot, however old, for the slot's state and its leftovers."""
        scope = self.scope
        if not scope.since and all(host.live for host in self.hosts.values()):
            scope = replace(scope, since=min(self._opened, scope.until or self._opened) - RECENT - 5)
        jobs = [job for job in self.model.jobs() if scope.covers(job.first, job.last, job.state == "running")]
        return sorted(jobs, key=lambda job: (job.last, job.first, job.schedd, job.id))

    def _counts(self, jobs: list[Job]) -> dict[str, int]:
        """condor_q's totals, moved on by what the logs have said since."""
        logged: dict[str, Counter[str]] = {name: Counter() for name in self._totals}
        for job in jobs:
            if job.state in _COUNTED:
                logged.setdefault(job.schedd, Counter())[job.state] += 1
        counts = dict.fromkeys(_COUNTED, 0)
        for name, now in logged.items():
            if name in self._totals and self.ready:
                self._counted_then.setdefault(name, now)
            totals, then = self._totals.get(name), self._counted_then.get(name, now)
            for state in _COUNTED:
                counts[state] += max(totals.get(state, 0) + now[state] - then[state], 0) if totals else now[state]
        return counts

    def snapshot(self) -> Snapshot:
        jobs, now = self.jobs(), self.now()
        processes = self.processes(list(self.feeds))
        slots = slot_rows(self, jobs, processes, self.ads)
        hosts = sources = host_rows(self, jobs, now)
        counts = self._counts(jobs)
        findings = diagnose(Case(self.model, self.scope, jobs, now, slots, processes))
        if self.terms:
            from condortop.core.views.filtering import Filter

            jobs, slots, hosts, findings = Filter(self.terms, findings, now).pool(jobs, slots, hosts)
            labels, names = {job.label for job in jobs}, {host.name for host in hosts}
            processes = [p for p in processes if p.job in labels or (not p.job and p.host in names)]
        window = absence.window(self.scope, absence.recent(self))
        window += f"; only the last {self.most_jobs:,} jobs are kept" if self.forgotten else ""
        return PoolSnapshot(
            **self.common_fields(),
            now=now,
            window=window,
            hosts=hosts,
            jobs=jobs,
            findings=findings,
            slots=slots,
            processes=processes,
            counts=counts,
            hidden_hosts=[row for row in sources if row not in hosts],
        )
