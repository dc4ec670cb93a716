"""The hosts of a view: what changed on them, and each one's connection, logs, processes and problems."""

from __future__ import annotations

from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.finding import Finding
from condortop.core.rows import Change, DaemonRow, HostRow, LogRow
from condortop.core.scope import LogScope
from condortop.core.snapshot import Snapshot
from condortop.core.wording import clock, lasted, moment, plural, size
from condortop.tui.keys import key
from condortop.tui.screens.navigation import NavigatingScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row, joined, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets.banners import connection
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.problems import Problems
from condortop.tui.widgets.processes import ProcessTable
from condortop.tui.widgets.table import Column, Table

_TALL = 34
"""Rows from which there is room for the host's problems too."""


def _daemon(daemon: DaemonRow) -> Piece:
    notes = ["not running"] if daemon.running is False else []
    notes += [plural(count, noun) for count, noun in ((daemon.restarts, "restart"), (daemon.crashes, "crash")) if count]
    if not notes:
        return Piece(daemon.name)
    ink = "error" if daemon.crashes or daemon.running is False else "warning"
    return Piece(f"{daemon.name} ({', '.join(notes)})", ink)


def _offset(host: HostRow) -> Piece:
    if not (host.heard and (host.live or host.skew)):
        return Piece("")
    return Piece(f"{round(host.skew, 1) + 0:+.1f}s", "warning" if abs(host.skew) > 2 else "")


def _concerns(finding: Finding, host: str) -> bool:
    return host in (finding.host, *finding.hosts) or any(label.startswith(f"{host}#") for label in finding.jobs[:1])


_HOST_COLUMNS: list[Column[HostRow]] = [
    Column("HOSTS", lambda host: Piece(host.name, "bold")),
    Column("CONNECTION", connection),
    Column("VERSION", lambda host: host.version, widest=12),
    Column("ZONE", lambda host: host.zone, widest=20),
    Column("CLOCK", _offset, lambda host: abs(host.skew), figures=True, optional=True),
    Column("DAEMONS", lambda host: joined(sorted(map(_daemon, host.daemons), key=lambda piece: not piece.ink), ", ")),
]
_LOG_COLUMNS: list[Column[LogRow]] = [
    Column("LOGS", lambda log: log.name),
    Column("SIZE", lambda log: size(log.size), lambda log: log.size, figures=True),
    Column("FROM", lambda log: clock(log.first, date=True)),
    Column("TO", lambda log: clock(log.last, date=True)),
    Column("SPAN", lambda log: lasted(log.last - log.first), lambda log: log.last - log.first, figures=True),
    Column("PATH", lambda log: Piece(log.path, "muted")),
]


class HostsScreen(NavigatingScreen):
    """Shows the view of the screen that it was opened from."""

    owns_view = False
    BINDING_GROUP_TITLE = "Hosts"
    BINDINGS = [key("enter", "open", "Open the selected host, change, log, process or problem", "open")]

    def __init__(self, watch: Watch, host: str = "") -> None:
        super().__init__(watch)
        self.hosts = Table("hosts", _HOST_COLUMNS, lambda host: host.name)
        change_columns: list[Column[Change]] = [
            Column("CHANGES", lambda change: moment(change.time, self.source.now)),
            Column("HOSTS", lambda change: listed(change.hosts, 3 if len(change.hosts) == 3 else 2)),
            Column("WHAT", lambda change: change.summary, widest=80),
        ]
        self.changes = Table("changes", change_columns, lambda change: change.record)
        self.logs = Table("logs", _LOG_COLUMNS, lambda log: log.path)
        self.processes = ProcessTable(lambda: self.source.now)
        self.problems = Problems()
        self._wanted = host
        self._detailed: HostRow | None = None

    def body(self) -> Iterable[Widget]:
        yield self.hosts
        yield self.changes
        yield Block(self._facts, "facts")
        yield self.logs
        yield self.processes
        yield self.problems

    def lists(self) -> list[Listing]:
        """Empty ones are left out, but for the logs."""
        lists: list[Listing] = [self.hosts, self.changes, self.logs, self.processes]
        if self.app.size.height >= _TALL:
            lists.append(self.problems)
        return [listing for listing in lists if listing.count or listing in (self.hosts, self.logs)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("hosts", "older") and super().check_action(action, parameters)

    def chosen_host(self) -> HostRow | None:
        return self.hosts.selected

    def adopt(self, snapshot: Snapshot) -> None:
        active = self.active
        self.hosts.show(snapshot.sources)
        self.logs.nothing = "No log of it has been read." if snapshot.ready else "Reading…"
        self.changes.show(snapshot.changes[::-1])
        self.touch(active)
        if self._wanted:
            self.hosts.select(next((i for i, host in enumerate(snapshot.sources) if host.name == self._wanted), 0))
            self._wanted = ""

    def settle(self) -> None:
        if self.snapshot and (host := self.hosts.selected) and host is not self._detailed:
            self._detailed = host
            self.logs.show(host.logs)
            self.processes.show([process for process in self.snapshot.processes if process.host == host.name])
            findings = [finding for finding in self.snapshot.findings if _concerns(finding, host.name)]
            self.problems.show(sorted(findings, key=lambda finding: finding.host != host.name))

    def lay_out(self, room: int) -> None:
        lists = self.lists()
        wants = [max(listing.count, 1) + 1 for listing in lists]
        if self.problems in lists:
            wants[-1] = self.problems.rows_wanted(self.app.size.width)
        weights = {self.hosts: 4, self.changes: 4, self.logs: 2, self.processes: 1, self.problems: 3}
        heights = share(room, wants, [weights[listing] for listing in lists])
        if self.problems in lists and heights[-1] < (needed := self.problems.rows_needed(self.app.size.width)):
            heights[:-1] = share(room - needed, wants[:-1], [weights[listing] for listing in lists[:-1]])
        heights[-1] = room - sum(heights[:-1])
        self.changes.display = self.processes.display = self.problems.display = False
        for number, (listing, height) in enumerate(zip(lists, heights, strict=True), 1):
            listing.number = str(number)
            listing.display = not self.zoomed or listing is self.active
            listing.styles.height = room if self.zoomed else height

    def title_pieces(self) -> list[Piece]:
        return [Piece("hosts", "bold")]

    def _facts(self, width: int) -> list[Row]:
        host = self.hosts.selected
        if not host or self.zoomed:
            return []
        daemons = (f"{_daemon(d).text} pid {d.pid}" if d.pid else _daemon(d).text for d in host.daemons)
        facts = {
            "error": host.error or "",
            "reached": f"by {host.transport}, lag {host.lag:.1f}s" if host.transport and host.live else "",
            "daemons": "; ".join(daemons),
            "missing": "; ".join(host.missing),
        }
        rows = [[Piece("─ ", "rule"), Piece(host.name, "bold")]]
        for name, fact in facts.items():
            if fact:
                ink = "error" if name == "error" else ""
                rows += paragraph([Piece(f"   {name:<8}", "muted")], fact, ink, width - 1, 5)
        return rows

    def open_selected(self) -> None:
        host, log, process = self.hosts.selected, self.logs.selected, self.processes.selected
        if self.active is self.hosts:
            self.touch(self.logs)
        elif self.active is self.changes and self.changes.selected:
            self.to_evidence(self.changes.selected.record)
        elif self.active is self.logs and host and log:
            self.app.visit(LogScope(host.name, log.path, since=self.source.scope.since))
        elif self.active is self.problems and self.problems.selected:
            self.show_findings([self.problems.selected])
        elif process and process.job:
            self.to_job(process.job)
