"""From what the user typed, or a bundle saved, to a scope."""

from __future__ import annotations

from condortop.core.scope import Scope
from condortop.core.views.cluster import ClusterScope
from condortop.core.views.job import JobScope
from condortop.core.views.pool import PoolScope
from condortop.core.views.slot import SlotScope
from condortop.parsers.selectors import job_selector, slot_selector


def scope_of(job: str | None = None, slot: str | None = None) -> Scope:
    """The arguments are named as the command's options are."""
    if job is not None:
        selector = job_selector(job)
        return ClusterScope(selector) if selector.proc is None else JobScope(selector)
    if slot is not None:
        return SlotScope(slot_selector(slot))
    return PoolScope()


def scope_typed(text: str) -> Scope:
    """For a word that does not say what kind of thing it names."""
    if text.strip()[:1].isalpha() and "#" not in text:
        return scope_of(slot=text)
    return scope_of(job=text)
