"""A story's panes, laid out for the terminal's width."""

from __future__ import annotations

from textual.containers import Container

from condortop.tui.cursor import TimeCursor
from condortop.tui.widgets.log_pane import LogPane, Look

COLUMNS, GRID, LANES, TIMELINE = "columns", "grid", "lanes", "timeline"
_NARROWEST_COLUMN = 45
_NARROWEST_GRID = 100


class Panes(Container):
    """Either a pane for each log, or one pane for all of them."""

    def __init__(self, cursor: TimeCursor, look: Look) -> None:
        self.each = [LogPane(cursor, look, lane) for lane in range(len(cursor.logs))]
        self.timeline = LogPane(cursor, look, None)
        super().__init__(*self.each, self.timeline, id="panes")
        self._cursor, self._look = cursor, look
        self.nothing_found = False
        """Then one pane says so, instead of each."""
        self._chosen_layout: str | None = None
        self._chosen_wrapping: bool | None = None
        if len(self.each) > 1:
            for lane, pane in enumerate(self.each):
                pane.number = str(lane + 1)

    @property
    def layout_name(self) -> str:
        width, count = self.app.size.width, len(self.each)
        if self._chosen_layout:
            return self._chosen_layout
        if count == 1 or width >= _NARROWEST_COLUMN * count:
            return COLUMNS
        return GRID if width >= _NARROWEST_GRID else LANES

    def next_layout(self) -> None:
        layouts = [COLUMNS, GRID, LANES, TIMELINE]
        if len(self.each) != 4:
            layouts.remove(GRID)
        self._chosen_layout = layouts[(layouts.index(self.layout_name) + 1) % len(layouts)]

    def toggle_wrapping(self) -> None:
        self._chosen_wrapping = not self._look.wrapped

    def in_one(self, zoomed: bool) -> bool:
        """Whether one pane shows the lines of all logs."""
        return (self.nothing_found or self.layout_name in (LANES, TIMELINE)) and not zoomed

    def lay_out(self, zoomed: bool) -> None:
        layout, in_one = self.layout_name, self.in_one(zoomed)
        self._look.lanes = layout != TIMELINE
        self._look.wrapped = not in_one and len(self.each) > 1
        if self._chosen_wrapping is not None:
            self._look.wrapped = self._chosen_wrapping
        side_by_side = not (zoomed or in_one)
        self._set_kind(f"{layout}{len(self.each)}" if side_by_side else "single")
        # A grid fills by rows, and the access point's two logs belong in its left column.
        if len(self.each) == 4 and (self.children[1] is self.each[1]) == (layout == GRID):
            self.move_child(2, before=1)
        self.timeline.display = in_one
        self.timeline.sync()
        for lane, pane in enumerate(self.each):
            pane.display = side_by_side or (zoomed and lane == self._cursor.lane)
            pane.sync()

    def _set_kind(self, kind: str) -> None:
        if not self.has_class(kind):  # setting classes restyles every pane, even if they are the same
            self.set_classes(kind)
