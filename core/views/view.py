"""What all views do: read hosts into a model, and publish snapshots of it."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.model import Model
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.differences import Comparison
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.findings import diagnose
from condortop.core.diagnose.rulebook import rule_questions
from condortop.core.diagnose.rules.machine.comparison import compare_with_peers
from condortop.core.evidence.kinds import KINDS
from condortop.core.fetch.logs.around import Around
from condortop.core.fetch.logs.gaps import Gaps
from condortop.core.fetch.logs.planner import Planner
from condortop.core.give_way import give_way
from condortop.core.host import OK, Facts, LogInfo
from condortop.core.line import Line
from condortop.core.loop import Connections
from condortop.core.process import Process
from condortop.core.queries.query import Question
from condortop.core.scope import Scope
from condortop.core.snapshot import Snapshot, Story
from condortop.core.sources.runner import Runner
from condortop.core.views.flood import Flood
from condortop.core.views.missing_evidence import notes_on_zones
from condortop.core.views.pacing import Pacing
from condortop.core.views.progress import Progress, progress_of
from condortop.parsers.address import host_in
from condortop.parsers.record import Origin, Record

if TYPE_CHECKING:
    from condortop.parsers.user_input.filters import Term

OnLines = Callable[[list[Line]], None]
LATER_LOGS = r"(?i)\w*(Sched|Shadow|Start|Master|Negotiator|Event|Gridmanager|JobRouter)"
_MOST_ROUNDS = 8
"""Of the rules' questions in a printed answer, which must end even if every reply leads to a new one."""


class View:
    """The methods up to `step` are for any thread."""

    most_jobs = 20_000
    logs = frozenset(kind.log for kind in KINDS)
    """The kinds of log that it reads."""

    def __init__(
        self,
        session: Connections,
        scope: Scope,
        on_snapshot: Callable[[Snapshot], None],
        terms: Sequence[Term],
        on_lines: OnLines | None,
        follow: bool,
    ) -> None:
        self.session, self.scope, self.terms, self.follow = session, scope, terms, follow
        self.on_snapshot, self.on_lines = on_snapshot, on_lines
        self.hosts = session.hosts
        self.model = Model(dict(self.hosts), self.lines_wanted())
        self.model.hosts = self.hosts  # copied above, as the model thread may add a host meanwhile
        self.planner = Planner(session.clients, self.model, self, self.reads, follow and not scope.until)
        self.feeds = self.planner.feeds
        self.runner = Runner(session, self.model.replies, follow, self.on_reply)
        self.gaps = Gaps()
        self.kept: dict[Origin, list[Record]] | None = None
        """Set to a dict to be given every record."""
        self.brief = False
        """Set if only the text report is wanted, which for many jobs needs none of their lines."""
        self.successor: View | None = None
        """The view that this one has handed over to."""
        self.ready = self.closed = False
        self._awaits_first_replies = follow
        self.changed = True
        self.forgotten = 0
        """Jobs let go to bound memory."""
        self._calibrated: object = None
        self._taken_in: int | None = None
        """The session's version when names and clocks were worked out, or None once more records have come."""
        self._version = -1
        self._rounds = 0
        self._pacing, self._flood = Pacing(), Flood()
        self._latest: Snapshot | None = None
        self._arounds: list[Around] = []
        self._compared = ""
        self._comparison: Comparison | None = None
        self.prepare()

    def close(self) -> None:
        self.closed = self.runner.closed = True
        self.session.call(self.planner.close)
        if self.successor:
            self.successor.close()

    def progress(self) -> Progress:
        if self.successor:
            return self.successor.progress()
        return progress_of(self.model, list(self.feeds.values()), self.runner)

    def set_filter(self, terms: Sequence[Term]) -> None:
        def apply() -> None:
            self.terms = terms
            self._show_soon()

        self.session.call(apply)

    def compare(self, host: str) -> None:
        """Have a machine compared with others in `Snapshot.comparison`, or with "" no longer."""

        def apply() -> None:
            self._compared = host
            self._show_soon()

        self.session.call(apply)

    def ask(self, label: str) -> None:
        """Have a job's ad put in `Snapshot.answers`, and its own files read. Only views of named jobs do."""

    def follow_output(self, label: str) -> None:
        """Have a running job's output kept in `Snapshot.output`, or with "" no longer. Only a job's view does."""

    def fetch_logs(self) -> None:
        """Run condor_fetchlog for the nodes that cannot be reached. Only views of named jobs do."""

    def around(self, line: Line, on_lines: OnLines) -> None:
        self.session.call(lambda: self._arounds.append(Around(self.session.clients[line.host], line, on_lines)))

    def step(self) -> None:
        flood_has_ended = self._flood.has_just_ended  # first, as a long step is no pause in the lines
        give_way()
        if self._version != self.session.version:
            self._version, self.changed = self.session.version, True
            self.planner.keep_up()
            for host in self.hosts.values():
                self.model.replies.restore(host.facts)
        ready = self._advance_when_due() and self.session.settled
        if other := self.instead():
            self._hand_over(other)
            return
        self.runner.send()
        if ready != self.ready:
            self.ready = ready
            self._show_soon()
        self._arounds = [around for around in self._arounds if not around.step(self.model.clocks)]
        for gap in self.gaps.overdue():
            self.take(gap.origin, [gap])
        if self.follow and not (self.on_lines and not ready and not self._latest):
            if self._pacing.snapshot_is_due(changed=self.changed, ready=ready, flood_has_ended=flood_has_ended):
                self._publish()
            elif self.changed and self._latest and not self.on_lines and self._pacing.lines_are_due():
                self._publish_lines(self._latest)
        elif ready and not self._latest and not self.awaits_replies:
            self._publish()
        else:
            self.changed = False

    def _show_soon(self) -> None:
        self.changed = True
        self._pacing.hurry()

    def _advance_when_due(self) -> bool:
        """Advancing looks at every job, so a large view that nothing has changed does it less often."""
        if self.ready and not self.changed and not self._pacing.advance_is_due():
            return True
        began = time.thread_time()
        done = self.advance()
        self._pacing.advanced(time.thread_time() - began)
        return done

    def _hand_over(self, scope: Scope) -> None:
        self.close()
        scope = replace(scope, since=self.scope.since, until=self.scope.until)
        kind = view_class(scope)
        successor = kind(self.session, scope, self.on_snapshot, self.terms, self.on_lines, self.follow)
        self.session.call(lambda: self.session.views.append(successor))
        successor.brief, successor.kept = self.brief, self.kept
        if self.kept:
            self.kept.clear()
        self.successor = successor

    def _publish(self) -> None:
        began = time.thread_time()
        self.refresh()
        if self.follow:
            self.forgotten += self.model.prune(self.most_jobs)
        self.changed = False
        self._flood.shown()
        snapshot, replies = self.snapshot(), self.model.replies
        self.runner.send()
        if not self.follow and self.runner.pending:
            self._rounds += 1
            return  # a rule has asked for more, and an answer that is printed once waits for it
        saved = self.replies_to_save(snapshot) if self.kept is not None else snapshot.replies
        self._awaits_first_replies &= not self.ready or self.awaits_replies
        snapshot = self._latest = replace(
            snapshot,
            unchecked=replies.unchecked,
            replies=saved,
            comparison=self._comparison,
            awaits_first_replies=self._awaits_first_replies,
        )
        self._pacing.published(time.thread_time() - began)
        if not self.closed:
            self.on_snapshot(snapshot)

    def replies_to_save(self, snapshot: Snapshot) -> Facts:
        return self.model.replies.to_save()

    def _publish_lines(self, latest: Snapshot) -> None:
        """New lines do not wait for the jobs and findings, which take long to work out in a busy pool."""
        if (story := self.newer_story()) and not self.closed:
            self.on_snapshot(replace(latest, now=self.now(), stories=[story]))
            self._pacing.published_lines()

    def refresh(self) -> None:
        """Names and clocks are worked out again only when there may be more to go by."""
        model = self.model
        guessing = any(not host.zone_known for host in self.hosts.values() if host.logs)
        addresses = sum(len(reader.addresses) for reader in model.readers.values())
        model.refresh()
        basis = self._version, self.ready, addresses, len(model.spans).bit_length() if guessing else 0
        if basis != self._calibrated:
            self._calibrated = basis
            self.calibrate()

    def calibrate(self) -> None:
        """Work out names and clocks, unless nothing has come since the last time. Every job is then joined anew."""
        if self._taken_in != self.session.version:
            self._taken_in = self.session.version
            self.model.refresh(thorough=True)

    @property
    def has_live_host(self) -> bool:
        return any(host.live for host in self.hosts.values())

    def now(self) -> float:
        if self.has_live_host:
            return min(time.time(), self.scope.until or math.inf)
        logs = [log for host in self.hosts.values() for log in host.logs.values() if log.last]
        last = max((log.last + self.model.clocks.shift(log.origin, log.last) for log in logs), default=0)
        # A bundle of live hosts stands at the moment when it was saved, however long its logs had been quiet.
        last = max([last, *(host.facts["now"] for host in self.hosts.values() if host.facts.get("was_live"))])
        return min(last, self.scope.until or math.inf)

    def common_fields(self) -> dict[str, Any]:
        """What the snapshots of all scopes have alike."""
        return {
            "scope": self.scope,
            "clocks": self.model.clocks,
            "ready": self.ready,
            "following": self.follow,
            "notes": list(notes_on_zones(self.hosts.values(), self.now())),
        }

    @property
    def asks(self) -> bool:
        """Whether live hosts are asked. Replies tell of the present, so they are no evidence of an earlier time."""
        return not self.session.logs_only and not self.scope.until

    def was_saved_live(self, schedd: str) -> bool:
        """Whether it comes from a bundle that holds all that could be had by asking."""
        host = self.hosts.get(host_in(schedd))
        return bool(host and host.facts.get("was_live"))

    def diagnose(self, case: Case) -> list[Finding]:
        """The findings from the replies so far. What the rules still lack is asked for."""
        case.process_lists = self.session.process_lists
        questions = rule_questions(case)
        self._put("rules", questions)
        findings = diagnose(case)
        self._comparison = compare_with_peers(case, self._compared, findings) if self._compared else None
        if self._comparison and not self._can_ask:
            self._comparison = replace(self._comparison, pending=False)
        later = list({question.key: question for question in case.asked}.values())
        self._put("findings", later)
        self.model.replies.of_rules = [*questions, *later]
        return findings

    @property
    def _can_ask(self) -> bool:
        return self.asks and self.has_live_host

    def _put(self, asker: str, questions: list[Question[Any]]) -> None:
        if self._can_ask and self.session.settled:
            self.runner.keep_only(asker, questions)
            for question in questions:
                if self._rounds < _MOST_ROUNDS:
                    self.runner.ask(question)
                elif self.runner.is_due(question):
                    self.runner.skip(question, f"it came up after {_MOST_ROUNDS} rounds of questions")

    def on_reply(self) -> None:
        self.changed = True

    def take_reply(self, origin: Origin, records: list[Record]) -> None:
        """Records that a query brought, such as ads."""
        if records:
            if self.kept is not None:
                self.kept.setdefault(origin, []).extend(records)
            self.take(origin, records)
        self.on_reply()

    def where_ads_were_sought(self) -> str:
        """Sentences for a job of which no ad was found."""
        return ""

    def processes(self, names: Sequence[str]) -> list[Process]:
        lists, names = self.session.process_lists, () if self.scope.until else names
        attempts: dict[str, list[Attempt]] = {n: [] for n in names if lists[n].processes and self.hosts[n].status == OK}
        if not attempts:
            return []
        for attempt in (run for job in self.model.jobs() for each in job.attempts for run in each.runs):
            schedd = host_in(attempt.schedd) if attempt.outcome == "running" else ""
            for name in {attempt.host, schedd} & attempts.keys():
                attempts[name].append(attempt)
        known = self.model.clocks, self.now(), not self.scope.about_jobs
        return [process for name, runs in attempts.items() for process in lists[name].tied(runs, *known)]

    def processes_changed(self, host: str) -> None:
        """A host has listed its processes anew."""

    def reads(self, log: LogInfo) -> bool:
        return log.origin.kind in self.logs

    def restart(self, log: LogInfo) -> None:
        self._taken_in = None
        self.model.clear(log.origin)
        if self.kept is not None:
            self.kept.pop(log.origin, None)

    def records(self, log: LogInfo, records: list[Record]) -> None:
        if records and not self.closed:
            give_way()
            if gap := self.gaps.passed(records, self.model.clocks):
                self.take(log.origin, [gap])
            log.last = max(log.last, records[-1].time)
            if self.kept is not None:
                self.kept.setdefault(log.origin, []).extend(records)
            self.take(log.origin, records)
            if self.ready:
                self._flood.came(len(records))

    def gap(self, log: LogInfo) -> None:
        self.gaps.open(log, self.model.clocks)

    def take(self, origin: Origin, records: list[Record]) -> None:
        self.changed, self._taken_in = True, None
        if records[0].kind != "gap":
            self.model.reader(origin).feed(records)

    @property
    def awaits_replies(self) -> bool:
        """Whether replies are still to come. Only an answer that is printed once waits for them."""
        return self.runner.pending

    def newer_story(self) -> Story | None:
        """The last snapshot's story with the lines that have come since, if that is quick to make."""
        return None

    def instead(self) -> Scope | None:
        """Another scope to open in its place, as when a job turns out to be a DAG. It is asked at every step."""
        return None

    def lines_wanted(self) -> Callable[[str], bool] | None:
        """Tells the ids of the jobs whose every line is kept. Of the others, only lines of a known shape are."""
        return None

    def prepare(self) -> None:
        """Set up what a kind of view needs besides."""

    def advance(self) -> bool:
        """Ask the hosts for what comes next. True once the past has been read."""
        raise NotImplementedError

    def snapshot(self) -> Snapshot:
        raise NotImplementedError


SomeView = TypeVar("SomeView", bound=type[View])
_VIEWS: dict[type[Scope], type[View]] = {}


def shows(scope: type[Scope]) -> Callable[[SomeView], SomeView]:
    """Makes a class the view that is opened for a kind of scope."""

    def register(view: SomeView) -> SomeView:
        _VIEWS[scope] = view
        return view

    return register


def view_class(scope: Scope) -> type[View]:
    """The view of `JobScope` is in `views/job.py`, and so on. Each is imported on use, as a command needs one."""
    if type(scope) not in _VIEWS:
        import_module(f"{__package__}.{type(scope).__name__.removesuffix('Scope').lower()}")
    return _VIEWS[type(scope)]
