"""What all screens of a view share: header, notices, key bar, and moving among their lists."""

from __future__ import annotations

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.timer import Timer
from textual.widget import Widget

from condortop.core.wording import harmless
from condortop.tui.input import InputScreen
from condortop.tui.keys import MOVING, action_name, groups, key
from condortop.tui.screens.navigator import Navigator
from condortop.tui.text import Piece, Row, fit, inked, note_rows, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets import banners
from condortop.tui.widgets.canvas import Block, Canvas
from condortop.tui.widgets.listing import Listing

if TYPE_CHECKING:
    from condortop.core.queries.replies import Unchecked
    from condortop.core.snapshot import Snapshot

_FEWEST_LIST_ROWS = 5

_MOST_UNCHECKED = 3
_QUIET_SECONDS, _PROGRESS_PACE = 0.5, 0.25
"""An answer that comes at once needs no bar."""


def one_for_each_reason(unchecked: Iterable[Unchecked]) -> list[Unchecked]:
    """One silent daemon fails several queries, and rows are few."""
    alike: dict[tuple[str, str], list[Unchecked]] = {}
    for each in unchecked:
        alike.setdefault((each.host, each.why), []).append(each)
    return [group[0]._replace(what=" and ".join(each.what for each in group)) for group in alike.values()]


def share(room: int, wants: list[int], weights: list[int]) -> list[int]:
    """Rows for each list: what it wants if there is room, else two each and the rest by weight."""
    given = [0] * len(wants)
    for _ in range(room):
        short = [index for index, want in enumerate(wants) if given[index] < want]
        if short:
            neediest = min(short, key=lambda index: (given[index] >= 2, given[index] / weights[index]))
            given[neediest] += 1
    return given


class ViewScreen(InputScreen):
    """A screen that shows the snapshots of one view. No widget takes Textual's focus."""

    app: Navigator
    owns_view = True
    """False for a screen that shows another side of the view it was opened from."""
    BINDING_GROUP_TITLE = MOVING
    BINDINGS = [
        key("j,down", "move(1)", "Down a line"),
        key("k,up", "move(-1)", "Up a line"),
        key("pagedown,ctrl+f", "page(1)", "Down a page"),
        key("pageup,ctrl+b", "page(-1)", "Up a page"),
        key("g,home", "end(False)", "Go to the top"),
        key("G,end", "end(True)", "Go to the end"),
        key("right", "pan(1)", "Scroll right, or the next pane"),
        key("left", "pan(-1)", "Scroll left, or the previous pane"),
        key("tab", "turn(1)", "Next pane", "pane"),
        key("shift+tab", "turn(-1)", "Previous pane"),
        *(key(str(index + 1), f"pane({index})", "Choose that pane") for index in range(5)),
        key("z", "zoom", "Enlarge the pane, or put it back", "zoom"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__()
        self.source = watch
        self._made_for = watch.screen
        self.snapshot: Snapshot | None = None
        self.focused_list = 0
        self.zoomed = False
        self._said = Piece("")
        self._said_timer: Timer | None = None
        self._canvases: list[Canvas] = []
        self._opened = time.monotonic()

    def title_pieces(self) -> list[Piece]:
        raise NotImplementedError

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def lists(self) -> list[Listing]:
        """In the order of their number keys."""
        raise NotImplementedError

    def adopt(self, snapshot: Snapshot) -> None:
        raise NotImplementedError

    def settle(self) -> None:
        """Brings cursors into step with each other before anything is drawn."""

    def lay_out(self, room: int) -> None:
        """Shows, hides and sizes the lists, given the rows that the blocks leave."""
        raise NotImplementedError

    @property
    def active(self) -> Listing:
        lists = self.lists()
        return lists[min(self.focused_list, len(lists) - 1)]

    def job_name(self, label: str) -> str:
        return self.snapshot.job_name(label) if self.snapshot else label

    def compose(self) -> ComposeResult:
        yield Block(self._header, "header")
        yield Block(lambda width: banners.host_notices(self.snapshot, width, self.app.size.height // 12), "notices")
        yield Block(self._progress, "progress")
        yield from self.body()
        yield Block(self._footer, "keys")

    def on_mount(self) -> None:
        self._canvases = list(self.query(Canvas))
        self._progress_timer = self.set_interval(_PROGRESS_PACE, self._draw_progress)
        self.take_news()
        self.update()

    def on_unmount(self) -> None:
        self._canvases = []

    def on_screen_resume(self) -> None:
        self.take_news()
        self.update()

    @property
    def _can_draw(self) -> bool:
        """A snapshot can come before the widgets are mounted, or while they are taken down."""
        return bool(self._canvases) and self.app.is_running

    def take_news(self) -> None:
        """Adopts the newest snapshot. Keys do not: they act on what the user sees, and are quicker so."""
        newest = self.source.snapshot
        if newest is None or (self.owns_view and newest.screen != self._made_for):
            return  # another screen is about to take over
        if self._can_draw and newest is not self.snapshot:
            self.snapshot = newest
            self.adopt(newest)

    def update(self) -> None:
        if not self._can_draw:
            return
        self.settle()
        room = self.app.size.height
        blocks = [canvas for canvas in self._canvases if isinstance(canvas, Block)]
        for block in sorted(blocks, key=lambda block: block.optional):
            room -= block.measure(room - _FEWEST_LIST_ROWS)
        active = self.active
        for canvas in self._canvases:
            if isinstance(canvas, Listing):
                canvas.active = canvas is active
        self.lay_out(max(room, 0))
        for canvas in self._canvases:
            canvas.redraw()

    def state(self) -> Piece:
        """At the header's right end."""
        return Piece("● live", "good") if self.source.live else Piece("")

    def _header(self, width: int) -> list[Row]:
        extras = banners.reach(self.snapshot) if self.snapshot else []
        if self.source.terms and not self.source.scope.about_pool:
            extras.insert(0, Piece("filtered", "warning"))
        if self.snapshot and self.snapshot.scope != self.source.scope:
            extras.insert(0, Piece("… reaching back", "accent"))
        return [banners.header(self.title_pieces(), extras, self.state(), width)]

    @property
    def _is_slow_to_open(self) -> bool:
        return bool(self.snapshot and not self.snapshot.ready and time.monotonic() - self._opened > _QUIET_SECONDS)

    def _progress(self, width: int) -> list[Row]:
        if not self._is_slow_to_open:
            return []
        progress = self.source.view.progress()
        return [fit([Piece(f" {progress.bar(20)} ", "accent"), Piece(progress.doing, "muted")], width)]

    def _draw_progress(self) -> None:
        """No snapshot comes while the model is at a long step."""
        if self._is_slow_to_open:
            self.update()
        elif self.snapshot and self.snapshot.ready:
            self._progress_timer.stop()

    def notes(self) -> Block:
        """What evidence could not be had. It goes under the verdict."""

        def rows(width: int) -> list[Row]:
            if not self.snapshot or self.zoomed:
                return []
            unchecked = [f"Not checked: {each}." for each in one_for_each_reason(self.snapshot.unchecked)]
            if len(unchecked) > _MOST_UNCHECKED:
                unchecked[_MOST_UNCHECKED:] = [f"And {len(unchecked) - _MOST_UNCHECKED:,} more, which --json lists."]
            return note_rows([*unchecked, *self.snapshot.notes], width)

        return Block(rows, "notes", optional=True)

    def _footer(self, width: int) -> list[Row]:
        if self._said.text:
            rows = paragraph([Piece(" ")], self._said.text, self._said.ink, width - 1, 4)
            return [inked(fit(row, width), "bar") for row in rows]
        usable = [binding for _, bindings in groups(self) for binding in bindings]
        return [banners.key_bar([binding for binding in usable if self.is_worth_a_hint(action_name(binding))], width)]

    def is_worth_a_hint(self, action: str) -> bool:
        """False for a key that works just now, but would only say that there is nothing to show."""
        return True

    def say(self, text: str, ink: str = "bold") -> None:
        """In place of the key bar, until it has been read or the next key."""
        self.hush()
        self._said, self._said_timer = Piece(text, ink), self.set_timer(3 + len(text) / 15, self._expire)
        self.update()

    def hush(self) -> None:
        self._said = Piece("")
        if self._said_timer:
            self._said_timer.stop()

    def _expire(self) -> None:
        self.hush()
        self.update()

    def copy(self, text: str) -> None:
        if not text:
            self.say("There is nothing to copy here")
            return
        self.app.copy_to_clipboard(harmless(text))
        self.say(f"Copied: {text[:60]}…" if len(text) > 60 else f"Copied: {text}")

    def touch(self, listing: Listing) -> None:
        # The terminal shows the last painting, which may still have a list that an earlier key has hidden.
        if listing in self.lists():
            self.focused_list = self.lists().index(listing)

    def action_pane(self, index: int) -> None:
        if index < len(self.lists()):
            self.focused_list = index

    def action_turn(self, step: int) -> None:
        self.action_pane((self.focused_list + step) % len(self.lists()))

    def action_move(self, step: int) -> None:
        self.active.move(step)

    def action_page(self, pages: int) -> None:
        self.active.page(pages)

    def action_end(self, last: bool) -> None:
        self.active.end(last)

    def action_pan(self, step: int) -> None:
        self.active.pan(step)

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def action_open(self) -> None:
        self.open_selected()
