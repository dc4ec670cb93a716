"""The spans of every job, for fitting the clocks. Only `of` has to unpack those on the shelf."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING

from condortop.core.correlate.clocks.anchors import ExactStart, exact_starts
from condortop.core.evidence.span import Span
from condortop.parsers.record import Origin

if TYPE_CHECKING:
    from condortop.core.correlate.shelf import Shelf


class JobSpans:
    def __init__(self, at_hand: Mapping[str, Collection[Span]], shelf: Shelf | None) -> None:
        self._at_hand, self._shelf = at_hand, shelf
        self.ids = list(at_hand)

    def of(self, job_id: str) -> list[Span]:
        """Those from the shelf are copies, which are not to be kept."""
        return [*self._at_hand[job_id], *(self._shelf.copies(job_id) if self._shelf else ())]

    def logs_of(self, job_id: str) -> frozenset[Origin]:
        logs = [span.origin for span in self._at_hand[job_id]]
        return frozenset(logs + self._shelf.logs_of(job_id) if self._shelf else logs)

    def exact_starts(self) -> Iterator[ExactStart]:
        for job_id, spans in self._at_hand.items():
            for span in spans:
                for record in exact_starts(span):
                    yield span.origin, job_id, record.position, record.time
        if self._shelf:
            yield from self._shelf.exact_starts()
