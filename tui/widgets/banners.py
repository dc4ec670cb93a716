"""The rows that every screen has above and below its lists."""

from __future__ import annotations

import time
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from textual.binding import Binding

from condortop.core.host import CONNECTING, FAILED, LOST, OFFERED, OK, STANDBY
from condortop.core.wording import clock, lasted, plural
from condortop.tui.keys import spelled
from condortop.tui.text import Piece, Row, inked, joined, paragraph, spread, width_of
from condortop.tui.widgets.columns import severity

if TYPE_CHECKING:
    from condortop.core.diagnose.finding import Finding
    from condortop.core.rows import HostRow
    from condortop.core.snapshot import Snapshot

SLOW = 2
"""Seconds of lag that are worth a warning."""
_ADVICE_FROM = 36
"""The height of terminal from which the verdict comes with its advice."""


def header(title: Iterable[Piece], extras: Iterable[Piece], state: Piece, width: int) -> Row:
    """With as many of `extras` as fit. The last ones go first."""
    left = [Piece(" "), *joined(title)]
    kept = [extra for extra in extras if extra.text]

    def right() -> Row:
        return [Piece("  "), *joined([*kept, state]), Piece(" ")]

    while kept and width_of(left + right()) > width:
        kept.pop()
    return inked(spread(left, right(), width), "bar")


def reach(snapshot: Snapshot) -> list[Piece]:
    """Hosts reached, how far back, the lag and the zone."""
    tried = [host for host in snapshot.sources if host.status not in (STANDBY, OFFERED)]
    reached = [host for host in tried if host.status == OK]
    lag = max((host.lag for host in reached if host.live), default=None)
    hosts = f"{len(reached):,}/{plural(len(tried), 'host')}"
    pieces = [
        Piece(hosts, "muted" if len(reached) == len(tried) else "warning", "hosts"),
        Piece(snapshot.window, "muted", "older"),
        Piece(time.strftime("%Z", time.localtime(snapshot.now or None)), "muted"),
    ]
    if lag is not None:
        pieces.append(Piece(f"lag {lag:.1f}s", "warning" if lag > SLOW else "muted"))
    return pieces


def connection(host: HostRow) -> Piece:
    if host.status == LOST:
        return Piece(f"lost {lasted(time.time() - host.heard)} ago" if host.heard else "out of reach", "error")
    if host.status == OK and host.reading:
        return Piece("reading", "accent")
    if host.status == OK:
        return Piece("connected" if host.live or host.shipped else "saved", "good")
    return Piece(host.status, {FAILED: "error", CONNECTING: "accent", OFFERED: "warning"}.get(host.status, "muted"))


def offered(snapshot: Snapshot) -> list[HostRow]:
    """The hosts that `c` connects to. They are few, as the user must be able to read each name first."""
    return [host for host in snapshot.sources if host.status == OFFERED][:4]


def host_notices(snapshot: Snapshot | None, width: int, most: int) -> list[Row]:
    """Progress, and up to `most` hosts whose lines are missing or old."""
    if snapshot is None:
        return [[Piece(" … starting", "muted")]]
    noted = snapshot.no_login  # a note under the verdict names those, once
    troubles = [trouble for host in snapshot.sources if host.name not in noted and (trouble := _trouble(host))]
    rows: list[Row] = []
    for trouble in troubles[:most]:
        rows += paragraph([Piece(" ✗ ", "error")], trouble, "error", width - 1, most=2)
    if len(troubles) > most:
        rows.append([Piece(f"   and {len(troubles) - most} more. Press H for all hosts.", "warning", "hosts")])
    if names := ", ".join(host.name for host in offered(snapshot) if host.name not in noted):
        text = f"The logs also name {names}. Press c to connect."
        rows += paragraph([Piece(" ? ", "warning")], text, "warning", width - 1)
    waiting = [host for host in snapshot.sources if host.status == CONNECTING or (host.status == OK and host.reading)]
    if waiting and not snapshot.ready:
        progress = (Piece(f"{host.name} {connection(host).text}", "accent") for host in waiting[:20])
        rows.append([Piece(f" … waiting for {plural(len(waiting), 'host')}: ", "muted"), *joined(progress, ", ")])
    return rows


def _trouble(host: HostRow) -> str:
    if host.status == LOST:
        state = f"lost, its data is {lasted(time.time() - host.heard)} old" if host.heard else "out of reach"
        return f"{host.name} is {state}; trying again. {host.error or ''}"
    if host.status == FAILED:
        return f"{host.name}: {host.error} (c tries again)" if host.live else f"{host.name}: {host.error}"
    return ""


def verdict(findings: list[Finding], width: int, height: int, offer: str = "", timed: bool = False) -> list[Row]:
    """The first finding, whole. A tall terminal also gets its advice, and the next findings."""
    shown = findings[: 1 + max(height - 24, 0) // 12]
    rows: list[Row] = []
    for finding in shown:
        first = finding is shown[0]
        mark = severity(finding)
        lead = [Piece(f" {mark.text} ", mark.ink)]
        if timed:
            lead.append(Piece(f"{clock(finding.time)} ", "muted"))
        rows += paragraph(lead, finding.summary, "bold" if first else "", width - 1)
        if first and finding.advice and height >= _ADVICE_FROM:
            rows += paragraph([Piece(" → ", "good")], finding.advice, "", width - 1)
    hints = [offer] if offer else []
    if len(findings) > len(shown):
        hints.insert(0, f"v shows {len(findings) - len(shown)} more")
    if rows and hints:
        hint = Piece(f"  {', '.join(hints)}", "muted")
        if width_of([*rows[-1], hint]) > width:
            rows.append([Piece(" ")])
        rows[-1].append(hint)
    return [[piece._replace(action="findings") for piece in row] for row in rows]


def key_bar(bindings: list[Binding], width: int) -> Row:
    """The hinted keys that fit. Help and quit always do, and so does the way back."""
    hints: dict[str, Row] = {}
    hinted = (binding for binding in bindings if binding.show)
    for hint, alike in groupby(hinted, lambda binding: binding.description):
        keys = [Piece(f" {spelled(binding)[0]}", "accent bold", binding.action) for binding in alike]
        hints[hint] = [*keys, Piece(f" {hint} ", "", keys[0].action)]
    right = hints.pop("back", []) + hints.pop("help") + hints.pop("quit")
    left: Row = []
    for pieces in hints.values():
        if width_of(left + pieces + right) > width:
            break
        left += pieces
    return inked(spread(left, right, width), "bar")
