"""What a view is at while it has no answer yet. Another thread looks, as one step of the model can take seconds."""

from __future__ import annotations

import time
from typing import NamedTuple

from condortop.core.correlate.model import Model
from condortop.core.fetch.logs.feed import Feed
from condortop.core.host import CONNECTING
from condortop.core.sources.runner import Runner
from condortop.core.wording import plural

_LATELY = 0.3


class Progress(NamedTuple):
    doing: str
    done: int = 0
    total: int = 0
    """Of this stage, not of the whole answer. 0 where it is not known."""

    def bar(self, width: int, full: str = "█", empty: str = "░") -> str:
        filled = width * min(self.done, self.total) // (self.total or 1)
        return full * filled + empty * (width - filled)


def progress_of(model: Model, feeds: list[Feed], runner: Runner) -> Progress:
    """For any thread. It copies what it goes through, which the model's thread may be changing."""
    hosts = list(model.hosts.values())
    if parsing := next(filter(None, (feed.parsing for feed in feeds)), None):
        whole = sum(log.size for feed in feeds for log in feed.logs)
        parsed = sum(size for feed in feeds for size in list(feed.parsed.values()))
        return Progress(f"reading {parsing.origin.name} of {parsing.origin.host}", parsed, whole)
    if time.monotonic() - model.joined_at < _LATELY:
        jobs = len(model.spans)
        return Progress(f"joining the lines of {plural(jobs, 'job')}", max(jobs - model.unjoined, 0), jobs)
    if connecting := [host.name for host in hosts if host.status == CONNECTING]:
        return Progress(f"connecting to {_some(connecting)}", len(hosts) - len(connecting), len(hosts))
    if busy := [feed for feed in feeds if feed.busy or (feed.streaming and not feed.current)]:
        names = [feed.client.host.name for feed in busy]
        return Progress(f"searching the logs of {_some(names)}", len(feeds) - len(busy), len(feeds))
    if awaited := runner.awaited:
        return Progress(f"checking {awaited[0].query.what}", runner.asked - len(awaited), runner.asked)
    return Progress("working out the answer")


def _some(names: list[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else plural(len(names), "host")
