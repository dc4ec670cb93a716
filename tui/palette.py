"""The inks of a theme, and rows painted with them."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.theme import BUILTIN_THEMES, Theme

from condortop.tui.text import Piece, fit

THEMES = {
    **BUILTIN_THEMES,
    "dark": replace(BUILTIN_THEMES["textual-dark"], name="dark"),
    "light": replace(BUILTIN_THEMES["textual-light"], name="light", primary="#0063C0", background="#FCFCFC"),
}


class Palette:
    def __init__(self, theme: Theme, variables: dict[str, str]) -> None:
        self._inks = _terminal_inks() if theme.ansi else _theme_inks(variables, theme.dark)
        self._inks.update(bold=Style(bold=True), match=self._inks["warning"] + Style(reverse=True, bold=True))
        self._style = lru_cache(None)(self._mix)
        self.paint = lru_cache(512)(self._paint)  # a few screens; a row takes up to 7 kB

    def _mix(self, ink: str) -> Style:
        return Style.chain(self._inks["text"], *(self._inks[name] for name in ink.split()))

    def _paint(self, row: tuple[Piece, ...], width: int) -> Strip:
        return Strip(
            [Segment(piece.text, self._style(piece.ink)) for piece in fit(list(row), width) if piece.text], width
        )


def _theme_inks(variables: dict[str, str], dark: bool) -> dict[str, Style]:
    paper = Color.parse(variables["background"])

    def colour(name: str, strength: float = 1) -> Color:
        return paper.blend(paper + Color.parse(variables[name]), strength)

    def pen(name: str, strength: float = 1) -> Style:
        return Style(color=colour(name, strength).rich_color)

    def wash(name: str, strength: float) -> Style:
        return Style(bgcolor=colour(name, strength).rich_color)

    def hue(name: str) -> Style:
        """The theme's colour, made light or dark enough to read on its background."""
        shade = Color.parse(variables[name])
        lightness = max(shade.hsl.l, 0.66) if dark else min(shade.hsl.l, 0.31)
        saturation = max(shade.hsl.s, 0.75) if name == "error" else shade.hsl.s
        return Style(color=Color.from_hsl(shade.hsl.h, saturation, lightness).rich_color)

    return {
        "text": pen("foreground") + wash("background", 1),
        "muted": pen("foreground", 0.66),
        "rule": pen("foreground", 0.3),
        "error": hue("error"),
        "warning": hue("warning"),
        "good": hue("success"),
        "accent": hue("primary"),
        "bar": wash("foreground", 0.12),
        "active": wash("primary", 1) + Style(color=colour("primary").get_contrast_text(1).rich_color, bold=True),
        "cursor": wash("primary", 0.34 if dark else 0.17),
        "moment": wash("foreground", 0.07),
    }


def _terminal_inks() -> dict[str, Style]:
    """The terminal's own colours. Without them, as under NO_COLOR, the attributes still tell all apart."""
    inks = {
        "text": "default on default",
        "muted": "dim",
        "rule": "dim",
        "error": "bold red",
        "warning": "yellow",
        "good": "green",
        "accent": "cyan",
        "bar": "underline",
        "active": "default not dim bold reverse",
        "cursor": "default not dim reverse",
        "moment": "none",
    }
    return {name: Style.parse(style) for name, style in inks.items()}
