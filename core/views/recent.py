"""What the views of the pool and of a slot share: they read the recent past of the hosts, and then follow it."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable
from dataclasses import replace
from typing import Any, TypeVar

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Job
from condortop.core.evidence.collector import Census, SlotAd
from condortop.core.fetch.logs.feed import Feed
from condortop.core.fetch.logs.window import RECENT, before_window, window_start
from condortop.core.host import OK, Facts, LogInfo
from condortop.core.need import END_OF_LOG, Need, Place, Stamp, Time
from condortop.core.queries.pool import SLOTS
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, Reply
from condortop.core.scope import Scope
from condortop.core.snapshot import Snapshot
from condortop.core.views.view import LATER_LOGS, View

T = TypeVar("T")
_PATIENCE = 3


class RecentView(View):
    def prepare(self) -> None:
        self.census: Census | None = None
        """None unless the last question was answered: an old answer would pass for the present."""
        self._of_scope: dict[Hashable, Question[Any]] = {}
        self._fitted: Clocks | None = None
        self._opened = time.time()
        self._clock_at: dict[str, float] = {}

    def advance(self) -> bool:
        feeds = {name: feed for name, feed in self.feeds.items() if feed.client.host.status == OK}
        for name, feed in feeds.items():
            if feed.listed:
                listed = self.session.poll_processes(name, self.process_interval(name) if self.follow else math.inf)
                if listed and name not in self._clock_at:
                    self._ask_for_the_past(name, feed)
        for name, feed in feeds.items():
            if not feed.streaming and name in self._clock_at and not feed.busy:
                feed.read_excerpts()
                feed.stream(self.stream_start, LATER_LOGS)
        has_read = all(feed.current for feed in feeds.values())
        # Which collector to ask is decided among all hosts, but a slow host is not waited for long.
        if self.asks and (self.session.settled or time.time() - self._opened > _PATIENCE):
            self._ask_collector()
        if has_read and self.scope.until and not self._fitted and self.session.settled:
            return not self._read_again()
        return has_read and (self.follow or not self.runner.pending)

    def slots_wanted(self) -> tuple[str, ...]:
        """The options of condor_status that choose them."""
        return ()

    def _ask_collector(self) -> None:
        def take(reply: Reply[list[SlotAd]]) -> None:
            self.census = None
            if isinstance(reply, Answered):
                name = "" if self.session.collector else self.hosts[reply.host].knob("COLLECTOR_HOST")
                self.census = Census(name, reply.asked, reply.value)
                self.runner.slots = len(reply.value)

        options = self.slots_wanted()
        question = SLOTS.of(*options, subject="slots in view", version=options)
        self._of_scope[question.key] = question
        if any(host.live and host.status == OK for host in self.hosts.values()):
            self.runner.ask(question, take)
        elif saved := [host.facts["collector"] for host in self.hosts.values() if "collector" in host.facts]:
            reply = self.model.replies.to(question)
            if isinstance(reply, Answered):
                self.census = Census(saved[0], reply.asked, reply.value)

    def reply(self, question: Question[T]) -> Reply[T]:
        """From a live host, or else from a bundle. A new bundle keeps it."""
        self._of_scope[question.key] = question
        return self.runner.ask(question) if self.has_live_host else self.model.replies.to(question)

    def replies_to_save(self, snapshot: Snapshot) -> Facts:
        """These tell of every user, so with a filter they are kept only for a finding about a machine."""
        if self.terms and all(finding.jobs for finding in snapshot.findings):
            return super().replies_to_save(snapshot)
        saved = self.model.replies.to_save(self._of_scope.values())
        if self.census:
            saved["collector"] = self.census.collector
        return saved

    def _read_again(self) -> bool:
        """Where `--until` lies in a file is known only once its clock has been fitted to the others'."""
        if all(feed.client.host.zone_known for feed in self.feeds.values()):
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
        return max(2, len(self.feeds) / 4)

    def _ask_for_the_past(self, name: str, feed: Feed) -> None:
        """What comes before the window, and all of each log whose reading stops."""
        host, until = feed.client.host, self.scope.until or 0
        self._clock_at[name] = feed.store.now
        processes = self.session.process_lists[name].processes or []
        opened = self.scope.since or feed.store.now - RECENT
        self.planner.ask(before_window(feed.logs, self._window_start, processes, opened), exactly=True)
        end: Place = Time(until + 1) if self._fitted else Stamp(until + host.skew + 1)
        up_to_end = [Need(log.origin, self._window_start(log), end, most=None) for log in feed.logs if self._stops(log)]
        self.planner.ask(up_to_end, exactly=True, clocks=self._fitted)

    def stream_start(self, log: LogInfo) -> Place:
        return END_OF_LOG if self._stops(log) else self._window_start(log)

    def _window_start(self, log: LogInfo) -> Place:
        name = log.origin.host
        return window_start(self.scope, self.hosts[name], log, self._clock_at[name])

    def _stops(self, log: LogInfo) -> bool:
        """Reading stops at `--until`, so slots and jobs stand as they stood then."""
        has_a_clock = self.hosts[log.origin.host].zone_known or self._fitted
        return bool(self.scope.until and has_a_clock and not log.structured)

    def period(self) -> Scope:
        """The scope, with the default window filled in."""
        if self.scope.since or not all(host.reads_recent for host in self.hosts.values()):
            return self.scope
        shipped = [clock for name, clock in self._clock_at.items() if self.hosts[name].shipped]
        opened = min(shipped, default=self._opened)
        return replace(self.scope, since=min(opened, self.scope.until or opened) - RECENT - 5)

    def jobs(self) -> list[Job]:
        """The most recent last. The model also holds each slot's last job, however old, for its state and leftovers."""
        period = self.period()
        jobs = [job for job in self.model.jobs() if period.covers(job.first, job.last, job.state == "running")]
        return sorted(jobs, key=lambda job: (job.last, job.first, job.schedd, job.id))
