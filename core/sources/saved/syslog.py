"""Saved output of syslog or the journal, for daemons with LOG_TO_SYSLOG.

There a line loses HTCondor's header, and gains a time, a host, a program and a pid. The header is made again from
those: a shadow says which job it takes, and a starter's socket is named after its slot.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from condortop.core.sources.saved.found import Found
from condortop.parsers.header import SLOT
from condortop.parsers.labels import JOB_ID
from condortop.parsers.logs.identify import LOG_OF
from condortop.parsers.paste.lines import starts_record
from condortop.parsers.record import SHADOW, STARTER
from condortop.remote.probe import prefix
from condortop.remote.probe.contents import HEAD, MOST_UNPACKED
from condortop.remote.probe.rotation import family, oldest_first

_FORMS = (re.compile(prefix.SYSLOG), re.compile(prefix.RFC_5424))
_ODD_IN_TIME = re.compile(r"^[A-Z][a-z]{2} (?=\d{4}-)|(?<=[.,]\d{6})\d+| (?!UTC)[A-Z]{2,5}$")
"""What `journalctl` may add to a time that HTCondor never writes: a weekday, nanoseconds, a zone's name."""
_TAKES_JOB = re.compile(rf"Initializing an? \w+ shadow for job ({JOB_ID})")
_NAMES_OWN_JOB = re.compile(rf"Job ({JOB_ID}) (?:terminated|going into Hold|is being )")
_SOCKET = re.compile(rf"named socket ({SLOT})_\d+_[0-9a-f]{{4}}(?:_\d+)?$")
_STARTER_OF_SLOT = re.compile(rf"({SLOT})(?:\[[\d.]+\])?: .*successful, Starter (\d+)")
_LINES_TRIED = 20


@dataclass
class _Run:
    """One shadow or starter."""

    job: str = ""
    slot: str = ""
    started: bool = False
    ended: bool = False
    nameless: list[int] = field(default_factory=list)
    """Where its lines lie, for a shadow that took its job before the journal begins."""


@dataclass
class _Machine:
    runs: dict[str, _Run] = field(default_factory=dict)
    lines: list[tuple[str, _Run, str]] = field(default_factory=list)
    """Each after its log and its writer, as a starter's slot is known only later."""

    def add(self, log: str, time: str, pid: str, message: str) -> None:
        run = self._run_of(pid, message)
        header = f"(pid:{pid})"
        if log == SHADOW and not run.job and (named := _NAMES_OWN_JOB.match(message)):
            run.job = named[1]
            for index in run.nameless:
                self.lines[index] = log, run, self.lines[index][2].replace(header, f"({run.job}) ({pid}):", 1)
        if log == SHADOW and (taken := _TAKES_JOB.match(message)):
            header = f"(?.?) ({pid}):" if run.job else header
            run.job = taken[1]
        elif log == SHADOW and run.job:
            header = f"({run.job}) ({pid}):"
        elif log == SHADOW:
            run.nameless.append(len(self.lines))
        elif log == STARTER and (socket := _SOCKET.search(message)):
            run.slot = socket[1]
        elif started := _STARTER_OF_SLOT.match(message):
            self._run_of(started[2], "*").slot = started[1]
        self.lines.append((log, run, f"{time} {header} {message}"))

    def _run_of(self, pid: str, message: str) -> _Run:
        """Pids are reused, so a banner begins a new run."""
        run = self.runs.get(pid)
        starts = "STARTING UP" in message
        if not run or (starts and run.started) or (run.ended and message.startswith("*")):
            run = self.runs[pid] = _Run()
        run.started = run.started or starts
        run.ended = run.ended or "EXITING WITH STATUS" in message
        return run

    def go_on(self, line: str) -> None:
        log, run, _ = self.lines[-1]
        self.lines.append((log, run, line))

    def logs(self) -> dict[str, str]:
        by_name: dict[str, list[str]] = defaultdict(list)
        for log, run, line in self.lines:
            by_name[f"{log}.{run.slot}" if log == STARTER and run.slot else log].append(line)
        return {name: "\n".join(lines) + "\n" for name, lines in by_name.items()}


def with_headers(files: list[Found]) -> Iterator[Found]:
    """The same files, but each that is syslog's gives way to the daemons' logs in it, in a folder for each host."""
    journals: dict[tuple[str, str], dict[str, Found]] = defaultdict(dict)
    for file in files:
        if _is_syslog(file):
            journals[file.folder, family(file.name)][file.name] = file
        else:
            yield file
    for rotated in journals.values():
        in_order = [rotated[name] for name in oldest_first(dict.fromkeys(rotated, b""))]
        machines = _machines(in_order)
        if not machines:
            yield from in_order
        newest = in_order[-1]
        for host, machine in machines.items():
            is_in_own_folder = len(machines) == 1 and bool(newest.folders)
            folders = newest.folders if is_in_own_folder else (*newest.folders, host)
            for name, text in machine.logs().items():
                place = f"{newest.path}/{host}"
                yield replace(newest, folders=folders, folder=place, name=name, data=text.encode(), opening=None)


def _is_syslog(file: Found) -> bool:
    """Lines that still have their own header are an ordinary log behind a prefix."""
    head = file.sample(HEAD).decode("utf-8-sig", "replace")
    if not (head.startswith("-- ") or _split(head.partition("\n")[0])):
        return False
    sample = file.sample()
    lines = [line for line in sample.decode("utf-8-sig", "replace").split("\n") if line[:1] not in " -"]
    first = lines[:-1][:_LINES_TRIED]
    return bool(first) and all(map(_split, first)) and not prefix.of_file(sample)


def _split(line: str) -> re.Match[str] | None:
    return next(filter(None, (form.match(line) for form in _FORMS)), None)


def _machines(files: list[Found]) -> dict[str, _Machine]:
    machines: dict[str, _Machine] = defaultdict(_Machine)
    last, indent = None, ""
    for file in files:
        for line in file.read(MOST_UNPACKED).decode("utf-8-sig", "replace").splitlines():
            if last and line.startswith(indent):  # the journal indents the later lines of a message
                last.go_on(line.removeprefix(indent))
                continue
            last = None
            found = _split(line) if "condor_" in line else None
            log = found and LOG_OF.get(found["program"].removeprefix("condor_").upper())
            if not (found and log and found["pid"]):
                continue
            time, message = _ODD_IN_TIME.sub("", found["time"]), prefix.unescape(line[found.end() :].encode()).decode()
            if starts_record(time + " ") and not starts_record(message):
                last, indent = machines[found["host"]], " " * found.end()
                last.add(log, time, found["pid"], message)
    return machines
