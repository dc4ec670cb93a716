"""The keys that lead from any screen to another, or to the session."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from condortop.core.host import FAILED, OFFERED, STANDBY
from condortop.core.scope import LogScope
from condortop.core.views.choice import scope_of, scope_typed
from condortop.parsers.address import short
from condortop.parsers.errors import UsageError
from condortop.tui.keys import groups, key
from condortop.tui.screens import pages
from condortop.tui.screens.sheet import Entry, Sheet
from condortop.tui.screens.view import ViewScreen
from condortop.tui.widgets.banners import offered

if TYPE_CHECKING:
    from condortop.core.correlate.job import Job
    from condortop.core.diagnose.finding import Finding
    from condortop.core.line import Line
    from condortop.core.rows import HostRow
    from condortop.parsers.record import Record

_HOUR = 3600
_REACHES = (6 * _HOUR, 24 * _HOUR, 7 * 24 * _HOUR, 30 * 24 * _HOUR)
_EVER = 1
"""A `since` before any log. None would mean the default window."""


def _check_new_file(name: str) -> None:
    if not name.strip() or not name.isprintable():
        raise UsageError("Type a file name")
    if os.path.lexists(os.path.expanduser(name)):
        raise UsageError("That file exists already; choose another name")


class NavigatingScreen(ViewScreen):
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS = [
        key("escape", "back", "Back", "back"),
        key("c", "connect", "Connect to a host that is offered or failed", "connect"),
        key(":", "go", "Go to a job, a cluster, a slot or a user", "go to"),
        key("H", "hosts", "Show the hosts, their daemons and logs", "hosts"),
        key("D", "compare", "Compare the machine with others", "compare"),
        key("P", "pool", "Show the pool", "pool"),
        key("o", "older", "Look further back in time"),
        key("y", "copy", "Copy the selected line"),
        key("b", "bundle", "Save what is shown as a bundle"),
        key("ctrl+p", "app.command_palette", "Search the commands and themes"),
        key("?", "help", "Show this help", "help"),
        key("q,ctrl+c", "app.quit", "Quit", "quit"),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_first = self.owns_view and self.app.is_first(self.source)
        if action == "back":
            return self.zoomed or not is_first
        if action == "compare":
            return not isinstance(self.source.scope, LogScope)
        return not (action == "pool" and is_first and self.source.scope.about_pool)

    def is_worth_a_hint(self, action: str) -> bool:
        if action == "compare":
            return self.snapshot is not None and any(finding.comparison for finding in self.snapshot.findings)
        return action != "connect" or bool(self._hosts_to_connect())

    def action_back(self) -> None:
        if self.zoomed:
            self.zoomed = False
        else:
            self.dismiss()

    def action_help(self) -> None:
        self.app.push_screen(Sheet("Keys", partial(pages.help_page, list(groups(self))), widest=200))

    async def action_go(self) -> None:
        text = "12.0, ap1#12.0, 12 for a cluster, slot1_2@ep1, or a user's name"
        await self.app.ask("Go to", lambda typed: self.app.visit(scope_typed(typed)), text=text, check=scope_typed)

    def action_hosts(self) -> None:
        self.app.visit_hosts(self.source)

    def action_pool(self) -> None:
        self.app.visit_pool()

    def action_copy(self) -> None:
        self.copy(getattr(self.active, "selected_text", ""))

    def chosen_host(self) -> HostRow | None:
        """The one that the cursor is on, if any."""
        return None

    def machine_in_view(self) -> str:
        """The selected host, else the one that failures point to."""
        if host := self.chosen_host():
            return host.name
        findings = [getattr(self.active, "selected", None), *(self.snapshot.findings if self.snapshot else ())]
        comparisons = (getattr(finding, "comparison", None) for finding in findings)
        return next((comparison.host for comparison in comparisons if comparison), "")

    def action_compare(self) -> None:
        from condortop.tui.screens.comparison_page import comparison_page

        view, host = self.source.view, self.machine_in_view()
        if not host:
            self.say("Select a machine first. H lists them")
            return

        def page(width: int) -> list[Entry]:
            latest = self.snapshot.comparison if self.snapshot else None
            return comparison_page(latest if latest and latest.host == short(host) else None, width)

        view.compare(host)
        self.app.push_screen(Sheet(f"How {short(host)} differs", page, 200), lambda _: view.compare(""))

    def action_connect(self) -> None:
        names = [host.name for host in self._hosts_to_connect()]
        for name in names:
            self.app.session.connect(name)
        self.say(f"Connecting to {', '.join(names)}" if names else "There is no host left to connect to")

    def _hosts_to_connect(self) -> list[HostRow]:
        """The selected host, else those that the logs name, else the first that failed."""
        chosen = self.chosen_host()
        if chosen and chosen.live and chosen.status in (OFFERED, STANDBY, FAILED):
            return [chosen]
        if not self.snapshot:
            return []
        failed = [host for host in self.snapshot.sources if host.live and host.status == FAILED]
        return offered(self.snapshot) or failed[:1]

    def action_older(self) -> None:
        scope, now = self.source.scope, self.source.now
        reads_all_by_default = scope.about_jobs or not self.source.live
        if scope.since == _EVER or (scope.since is None and reads_all_by_default):
            self.say("This view already goes back as far as the logs do")
            return
        reached = now - scope.since if scope.since else _HOUR
        since = next((now - reach for reach in _REACHES if reach > 1.5 * reached), _EVER)
        self.source.reopen(replace(scope, since=since))

    def action_bundle(self) -> None:
        from condortop.tui.screens.question import BundleQuestion

        about = re.sub(r"[^\w.-]", "-", str(self.source.scope))
        self.app.push_screen(BundleQuestion(f"condortop-{about}.tar.gz", self._save_bundle, _check_new_file))

    def _save_bundle(self, name: str, anonymize: bool) -> None:
        from condortop.core.bundle.save import save_later

        path = os.path.abspath(os.path.expanduser(name))

        def report(saved: bool, message: str) -> None:
            self.app.say(message if saved else f"Not saved: {message}", "good" if saved else "error")

        self.app.session.call(
            partial(save_later, self.app.session, self.source.view, path, anonymize, partial(self.app.soon, report))
        )

    def show_findings(self, findings: list[Finding]) -> None:
        if self.snapshot and findings:
            ways = pages.Ways(self.to_evidence, self.to_job, self.show_findings)
            page = cache(partial(pages.findings_page, self.snapshot, findings, ways))
            self.app.push_screen(Sheet("Why", page))
        else:
            self.say("No problem was found" if self.snapshot and self.snapshot.is_loaded else "Still reading")

    def to_job(self, label: str, evidence: Record | None = None, job: Job | None = None) -> None:
        try:
            self.app.visit(scope_of(job=label), evidence, job)
        except UsageError:
            self.say("The logs do not say which job that was")

    def owner_of(self, record: Record) -> Job | None:
        if not self.snapshot:
            return None
        for job in self.snapshot.jobs:
            in_attempts = any(record in attempt.of(record.origin.kind) for attempt in job.attempts)
            if in_attempts or any(record in span.marks for span in job.spans):
                return job
        return None

    def to_evidence(self, record: Record) -> None:
        """In its job's story, else in its log. Evidence that is in neither, such as an ad, is shown by itself."""
        if not self.snapshot:
            return
        origin, line = record.origin, self.snapshot.line(record)
        logs = [log.path for host in self.snapshot.sources if host.name == origin.host for log in host.logs]
        if job := self.owner_of(record):
            self.to_job(job.label, record, job)
        elif origin.path not in logs:
            self.show_line(line)
        elif self.source.live and line.time < self.source.now - _HOUR / 2:
            around = LogScope(origin.host, origin.path, since=line.time - _HOUR / 6, until=line.time + _HOUR / 6)
            self.app.visit(around, record)
        else:
            self.app.visit(LogScope(origin.host, origin.path), record)

    def show_line(self, line: Line) -> None:
        self.app.push_screen(Sheet("Line", partial(pages.line_page, line), widest=200))
