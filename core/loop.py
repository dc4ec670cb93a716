"""The hosts of a session, the links to them, and the one thread that takes in what they send."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Protocol

from condortop.core.correlate.processes import ProcessList
from condortop.core.host import CONNECTING, FAILED, OFFERED, OK, STANDBY, Host
from condortop.core.sources.discovery import Inventory, Scout
from condortop.core.sources.opening import Ssh
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.source import Source
from condortop.remote.frames import Beat, Done, Frame, Hosts

_MOST_FRAMES = 32
"""Unread frames. Past this the links stop reading, and the hosts' disks are the buffer."""
_BUSY_TICK, _IDLE_TICK = 0.03, 0.25
_PAUSE_A_HOST = 1e-4
_ENDS_A_WAIT = ("done", "hello", "down")


class Stepping(Protocol):
    """A view, as the model thread drives it."""

    ready: bool
    changed: bool
    closed: bool

    def step(self) -> None: ...

    def processes_changed(self, host: str) -> None: ...


class Connections:
    """All that a view needs of its session. `connect`, `call` and `close` are for any thread."""

    def __init__(self, sources: Iterable[Source], ssh: Ssh, follow: bool, collector: str | None = None) -> None:
        self.ssh, self.follow, self.collector = ssh, follow, collector
        ssh.reconnect = follow
        self.logs_only = False
        """Whether ads, histories and jobs' own files are left unread."""
        self.prints_ads = False
        """Whether the ad of each job that is opened goes into `Snapshot.answers`."""
        self.fetches_logs = False
        """Whether condor_fetchlog is run, unasked, for a job's nodes that cannot be reached."""
        self.hosts: dict[str, Host] = {}
        self.clients: dict[str, ProbeClient] = {}
        self.process_lists: dict[str, ProcessList] = {}
        self.from_logs: set[str] = set()
        """The hosts that a job's logs led to."""
        self.version = 0
        """Grows whenever a host comes or goes."""
        self.failure: BaseException | None = None
        """What ended the model thread."""
        self.on_failure: Callable[[BaseException], None] | None = None
        self.views: list[Stepping] = []
        # Not a SimpleQueue, whose get() in CPython can miss its timeout and wait for ever.
        self._inbox: queue.Queue[Callable[[], None]] = queue.Queue()
        self._room = threading.Semaphore(_MOST_FRAMES)
        self._beats: dict[ProbeClient, tuple[Beat, float]] = {}
        """Each host's last heartbeat, with when it came. They wait for the next step, as waking for each is costly."""
        self._inventory: Inventory | None = None
        self._closed = self.begun = self._urgent = self._stirred = False
        for source in sources:
            self.add(source)
        self._scout = Scout(self)

    def start(self) -> None:
        threading.Thread(target=self._run_in_thread, name="model", daemon=True).start()

    def connect(self, name: str) -> None:
        """The user vouches for the name."""

        def dial() -> None:
            client = self.clients[name]
            if client.host.status in (OFFERED, STANDBY, FAILED) and client.host.live:
                client.source.given = True
                self.dial(client)

        self.call(dial)

    def call(self, action: Callable[[], None]) -> None:
        def act() -> None:
            action()
            self._urgent = True

        self._inbox.put(act)

    def close(self) -> None:
        self._closed = True
        self._inbox.put(lambda: None)
        self._room.release(len(self.clients) + 1)
        for client in list(self.clients.values()):
            if client.link:
                client.link.close()
            if client.source.central:
                client.source.central.close()
        self.ssh.close()

    def add(self, source: Source) -> ProbeClient:
        name = source.host.name
        self.hosts[name], self.process_lists[name] = source.host, ProcessList(name)
        self.clients[name] = ProbeClient(source)
        self.version += 1
        return self.clients[name]

    def replace(self, source: Source) -> None:
        """Take a host's logs from elsewhere, as it cannot be reached."""
        if (client := self.clients.get(source.host.name)) and client.link:
            client.link.close()
        self.dial(self.add(source))

    def divide(self, name: str, sources: list[Source]) -> None:
        """A source has turned out to be these hosts. Its link stays open, as they may share it."""
        del self.hosts[name], self.clients[name], self.process_lists[name]
        self._join(sources)

    def _join(self, sources: list[Source]) -> None:
        self.version += 1
        for source in sources:
            client = self.add(source)
            if client.host.status == CONNECTING:
                self.dial(client)

    def dial(self, client: ProbeClient) -> None:
        if client.source.central:
            client.source.central.connect(self)
        else:
            client.connect(partial(self._deliver, client), client.source.given)
        self.version += 1

    @property
    def settled(self) -> bool:
        """Whether every host has been reached or has failed."""
        pending = self._scout.pending or (self._inventory and self._inventory.pending)
        return not pending and all(host.status != CONNECTING for host in self.hosts.values())

    def poll_processes(self, name: str, interval: float) -> bool:
        """True once the host has given its first list, or has none to give."""
        client, listing = self.clients[name], self.process_lists[name]
        if client.host.status == OK and not listing.waiting and time.monotonic() - listing.asked >= interval:
            listing.waiting, listing.asked = True, time.monotonic()
            client.ask("processes", partial(self._on_processes, client.host))
        return listing.answered

    def _on_processes(self, host: Host, frame: Done) -> None:
        listing = self.process_lists[host.name]
        listing.waiting, listing.answered = False, True
        listing.take(frame.get("rows"), frame.get("now", 0), host.skew)
        for view in self.views:
            view.processes_changed(host.name)

    def begin(self) -> None:
        """Start to connect. Only the thread that goes on to `run` may call it."""
        if not self.begun:
            self.begun = True
            for client in list(self.clients.values()):
                if client.host.status == CONNECTING:
                    self.dial(client)
            self._inventory = Inventory(self, self.collector) if self.collector else None

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        self.begin()
        stepped = pause = 0.0
        while not (self._closed or until()):
            due = stepped + (_BUSY_TICK if self._stirred or any(v.changed for v in self.views) else _IDLE_TICK)
            if self._urgent:
                due = stepped + pause
            try:
                self._inbox.get(timeout=max(due - time.monotonic(), 0))()
                if time.monotonic() < max(due, stepped + _BUSY_TICK):
                    continue
            except queue.Empty:
                pass
            began = time.thread_time()
            self._step()
            # A step looks at every host, so among a thousand there cannot be one for each answer.
            stepped, pause = time.monotonic(), min((time.thread_time() - began) * 10, len(self.hosts) * _PAUSE_A_HOST)

    def _run_in_thread(self) -> None:
        try:
            self.run()
        except Exception as error:  # a dead thread would pass for a quiet pool
            self.failure = error
            if not self.on_failure:
                raise
            self.on_failure(error)

    def _step(self) -> None:
        self._urgent = self._stirred = False
        for client in list(self._beats):
            self._take_beat(client)
        self._scout.step()
        if self._inventory:
            self._inventory.step()
        self.views = [view for view in self.views if not view.closed]
        for view in self.views:
            view.step()

    def _deliver(self, client: ProbeClient, frame: Frame, data: bytes) -> None:
        received = time.time()
        if frame["type"] == "beat":
            self._beats[client] = frame, received
        elif not self._closed:
            self._room.acquire()
            self._inbox.put(partial(self._take, client, frame, data, received))

    def _take_beat(self, client: ProbeClient) -> None:
        if waiting := self._beats.pop(client, None):
            beat, received = waiting
            client.take(beat, b"", received)

    def _take(self, client: ProbeClient, frame: Frame, data: bytes, received: float) -> None:
        self._room.release()
        self._take_beat(client)  # or it might be taken for one of the next connection
        if frame["type"] == "hosts":
            self._take_hosts(client.host.name, frame)
            return
        before = client.host.status, client.greetings
        client.take(frame, data, received)
        kind = frame["type"]
        self._stirred = self._stirred or kind == "data"
        self._urgent = self._urgent or (kind in _ENDS_A_WAIT and not all(view.ready for view in self.views))
        if (client.host.status, client.greetings) != before:
            self.version += 1
            self._urgent = True

    def _take_hosts(self, log_host: str, frame: Hosts) -> None:
        sources: list[Source] = frame["sources"]
        for host in (source.host for source in sources):
            if host.name in self.hosts and not (frame["instead"] and host.name == log_host):
                host.name = f"{log_host}/{host.name}"
        if frame["instead"]:
            self.divide(log_host, sources)
        else:
            self._join(sources)
        self._urgent = True
