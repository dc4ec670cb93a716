"""From a view to a bundle on disk. Where lines are left out or names changed, the result is opened and compared."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from condortop.core.bundle.anonymous import AnonymousDrafter
from condortop.core.bundle.draft import Draft, Drafter
from condortop.core.bundle.saved_view import saved_view
from condortop.core.bundle.selection import Selection
from condortop.core.diagnose.finding import Finding
from condortop.core.export.report import report
from condortop.core.fetch.logs.window import RECENT
from condortop.core.session import Session
from condortop.core.snapshot import Snapshot
from condortop.core.sources.opening import Ssh
from condortop.core.sources.saved import manifest
from condortop.core.sources.saved.found import Found, Gathered
from condortop.core.sources.saved.paths import Sorter
from condortop.core.sources.source import local_source
from condortop.core.views.many import ManyJobsSnapshot
from condortop.core.views.tracing import TracingView
from condortop.core.views.view import View
from condortop.parsers.errors import UsageError
from condortop.parsers.record import Origin, Record

_READ_IT = "The names of files and DAG nodes stay, and may tell of a project, so read it before you send it."
_HOLDS_OTHERS = "It also holds jobs that the filter hides, because its tally or its findings need them."
_WORDS_LEFT = "Some names are also words in HTCondor's messages. They were replaced only where they are clearly names."
_NO_REPLIES = "Some findings are left out, as they rest on replies that could not be anonymized."
_NO_SAFE_NAMES = "was not saved, as made-up names would change its verdict; save it without --anonymize and edit it"


def save_later(session: Session, view: View, path: str, anonymize: bool, on_done: Callable[[bool, str], None]) -> None:
    """A view that follows keeps only what it shows, so the hosts are read once more.

    `on_done` is told whether the bundle was saved, and what to say.
    """

    def save(snapshot: Snapshot) -> None:
        try:
            on_done(True, bundle.save(snapshot))
        except UsageError as error:
            on_done(False, str(error))

    def read(snapshot: Snapshot) -> None:
        again.close()
        # The model's thread must go on taking frames, as files share the threads that read them.
        threading.Thread(target=save, args=(snapshot,), name="bundle", daemon=True).start()

    try:
        bundle = Bundle(path, anonymize)
    except UsageError as error:
        on_done(False, str(error))
        return
    again = session.open(view.scope, read, view.terms, follow=False)
    bundle.watch(again)


class Bundle:
    def __init__(self, path: str, anonymize: bool) -> None:
        self.path, self.anonymize = os.path.expanduser(path), anonymize
        self._kept: dict[Origin, list[Record]] = {}
        self._remarks: list[str] = []
        if os.path.lexists(self.path):
            raise UsageError(f"{path} already exists; give the bundle another name, or remove it first")

    def watch(self, view: View) -> None:
        self._view, view.kept = view, self._kept

    def save(self, snapshot: Snapshot) -> str:
        """Returns what to tell the user."""
        while self._view.successor:
            self._view = self._view.successor
        view = self._view
        self._snapshot, self._hosts = snapshot, dict(view.hosts)
        self._drafter = Drafter(snapshot, self._kept, view)
        counted = view.jobs if isinstance(view, TracingView) and isinstance(snapshot, ManyJobsSnapshot) else []
        self._selection = Selection(snapshot, self._kept, self._hosts, counted)
        draft, is_widened = self._narrowest()
        if view.terms and (is_widened or len(counted) > len(snapshot.jobs)):
            self._remarks.append(_HOLDS_OTHERS)
        if not draft.hosts:
            raise UsageError(f"{self.path} was not saved, as no log line is shown")
        if self.anonymize:
            draft, snapshot = self._anonymous(draft)
        self._write(draft, snapshot)
        return " ".join([f"Saved {self.path}.", *self._remarks])

    @cached_property
    def _whole(self) -> Draft:
        return self._drafter.draft(self._selection.everything(), self._saved_as())

    @cached_property
    def _whole_reopened(self) -> Snapshot:
        return _reopened(self._whole)

    def _saved_as(self) -> dict[str, Any]:
        scope, since = self._snapshot.scope, self._snapshot.scope.since
        if not since and not scope.about_jobs and all(host.live for host in self._hosts.values()):
            since = self._snapshot.now - RECENT
        terms = " ".join(map(str, self._view.terms))
        return {**self._snapshot.saved_as(), "since": since, "until": scope.until, "filter": terms}

    def _is_faithful(self, reopened: Snapshot, outline: Callable[[Snapshot], object]) -> bool:
        """What only a live host can say, such as a queue's totals, is in no bundle."""
        own = outline(reopened)
        return own == outline(self._snapshot) or own == outline(self._whole_reopened)

    def _narrowest(self) -> tuple[Draft, bool]:
        """The least that gives the same answer, and whether that is more than the jobs in view."""
        tried: list[set[Record]] = []
        same_verdict: tuple[Draft, bool] | None = None
        for chosen in self._selection.narrowest_first(is_filtered=bool(self._view.terms)):
            if chosen in tried:
                continue
            draft, is_widened = self._drafter.draft(chosen, self._saved_as()), bool(tried)
            tried.append(chosen)
            if not draft.hosts:
                if self._view.terms:
                    return draft, False
                continue
            if sum(map(len, self._kept.values())) == len(chosen):
                return draft, is_widened
            reopened = _reopened(draft)
            if self._is_faithful(reopened, _details):
                return draft, is_widened
            if not same_verdict and self._is_faithful(reopened, _verdict):
                same_verdict = draft, is_widened
        return same_verdict or (self._whole, True)

    def _anonymous(self, plain: Draft) -> tuple[Draft, Snapshot]:
        owners = {job.owner for job in self._view.model.jobs()}
        sources = [name for name, host in self._hosts.items() if not host.loose]
        drafter = AnonymousDrafter(plain, self._snapshot, self._view.terms, owners, sources)
        draft = drafter.draft()
        reopened = _reopened(draft)
        if not self._is_faithful(reopened, _verdict):
            drafter.anonymizer.be_cautious()
            draft = drafter.draft()
            reopened = _reopened(draft)
            self._remarks.append(_WORDS_LEFT)
        if not self._is_faithful(reopened, _verdict):
            # A reply with words left out could lead a rule astray, where no reply only makes it say less.
            draft = _without_replies(draft)
            reopened = _reopened(draft)
            if _verdict(reopened) != _verdict(_reopened(_without_replies(plain))):
                raise UsageError(f"{self.path} {_NO_SAFE_NAMES}")
            self._remarks.append(_NO_REPLIES)
        self._remarks.append(_READ_IT)
        return draft, replace(reopened, window=self._snapshot.window)

    def _write(self, draft: Draft, snapshot: Snapshot) -> None:
        hosts, texts = draft.members()
        texts = {manifest.REPORT: "\n".join(report(snapshot)) + "\n", **texts}
        try:
            with open(self.path, "xb", opener=partial(os.open, mode=0o600)) as file:
                try:
                    manifest.write(file, {"hosts": hosts}, texts, min(snapshot.now, time.time()))
                    file.flush()
                except BaseException:
                    os.remove(self.path)
                    raise
        except OSError as error:
            raise UsageError(f"cannot save {self.path}: {error.strerror}") from None


def _without_replies(draft: Draft) -> Draft:
    return replace(draft, hosts=[replace(host, facts={**host.facts, "replies": []}) for host in draft.hosts])


def _reopened(draft: Draft) -> Snapshot:
    """What condortop would show for this bundle."""
    from condortop.parsers.user_input.filters import parse_filter

    hosts, texts = draft.members()
    files = [Found((), "", manifest.NAME, 0, json.dumps({"format": manifest.FORMAT, "hosts": hosts}).encode())]
    for path, text in texts.items():
        folder, _, name = path.partition("/")
        files.append(Found((folder,), f"/bundle/{folder}", name, time.time(), text.encode(errors="replace")))
    sorter = Sorter(local_source, follow=False)
    sorter.add("bundle", Gathered(files))
    sources = sorter.sources()
    scope, terms = saved_view(sources)
    session = Session(sources, Ssh(), follow=False)
    try:
        return session.read(scope, parse_filter(terms))
    finally:
        session.close()


def _verdict(snapshot: Snapshot) -> object:
    """All that a snapshot concludes, without any name."""
    jobs = [
        (job.id, job.state, [(run.outcome, str((run.exit_code, run.signal, run.hold_code))) for run in job.attempts])
        for job in snapshot.jobs
    ]
    tally = snapshot.tally.counts if isinstance(snapshot, ManyJobsSnapshot) else {}
    return sorted(jobs), sorted((finding.kind, finding.count) for finding in snapshot.findings), tally


def _details(snapshot: Snapshot) -> object:
    """The verdict, with where the jobs ran and what each finding rests on."""
    places = sorted((job.id, job.owner, [run.place for run in job.attempts]) for job in snapshot.jobs)
    return _verdict(snapshot), places, {finding.identity: _grounds(finding) for finding in snapshot.findings}


def _grounds(finding: Finding) -> object:
    evidence = {record.message for record in finding.evidence}
    differences = finding.comparison.telling if finding.comparison else []
    return finding.severity, finding.slot, set(finding.jobs), finding.at_fault, finding.gist, evidence, differences
