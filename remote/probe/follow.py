"""Streaming logs on from a position, each byte once."""

from typing import Any, Dict, Iterator, Optional, Tuple

from .log import File, Log, position, split

Message = Tuple[Dict[str, Any], bytes]
CHUNK = 1 << 17


def data_frame(log: Log, file: File, offset: int, data: bytes, more: bool) -> Message:
    """`after` is where the file before this one ends, so that the client can tell whether it has every byte."""
    header = {"type": "data", "path": log.path, "file": file.name, "at": file.start + offset, "more": more}
    header["mtime"] = file.mtime
    if not offset:
        header["after"] = next((f.end for f in log.files if f.number == file.number - 1), None)
    return header, data


class Progress:
    """How far one log has been sent."""

    def __init__(self, log: Log, start: int, live: bool, older: Optional[int] = None) -> None:
        """`older` is how far an earlier probe had sent the file before the one that `start` is in."""
        self.log, self.live = log, live
        self.number, offset = split(start)
        self.sent = dict([split(older or start), (self.number, offset)])
        """By file. An older file is still watched: a daemon goes on writing to one that was renamed under it."""
        self.backlog_end = log.end
        self._in_gap = False
        self._seen = 0
        """The furthest end that the file being sent has had. A copy made for rotation may lack its last lines."""

    def next_frame(self) -> Optional[Message]:
        files = {file.number: file for file in self.log.files}
        for number in sorted({*files, self.number, self.number + 1}):
            if number in files and (number in self.sent or number > self.number):
                frame = self._read(files[number], self.sent.get(number, 0))
                if frame:
                    return frame
                if number == self.number and files[number].end < self._seen > position(number, self.sent[number]):
                    self._seen = 0
                    return {"type": "gap", "path": self.log.path}, b""
            elif 0 < self.number <= number <= self.log.count and not self._in_gap:
                self._in_gap = True
                return {"type": "gap", "path": self.log.path}, b""
        return None

    def _read(self, file: File, offset: int) -> Optional[Message]:
        limit = file.size if self.live else min(file.size, self.backlog_end - file.start)
        if offset >= limit:
            return None
        data = self.log.read(file, offset, min(CHUNK, limit - offset))
        more = offset + len(data) < limit
        if more or (self.live and file is self.log.files[-1]):  # a half-written line waits for its end
            data = data[: data.rfind(b"\n") + 1] or (data if more else b"")
        if not data:
            return None
        self.number = max(self.number, file.number)
        self._in_gap, self._seen = False, max(self._seen, file.start + limit)
        self.sent = {number: sent for number, sent in self.sent.items() if number >= self.number - 1}
        self.sent[file.number] = offset + len(data)
        return data_frame(self.log, file, offset, data, more)

    @property
    def behind(self) -> bool:
        return position(self.number, self.sent[self.number]) < self.backlog_end


class Follower:
    def __init__(self, request: Dict[str, Any]) -> None:
        self.id: int = request["id"]
        self.live: bool = request["live"]
        self.later: str = request["later"]
        """A pattern for the names of logs that are to be sent whole if they appear."""
        self.progress: Dict[str, Progress] = {}
        self.caught_up = False

    def frames(self) -> Iterator[Message]:
        """One chunk of each log that has any, so that a flood starves no other."""
        waiting = False
        for sending in self.progress.values():
            frame = sending.next_frame()
            if frame:
                waiting = waiting or sending.behind or not self.live
                yield frame
        if not waiting and not self.caught_up:
            self.caught_up = True
            yield {"type": "done", "goes_on": self.live}, b""
