"""Which screen shows a scope."""

from __future__ import annotations

from importlib import import_module

from condortop.tui.screens.view import ViewScreen


def screen_class(name: str) -> type[ViewScreen]:
    """`JobScreen` of `screens/job.py` for "job", and so on. Each is imported on use: the first frame needs only one."""
    module = import_module(f"condortop.tui.screens.{name}")
    screen: type[ViewScreen] = getattr(module, f"{name.title()}Screen")
    return screen
