"""Files that a job's ad names. Its owner chose the path, so it may lead to a pipe or to someone else's file."""

import os
import re
import stat
from typing import IO, Any, Dict, List, Tuple

_SEARCHED = 256 << 20
"""How much of an event log's end is searched."""
_BLOCK = 4 << 20
_EVENT_END = b"\n...\n"
_EVENT = re.compile(rb"\d{3} \(0*(\d+)\.0*(-?\d+)\.")


def read_owned(wanted: Dict[str, Any]) -> Tuple[Dict[str, Any], bytes]:
    """What is known of the file, and its last `most` bytes. With `jobs`, of their events alone."""
    try:
        with _open(wanted["path"], wanted["owner"]) as file:
            status = os.fstat(file.fileno())
            if wanted["jobs"] and _EVENT.match(file.read(64) or b""):
                data = _events(file, status.st_size, wanted["jobs"], wanted["most"])
            else:
                start = wanted.get("start")
                file.seek(max(status.st_size - wanted["most"], 0) if start is None else start)
                data = file.read(wanted["most"]) or b""
            return {"size": status.st_size, "mtime": status.st_mtime}, data
    except OSError as error:
        return {"error": error.strerror or str(error)}, b""
    except ValueError:
        return {"error": "it is not a path"}, b""


def _open(path: str, owner: str) -> IO[bytes]:
    if os.name == "nt":
        raise OSError("its owner cannot be checked on Windows")
    import pwd

    try:
        uid = pwd.getpwnam(owner).pw_uid
    except KeyError:
        raise OSError("{} has no account here".format(owner)) from None
    _check(os.stat(path), uid, owner)  # merely opening a device can set it off
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    try:
        _check(os.fstat(descriptor), uid, owner)  # the path may lead elsewhere by now
    except OSError:
        os.close(descriptor)
        raise
    return os.fdopen(descriptor, "rb")


def _check(status: os.stat_result, uid: int, owner: str) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise OSError("it is not a regular file")
    if status.st_uid != uid:
        raise OSError("it does not belong to {}".format(owner))


def _events(file: IO[bytes], size: int, jobs: List[str], most: int) -> bytes:
    """The last events of these jobs and clusters, in a classic event log."""
    ids = {job.encode() for job in jobs}
    headers = {" ({:03d}.".format(int(job.partition(".")[0])).encode() for job in jobs}
    file.seek(max(size - _SEARCHED, 0))
    found, rest = bytearray(), b""
    while file.tell() < size:
        block = file.read(_BLOCK)
        if not block:
            break
        whole, _, rest = (rest[-_BLOCK:] + block).rpartition(_EVENT_END)
        if not any(header in whole for header in headers):
            continue
        for event in whole.split(_EVENT_END):
            # More than one, where a full disk cut an event short and the next follows on its line.
            if any(job[0] in ids or b".".join(job) in ids for job in _EVENT.findall(event)):
                found += event + _EVENT_END
        del found[:-most]
    return bytes(found)
