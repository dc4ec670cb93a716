"""What the rows share: a scratch folder, an sshd on loopback, and generated logs."""

from __future__ import annotations

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.logs import MB, Pool
from benchmarks.measure import require
from tests.support.sshd import Sshd


@dataclass
class Workbench:
    folder: Path
    sshd: Sshd
    scale: float
    """Of sizes, counts and durations; below 1 for a quick look."""

    def pool(self, hosts: dict[str, str], megabytes: float) -> Pool:
        size = int(megabytes * self.scale * MB)
        has_room = shutil.disk_usage(self.folder).free > 1.1 * size
        require(has_room, f"the logs need {self.size(megabytes)}; set TMPDIR to a folder with room")
        return Pool(Path(tempfile.mkdtemp(dir=self.folder)), hosts).fill(size)

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)

    def size(self, megabytes: float) -> str:
        megabytes *= self.scale
        return f"{megabytes / 1000:g} GB" if megabytes >= 1000 else f"{megabytes:g} MB"


def remote(pool: Pool) -> list[str]:
    """The pool's hosts as sources."""
    return [f"{host}:{pool.folder / host}" for host in pool.hosts]
