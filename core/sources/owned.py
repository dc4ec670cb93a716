"""Reading the files that a job's ad names. The probe reads one only if it is a regular file of the job's owner."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from condortop.core.sources.probe_client import ProbeClient
from condortop.remote.frames import Reply

MOST_BYTES = 30 << 20
"""Of one file. It must fit in one frame."""
_SECONDS = 15


class OwnedFile(NamedTuple):
    path: str
    owner: str
    most: int
    """How many bytes of its end to bring."""
    jobs: tuple[str, ...] = ()
    """For an event log: only the events of these jobs (`12.0`) and clusters (`12`)."""
    start: int | None = None
    """To bring `most` bytes from this offset instead."""


class FileEnd(NamedTuple):
    data: bytes = b""
    """Secrets are not masked yet."""
    size: int = 0
    """Of the whole file."""
    mtime: float = 0.0
    """On its host's clock."""
    error: str = ""
    """Why it was not read, as a clause such as "it is not a regular file"."""


def read_owned(peer: ProbeClient, files: Sequence[OwnedFile], then: Callable[[list[FileEnd]], None]) -> None:
    """One request for all the files. `then` gets an answer for each, in their order."""
    ends: list[FileEnd] = []

    def answered(frame: Reply, data: bytes) -> None:
        if frame["type"] != "done":
            return
        error = frame.get("error") or ""
        if frame.get("goes_on"):
            ends.append(FileEnd(data, frame.get("size", 0), frame.get("mtime", 0), error))
        else:
            unread = [FileEnd(error=error or "the host gave no answer")] * (len(files) - len(ends))
            then(ends[: len(files)] + unread)

    wanted = [file._replace(most=min(file.most, MOST_BYTES))._asdict() for file in files]
    peer.request("owned", answered, files=wanted, seconds=_SECONDS)
