"""The hosts of a view: connection, daemons, logs, processes and problems."""

from __future__ import annotations

from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.diagnose.finding import Finding
from condortop.core.snapshot import DaemonRow, HostRow, LogRow, Snapshot
from condortop.core.views.log import LogScope
from condortop.core.wording import clock, lasted, plural, size
from condortop.tui.banners import connection
from condortop.tui.keys import key
from condortop.tui.screens.navigation import NavigatingScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row, joined, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.problems import Problems
from condortop.tui.widgets.processes import ProcessTable
from condortop.tui.widgets.table import Column, Table

_TALL = 34
"""Rows from which there is room for the host's problems too."""


def _daemon(daemon: DaemonRow) -> Piece:
    notes = [
        "not running" * (daemon.running is False),
        plural(daemon.restarts, "restart") * bool(daemon.restarts),
        plural(daemon.crashes, "crash") * bool(daemon.crashes),
    ]
    said = ", ".join(filter(None, notes))
    ink = "error" if daemon.crashes or daemon.running is False else "warning" if said else ""
    return Piece(f"{daemon.name} ({said})" if said else daemon.name, ink)


def _offset(host: HostRow) -> Piece:
    return Piece(
        f"{round(host.skew, 1) + 0:+.1f}s" if host.heard and (host.live or host.skew) else "",
        "warning" * (abs(host.skew) > 2),
    )


def _concerns(finding: Finding, host: str) -> bool:
    return finding.host == host or any(label.startswith(f"{host}#") for label in finding.jobs[:1])


_HOST_COLUMNS: list[Column[HostRow]] = [
    Column("HOSTS", lambda host: Piece(host.name, "bold")),
    Column("CONNECTION", connection),
    Column("VERSION", lambda host: host.version, widest=12),
    Column("ZONE", lambda host: host.zone, widest=20),
    Column("CLOCK", _offset, lambda host: abs(host.skew), figures=True),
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
    BINDINGS = [key("enter", "open", "Open the host's logs, the log, the process's job, or the problem", "open")]

    def __init__(self, watch: Watch, host: str = "") -> None:
        super().__init__(watch)
        self.hosts = Table("hosts", _HOST_COLUMNS, lambda host: host.name)
        self.logs = Table("logs", _LOG_COLUMNS, lambda log: log.path)
        self.processes = ProcessTable(lambda: self.source.now)
        self.problems = Problems()
        self.logs.nothing = "No log of it has been read."
        self._wanted = host
        self._detailed: HostRow | None = None

    def body(self) -> Iterable[Widget]:
        yield self.hosts
        yield Block(self._facts, "facts")
        yield self.logs
        yield self.processes
        yield self.problems

    def lists(self) -> list[Listing]:
        more = [self.processes, self.problems] if self.size.height >= _TALL else [self.processes]
        return [self.hosts, self.logs, *(listing for listing in more if listing.count)]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("hosts", "older") and super().check_action(action, parameters)

    def chosen_host(self) -> HostRow | None:
        return self.hosts.selected

    def adopt(self, snapshot: Snapshot) -> None:
        self.hosts.show(snapshot.sources)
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
        heights = share(room, [max(listing.count, 1) + 1 for listing in lists], [3, 3, 2, 1][: len(lists)])
        heights[-1] = room - sum(heights[:-1])
        self.processes.display = self.problems.display = False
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
        daemons = (_daemon(daemon).text + f" pid {daemon.pid}" * bool(daemon.pid) for daemon in host.daemons)
        facts = {
            "error": host.error or "",
            "reached": f"by {host.transport}, lag {host.lag:.1f}s" * bool(host.transport and host.live),
            "daemons": "; ".join(daemons),
            "missing": "; ".join(host.lacks),
        }
        rows = [[Piece("─ ", "rule"), Piece(host.name, "bold")]]
        for name, fact in facts.items():
            if fact:
                rows += paragraph([Piece(f"   {name:<8}", "muted")], fact, "error" * (name == "error"), width - 1, 5)
        return rows

    def open_selected(self) -> None:
        host, log, process = self.hosts.selected, self.logs.selected, self.processes.selected
        if self.active is self.hosts:
            self.focused_list = 1
        elif self.active is self.logs and host and log:
            self.app.visit(LogScope(host.name, log.path, since=self.source.scope.since))
        elif self.active is self.problems and self.problems.selected:
            self.show_findings([self.problems.selected])
        elif process and process.job:
            self.to_job(process.job)
