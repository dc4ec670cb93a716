"""The command palette: a screen's keys and the themes, found by typing part of what they do."""

from __future__ import annotations

from typing import NamedTuple

from textual.screen import Screen

from condortop.tui.keys import MOVING, groups, key, spelled
from condortop.tui.palette import THEMES
from condortop.tui.screens.question import Question
from condortop.tui.text import Piece, Row, inked, spread

_MOST_ROWS = 10


class Command(NamedTuple):
    purpose: str
    keys: str
    action: str


def _commands_of(screen: Screen[None]) -> list[Command]:
    commands = [
        Command(binding.tooltip, " or ".join(spelled(binding)), binding.action)
        for title, bindings in groups(screen)
        for binding in bindings
        if title != MOVING and binding.action != "app.command_palette"
    ]
    return commands + [Command(f"Theme: {name}", "", f"app.use_theme({name!r})") for name in sorted(THEMES)]


class CommandQuestion(Question):
    BINDINGS = [
        key("enter", "run", "Run the command"),
        key("down,tab", "move(1)", "Next command"),
        key("up,shift+tab", "move(-1)", "Previous command"),
        key("pagedown", f"move({_MOST_ROWS})", "Down a page"),
        key("pageup", f"move(-{_MOST_ROWS})", "Up a page"),
    ]

    def __init__(self, below: Screen[None]) -> None:
        super().__init__("Commands and themes: type to search", str)
        self._screen_below = below
        self._commands = _commands_of(below)
        self._found = self._commands
        self._searched = ""
        self._at = 0

    def update(self) -> None:
        if self.input.value != self._searched:
            self._searched, self._at = self.input.value, 0
            words = self._searched.lower().split()
            self._found = [each for each in self._commands if all(word in each.purpose.lower() for word in words)]
        super().update()

    def rows_below(self, width: int) -> list[Row]:
        """Always as many, so that the line being typed stays put."""
        height = max(min(_MOST_ROWS, self.app.size.height - 3), 1)
        first = max(self._at - height + 1, 0)
        rows: list[Row] = []
        for index, command in enumerate(self._found[first : first + height], first):
            pointer = " ▸ " if index == self._at else "   "
            row = spread([Piece(pointer + command.purpose)], [Piece(f"{command.keys} ", "accent bold")], width)
            row = [piece._replace(action=f"run({index})") for piece in row]
            rows.append(inked(row, "cursor") if index == self._at else row)
        if not rows:
            rows.append([Piece("   No command has those words.", "muted")])
        return rows + [[]] * (height - len(rows))

    def action_move(self, step: int) -> None:
        self._at = max(min(self._at + step, len(self._found) - 1), 0)

    async def action_run(self, clicked: int | None = None) -> None:
        index = self._at if clicked is None else clicked
        if index < len(self._found):
            self.dismiss()
            await self.app.run_action(self._found[index].action, self._screen_below)
