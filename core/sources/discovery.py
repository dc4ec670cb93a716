"""Finding the hosts that matter: in an access point's logs, from the collector, or far down a host list."""

from __future__ import annotations

import shutil
from collections import deque
from collections.abc import Callable
from typing import Protocol

from condortop.core.correlate.host_names import Names
from condortop.core.host import CONNECTING, OK, STANDBY, Host
from condortop.core.queries.pool import MACHINES
from condortop.core.queries.query import THIS_MACHINE
from condortop.core.queries.replies import Replies
from condortop.core.queries.reply import Answered, NotAsked, Reply, whatever_came
from condortop.core.sources.opening import MOST_CONNECTED, Ssh
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.runner import Runner
from condortop.core.sources.source import Source, failed
from condortop.parsers.address import is_ip, short
from condortop.remote.transports.ssh.connection import Target

MOST_FROM_LOGS = 50
_ROLES = ("Scheduler", "Negotiator", "Machine", "StartD")
_VISITS_AT_ONCE = 100


class Roster(Protocol):
    """The part of a session that keeps its hosts."""

    ssh: Ssh
    collector: str | None
    hosts: dict[str, Host]
    clients: dict[str, ProbeClient]

    def add(self, source: Source) -> ProbeClient: ...

    def dial(self, client: ProbeClient) -> None: ...

    def call(self, action: Callable[[], None]) -> None: ...


def add_host(session: Roster, name: str, like: ProbeClient | None, trusted: bool = False) -> ProbeClient | None:
    """The new host gets the same user as `like`. If `like` was typed without its domain, so is the new host."""
    from condortop.remote.transports.ssh.settings import is_plain_name

    if not is_plain_name(name):
        return None
    typed = like.source.target if like else None
    domains = {known.partition(".")[2] for known in like.host.facts.get("names", ())} if like else set()
    bare = typed and "." not in typed.host and name.partition(".")[2] in domains and not is_ip(name)
    label = name if short(name) in session.hosts else short(name)
    if label in session.hosts:
        return None
    target = Target(short(name) if bare else name, typed.user if typed else None, None, trusted)
    source = session.ssh.source(label, target)
    source.host.facts["names"].append(name)
    source.host.status = STANDBY
    return session.add(source)


class Scout:
    """Visits each listed host past MOST_CONNECTED once, because any of them may be an access point."""

    def __init__(self, session: Roster) -> None:
        self._session = session
        self._waiting = deque(client for client in session.clients.values() if client.host.status == STANDBY)
        self._visiting: list[ProbeClient] = []

    @property
    def pending(self) -> bool:
        return bool(self._waiting)

    def step(self) -> None:
        self._visiting = [client for client in self._visiting if client.host.status == CONNECTING]
        while self._waiting and len(self._visiting) < _VISITS_AT_ONCE:
            client = self._waiting.popleft()
            if client.host.status == STANDBY:
                self._session.dial(client)
                client.only_if_access_point = True
                self._visiting.append(client)


class Inventory:
    """`--pool`: condor_status runs here if it can, and otherwise on the collector's host."""

    def __init__(self, session: Roster, collector: str) -> None:
        self.session, self.collector = session, collector
        self.pending = True
        self._runner = Runner(session, Replies(), follow=False)
        self._via: ProbeClient | None = None
        self._is_here = bool(shutil.which("condor_status"))
        if not self._is_here:
            name = collector.partition(":")[0]
            self._via = session.clients.get(name) or add_host(session, name, None, trusted=True)
            if self._via and self._via.host.status == STANDBY:
                session.dial(self._via)

    def step(self) -> None:
        if not self.pending or (self._via and self._via.host.status == CONNECTING):
            return
        if self._is_here or (self._via and self._via.host.status == OK):
            host = self._via.host.name if self._via else THIS_MACHINE
            self._runner.ask(MACHINES.of(self.collector, host=host), self._take)
            self._runner.send()
        else:
            self._take(NotAsked("condor_status is not installed here, and the collector's host was not reached"))

    def _take(self, reply: Reply[list[dict[str, str]]]) -> None:
        session, self.pending = self.session, False
        ads = [ad for ad in whatever_came(reply, []) if ad["MyType"] in _ROLES]
        if not ads:
            why = "the collector knows no host" if isinstance(reply, Answered) else reply.why
            session.add(failed(f"--pool {self.collector}", why))
        names = Names(session.hosts)
        ads.sort(key=lambda ad: (_ROLES.index(ad["MyType"]), ad["Machine"]))
        for machine in dict.fromkeys(ad["Machine"] for ad in ads):
            client = None if names.source(machine) else add_host(session, machine, self._via)
            if client and len(session.clients) <= MOST_CONNECTED:
                session.dial(client)
