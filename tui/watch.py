"""A view of the session, as the screens see it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from condortop.core.focus import Focus

if TYPE_CHECKING:
    from condortop.core.session import Session
    from condortop.core.snapshot import Snapshot
    from condortop.parsers.filters import Term


class Watch:
    """Keeps only the newest snapshot, so a screen that falls behind skips the rest."""

    def __init__(self, session: Session, focus: Focus, wake: Callable[[], object], terms: list[Term]) -> None:
        self.focus, self.terms = focus, terms
        self.snapshot: Snapshot | None = None
        self._session, self._wake = session, wake
        self.view = session.open(focus, self._take, terms=terms)

    def _take(self, snapshot: Snapshot) -> None:
        # While a new view reads, what the old one showed stays up.
        if snapshot.focus == self.focus and (snapshot.ready or not self._reopened(snapshot)):
            self.snapshot = snapshot
            self._wake()

    def _reopened(self, snapshot: Snapshot) -> bool:
        return self.snapshot is not None and self.snapshot.ready and self.snapshot.focus != snapshot.focus

    @property
    def now(self) -> float:
        return self.snapshot.now if self.snapshot else time.time()

    @property
    def live(self) -> bool:
        """Live hosts are read from the recent past on; files are read whole."""
        return self.snapshot is not None and any(host.live for host in self.snapshot.sources)

    def narrow(self, terms: list[Term]) -> None:
        self.terms = terms
        self.view.set_filter(terms)

    def reopen(self, focus: Focus) -> None:
        self.view.close()
        self.focus = focus
        self.view = self._session.open(focus, self._take, terms=self.terms)
