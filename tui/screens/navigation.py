"""The keys that lead from any screen to another, or to the session."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from functools import cache, partial

from condortop.core.correlate.job import Job
from condortop.core.diagnose.finding import Finding
from condortop.core.host import FAILED, OFFERED, STANDBY
from condortop.core.snapshot import HostRow
from condortop.core.views.choice import scope_of, scope_typed
from condortop.core.views.log import LogScope
from condortop.parsers.errors import UsageError
from condortop.parsers.record import Record
from condortop.tui.banners import offered
from condortop.tui.keys import groups, key
from condortop.tui.screens import pages
from condortop.tui.screens.sheet import Sheet
from condortop.tui.screens.view import ViewScreen

_HOUR = 3600
_REACHES = (6 * _HOUR, 24 * _HOUR, 7 * 24 * _HOUR, 30 * 24 * _HOUR)


class NavigatingScreen(ViewScreen):
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS = [
        key("escape", "back", "Back", "back"),
        key(":", "go", "Go to a job, a cluster or a slot", "go to"),
        key("H", "hosts", "Hosts, daemons and whole logs", "hosts"),
        key("P", "pool", "The pool", "pool"),
        key("c", "connect", "Connect to an offered or failed host"),
        key("o", "older", "Reach further back in time", "older"),
        key("y", "copy", "Copy the selected line"),
        key("b", "bundle", "Save what is shown as a bundle"),
        key("ctrl+p", "app.command_palette", "Commands and themes"),
        key("?", "help", "This help", "help"),
        key("q,ctrl+c", "app.quit", "Quit", "quit"),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "back":
            return self.zoomed or self is not self.app.screen_stack[0]
        return not (action == "pool" and self is self.app.screen_stack[0] and self.source.scope.about_pool)

    def action_back(self) -> None:
        if self.zoomed:
            self.zoomed = False
        else:
            self.dismiss()

    def action_help(self) -> None:
        self.app.push_screen(Sheet("Keys", partial(pages.help_page, list(groups(self))), widest=200))

    async def action_go(self) -> None:
        text = "12.0, ap1#12.0, 12 for a cluster, or slot1_2@ep1"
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

    def action_connect(self) -> None:
        snapshot, chosen = self.snapshot, self.chosen_host()
        hosts = [chosen] if chosen and chosen.live and chosen.status in (OFFERED, STANDBY, FAILED) else []
        if snapshot and not hosts:
            hosts = offered(snapshot) or [host for host in snapshot.sources if host.live and host.status == FAILED][:1]
        for host in hosts:
            self.app.session.connect(host.name)
        self.say(
            f"Connecting to {', '.join(host.name for host in hosts)}" if hosts else "No host waits to be connected"
        )

    def action_older(self) -> None:
        scope, now = self.source.scope, self.source.now
        if scope.since == 1 or (scope.since is None and (scope.about_jobs or not self.source.live)):
            self.say("All that the logs hold is already in view")
            return
        reached = now - scope.since if scope.since else _HOUR
        since = next((now - reach for reach in _REACHES if reach > 1.5 * reached), 1)
        self.source.reopen(replace(scope, since=since))

    async def action_bundle(self) -> None:
        from condortop.core.export.bundle import save_later
        from condortop.tui.screens.question import BundleQuestion

        def check(name: str) -> None:
            if not name.strip() or os.path.lexists(os.path.expanduser(name)):
                raise UsageError("That name is taken; choose another" if name.strip() else "Give a file name")

        def save(name: str | None) -> None:
            if name is not None:
                path = os.path.abspath(os.path.expanduser(name))
                on_done = partial(self.app.soon, saved, path)
                self.app.session.call(partial(save_later, self.source.view, path, question.anonymize, on_done))

        def saved(path: str, error: str | None) -> None:
            caution = ". Free text may still hold names: read it before you send it" * question.anonymize
            view = self.app.top_view or self
            view.say(f"Not saved: {error}" if error else f"Saved {path}{caution}", "error" if error else "good")

        about = re.sub(r"[^\w.-]", "-", str(self.source.scope))
        question = BundleQuestion(f"condortop-{about}.tar.gz", check)
        await self.app.push_screen(question, save)

    def show_findings(self, findings: list[Finding]) -> None:
        if self.snapshot and findings:
            ways_on = self.to_evidence, self.to_job, self.show_findings
            page = cache(partial(pages.findings_page, self.snapshot, findings, *ways_on))
            self.app.push_screen(Sheet("Why", page))
        else:
            self.say("Nothing was found wrong" if self.snapshot and self.snapshot.ready else "Still reading")

    def to_job(self, label: str, evidence: Record | None = None, job: Job | None = None) -> None:
        try:
            self.app.visit(scope_of(job=label), evidence, job)
        except UsageError:
            self.say("The logs do not say which job that was")

    def owner_of(self, record: Record) -> Job | None:
        for job in self.snapshot.jobs if self.snapshot else ():
            marks = [marks for a in job.attempts for marks in (a.sched, a.shadow, a.startd, a.starter, a.events)]
            if any(record in some for some in marks) or any(record in piece.marks for piece in job.spans):
                return job
        return None

    def to_evidence(self, record: Record) -> None:
        """In its job's story, or else in its log."""
        if job := self.owner_of(record):
            self.to_job(job.label, record, job)
        elif self.snapshot:
            moment = self.snapshot.line(record).time
            recent = not self.source.live or moment > self.source.now - _HOUR / 2
            since, until = (None, None) if recent else (moment - _HOUR / 6, moment + _HOUR / 6)
            self.app.visit(LogScope(record.origin.host, record.origin.path, since=since, until=until), record)
