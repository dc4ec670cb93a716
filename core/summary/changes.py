"""What was done to the pool's daemons: starts, stops, upgrades, reconfigs and drains."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from condortop.core.correlate.model import Model
from condortop.core.diagnose.cause import listed, quote
from condortop.core.evidence.reader import DaemonReader
from condortop.core.evidence.startd import drain_reason
from condortop.core.rows import Change
from condortop.core.scope import Scope
from condortop.core.wording import natural
from condortop.parsers.logs.identify import DAEMONS
from condortop.parsers.record import Record

_TOGETHER = 30
"""Seconds within which changes of one kind are told as one."""
_RESTART = 120
"""A daemon that starts within so many seconds of its last line was restarted, not stopped and started."""
_VERBS = {"start": "started", "restart": "restarted", "stop": "stopped", "reconfig": "reconfigured"}


class _Event(NamedTuple):
    """A change as one daemon logged it."""

    record: Record
    kind: str
    detail: str = ""


def changes_in(model: Model, window: Scope) -> list[Change]:
    """The oldest first."""
    events: dict[tuple[str, str, str], list[Record]] = defaultdict(list)
    for reader in model.readers_of(DaemonReader):
        if reader.origin.kind in DAEMONS:
            for record, kind, detail in _events(reader):
                time = model.clocks.time(record)
                if window.covers(time, time):
                    events[record.origin.host, kind, detail].append(record)
    by_words: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for (_, kind, detail), records in events.items():
        for burst in _bursts(records, model):
            by_words[kind, _words(kind, detail, burst)].append(burst[0])
    changes = [
        Change(model.clocks.time(burst[0]), kind, sorted({r.origin.host for r in burst}, key=natural), words, burst[0])
        for (kind, words), records in by_words.items()
        for burst in _bursts(records, model)
    ]
    return sorted(changes, key=lambda change: (change.time, change.hosts, change.kind))


def _events(reader: DaemonReader) -> Iterator[_Event]:
    upgrades = [(old, new) for old, new in pairwise(reader.versions) if old.get("version") != new.get("version")]
    for old, new in upgrades:
        yield _Event(new, "upgrade", f"from {old.get('version')} to {new.get('version')}")
    exits = reader.noted("exit")
    for restart in reader.restarts:
        banner, last = restart.banner, restart.before[-1] if restart.before else None
        at_once = last is not None and banner.time - last.time <= _RESTART
        if at_once:
            exits = [record for record in exits if record not in restart.before[-3:]]
        if any(0 <= new.time - banner.time <= 1 for _, new in upgrades):
            continue
        if not restart.clean:
            yield _Event(banner, "restart", "after a crash")
        else:
            yield _Event(banner, "restart" if at_once else "start")
    for record in exits:
        yield _Event(record, "stop")
    for record in reader.noted("reconfig"):
        yield _Event(record, "reconfig")
    yield from _drains(reader)


def _drains(reader: DaemonReader) -> Iterator[_Event]:
    reason = ""
    for record in reader.noted("drain", "drain-ended"):
        if record.kind == "drain-ended":
            yield _Event(record, "drain-end", "the drain is complete" if record.get("reason") else "drain cancelled")
        elif record.get("reason"):  # the request
            reason = drain_reason(record)
        else:
            yield _Event(record, "drain", f"drain began: {quote(reason)}" if reason else "drain began")
            reason = ""


def _bursts(records: list[Record], model: Model) -> list[list[Record]]:
    bursts: list[list[Record]] = []
    for record in sorted(records, key=model.clocks.time):
        if bursts and model.clocks.time(record) - model.clocks.time(bursts[-1][0]) <= _TOGETHER:
            bursts[-1].append(record)
        else:
            bursts.append([record])
    return bursts


def _words(kind: str, detail: str, burst: list[Record]) -> str:
    if kind in ("drain", "drain-end"):
        return detail
    daemons = sorted((DAEMONS[record.origin.kind] for record in burst), key=lambda name: (name != "master", name))
    if kind == "upgrade":
        return f"{listed(daemons, 5)} changed version {detail}"
    times = max(len({r.time for r in burst if r.origin is record.origin}) for record in burst)
    return " ".join(filter(None, (listed(daemons, 5), _VERBS[kind], detail, f"({times} times)" if times > 1 else "")))
