"""A host without Python: the probe runs here, and reads over SFTP."""

from __future__ import annotations

import contextlib
import csv
import errno
import re
import stat
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

from paramiko import SFTPError, SSHException

from condortop.remote.errors import SourceError
from condortop.remote.links.frame_reader import SILENCE
from condortop.remote.probe.disk import Disk, Stat
from condortop.remote.probe.protocol import BEAT
from condortop.remote.probe.server import Emit, Probe, Request
from condortop.remote.probe.site import USUAL_FOLDERS, Site
from condortop.remote.transports.transport import Connection

_POLL = 1.0
_MOST_OUTPUT = 8 << 20
_PS = "ps -A -o pid= -o ppid= -o user= -o stat= -o etime= -o time= -o rss= -o args="
_PS_ROW = re.compile(r"^\s*(\d+)\s+(\d+)\s+(\S+)\s+(\S)\S*\s+([\d:-]+)\s+([\d:-]+)[.\d]*\s+(\d+)\s+(.*)", re.M)


class SftpDisk(Disk):
    def __init__(self, connection: Connection) -> None:
        self._connection, self._sftp = connection, connection.sftp()
        if channel := self._sftp.get_channel():
            channel.settimeout(SILENCE)

    def scan(self, folder: str) -> dict[str, Stat]:
        with self._link_errors():
            files = self._sftp.listdir_attr(folder)
            for file in files:
                if stat.S_ISLNK(file.st_mode or 0):
                    with contextlib.suppress(FileNotFoundError, PermissionError):
                        vars(file).update(vars(self._sftp.stat(f"{folder}/{file.filename}")))
        return {f.filename: Stat(0, f.st_size or 0, f.st_mtime or 0) for f in files if stat.S_ISREG(f.st_mode or 0)}

    def read(self, path: str, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        parts = []
        with self._link_errors(), self._sftp.open(path, "rb") as file, self._link_errors():
            for offset, size in ranges:
                file.seek(offset)
                parts.append(file.read(size))
        return parts

    def ping(self) -> None:
        with contextlib.suppress(OSError), self._link_errors():
            self._sftp.stat("/")

    @contextlib.contextmanager
    def _link_errors(self) -> Iterator[None]:
        """The probe takes an OSError for one file's trouble; a broken link must get past it."""
        try:
            yield
        except (OSError, EOFError, SSHException, SFTPError) as error:
            # paramiko turns the server's refusals into plain OSErrors; its own closed channel gives one too.
            refused = type(error) in (FileNotFoundError, PermissionError, OSError) and "closed" not in str(error)
            if refused and getattr(error, "errno", None) != errno.EBADF:
                raise
            self._connection.close()  # or closing the file would wait as long again
            why = f"no answer for {SILENCE:g} s" if isinstance(error, TimeoutError) else "the connection was lost"
            raise SourceError(f"{why} (SFTP)", retry=True) from error


class SftpSite(Site):
    def __init__(self, disk: SftpDisk, connection: Connection, folder: str | None) -> None:
        super().__init__(disk)
        self._connection, self._folder = connection, folder

    def survey(self) -> dict[str, Any]:
        told = "" if self._folder else self._output("condor_config_val LOG").strip().rpartition("\n")[2]
        candidates = [self._folder] if self._folder else filter(None, [told.replace("\\", "/"), *USUAL_FOLDERS])
        # OpenSSH for Windows writes C:\condor as /C:/condor.
        self.pick_folder([re.sub("^(?=[A-Za-z]:)", "/", folder).rstrip("/") for folder in candidates])
        if self._folder and not self.folders:
            self.folders = [self._folder]  # so that the error names it
        return {
            "windows": any(re.match("/[A-Za-z]:", folder) for folder in self.folders),
            "reader": "SFTP",
            "only_files": True,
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
    def __init__(self, connection: Connection, folder: str | None, emit: Emit) -> None:
        self._disk, self._beaten = SftpDisk(connection), time.monotonic()
        super().__init__(SftpSite(self._disk, connection, folder), emit, _POLL)

    def follow(self) -> float:
        """Beats only when the host has just answered, as the beat of a probe that runs here proves nothing."""
        wait = super().follow()
        if time.monotonic() - self._beaten > BEAT - _POLL:
            self._disk.ping()
            self._turned = self._beaten = time.monotonic()
            self.beat()
        return wait

    def _on_processes(self, request: Request) -> None:
        # Commands are slow to start on Windows, and on a frozen link they would put off the alarm.
        threading.Thread(target=super()._on_processes, args=(request,), daemon=True).start()
