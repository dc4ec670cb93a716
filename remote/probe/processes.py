"""HTCondor's processes, their descendants, and orphans that a job may have left."""

import os
import time
from functools import lru_cache
from typing import Any, Callable, Dict, Iterator, List, NamedTuple, Optional, Sequence, Tuple

_LONGEST_COMMAND = 400
_STATES = {"running": "R", "stopped": "T", "tracing-stop": "T", "zombie": "Z", "disk-sleep": "D"}


class _Seen(NamedTuple):
    pid: int
    ppid: int
    name: str
    detail: Callable[[], Tuple[str, str, float, float, int, str]]
    """User, state, start, CPU seconds, resident bytes, command. Dear, so only asked of the chosen."""


def _cpu_seconds(name: str, times: Sequence[float]) -> float:
    """From its user and system time, and those of its children that have ended.

    A job's short processes are never seen, so they count for their parent. A daemon's children are whole jobs.
    """
    return sum(times[: 2 if name.startswith("condor_") else 4])


def condor_processes(use_psutil: bool = True) -> Optional[List[List[Any]]]:
    """Rows of pid, ppid, then `_Seen.detail`. None where the processes cannot be listed."""
    psutil = _psutil() if use_psutil else None
    if not psutil and not os.path.exists("/proc/self/stat"):
        return None
    everyone = list(_from_psutil(psutil) if psutil else _from_proc())
    children: Dict[int, List[_Seen]] = {}
    for process in everyone:
        children.setdefault(process.ppid, []).append(process)
    reapers = {1} | {process.pid for process in everyone if process.name == "systemd"}
    waiting = [(p, True) for p in everyone if p.ppid in reapers and p.pid not in reapers]
    waiting += [(p, False) for p in everyone if p.name.startswith("condor_")]
    rows: Dict[int, List[Any]] = {}
    while waiting:
        process, orphan = waiting.pop()
        if process.pid in rows:
            continue
        try:
            user, *rest, command = process.detail()
        except Exception:  # gone meanwhile, or not ours to see; psutil's errors are no OSErrors
            continue
        if not (orphan and user == "root"):
            rows[process.pid] = [process.pid, process.ppid, user, *rest, command[:_LONGEST_COMMAND] or process.name]
            waiting += [(child, False) for child in children.get(process.pid, ())]
    return sorted(rows.values())


@lru_cache(maxsize=None)
def _psutil() -> Any:
    try:
        import psutil
    except ImportError:
        return None
    return psutil


def _from_psutil(psutil: Any) -> Iterator[_Seen]:
    for process in psutil.process_iter(["ppid", "name"]):

        def detail(process: Any = process) -> Tuple[str, str, float, float, int, str]:
            with process.oneshot():
                state, cpu = _STATES.get(process.status(), "S"), _cpu_seconds(process.name(), process.cpu_times())
                command = "" if state == "Z" else " ".join(process.cmdline())
                user = _user(process.uids().effective) if os.name == "posix" else process.username()
                return user, state, process.create_time(), cpu, process.memory_info().rss, command

        yield _Seen(process.pid, process.info["ppid"] or 0, process.info["name"] or "", detail)


def _text(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        return file.read(8192).decode("utf-8", "replace")


def _from_proc() -> Iterator[_Seen]:
    tick, page = os.sysconf("SC_CLK_TCK"), os.sysconf("SC_PAGE_SIZE")
    boot = time.time() - float(_text("/proc/uptime").split()[0])
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            name, _, rest = _text("/proc/{}/stat".format(pid)).partition("(")[2].rpartition(") ")
        except OSError:
            continue

        def detail(pid: str = pid, name: str = name, rest: str = rest) -> Tuple[str, str, float, float, int, str]:
            fields = rest.split()  # proc(5), from the third field on
            uid = int(_text("/proc/{}/status".format(pid)).partition("\nUid:")[2].split()[1])
            command = _text("/proc/{}/cmdline".format(pid)).replace("\0", " ").strip()
            start, cpu = boot + int(fields[19]) / tick, _cpu_seconds(name, [int(f) / tick for f in fields[11:15]])
            return _user(uid), fields[0].upper(), start, cpu, int(fields[21]) * page, command

        if rest:
            yield _Seen(int(pid), int(rest.split(None, 2)[1]), name, detail)


@lru_cache(maxsize=None)
def _user(uid: int) -> str:
    import pwd

    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)
