"""What the views of named jobs share: they search for the ids, and fetch until no need is new."""

from __future__ import annotations

import math
import time
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case, JobsCase
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.rulebook import rule_needs
from condortop.core.diagnose.rules.machine.awaited import awaited_machines
from condortop.core.fetch.logs.feed import Feed
from condortop.core.fetch.logs.linked import MOST_LINKED, LinkedJobs, lines_of_pilots, next_schedds
from condortop.core.fetch.logs.trace import Trace, sightings
from condortop.core.fetch.logs.window import machine_state
from condortop.core.fetch.queries.ad_search import JobQuery
from condortop.core.fetch.queries.intake import FEW_JOBS
from condortop.core.fetch.queries.job_ads import JobAds
from condortop.core.fetch.queries.linked_ads import LinkedAds
from condortop.core.fetch.unreached import Fetcher, unreached, was_never_read
from condortop.core.host import CONNECTING, OK, STANDBY
from condortop.core.need import END_OF_LOG, Need
from condortop.core.sources import discovery
from condortop.core.views.assumptions import notes_on_assumptions
from condortop.core.views.missing_evidence import notes_on
from condortop.core.views.rows import host_rows
from condortop.core.views.trail import where_trails_end
from condortop.core.views.view import LATER_LOGS, View
from condortop.parsers.address import host_in, is_ip, short
from condortop.parsers.record import SCHED
from condortop.parsers.user_input.selectors import JobSelector

SMALL = 256 << 10
"""Saved logs up to this size are read whole, which is quicker than searching them."""
_MOST_IDS = 200
_MANY_SPANS = 2000
_PATIENCE = 3
"""Seconds for which a slow host keeps the others from being followed."""


class TracingView(View):
    """A subclass gives `selectors` and `select`, and `needs` if its scope has any of its own."""

    @property
    def follows_links(self) -> bool:
        """Whether a host that streams is read anew when a job is handed on, for all the lines of the new id."""
        return False

    def selectors(self) -> Sequence[JobSelector]:
        """The ids to search for. More may come as the answers do."""
        raise NotImplementedError

    def select(self) -> list[Job]:
        """The jobs in view, among those that the model holds."""
        raise NotImplementedError

    def needs(self, case: Case) -> Iterable[Need]:
        """What the scope needs besides the lines of its jobs."""
        return ()

    def job_queries(self) -> Iterable[JobQuery]:
        """What to ask the schedds for. A view whose selectors grow should give a constraint instead."""
        chosen = set(self.schedds())
        for schedd in self.job_ads.schedds():
            meant = (each for each in self.selectors() if schedd in chosen or each.schedd)  # as when a hop is opened
            selectors = [each for each in meant if self.is_of_schedd(each, schedd)][:_MOST_IDS]
            if ids := tuple(str(each._replace(schedd="")) for each in selectors):
                yield JobQuery(ids=ids, schedd=schedd)

    def schedds(self) -> list[str]:
        """Those that can be asked. A host that only a log named was not chosen by the user."""
        return [name for name in self.job_ads.schedds() if host_in(name) not in self.session.from_logs]

    def is_of_schedd(self, selector: JobSelector, schedd: str) -> bool:
        names = self.model.names
        asked = names.schedd_called(selector.schedd)
        if asked in ("", schedd):
            return True
        local, _, host = asked.rpartition("@")
        own_local, _, own_host = schedd.rpartition("@")
        host = names.canonical(host)
        unnamed = not own_host or names.is_loose(own_host) or is_ip(own_host) != is_ip(host)
        same = not names.differ(host, own_host) and (unnamed or short(host).lower() == short(own_host).lower())
        several = own_host in self.hosts and len(self.hosts[own_host].logs_of(SCHED)) > 1
        return same and (local.lower() == own_local.lower() or (bool(local) and not several))

    def ask(self, label: str) -> None:
        self.session.call(lambda: self.job_ads.single_out(label))

    def fetch_logs(self) -> None:
        self.session.call(lambda: self._fetcher.fetch(self.jobs))

    def prepare(self) -> None:
        self.job_ads = JobAds(self.runner, self.model, self.take_reply, self.follow)
        self._fetcher = Fetcher(self.runner, self.job_ads.intake, self.session.replace)
        self.jobs: list[Job] = []
        """As last selected."""
        self.linked = LinkedJobs()
        self._linked_ads = LinkedAds(self.runner, self.job_ads)
        self._trace = Trace(self.model)
        self._planned_for = -1, -1
        self._opened = time.monotonic()
        self._traced: set[Feed] = set()
        """Those that have nothing unanswered, and of which nothing new is needed."""
        self._leads: dict[str, set[Hashable]] = {}
        """What each host that streams was searched for."""
        self._discovered = 0
        self._restored = self._fetched = False
        self._has_listings = True
        self._awaited: dict[str, str] = {}
        """The machines that alone can take an idle job in view, each with that job's access point."""

    def advance(self) -> bool:
        """True once no need is new."""
        done = self._read_logs()
        if done and not self._restored:
            self._restored = True
            for host in self.hosts.values():
                self.job_ads.restore(host)
        self.job_ads.has_all_logs = done
        self.job_ads.search(self.job_queries() if self.asks else ())
        if self.asks and self.linked.selectors:
            self._linked_ads.ask(self.jobs, self.linked.selectors)
        if self.session.prints_ads:
            for job in self.jobs[:FEW_JOBS]:
                self.job_ads.single_out(job.label)
        self.job_ads.follow_up(self.jobs, all_jobs=self.asks)
        self._has_listings = self._list_processes()
        # What the flag asks for is done once. Jobs that run elsewhere later are left to the key.
        if self.session.fetches_logs and done and not self._fetched and not self.awaits_replies:
            self._fetched = True
            self._fetcher.fetch(self.jobs)
        # Until the queue has answered, a job that no log names is not yet known to be missing.
        return done and (self.ready or bool(self.jobs) or not self.awaits_replies)

    def diagnose(self, case: Case) -> list[Finding]:
        if self._awaited:
            case.hosts = host_rows(self, [], case.now)
        return super().diagnose(case)

    def _awaited_hosts(self) -> set[str]:
        return set(filter(None, map(self.model.names.source, self._awaited)))

    def _list_processes(self) -> bool:
        """The process list tells a stopped daemon from a busy one. True once each has come."""
        names = self._awaited_hosts()
        for gap in self.model.replies.unchecked:
            if gap.silent in ("collector", "negotiator"):
                listed = {name: host.knob("DAEMON_LIST").lower() for name, host in self.hosts.items()}
                names.update(name for name, daemons in listed.items() if gap.silent in daemons)
            elif gap.silent:
                names.add(host_in(gap.host))
        reached = [name for name in names if name in self.hosts and self.hosts[name].status == OK]
        have_come = [self.session.poll_processes(name, 5 if self.follow else math.inf) for name in reached]
        return all(have_come)

    def on_reply(self) -> None:
        super().on_reply()
        self.planner.replan()

    def where_ads_were_sought(self) -> str:
        return self.job_ads.where_sought()

    @property
    def awaits_replies(self) -> bool:
        has_news = self._planned_for != (self.session.version, self.planner.news)
        return self.job_ads.pending or has_news or not self._has_listings

    def common_fields(self) -> dict[str, Any]:
        no_login = [name for name in unreached(self.jobs, self.hosts) if name in self.session.from_logs]
        fields = super().common_fields()
        fields["notes"] += [*self._notes_on_links(), *notes_on(self.jobs, no_login)]
        fields["notes"] += notes_on_assumptions(self.jobs, self.model) if self.ready else ()
        fields["notes"] += self.job_ads.intake.notes.values()
        return {
            **fields,
            "answers": self.job_ads.answers(self.jobs),
            "no_login": [*no_login, *self._hosts_of_pilots()],
            "can_fetch": bool(self._fetcher.candidates(self.jobs)),
        }

    def _hosts_of_pilots(self) -> list[str]:
        """Those with no login. That is the rule for them, and they hold none of the job's own lines."""
        names = {attempt.host for job in self.jobs for attempt in job.attempts if attempt.in_pilot}
        return sorted(name for name in names & self.session.from_logs if was_never_read(self.hosts[name]))

    def _notes_on_links(self) -> Iterable[str]:
        if self.linked.left_out:
            yield f"Only {MOST_LINKED} of the ids that these jobs were handed on to were followed."
        elif self.ready:
            yield from where_trails_end(self.jobs, self.hosts)

    def _read_logs(self) -> bool:
        feeds = {name: feed for name, feed in self.feeds.items() if self.hosts[name].status == OK}
        # Files are read together, as one's zone is told from the others'.
        files = [name for name, host in self.hosts.items() if not host.live and host.status in (OK, CONNECTING)]
        if any(name not in feeds or feeds[name].busy for name in files):
            return False
        self._plan({name: feed for name, feed in feeds.items() if not feed.busy and not feed.streaming})
        self._reach_execute_hosts()
        if not self.follow:  # a screen would show the verdict of half the logs
            self._read_ahead(feeds.values())
        done = self.session.settled and all(feed.answered for feed in feeds.values())
        if self.follow:
            self._follow(feeds, done or time.monotonic() - self._opened > _PATIENCE)
        return done

    def _read_ahead(self, feeds: Iterable[Feed]) -> None:
        """Parse the logs that have come, while their host searches the others."""
        self._traced -= {feed for feed in feeds if feed.busy and feed.read_ahead()}

    def _plan(self, idle: dict[str, Feed]) -> None:
        read = [feed for feed in idle.values() if feed.read_excerpts()]
        news = self.session.version, self.planner.news
        if not read and news == self._planned_for and self._traced.issuperset(idle.values()):
            return
        self.model.refresh()
        if sum(map(len, self.model.spans.values())) > _MANY_SPANS:
            # Joining so many takes long, so it waits until the spans lead to nothing new.
            self.planner.ask(self._trace.needs(idle, self._all_selectors(), []))
            if any(feed.busy for feed in idle.values()):
                self._traced = set()
                return
        self.calibrate()
        self._planned_for = news
        self.jobs = self.select()
        if self.linked.take(self.jobs):
            self._read_again()
        case = JobsCase(self.model, self.scope, self.jobs, self.now())
        self._awaited = {name: host_in(job.schedd) for name, job in awaited_machines(case).items()}
        self.planner.ask(self._gather(idle, case))
        # While the ids are still being searched for, a rule would take the jobs to be in no log.
        reached = [feed for feed in self.feeds.values() if feed.client.host.status == OK]
        if self.jobs or (self.feeds and not any(feed.busy for feed in reached)):
            self.planner.ask(rule_needs(case))
        self._traced = {feed for feed in idle.values() if feed.answered}

    def _read_again(self) -> None:
        """A reader keeps all the lines only of the ids that it was told of."""
        for feed in self.feeds.values():
            if not feed.streaming:
                feed.store.changed.update(log.origin.path for log in feed.logs if log.origin in self.model.readers)

    def _all_selectors(self) -> list[JobSelector]:
        return [*self.selectors(), *self.linked.selectors]

    def _gather(self, idle: dict[str, Feed], case: Case) -> Iterable[Need]:
        saved = {name: feed for name, feed in idle.items() if not self.hosts[name].live}
        if saved and sum(log.size for feed in saved.values() for log in feed.logs) <= SMALL:
            yield from (Need(log.origin, most=None) for feed in saved.values() for log in feed.logs)
        yield from self.needs(case)
        yield from self._trace.needs(idle, self._all_selectors(), self.jobs)
        yield from lines_of_pilots(self.jobs)
        for name in self._awaited_hosts() & idle.keys():
            yield from machine_state(idle[name].logs, case.now)

    def _follow(self, feeds: dict[str, Feed], may_begin: bool) -> None:
        seen_on = sightings(feeds, self.jobs)
        for name, feed in feeds.items():
            if feed.busy or not (feed.streaming or may_begin):
                continue
            # A slow access point can name a run here, or a job, after this host has been searched.
            leads: set[Hashable] = {(s.slot, int(s.began)) for s in seen_on.get(name, ()) if s.began < feed.began - 5}
            leads.update(self.linked.selectors if self.follows_links else ())
            if not self.ready:
                leads.update(self.selectors())
            if not feed.streaming and feed in self._traced:
                self._leads[name] = leads | set(self.selectors())
                for log in feed.logs:
                    self.model.reader(log.origin).skip_ahead()
                feed.stream(lambda _: END_OF_LOG, LATER_LOGS)
                self._trace.forget(feed)
            elif feed.streaming and feed.client.host.grows and leads - self._leads[name]:
                for log in feed.logs:
                    self.restart(log)
                self.planner.reopen(name)

    def _share_a_domain(self, name: str, host: str) -> bool:
        """A job's owner can write any name in `requirements`, and must not lead a login out of the site."""
        known = self.hosts[host].facts.get("names", ()) if host in self.hosts else ()
        return not is_ip(name) and any("." in each and name.endswith(each[each.index(".") :]) for each in known)

    def _reach_execute_hosts(self) -> None:
        session = self.session
        told = [attempt for job in self.jobs for attempt in job.attempts if attempt.submit_side]
        attempts = [run for attempt in told for run in attempt.runs if run.host]
        schedd_hosts = {attempt.host: host_in(attempt.schedd) for attempt in reversed(attempts)}
        schedd_hosts |= next_schedds(self.jobs)
        for name, access_point in self._awaited.items():
            if (source := self.model.names.source(name)) or self._share_a_domain(name, access_point):
                schedd_hosts.setdefault(source or name, access_point)
        # Until a given host has said its names, a name in a log may be one of them.
        connecting = [client for client in session.clients.values() if client.host.status == CONNECTING]
        unnamed = any(client.source.given and not client.greetings for client in connecting)
        for name, schedd_host in schedd_hosts.items():
            client, submit = session.clients.get(name), session.clients.get(schedd_host)
            may_add = submit and submit.host.live and self._discovered < discovery.MOST_FROM_LOGS
            if not client and may_add and not unnamed and not self.model.names.source(name):
                client = discovery.add_host(session, name, submit)
                if client:
                    session.from_logs.add(client.host.name)
                    self._discovered += 1
            if client and client.host.status == STANDBY:
                session.dial(client)
