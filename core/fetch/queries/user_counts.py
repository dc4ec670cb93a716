"""Each user's jobs in all the pool's queues."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, Reply
from condortop.core.queries.users import OWNERS, SUBMITTERS, Queued

Ask = Callable[[Question[list[Queued]]], Reply[list[Queued]]]


def ask_for_counts(ask: Ask, schedds: Iterable[str], label_of: Callable[[str], str]) -> list[Queued] | None:
    """None unless each of these schedds is spoken for. Its own word is minutes newer than the collector's."""
    replies = {schedd: ask(OWNERS.of(host=schedd, listed=False)) for schedd in schedds}
    own = {schedd: reply.value for schedd, reply in replies.items() if isinstance(reply, Answered)}
    reply = ask(SUBMITTERS.of(listed=False))
    advertised = reply.value if isinstance(reply, Answered) else []
    if replies.keys() - own.keys() - {label_of(row.schedd) for row in advertised}:
        return None
    rows = [row for rows in own.values() for row in rows]
    return rows + [row for row in advertised if not own.get(label_of(row.schedd))] or None
