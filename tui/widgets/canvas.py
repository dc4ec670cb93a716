"""Widgets that draw their visible rows and nothing else."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, cast

from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from condortop.tui.palette import Palette
from condortop.tui.text import Row, width_of


class _PaintedApp(Protocol):
    palette: Palette


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []
        self._drawn = Size()

    def draw(self, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def redraw(self) -> None:
        """Repaints the rows that differ, which matters over a slow link."""
        if not (self.display and self._drawn):
            self._drawn = Size()
            return
        before, self.rows = self.rows, self.draw(*self._drawn)
        changed = [y for y in range(self._drawn.height) if before[y : y + 1] != self.rows[y : y + 1]]
        if changed:
            self.refresh(*(Region(0, y, self._drawn.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn != self.size:
            self._drawn = self.size
            self.rows = self.draw(*self._drawn)
            self.refresh()  # or Textual would use the rows that it has kept
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        palette = cast(_PaintedApp, self.app).palette
        return palette.paint(tuple(self.rows[y]) if y < len(self.rows) else (), self._drawn.width)

    def action_at(self, x: int, y: int) -> str:
        """What a click on that cell runs, if anything."""
        if not 0 <= y < len(self.rows):
            return ""
        for piece in self.rows[y]:
            x -= width_of([piece])
            if x < 0:
                return piece.action
        return ""


class Block(Canvas):
    """As wide as the terminal, and as tall as its rows."""

    def __init__(self, rows: Callable[[int], list[Row]], id: str, optional: bool = False) -> None:
        """An optional block gives up its rows where the terminal is too low for the lists."""
        super().__init__(id)
        self.optional = optional
        self._source = rows
        self._latest: list[Row] = []
        self.styles.height = 0

    def draw(self, width: int, height: int) -> list[Row]:
        return self._latest

    def measure(self, room: int = 10_000) -> int:
        """Works out its rows, and returns how many it takes."""
        rows = self._source(self.app.size.width)
        self._latest = [] if self.optional and len(rows) > room else rows
        self.styles.height = len(self._latest)
        return len(self._latest)
