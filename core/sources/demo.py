"""The packaged recording of a real pool, whole or played as if it were happening."""

from __future__ import annotations

import time
from bisect import bisect_right
from collections.abc import Callable
from pathlib import Path
from typing import Any

from condortop.core.sources.source import Source, local_source
from condortop.parsers.header import header
from condortop.parsers.stamps import DAY, StampReader, Zone
from condortop.remote.probe.disk import Stat
from condortop.remote.probe.saved import FileSet, Saved

RECORDING = Path(__file__).with_name("demo.tar.xz")
WORKFLOWS = Path(__file__).with_name("demo-workflows.tar.xz")
"""Two more hosts, with a sweep, a DAG and a drain. They were recorded apart, and end before a replay begins."""
HOPS = Path(__file__).with_name("demo-hops.tar.xz")
"""Three more, with a job that goes through an entry point. They too end before a replay begins."""
_HEAD_START = 0.25
"""The share of the recording that has already happened, so that the first screen is not empty."""


class _Replay(Saved):
    """Logs that have grown only as far as the clock has come."""

    def __init__(self, whole: Saved, clock: Callable[[], float]) -> None:
        super().__init__(whole.facts)
        self.named, self.disk, self._clock = whole.named, _Growing(whole, clock), clock

    def survey(self) -> dict[str, Any]:
        return {key: value for key, value in self.facts.items() if key != "processes"}

    def now(self) -> float:
        return self._clock()

    def processes(self) -> list[list[Any]] | None:
        return super().processes() if self._clock() >= self.facts["now"] else None


class _Growing(FileSet):
    def __init__(self, whole: Saved, clock: Callable[[], float]) -> None:
        super().__init__()
        self.memory, self._clock = whole.disk.memory, clock
        self._stamps = StampReader(Zone(whole.facts["zone"]), whole.facts["now"] + DAY)
        self._seconds: dict[str, list[tuple[float, int]]] = {}

    def seconds(self, path: str) -> list[tuple[float, int]]:
        """Each second of a file, with the offset at which it begins."""
        if path not in self._seconds:
            seconds, offset, stamp = [], 0, ""
            for line in self.memory[path][0].split(b"\n"):
                if (found := header().match(line[:80].decode("ascii", "replace"))) and found[1] != stamp:
                    stamp = found[1]
                    seconds.append((self._stamps.read(stamp) or 0, offset))
                offset += len(line) + 1
            self._seconds[path] = seconds
        return self._seconds[path]

    def scan(self, folder: str) -> dict[str, Stat]:
        found = {}
        for name, stat in super().scan(folder).items():
            seconds = self.seconds(f"{folder}/{name}")
            if past := bisect_right(seconds, (self._clock(), 0)):
                found[name] = stat._replace(size=seconds[past][1]) if past < len(seconds) else stat
        return found


def open_demo(running: bool = False) -> list[Source]:
    from condortop.core.sources.saved import open_paths

    sources, workflows = open_paths([str(RECORDING)]), open_paths([str(WORKFLOWS)])
    workflows += open_paths([str(HOPS)])
    if not running:
        return sources + workflows
    sites = [source.site for source in sources if isinstance(source.site, Saved)]
    began, end = time.monotonic(), sites[0].facts["now"]
    sample = _Growing(sites[0], time.time)
    first = min(sample.seconds(path)[0][0] for path in sample.memory)

    def clock() -> float:
        return float(first + (end - first) * _HEAD_START + time.monotonic() - began)

    replays = [local_source(source.host, _Replay(site, clock)) for source, site in zip(sources, sites, strict=True)]
    return replays + workflows
