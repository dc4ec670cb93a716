"""From what the user typed, or a bundle saved, to a scope."""

from __future__ import annotations

import re

from condortop.core.scope import ClusterScope, JobScope, PoolScope, Scope, SlotScope, UserScope
from condortop.parsers.user_input.selectors import job_selector, slot_selector, user_name


def scope_of(job: str | None = None, slot: str | None = None, user: str | None = None) -> Scope:
    """The arguments are named as the command's options are."""
    if job is not None:
        selector = job_selector(job)
        return ClusterScope(selector) if selector.proc is None else JobScope(selector)
    if slot is not None:
        return SlotScope(slot_selector(slot))
    if user is not None:
        return UserScope(user_name(user))
    return PoolScope()


def scope_typed(text: str) -> Scope:
    """For a word that does not say what kind of thing it names."""
    if not text.strip()[:1].isalpha() or "#" in text:
        return scope_of(job=text)
    # A user's name may end in a digit too, so a slot with a name of the site's own needs its host.
    if re.match(r"(?i)(?:slot|vm)\d|[\w.-]+\d@", text.strip()):
        return scope_of(slot=text)
    return scope_of(user=text)
