"""The recipe in docs/architecture.md, followed for the simplest store: lines in a list, with no bytes or offsets."""

from collections import defaultdict

from condortop.core import need as places
from condortop.core.host import OK, Host, LogInfo
from condortop.core.sources.probe_client import kind_of_log, stamp_of
from condortop.core.sources.source import Source
from condortop.core.sources.store import Chunk, Store
from condortop.core.sources.stores.opensearch.words import holds
from condortop.core.views import tracing
from condortop.parsers.record import Origin
from condortop.parsers.stamps import LocalZone, StampReader
from tests.support.logs import read, snapshot_of
from tests.support.runs import NOON, Logs


class ListStore(Store):
    busy = False

    def __init__(self, shelf, host, reads, follow):
        super().__init__(host, reads, follow)
        self.shelf, self.chosen = shelf, defaultdict(set)

    def keep_up(self):
        self.logs = {path: log for path, log in self.host.logs.items() if self.reads(log)}
        self.listed = True

    def index(self, lines, place):
        """Of the first line at a place."""
        match place:
            case places.Edge():
                return 0 if place == places.START_OF_LOG else len(lines)
            case places.At():
                return place.position >> 20
            case places.Stamp():
                return sum(stamp(line) < place.seconds for line in lines)
            case places.Moved():
                return max(self.index(lines, place.place) + place.lines, 0)
            case places.Latest() | places.Earliest():
                choose = max if isinstance(place, places.Latest) else min
                return choose(self.index(lines, each) for each in place.places)
        hits = [number for number, line in enumerate(lines) if holds(place.texts)(line)]
        anchor = self.index(lines, place.place)
        if isinstance(place, places.Before):
            return max((hit for hit in hits if hit < anchor), default=0)
        return min((hit for hit in hits if hit > anchor), default=len(lines))

    def ask(self, log, needs, exactly):
        lines = self.shelf.lines[log.origin.path]
        for need in needs:
            reach = 20 if need.context else 0
            for number in range(self.index(lines, need.start), self.index(lines, need.end) + 1):
                if number < len(lines) and (not need.texts or holds(need.texts)(lines[number])):
                    self.chosen[log].update(range(max(number - reach, 0), min(number + reach + 1, len(lines))))
        self.changed.add(log.origin.path)

    def excerpts(self, log):
        for number in sorted(self.chosen[log]):
            self.shelf.given.add((log.origin.path, number))
            text = self.shelf.lines[log.origin.path][number].encode()
            yield Chunk(log.origin.name, number << 20, text, number - 1 in self.chosen[log], NOON)

    def stream(self, starts, later, listener):
        for path, place in starts.items():
            self.ask(self.logs[path], [places.Need(self.logs[path].origin, place)], exactly=True)
            for chunk in self.excerpts(self.logs[path]):
                listener.chunk(self.logs[path], chunk, more=False)
        self.shelf.keeper.call(lambda: listener.caught_up(lost=False))

    def close(self):
        pass


class Shelf:
    """The `Central`."""

    def __init__(self, files):
        self.lines, self.given = {path: text.splitlines(keepends=True) for path, text in files.items()}, set()

    def connect(self, keeper):
        self.keeper, hosts = keeper, {}
        for path, lines in self.lines.items():
            name, _, file = path.partition("/")
            host = hosts.setdefault(name, Host(name, shipped=True, status=OK, zone_known=True))
            origin = Origin(name, path, kind_of_log(file, ""), file, absolute=True)
            host.logs[path] = LogInfo.without_files(origin)
            host.logs[path].extend(stamp(lines[0]), stamp(lines[-1]), len("".join(lines)))
        keeper.call(lambda: keeper.divide("shelf", [Source(host, central=self) for host in hosts.values()]))

    def store(self, host, reads, follow):
        return ListStore(self, host, reads, follow)

    def close(self):
        pass


def stamp(line):
    return stamp_of(line, StampReader(LocalZone(), NOON))


def told(snapshot):
    lines = [line.text for story in snapshot.stories for line in story.lines]
    return [job.label for job in snapshot.jobs], lines, [finding.summary for finding in snapshot.findings]


def test_a_store_of_text_and_time_alone_gives_what_files_give(tmp_path, monkeypatch):
    monkeypatch.setattr(tracing, "SMALL", 0)
    logs = Logs()
    logs.claim(0)
    for number in range(60):
        at = number * 100
        logs.run(f"{number + 1}.0", at, at + 90, int(number == 30), shadow=400 + number, starter=700 + 2 * number)
    for job, share in ("31.0", 0.3), (None, 1):
        shelf = Shelf(logs.files)
        answer = told(snapshot_of([Source(Host("shelf"), central=shelf)], job))
        assert answer == told(read(tmp_path, logs.files, job))
        assert "ap1#31.0" in answer[0]
        assert len(shelf.given) <= share * sum(map(len, shelf.lines.values()))
