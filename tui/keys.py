"""Bindings, declared once for the key bar, the help and the command palette."""

from __future__ import annotations

from collections.abc import Iterator

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

_NAMES = {"escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn", "up": "↑", "down": "↓", "left": "←", "right": "→"}


def key(keys: str, action: str, purpose: str, hint: str = "") -> Binding:
    """`hint` puts it on the key bar. Priority keeps keys typed ahead in order with the screens that they open."""
    return Binding(keys, action, hint, show=bool(hint), tooltip=purpose, priority=True)


def spelled(binding: Binding) -> list[str]:
    return [_NAMES.get(name, name.title().replace("+", "-") if name[1:] else name) for name in binding.key.split(",")]


def groups(screen: Screen[None]) -> Iterator[tuple[str, list[Binding]]]:
    """The keys that work on a screen just now, its own first."""
    taken: set[str] = set()
    classes: list[type[DOMNode]] = [cls for cls in type(screen).__mro__ if vars(cls).get("BINDING_GROUP_TITLE")]
    for cls in classes:
        own = [binding for binding in cls.BINDINGS if isinstance(binding, Binding) and binding.key not in taken]
        taken.update(binding.key for binding in own)
        if usable := [binding for binding in own if screen.check_action(binding.action.partition("(")[0], ())]:
            yield cls.BINDING_GROUP_TITLE or "", usable
