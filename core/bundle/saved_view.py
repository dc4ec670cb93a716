"""What a bundle opens on: the scope, the window and the filter that it was saved with."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from condortop.core.scope import Scope
from condortop.core.sources.source import Source
from condortop.core.views.choice import scope_of


class SavedView(NamedTuple):
    scope: Scope
    filter: str = ""


def saved_view(sources: Sequence[Source]) -> SavedView:
    """The whole pool, unless the sources are all of one bundle."""
    saved = [source.host.facts.get("focus") or {} for source in sources]
    if not saved or any(each != saved[0] for each in saved):
        return SavedView(scope_of())
    view = saved[0]
    scope = scope_of(**{key: str(view[key]) for key in inspect.signature(scope_of).parameters if view.get(key)})
    since, until = (view[end] if isinstance(view.get(end), int | float) else None for end in ("since", "until"))
    return SavedView(replace(scope, since=since, until=until), str(view.get("filter") or ""))
