"""The spans that name no job, indexed by host, slot and time."""

from __future__ import annotations

import math
from collections.abc import Callable, ItemsView, Sequence

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.span import Span

HostAndSlot = tuple[str, str]
"""A host and a slot. The slot is "" where the log does not say."""
MOST_OF_A_SLOT = 2000


class Nameless:
    def __init__(self) -> None:
        self._spans: dict[HostAndSlot, dict[Span, None]] = {}
        self._timelines: dict[HostAndSlot, tuple[Clocks, Timeline[Span]]] = {}

    def items(self) -> ItemsView[HostAndSlot, dict[Span, None]]:
        """Each place's spans, in the order in which they were read."""
        return self._spans.items()

    def add(self, span: Span) -> None:
        place = span.origin.host, span.slot
        spans = self._spans.setdefault(place, {})
        spans[span] = None
        if len(spans) > MOST_OF_A_SLOT:
            del spans[next(iter(spans))]
        self._timelines.pop(place, None)

    def discard(self, span: Span) -> None:
        place = span.origin.host, span.slot
        if span in self._spans.get(place, ()):
            del self._spans[place][span]
            self._timelines.pop(place, None)

    def discard_where(self, unwanted: Callable[[Span], bool]) -> None:
        for span in [span for spans in self._spans.values() for span in spans if unwanted(span)]:
            self.discard(span)

    def begun(
        self, place: HostAndSlot, clocks: Clocks, start: float = -math.inf, end: float = math.inf
    ) -> Sequence[Span]:
        """Those of one place whose first line lies between two times, earliest first."""
        if not self._spans.get(place):
            return ()
        cached = self._timelines.get(place)
        if cached is None or cached[0] is not clocks:
            timeline = Timeline(self._spans[place], lambda span: clocks.time(span.first))
            cached = self._timelines[place] = clocks, timeline
        return cached[1].between(start, end)

    def of_host(self, host: str) -> list[Span]:
        return [span for place, spans in self._spans.items() if place[0] == host for span in spans]
