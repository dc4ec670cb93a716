"""The pool's users: who has it, and who wastes it."""

from __future__ import annotations

import math
from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.snapshot import Snapshot
from condortop.core.summary.user_figures import EACH_ID, FIGURES, STALE, Figure
from condortop.core.summary.users import UserRow
from condortop.core.views.choice import scope_of
from condortop.core.views.pool import PoolSnapshot
from condortop.core.wording import plural
from condortop.parsers.errors import UsageError
from condortop.tui.keys import key
from condortop.tui.screens.lists import SORT_KEYS, SortingScreen
from condortop.tui.text import Piece, Row, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.table import Column, Table

_LONGEST_BAR = 22


def _column(figure: Figure) -> Column[UserRow]:
    def cell(user: UserRow) -> Piece:
        text = figure.text(user)
        if text in ("", "0", "0s"):
            return Piece(text or "–", "muted")
        return Piece(text, {"HELD": "error", "LOST": "warning"}.get(figure.title, ""))

    def order(user: UserRow) -> float:
        return -math.inf if (value := figure.value(user)) is None else value

    return Column(figure.title, cell, order, figures=True)


class UsersScreen(SortingScreen):
    """Shows the view of the pool screen that it was opened from."""

    owns_view = False
    BINDING_GROUP_TITLE = "Users"
    BINDINGS = [key("enter", "open", "Open the selected user's jobs", "open"), *SORT_KEYS]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        name: Column[UserRow] = Column("USERS", lambda user: Piece(user.name, "bold"), widest=20)
        share: Column[UserRow] = Column("SHARE OF CLAIMED CORES", self._share, lambda user: -(user.cores or 0))
        self.users = Table("users", [name, *map(_column, FIGURES), share], lambda user: user.name)
        self._cores = 0
        self.users.nothing = "Reading…"

    def _share(self, user: UserRow) -> Row:
        if not (user.cores and self._cores):
            return []
        share = user.cores / self._cores
        return [Piece(f"{share:4.0%} "), Piece("▆" * math.ceil(share * _LONGEST_BAR), "accent")]

    def body(self) -> Iterable[Widget]:
        yield self.notes()
        yield self.users
        yield Block(self._legend, "legend", optional=True)

    def lists(self) -> list[Listing]:
        return [self.users]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("turn", "pane", "zoom") and super().check_action(action, parameters)

    def adopt(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, PoolSnapshot):  # opened before the files turned out to be a DAG's
            self.users.nothing = "These files tell of no pool."
            return
        # A filter leaves out users, and with them the whole.
        self._cores = 0 if snapshot.is_filtered else sum(user.cores or 0 for user in snapshot.users)
        self.users.show(snapshot.users)
        if snapshot.is_loaded:
            self.users.nothing = "No user passes the filter." if snapshot.is_filtered else "No user was found."

    def lay_out(self, room: int) -> None:
        self.users.styles.height = room

    def title_pieces(self) -> list[Piece]:
        count = plural(self.users.count, "user") if self.users.count else "users"
        stale = Piece(STALE if self.snapshot and self.snapshot.counts_are_stale else "", "warning")
        return [Piece(count, "bold"), Piece("filtered" if self.source.terms else "", "warning"), stale]

    def _legend(self, width: int) -> list[Row]:
        if not (isinstance(self.snapshot, PoolSnapshot) and self.users.count):
            return []
        text = (
            "LOST: time spent in runs that failed or were evicted. USED: what running jobs use, of what they "
            "requested. A lower PRIO gets a larger share."
        )
        if self.snapshot.users_are_from_logs:
            text += " Jobs are counted from the logs alone."
        elif self.snapshot.counts_each_id:
            text += f" {EACH_ID}"
        return paragraph([Piece(" ")], f"{text} A dash means not known.", "muted", width - 1)

    def open_selected(self) -> None:
        if user := self.users.selected:
            try:
                self.app.visit(scope_of(user=user.name))
            except UsageError as error:
                self.say(str(error))
