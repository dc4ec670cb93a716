"""A tally of a large cluster's first runs, to show while all the others are read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from condortop.core.fetch.logs.feed import Feed
from condortop.core.host import LogInfo
from condortop.core.need import START_OF_LOG, Moved, Need, after
from condortop.core.wording import plural
from condortop.parsers.record import SHADOW
from condortop.parsers.user_input.selectors import JobSelector

LARGE_LOG = 1 << 20
"""Bytes of ShadowLog. With fewer, the whole answer comes at once."""
_LINES = 2000
_MOST_RUNS = 500


class FirstTally:
    """It counts runs and not jobs, as one line shows how a run ended, but not what then became of its job."""

    def __init__(self, cluster: JobSelector) -> None:
        self._cluster = cluster
        self._asked: list[tuple[Feed, LogInfo]] = []
        self.text = ""

    def needs(self, feeds: Iterable[Feed]) -> Iterator[Need]:
        """Give only the feeds of the cluster's schedd. These needs go first, as a host answers in order."""
        text = f"Job {self._cluster.cluster}."
        first = after(START_OF_LOG, text)
        for feed in feeds:
            for log in feed.logs:
                if log.origin.kind == SHADOW and log.size > LARGE_LOG and (feed, log) not in self._asked:
                    self._asked.append((feed, log))
                    yield Need(log.origin, first, Moved(first, _LINES), (text,))

    def count(self) -> None:
        """From what has come so far. It looks at each log once."""
        for feed, log in self._asked:
            if not self.text and log.origin.path in feed.store.changed and not feed.streaming:
                self.text = self._of(feed, log)

    def _of(self, feed: Feed, log: LogInfo) -> str:
        ends: Counter[str] = Counter()
        for record in feed.glance(log, _MOST_RUNS):
            if record.is_a("terminated") and self._cluster.has(record.get("job")):
                ends["succeeded" if record.get("code") == "0" else "failed"] += 1
        counts = ", ".join(f"{ends[word]:,} {word}" for word in ("succeeded", "failed") if ends[word])
        return f"Of the first {plural(ends.total(), 'run')} to exit, {counts}." if counts else ""
