"""A story made of records as they come, for a slot or a whole log."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.give_way import giving_way
from condortop.core.line import Line
from condortop.core.snapshot import Story
from condortop.core.story.builder import MOST_LINES, StoryBuilder
from condortop.core.views.view import View
from condortop.parsers.record import START, STARTER, Record


class Tail:
    def __init__(self, view: View) -> None:
        self.view = view
        self.own = False
        """Whether any line was the slot's own."""
        self._waiting: list[tuple[Record, str]] = []
        self._builder = StoryBuilder(view.model.clocks, view.follow, view.scope)
        self._story: Story | None = None
        self._undivided = 0
        """Lines added before their jobs were known."""

    def extend(self, records: Iterable[Record], why: str) -> None:
        self._waiting += [(record, why) for record in records]
        if self.view.follow and not self.view.on_lines and len(self._waiting) > 2 * MOST_LINES:
            self.trim()

    def trim(self) -> None:
        over = max(len(self._waiting) - MOST_LINES, 0)
        self._builder.dropped += over
        del self._waiting[:over]

    def story(self, jobs: list[Job], empty: dict[str, str]) -> Story:
        view, clocks = self.view, self.view.model.clocks
        if self._builder.clocks.steps != clocks.steps:
            told = sorted(self._story.lines if self._story else (), key=lambda line: line.key[2])
            self._waiting[:0] = [(line.record, line.why) for line in told]
            dropped, self._builder = self._builder.dropped, StoryBuilder(clocks, view.follow, view.scope)
            self._builder.dropped = dropped
        spans = [(span, job.id) for job in giving_way(jobs) for attempt in job.attempts for span in attempt.spans]
        dividers = {span.find("job-id"): job for span, job in spans if span.origin.kind == START}
        dividers |= {span.first: job for span, job in spans if span.origin.kind == STARTER}
        fresh = self._add_waiting(dividers)
        if view.on_lines and fresh:
            view.on_lines(fresh)
        self._story = self._builder.story(jobs, empty)
        # A starter names its job some lines after it begins.
        if view.follow:
            for line in self._story.shown[-300 - self._undivided :]:
                line.divider = dividers.get(line.record, line.divider)
        self._undivided = 0
        return self._story

    def newer(self) -> Story | None:
        """With the waiting lines, but no new claim events."""
        if not (self._story and self._waiting):
            return None
        self._undivided += len(self._add_waiting({}))
        self._story = replace(self._builder.story([], self._story.empty), events=self._story.events)
        return self._story

    def _add_waiting(self, dividers: dict[Record | None, str]) -> list[Line]:
        for record, why in giving_way(self._waiting):
            rank = 1 if record.origin.kind == STARTER else 0  # within a second, the startd acts first
            self._builder.add(record, why, rank=rank, divider=dividers.pop(record, ""))
        self._waiting = []
        return self._builder.settle()
