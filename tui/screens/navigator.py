"""What a screen may ask of the app. Screens know only this, so that none has to import the app, which imports them."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from condortop.core.scope import Scope
from condortop.tui.input import OrderedInputApp
from condortop.tui.watch import Watch

if TYPE_CHECKING:
    from condortop.core.correlate.job import Job
    from condortop.core.session import Session
    from condortop.parsers.record import Record


class Navigator(OrderedInputApp):
    session: Session

    def is_first(self, watch: Watch) -> bool:
        """Whether it is the view that condortop started with."""
        raise NotImplementedError

    def visit(self, scope: Scope, evidence: Record | None = None, job: Job | None = None) -> None:
        """Opens the scope's screen, with the cursor on the evidence."""
        raise NotImplementedError

    def visit_hosts(self, watch: Watch, host: str = "") -> None:
        raise NotImplementedError

    def visit_pool(self) -> None:
        raise NotImplementedError

    async def ask(self, title: str, on_answer: Callable[[str], object], **options: Any) -> None:
        """Opens a `Question` with those options."""
        raise NotImplementedError

    def say(self, text: str, ink: str) -> None:
        """On whichever view is on top by now."""
        raise NotImplementedError

    def soon(self, function: Callable[..., None], *arguments: object) -> None:
        """Calls it on the UI's thread, from any other, without waiting."""
        raise NotImplementedError
