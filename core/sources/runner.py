"""The one way to ask a live host: it batches questions, paces them, and backs off from what is slow or failing."""

from __future__ import annotations

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from condortop.core.host import OK
from condortop.core.queries.query import (
    ANY_HOST,
    MOST_BYTES,
    PACE,
    THIS_MACHINE,
    BaseQuery,
    FileEnd,
    Query,
    Question,
)
from condortop.core.queries.replies import Replies
from condortop.core.queries.reply import Answered, CutShort, NotAsked, Refused, Reply, TimedOut
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.address import host_in
from condortop.parsers.secrets import mask
from condortop.remote import frames

T = TypeVar("T")
Failure = Refused | TimedOut | NotAsked

REST = 20
"""While following, a command rests at least so many times as long as it took. Each failure in a row doubles that."""
LONGEST_REST = 300
_SLOTS_AT_FULL_PACE = 10_000
_AT_ONCE = 8
"""Of one command on one host. Batches go one after another."""
_MOST_TRIES = 3
_MOST_OUTPUT = 64 << 20
_NO_TOOLS = "HTCondor's tools cannot be run there"


class Hosts(Protocol):
    """The part of a session that a runner needs."""

    @property
    def clients(self) -> Mapping[str, ProbeClient]: ...

    @property
    def collector(self) -> str | None: ...

    def call(self, action: Callable[[], None]) -> None: ...


@dataclass(eq=False)
class _Asking:
    question: Question[Any]
    then: Callable[[Reply[Any]], None] | None = None
    is_out: bool = True
    awaited: bool = True
    ended: float = 0.0
    rest: float = 0.0
    failures: int = 0
    was_skipped: bool = False


class Runner:
    """`ask` costs nothing unless the question is due, so callers ask at every step. `send` starts what is due."""

    def __init__(
        self, session: Hosts, replies: Replies, follow: bool, on_reply: Callable[[], None] = lambda: None
    ) -> None:
        self._session, self.replies, self._follow, self._on_reply = session, replies, follow, on_reply
        self.closed = False
        self.slots = 0
        """How many the collector last listed."""
        self._askings: dict[Hashable, _Asking] = {}
        self._wanted: dict[Hashable, dict[Hashable, Question[Any]]] = {}
        self._out: set[_Asking] = set()
        self._queued: dict[tuple[BaseQuery, str], list[_Asking]] = defaultdict(list)
        self._running: Counter[tuple[BaseQuery, str]] = Counter()

    @property
    def pending(self) -> bool:
        return any(asking.awaited for asking in self._out)

    @property
    def awaited(self) -> list[Question[Any]]:
        """Oldest first. For any thread."""
        return [each.question for each in list(self._askings.values()) if each.is_out and each.awaited]

    @property
    def asked(self) -> int:
        return len(self._askings)

    def is_out(self, question: Question[Any]) -> bool:
        asking = self._askings.get(question.key)
        return bool(asking and asking.is_out)

    def is_due(self, question: Question[Any]) -> bool:
        asking = self._askings.get(question.key)
        if not asking or asking.is_out:
            return not asking
        changed, query = asking.question.version != question.version, question.query
        if not self._follow:
            return changed
        pace = min(query.pace, PACE) if asking.was_skipped else self._pace(query)
        return time.monotonic() - asking.ended >= max(query.soonest if changed else pace, asking.rest)

    def _pace(self, query: BaseQuery) -> float:
        """The collector forks for any query, at a cost that grows with its slots. So a big one is asked less often."""
        if isinstance(query, Query) and query.reaches_the_collector:
            return max(query.pace, min(query.pace * max(self.slots / _SLOTS_AT_FULL_PACE, 1), LONGEST_REST))
        return query.pace

    def ask(self, question: Question[T], then: Callable[[Reply[T]], None] | None = None) -> Reply[T]:
        """Gives the latest reply. `then` gets the next; of a batch of commands, equal ones are called once."""
        if self.is_due(question):
            asking = self._askings.setdefault(question.key, _Asking(question))
            asking.question, asking.then, asking.is_out, asking.awaited = question, then, True, True
            self._out.add(asking)
            self._queued[question.query, question.host].append(asking)
        return self.replies.to(question)

    def skip(self, question: Question[Any], why: str) -> None:
        """Have it listed as unchecked."""
        self.replies.put(question, NotAsked(why), question.host)

    def stop_waiting(self, question: Question[Any], why: str) -> None:
        """It counts as timed out, unless its reply still comes."""
        if (asking := self._askings.get(question.key)) and asking.is_out and asking.awaited:
            asking.awaited = False
            self.replies.put(question, TimedOut(why), question.host)

    def keep_only(self, asker: Hashable, questions: Iterable[Question[Any]]) -> None:
        """Forget what this asker wanted before and no longer does, so that an old failure is not listed for ever."""
        before, wanted = self._wanted.get(asker, {}), {question.key: question for question in questions}
        self._wanted[asker] = wanted
        for key, question in before.items():
            if key not in wanted and self.is_out(question):
                wanted[key] = question
            elif key not in wanted:
                self._askings.pop(key, None)
                self.replies.forget(question)

    def client_of(self, host: str) -> ProbeClient | None:
        """That of a host or a schedd, if its tools can be run now."""
        client = self._session.clients.get(host_in(host))
        return (
            client
            if client and client.host.live and client.host.status == OK and client.host.facts.get("tools")
            else None
        )

    def send(self) -> None:
        while not self.closed and (lane := next(filter(self._has_room, self._queued), None)):
            query, queued = lane[0], self._queued[lane]
            batch, queued[:] = queued[: query.batch], queued[query.batch :]
            if not queued:
                del self._queued[lane]
            self._running[lane] += 1
            if isinstance(query, Query):
                self._run(query, batch, self._clients_for(lane[1]))
            else:
                self._read(batch)

    def _has_room(self, lane: tuple[BaseQuery, str]) -> bool:
        return self._running[lane] < (_AT_ONCE if lane[0].batch == 1 else 1)

    def _clients_for(self, host: str) -> list[ProbeClient]:
        names = list(self._session.clients) if host == ANY_HOST else [host]
        clients = list(filter(None, map(self.client_of, names)))
        # A host with a wrong COLLECTOR_HOST must not speak for the pool.
        votes = Counter(client.host.knob("COLLECTOR_HOST") for client in self._session.clients.values())
        votes[""] = 0
        clients.sort(key=lambda client: (-votes[client.host.knob("COLLECTOR_HOST")], not client.host.submits))
        return clients[:_MOST_TRIES]

    def _why_not(self, host: str) -> NotAsked:
        if host == ANY_HOST:
            return NotAsked("no source can run HTCondor's tools")
        client = self._session.clients.get(host_in(host))
        if not client or not client.host.live:
            return NotAsked("it is not among the live sources")
        return NotAsked(_NO_TOOLS if client.host.status == OK else "it is not connected")

    def _run(self, query: Query[Any], batch: list[_Asking], clients: list[ProbeClient]) -> None:
        """On the first of `clients` whose tool works. A daemon that is slow for one host is slow for all."""
        host, began, asked = batch[0].question.host, time.monotonic(), time.time()
        tool, *words = *query.command, *query.options([asking.question.arguments for asking in batch])
        name = clients[0].host.name if clients else host

        def ended(output: str, failure: Failure | None) -> None:
            if isinstance(failure, Refused):
                failure = query.refusal(failure.why)
            if isinstance(failure, Refused | NotAsked) and clients[1:] and not self.closed:
                self._run(query, batch, clients[1:])
                return
            is_cut, output = len(output) >= _MOST_OUTPUT, mask(query.tidy(output))
            reply = failure or query.reply(output, name, asked)
            if is_cut and isinstance(reply, Answered):
                reply = CutShort(reply.value, f"only {_MOST_OUTPUT >> 20} MiB of its output were read")
            self._end(batch, [reply] * len(batch), name, time.monotonic() - began, output)

        if host == THIS_MACHINE:
            _run_here(self._session, [tool, *words], query.seconds, ended)
        elif clients:
            pool = self._session.collector if host == ANY_HOST else None
            where = ["-pool", pool] if pool else clients[0].host.schedd_options(host)
            _run_on(clients[0], [tool, *where, *words], query.seconds, ended)
        else:
            ended("", self._why_not(host))

    def _read(self, batch: list[_Asking]) -> None:
        question, asked = batch[0].question, time.time()
        client = self._session.clients.get(host_in(question.host))
        if not client or not client.host.live or client.host.status != OK:
            self._end(batch, [self._why_not(question.host)] * len(batch), question.host, 0)
            return
        name = client.host.name
        replies: list[Reply[FileEnd]] = []

        def answered(frame: frames.Reply, data: bytes) -> None:
            if frame["type"] != "done":
                return
            if frame.get("goes_on"):
                end = FileEnd(data, frame.get("size", 0), frame.get("mtime", 0))
                replies.append(_failure(frame) or Answered(end, name, asked))
            else:
                unread = [_failure(frame) or Refused("the host gave no answer")] * len(batch)
                self._end(batch, [*replies, *unread][: len(batch)], name, 0)

        files = filter(None, (asking.question.file for asking in batch))
        wanted = [file._replace(most=min(file.most, MOST_BYTES))._asdict() for file in files]
        client.request("owned", answered, files=wanted, seconds=question.query.seconds)

    def _end(self, batch: list[_Asking], replies: list[Reply[Any]], host: str, took: float, output: str = "") -> None:
        question = batch[0].question
        lane = question.query, question.host
        self._running[lane] -= 1
        if self.closed:
            return
        if isinstance(replies[-1], TimedOut) and question.query.batch > 1:
            rest = self._queued.pop(lane, [])
            batch, replies = batch + rest, replies + [NotAsked("an earlier batch timed out")] * len(rest)
        for asking, reply in zip(batch, replies, strict=True):
            asking.failures = asking.failures + 1 if isinstance(reply, Refused | TimedOut) else 0
            asking.rest = min(took * REST * 2 ** min(max(asking.failures - 1, 0), 10), LONGEST_REST)
            asking.is_out, asking.ended, asking.was_skipped = False, time.monotonic(), isinstance(reply, NotAsked)
            self._out.discard(asking)
            self.replies.put(asking.question, reply, host, output)
        calls = {(asking.then, id(reply)): reply for asking, reply in zip(batch, replies, strict=True)}
        for (then, _), reply in calls.items():
            if then:
                then(reply)
        self._on_reply()
        self.send()


def _failure(frame: frames.Done) -> Failure | None:
    if frame.get("lost"):
        return NotAsked("the connection was lost")
    if not (error := frame.get("error")):
        return None
    if frame.get("timed_out"):
        return TimedOut(error)
    return NotAsked(error) if frame.get("not_run") else Refused(mask(error))


def _run_on(client: ProbeClient, argv: list[str], seconds: float, then: Callable[[str, Failure | None], None]) -> None:
    parts: list[str] = []

    def answered(frame: frames.Reply, _: bytes) -> None:
        if frame["type"] == "done":
            parts.append(frame.get("output", ""))
            if not frame.get("goes_on"):
                then("".join(parts), _failure(frame))

    client.request("run", answered, argv=argv, seconds=seconds, most=_MOST_OUTPUT)


def _run_here(session: Hosts, argv: list[str], seconds: float, then: Callable[[str, Failure | None], None]) -> None:
    from condortop.remote.probe.site import Machine

    def run() -> None:
        output, failure = "", None
        try:
            output = Machine(None).run(argv, seconds)
        except OSError as error:
            failure = TimedOut(str(error)) if isinstance(error, TimeoutError) else Refused(str(error))
        session.call(lambda: then(output, failure))

    threading.Thread(target=run, daemon=True).start()
