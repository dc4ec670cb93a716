"""A view of the session, as the screens see it."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from condortop.core.scope import Scope

if TYPE_CHECKING:
    from condortop.core.correlate.job import Job
    from condortop.core.session import Session
    from condortop.core.snapshot import Snapshot
    from condortop.core.views.view import View
    from condortop.parsers.record import Record
    from condortop.parsers.user_input.filters import Term


class Opening(NamedTuple):
    """What a screen shows first."""

    evidence: Record | None = None
    job: Job | None = None
    """Settles which is meant where one schedd used the id twice."""
    filter_text: str = ""


class Watch:
    """Keeps only the newest snapshot, so a screen that falls behind skips the rest."""

    def __init__(
        self, session: Session, scope: Scope, wake: Callable[[], object], terms: list[Term], opening: Opening
    ) -> None:
        self.scope, self.terms, self.opening = scope, terms, opening
        self.snapshot: Snapshot | None = None
        self._session, self._wake = session, wake

    @cached_property
    def view(self) -> View:
        """Opened on first use, which loads the model."""
        return self._session.open(self.scope, self._take, terms=self.terms)

    def open(self) -> View:
        return self.view

    def _take(self, snapshot: Snapshot) -> None:
        if snapshot.scope != self.scope and self.view.successor:
            self.view = self.view.successor
            self.scope = self.view.scope
        # While a new view reads, what the old one showed stays up.
        if snapshot.scope == self.scope and (snapshot.ready or not self._reopened(snapshot)):
            self.snapshot = snapshot
            self._wake()

    def _reopened(self, snapshot: Snapshot) -> bool:
        return self.snapshot is not None and self.snapshot.ready and self.snapshot.scope != snapshot.scope

    @property
    def screen(self) -> str:
        """What has been read can call for another screen than the scope's, as a cluster of one job does."""
        return self.snapshot.screen if self.snapshot else self.scope.screen

    @property
    def now(self) -> float:
        return self.snapshot.now if self.snapshot else time.time()

    @property
    def live(self) -> bool:
        """Live hosts are read from the recent past on; files are read whole."""
        return self.snapshot is not None and any(host.live or host.shipped for host in self.snapshot.sources)

    def narrow(self, terms: list[Term]) -> None:
        self.terms = terms
        self.view.set_filter(terms)

    def reopen(self, scope: Scope) -> None:
        self.view.close()
        self.scope = scope
        self.view = self._session.open(scope, self._take, terms=self.terms)
