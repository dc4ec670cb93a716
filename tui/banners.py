"""The rows that every screen has above and below its lists."""

from __future__ import annotations

import time
from collections.abc import Iterable
from itertools import groupby

from textual.binding import Binding

from condortop.core.diagnose.finding import Finding
from condortop.core.host import CONNECTING, FAILED, LOST, OFFERED, OK, STANDBY
from condortop.core.snapshot import HostRow, Snapshot
from condortop.core.wording import clock, lasted, plural
from condortop.tui.columns import severity
from condortop.tui.keys import spelled
from condortop.tui.text import Piece, Row, inked, joined, paragraph, spread, width_of

SLOW = 2
"""Seconds of lag that are worth a warning."""


def header(title: Iterable[Piece], extras: Iterable[Piece], state: Piece, width: int) -> Row:
    """As many of `extras` as fit, the first first."""
    left, kept = [Piece(" "), *joined(title)], [extra for extra in extras if extra.text]
    while width_of(left) + width_of(right := [Piece("  "), *joined([*kept, state]), Piece(" ")]) > width and kept:
        kept.pop()
    return inked(spread(left, right, width), "bar")


def reach(snapshot: Snapshot) -> list[Piece]:
    """Hosts reached, how far back, the lag and the zone."""
    tried = [host for host in snapshot.sources if host.status not in (STANDBY, OFFERED)]
    reached = [host for host in tried if host.status == OK]
    lag = max((host.lag for host in reached if host.live), default=None)
    hosts = f"{len(reached)}/{plural(len(tried), 'host')}"
    return [
        Piece(hosts, "muted" if len(reached) == len(tried) else "warning", "hosts"),
        Piece(snapshot.window, "muted", "older"),
        Piece(time.strftime("%Z", time.localtime(snapshot.now or None)), "muted"),
        Piece("" if lag is None else f"lag {lag:.1f}s", "warning" if lag and lag > SLOW else "muted"),
    ]


def connection(host: HostRow) -> Piece:
    if host.status == LOST:
        return Piece(f"lost {lasted(time.time() - host.heard)} ago" if host.heard else "out of reach", "error")
    if host.status == OK:
        return Piece("reading", "accent") if host.reading else Piece("connected" if host.live else "saved", "good")
    return Piece(host.status, {FAILED: "error", CONNECTING: "accent", OFFERED: "warning"}.get(host.status, "muted"))


def offered(snapshot: Snapshot) -> list[HostRow]:
    """No more than the user can read, and so vouch for, at one key."""
    return [host for host in snapshot.sources if host.status == OFFERED][:4]


def host_notices(snapshot: Snapshot | None, width: int, most: int) -> list[Row]:
    """Progress, and each host whose lines are missing or old."""
    if snapshot is None:
        return [[Piece(" … starting", "muted")]]
    notices = [paragraph(*notice, width - 1, 2) for host in snapshot.sources if (notice := _notice(host))]
    rows = [row for notice in notices[:most] for row in notice]
    if len(notices) > most:
        rows.append([Piece(f"   and {len(notices) - most} more; H lists the hosts", "warning", "hosts")])
    if names := ", ".join(host.name for host in offered(snapshot)):
        rows += paragraph([Piece(" ? ", "warning")], f"The logs also name {names}: c connects", "warning", width - 1)
    waiting = [host for host in snapshot.sources if host.status == CONNECTING or (host.status == OK and host.reading)]
    if waiting and not snapshot.ready:
        progress = (Piece(f"{host.name} {connection(host).text}", "accent") for host in waiting[:20])
        rows.append([Piece(f" … waiting for {plural(len(waiting), 'host')}: ", "muted"), *joined(progress, ", ")])
    return rows


def _notice(host: HostRow) -> tuple[Row, str, str] | None:
    if host.status == LOST:
        old = f"lost, its data is {lasted(time.time() - host.heard)} old" if host.heard else "out of reach"
        return [Piece(" ✗ ", "error")], f"{host.name} is {old}; trying again. {host.error or ''}", "error"
    if host.status == FAILED:
        return [Piece(" ✗ ", "error")], f"{host.name}: {host.error}{' (c tries again)' * host.live}", "error"
    return None


def verdict(findings: list[Finding], width: int, height: int, offer: str = "", timed: bool = False) -> list[Row]:
    """The first finding, whole; a tall terminal also gets the next ones."""
    shown = findings[: 1 + max(height - 24, 0) // 12]
    rows: list[Row] = []
    for finding in shown:
        mark = severity(finding)
        lead = [Piece(f" {mark.text} ", mark.ink), Piece(f"{clock(finding.time)} " * timed, "muted")]
        rows += paragraph(lead, finding.summary, "" if rows else "bold", width - 1)
    offers = [f"v shows {len(findings) - len(shown)} more" * (len(findings) > len(shown)), offer]
    if rows and any(offers):
        hint = Piece(f"  {', '.join(filter(None, offers))}", "muted")
        rows[-1:] = [rows[-1] + [hint]] if width_of([*rows[-1], hint]) <= width else [rows[-1], [Piece(" "), hint]]
    return [[piece._replace(action="findings") for piece in row] for row in rows]


def key_bar(bindings: list[Binding], width: int) -> Row:
    """The hinted keys that fit. Help and quit always do."""
    hints: dict[str, Row] = {}
    for hint, pair in groupby((binding for binding in bindings if binding.show), lambda binding: binding.description):
        keys = [Piece(f" {spelled(binding)[0]}", "accent bold", binding.action) for binding in pair]
        hints[hint] = [*keys, Piece(f" {hint} ", "", keys[0].action)]
    right, left = hints.pop("help") + hints.pop("quit"), list(hints.values())
    while left and sum(map(width_of, left)) + width_of(right) > width:
        left.pop()
    return inked(spread([piece for hint in left for piece in hint], right, width), "bar")
