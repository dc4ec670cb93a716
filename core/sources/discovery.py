"""Finding the hosts that matter: in an access point's logs, from the collector, or far down a host list."""

from __future__ import annotations

import shutil
import threading
from collections import deque
from collections.abc import Callable
from typing import Protocol

from condortop.core.correlate.host_names import Names
from condortop.core.host import CONNECTING, OK, STANDBY, Host
from condortop.core.sources import queries
from condortop.core.sources.opening import MOST_CONNECTED, Ssh
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.source import Source, failed
from condortop.parsers.address import is_ip, short
from condortop.parsers.tools.classad import parse_table
from condortop.remote.transports.ssh.connection import Target

MOST_FROM_LOGS = 50
_ROLES = ("Scheduler", "Negotiator", "Machine", "StartD")
_SECONDS = 20
_VISITS_AT_ONCE = 100


class Roster(Protocol):
    """The part of a session that keeps its hosts."""

    ssh: Ssh
    hosts: dict[str, Host]
    peers: dict[str, ProbeClient]

    def add(self, source: Source) -> ProbeClient: ...

    def dial(self, peer: ProbeClient) -> None: ...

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
        self._waiting = deque(peer for peer in session.peers.values() if peer.host.status == STANDBY)
        self._visiting: list[ProbeClient] = []

    @property
    def pending(self) -> bool:
        return bool(self._waiting)

    def step(self) -> None:
        self._visiting = [peer for peer in self._visiting if peer.host.status == CONNECTING]
        while self._waiting and len(self._visiting) < _VISITS_AT_ONCE:
            peer = self._waiting.popleft()
            if peer.host.status == STANDBY:
                self._session.dial(peer)
                peer.only_if_access_point = True
                self._visiting.append(peer)


class Inventory:
    """`--pool`: condor_status runs here if it can, and otherwise on the collector's host."""

    def __init__(self, session: Roster, collector: str) -> None:
        self.session, self.collector = session, collector
        self.pending = True
        self._argv = ["condor_status", "-pool", collector, "-any", "-af:t", "MyType", "Machine"]
        self._via: ProbeClient | None = None
        self._asked = bool(shutil.which("condor_status"))
        if self._asked:
            threading.Thread(target=self._ask_here, daemon=True).start()
        else:
            name = collector.partition(":")[0]
            self._via = session.peers.get(name) or add_host(session, name, None, trusted=True)
            if self._via and self._via.host.status == STANDBY:
                session.dial(self._via)

    def _ask_here(self) -> None:
        from condortop.remote.probe.site import Machine

        try:
            output, error = Machine(None).run(self._argv, _SECONDS), ""
        except OSError as failure:
            output, error = "", str(failure)
        self.session.call(lambda: self._answered(output, error))

    def step(self) -> None:
        if self._asked or (self._via and self._via.host.status == CONNECTING):
            return
        self._asked = True
        if self._via and self._via.host.status == OK:
            queries.run(self._via, self._argv, _SECONDS, self._answered)
        else:
            self._answered("", "condor_status is not installed here, and the collector's host was not reached")

    def _answered(self, output: str, error: str) -> None:
        session, self.pending = self.session, False
        ads = [ad for ad in parse_table(output, ("MyType", "Machine")) if ad["MyType"] in _ROLES]
        if not ads:
            session.add(failed(f"--pool {self.collector}", error or "the collector knows no host"))
        names = Names(session.hosts)
        ads.sort(key=lambda ad: (_ROLES.index(ad["MyType"]), ad["Machine"]))
        for machine in dict.fromkeys(ad["Machine"] for ad in ads):
            peer = None if names.source(machine) else add_host(session, machine, self._via)
            if peer and len(session.peers) <= MOST_CONNECTED:
                session.dial(peer)
