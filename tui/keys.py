"""Bindings, declared once for the key bar, the help and the command palette."""

from __future__ import annotations

from collections.abc import Iterator

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

MOVING = "Moving"
"""The title of the keys that move a cursor."""
_NAMES = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "up": "↑", "down": "↓", "left": "←", "right": "→"}


def key(keys: str, action: str, purpose: str, hint: str = "") -> Binding:
    """`hint` puts it on the key bar. With priority the app runs it itself, in order with all other input."""
    return Binding(keys, action, hint, show=bool(hint), tooltip=purpose, priority=True)


def action_name(binding: Binding) -> str:
    """Without its arguments."""
    return binding.action.partition("(")[0]


def spelled(binding: Binding) -> list[str]:
    """Its keys as people write them, such as `Ctrl-P`."""
    return [_spelled_key(name) for name in binding.key.split(",")]


def _spelled_key(name: str) -> str:
    if len(name) == 1:
        return name
    return _NAMES.get(name) or name.title().replace("+", "-")


def groups(screen: Screen[None]) -> Iterator[tuple[str, list[Binding]]]:
    """The keys that work on a screen just now, by title, its own first."""
    taken: set[str] = set()
    classes: list[type[DOMNode]] = [cls for cls in type(screen).__mro__ if vars(cls).get("BINDING_GROUP_TITLE")]
    for cls in classes:
        own = [binding for binding in cls.BINDINGS if isinstance(binding, Binding) and binding.key not in taken]
        taken.update(binding.key for binding in own)
        usable = [binding for binding in own if screen.check_action(action_name(binding), ())]
        if usable:
            yield cls.BINDING_GROUP_TITLE or "", usable
