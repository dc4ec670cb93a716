"""A session: connections to hosts, and the views that are open on them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from condortop.core.loop import Connections
from condortop.core.scope import Scope

if TYPE_CHECKING:
    from condortop.core.snapshot import Snapshot
    from condortop.core.views.view import OnLines, View
    from condortop.parsers.user_input.filters import Term


class Session(Connections):
    """`open` is for any thread."""

    def start(self) -> None:
        super().start()
        self.let_logins_go_first()

    def let_logins_go_first(self) -> None:
        """Returns once the logins can go ahead, so that the hosts start their probes while a view is loaded."""
        if any(client.source.target for client in list(self.clients.values())):
            self.ssh.load()

    def open(
        self,
        scope: Scope,
        on_snapshot: Callable[[Snapshot], None],
        terms: Sequence[Term] = (),
        on_lines: OnLines | None = None,
        follow: bool | None = None,
    ) -> View:
        from condortop.core.views.view import view_class  # the first frame is drawn before the model is loaded

        kind = view_class(scope)
        view = kind(self, scope, on_snapshot, terms, on_lines, self.follow if follow is None else follow)
        self.call(lambda: self.views.append(view))
        return view

    def read(self, scope: Scope, terms: Sequence[Term] = (), prepare: Callable[[View], None] | None = None) -> Snapshot:
        """One whole answer, worked out in this thread."""
        answers: list[Snapshot] = []
        view = self.open(scope, answers.append, terms, follow=False)
        if prepare:
            prepare(view)
        self.run(lambda: bool(answers))
        view.close()
        return answers[-1]
