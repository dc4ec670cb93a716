"""Logs of any size: the packaged recording over and over, each round with fresh job ids, pids and times."""

from __future__ import annotations

import random
import re
import string
import tarfile
import time
from calendar import timegm
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from operator import itemgetter
from pathlib import Path

MB = 1_000_000
ROUND = 600
"""Seconds that the recording lasts."""
CLUSTERS_A_ROUND = 25
ROTATE_AT = 64 * MB
STAMP = "%m/%d/%y %H:%M:%S"
ONE_HOST = {"ap1": "ap1", "ep1": "ap1"}
THREE_HOSTS = {"ap1": "ap1", "ep1": "ep1", "ep2": "ep2"}
"""Each recorded host, and the host that it becomes."""

_ADDRESSES = {"ap1": b"10.77.0.11", "ep1": b"10.77.0.13", "ep2": b"10.77.0.14"}
_FOUR_LOGS = re.compile(r"SchedLog|ShadowLog|StartLog|StarterLog\.slot[\d_]+")
_STAMP = rb"\d\d/\d\d/\d\d \d\d:\d\d:\d\d"
_FIELD = re.compile(
    rb"(?P<stamp>%s)|(?<![\w.-])(?P<cluster>[1-9]\d?)(?=\.(?:0|-1|[1-9]\d?)(?!\.?\w))"
    rb"|(?i:pid[ :=]+|\) \(|process |dir_)(?P<pid>\d{4})\b" % _STAMP
)


def cluster(recorded: int, number: int) -> int:
    """A recorded cluster's id in one round."""
    return 480_000 + number * CLUSTERS_A_ROUND + recorded


def pid(recorded: int, number: int) -> int:
    return 1000 + (recorded + number * 2000) % 4_000_000


@cache
def _recording() -> dict[tuple[str, str], bytes]:
    with (
        files("condortop.core.sources").joinpath("demo.tar.xz").open("rb") as file,
        tarfile.open(fileobj=file) as archive,
    ):
        members = {tuple(member.name.split("/")[-2:]): archive.extractfile(member) for member in archive}
        return {key: member.read() for key, member in members.items() if member and _FOUR_LOGS.fullmatch(key[-1])}


def _second(stamp: bytes) -> int:
    """Seconds into the recording, whatever the host's zone."""
    began = _recording()["ap1", "SchedLog"][:17]
    return (_wall(stamp) - _wall(began)) % 3600


@cache
def _wall(stamp: bytes) -> int:
    return timegm(time.strptime(stamp.decode(), STAMP))


class Pool:
    """The four logs of some hosts, in a folder for each."""

    def __init__(self, folder: Path, hosts: dict[str, str]) -> None:
        self.folder, self.hosts = folder, sorted(set(hosts.values()))
        self.rounds = 0
        self.began = int(time.time()) - 30 * 86400
        self._fields: dict[tuple[str, int], int] = {}
        self._templates: dict[Path, tuple[bytes, Callable[[list[bytes]], tuple[bytes, ...]]]] = {}
        for (recorded, name), text in sorted(_recording().items()):
            if recorded in hosts:
                for old, new in hosts.items():
                    text = text.replace(f"{old}.pool".encode(), f"{new}.pool".encode())
                    text = text.replace(_ADDRESSES[old], _ADDRESSES[new])
                self._templates[folder / hosts[recorded] / name] = self._template(text)
        for host in self.hosts:
            (folder / host).mkdir(parents=True, exist_ok=True)

    def _template(self, text: bytes) -> tuple[bytes, Callable[[list[bytes]], tuple[bytes, ...]]]:
        order = []

        def blank(found: re.Match[bytes]) -> bytes:
            kind = str(found.lastgroup)
            value = _second(found[kind]) if kind == "stamp" else int(found[kind])
            order.append(self._fields.setdefault((kind, value), len(self._fields)))
            return found[0].removesuffix(found[kind]) + b"%s"

        return _FIELD.sub(blank, text.replace(b"%", b"%%")), itemgetter(*order)

    def render(self, number: int) -> dict[Path, bytes]:
        fresh: dict[str, Callable[[int, int], object]] = {"cluster": cluster, "pid": pid, "stamp": self._stamp}
        values = [str(fresh[kind](value, number)).encode() for kind, value in self._fields]
        return {path: text % pick(values) for path, (text, pick) in self._templates.items()}

    def _stamp(self, second: int, number: int) -> str:
        return time.strftime(STAMP, time.localtime(self.began + number * ROUND + second))

    def fill(self, size: int) -> Pool:
        """Write whole rounds until the logs hold about so many bytes."""
        while size > 0:
            for path, text in self.render(self.rounds).items():
                size -= self.append(path, text)
            self.rounds += 1
        return self

    def chatter(self, lines: int) -> None:
        """Add lines that are no job's to the round just written."""
        path = self.folder / "ap1" / "SchedLog"
        last = self.render(self.rounds - 1)[path].splitlines(keepends=True)[-1]
        self.append(path, last * lines)

    def mark(self) -> str:
        """Add a line to slot1's story that is like no other, and return a word that only it has."""
        word = "".join(random.choices(string.ascii_lowercase, k=12))
        (path,) = [path for path in self._templates if path.name == "StartLog"]
        self.append(path, f"{self._stamp(ROUND - 5, self.rounds - 1)} slot1: {word}\n".encode())
        return word

    def mark_job(self, job: str) -> str:
        """The same for a job's story."""
        word = "".join(random.choices(string.ascii_lowercase, k=12))
        line = f"{self._stamp(ROUND - 5, self.rounds - 1)} Job {job} {word}\n"
        self.append(self.folder / "ap1" / "SchedLog", line.encode())
        return word

    def append(self, path: Path, text: bytes) -> int:
        if path.exists() and path.stat().st_size > ROTATE_AT:
            suffix = time.strftime("%Y%m%dT%H%M%S", time.localtime(self.began + self.rounds * ROUND))
            path.rename(f"{path}.{suffix}")
        with path.open("ab") as file:
            return file.write(text)

    def next_round(self, batch: int) -> list[dict[Path, bytes]]:
        """The next round in time order, in batches of so many lines, for the caller to append."""
        lines = []
        for path, text in self.render(self.rounds).items():
            stamp = b""
            for line in text.splitlines(keepends=True):
                stamp = max(stamp, line[6:8] + line[:17]) if line[2:3] == b"/" == line[5:6] else stamp
                lines.append((stamp, path, line))
        self.rounds += 1
        lines.sort(key=itemgetter(0))
        batches = []
        for start in range(0, len(lines), batch):
            by_path = defaultdict(list)
            for _, path, line in lines[start : start + batch]:
                by_path[path].append(line)
            batches.append({path: b"".join(some) for path, some in by_path.items()})
        return batches

    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("*/*"))
