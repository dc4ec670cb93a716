"""A host without Python: the probe runs here, and reads over SFTP."""

from __future__ import annotations

import contextlib
import csv
import re
import socket
import stat
import time
from collections.abc import Iterator, Sequence
from typing import Any

from paramiko import SFTPError, SSHException

from condortop.remote.errors import SourceError
from condortop.remote.launch import SILENCE
from condortop.remote.link import Deliver
from condortop.remote.probe.disk import Disk, Stat
from condortop.remote.probe.server import Probe
from condortop.remote.probe.site import USUAL_FOLDERS, Site
from condortop.remote.ssh.connection import Connection

_POLL = 1.0
_MOST_OUTPUT = 8 << 20
_PS = "ps -A -o pid= -o ppid= -o user= -o stat= -o etime= -o time= -o rss= -o args="
_PS_ROW = re.compile(r"^\s*(\d+)\s+(\d+)\s+(\S+)\s+(\S)\S*\s+([\d:-]+)\s+([\d:.-]+)\s+(\d+)\s+(.*)", re.M)


class SftpDisk(Disk):
    def __init__(self, connection: Connection) -> None:
        self._sftp = connection.sftp()
        if channel := self._sftp.get_channel():
            channel.settimeout(SILENCE)

    def scan(self, folder: str) -> dict[str, Stat]:
        with _link_errors():
            files = self._sftp.listdir_attr(folder)
        return {f.filename: Stat(0, f.st_size or 0, f.st_mtime or 0) for f in files if stat.S_ISREG(f.st_mode or 0)}

    def read(self, path: str, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        parts = []
        with _link_errors(), self._sftp.open(path, "rb") as file:
            for offset, size in ranges:
                file.seek(offset)
                parts.append(file.read(size))
        return parts


@contextlib.contextmanager
def _link_errors() -> Iterator[None]:
    """The probe takes an OSError for one file's trouble; a broken link must get past it."""
    try:
        yield
    except (FileNotFoundError, PermissionError):
        raise
    except (OSError, EOFError, SSHException, SFTPError) as error:
        why = f"no answer for {SILENCE:g} s" if isinstance(error, socket.timeout) else "the connection was lost"
        raise SourceError(f"{why} (SFTP)", retry=True) from error


class SftpSite(Site):
    def __init__(self, connection: Connection, folder: str | None) -> None:
        super().__init__(SftpDisk(connection))
        self._connection, self._folder = connection, folder
        self._windows = False

    def survey(self) -> dict[str, Any]:
        told = "" if self._folder else self._output("condor_config_val LOG").strip().rpartition("\n")[2]
        candidates = [self._folder] if self._folder else filter(None, [told.replace("\\", "/"), *USUAL_FOLDERS])
        # OpenSSH for Windows writes C:\condor as /C:/condor.
        self.pick_folder([re.sub("^(?=[A-Za-z]:)", "/", folder).rstrip("/") for folder in candidates])
        self._windows = any(re.match("/[A-Za-z]:", folder) for folder in self.folders)
        return {
            "windows": self._windows,
            "reader": "SFTP",
            "missing": "no Python: zone from file times, clock not checked, no condor_q, moved logs not found",
        }

    def processes(self) -> list[list[Any]] | None:
        now = time.time()
        rows = [
            [int(pid), int(ppid), user, state, now - _seconds(age), _seconds(cpu), int(rss) << 10, command.strip()]
            for pid, ppid, user, state, age, cpu, rss, command in _PS_ROW.findall(self._output(_PS))
        ]
        if rows:
            return rows
        tasks = [row for row in csv.reader(self._output("tasklist /fo csv /nh").splitlines()) if len(row) >= 5]
        return [
            [int(pid), 0, "", "S", 0, 0, int(re.sub("[^0-9]", "", memory) or 0) << 10, image]
            for image, pid, _, _, memory, *_ in tasks
            if pid.isdecimal() and image.startswith("condor_")
        ] or None

    def _output(self, command: str) -> str:
        """What one of our fixed commands prints; nothing if the host cannot run it."""
        output = b""
        with contextlib.suppress(SourceError, OSError), contextlib.closing(self._connection.start(command)) as channel:
            while len(output) < _MOST_OUTPUT and (data := channel.recv(1 << 16, SILENCE)):
                output += data
        return output.decode("utf-8", "replace")


def _seconds(elapsed: str) -> float:
    """ps's [[dd-]hh:]mm:ss."""
    parts = [float(part or 0) for part in re.split("[-:]", elapsed)]
    return sum(part * unit for part, unit in zip(reversed(parts), (1, 60, 3600, 86400), strict=False))


class SftpProbe(Probe):
    def __init__(self, connection: Connection, folder: str | None, deliver: Deliver) -> None:
        super().__init__(SftpSite(connection, folder), deliver, _POLL)
