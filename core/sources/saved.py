"""Saved logs: sorting files into hosts, and telling logs from mails and from everything else."""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from condortop.core.host import Host
from condortop.core.sources import manifest
from condortop.core.sources.source import Source, failed, local_source
from condortop.parsers import mail, paste
from condortop.parsers.event_log import EVENT_HEADER
from condortop.parsers.header import header
from condortop.parsers.identify import is_structured_event_log, kind_by_name, kinds_of_lines
from condortop.parsers.record import EVENT, NOTES
from condortop.parsers.stamps import DAY, LocalZone, StampReader
from condortop.remote.errors import SourceError
from condortop.remote.files import Found, Saved, gather
from condortop.remote.probe.log import family

LARGEST_PASTE = 16 << 20
_SAMPLE = 1 << 15
_NOT_A_HOST = re.compile(r"(?i)logs?|var|(?:ht)?condor|lib|srv|home|execute|spool|\.+")
NO_LINES = "has no HTCondor log line in it; give a daemon's log, a job's event log, or a mail that quotes them"


def open_paths(paths: list[str], follow: bool = False) -> list[Source]:
    sources: list[Source] = []
    groups: dict[tuple[str, str], list[Found]] = defaultdict(list)
    facts: dict[str, dict[str, Any]] = {}
    files = [path for path in paths if os.path.isfile(path)]
    folders = [path for path in paths if os.path.isdir(path)]
    siblings = Counter(map(os.path.dirname, files))
    several = len(folders) + sum(count > 1 for count in siblings.values()) > 1
    for path in paths:
        try:
            found, problems = gather(path)
            facts.update(manifest.hosts_of(found))
        except OSError as error:
            found, problems = [], [f"{error.strerror}; check its permissions"]
        except SourceError as error:
            found, problems = [], [str(error)]
        if problems:
            more = f" (and {len(problems) - 1} more)" * (len(problems) > 1)
            sources.append(failed(path, problems[0] + more))
        elif not found:
            sources.append(failed(path, "is empty"))
        # Files named one by one are one host's if they lie together.
        # Of several folders each is a host, as a folder's subfolders are.
        folder = path if path in folders else os.path.dirname(path) if siblings[os.path.dirname(path)] > 1 else ""
        own_host = os.path.basename(os.path.abspath(folder)) if folder and several else ""
        together = path in files and siblings[os.path.dirname(path)] > 1
        top = os.path.dirname(path) or "." if together else path
        for file in found:
            if host := _host_in((own_host, *file.folders)):
                groups["", host].append(file)
            elif not manifest.is_part(file, found):
                groups[top, ""].append(file)
    for key in [key for key in groups if key[0]]:
        group = groups.pop(key)
        for host, file in _by_heading(group[0]) if len(group) == 1 else _by_name(group):
            groups[("", host) if host else key].append(file)
    latest = _latest([file for group in groups.values() for file in group])
    opened: list[Source] = []
    for (top, name), group in sorted(groups.items()):
        own = facts.get(name, {"latest": latest})
        name = own.get("name") or name or ("stdin" if top == "-" else os.path.basename(os.path.abspath(top)))
        if any(source.host.name == name for source in (*opened, *sources)):
            name = top or name + "/"
        watched = bool(top and os.path.isdir(top) and top in paths) or not top
        site = _site(group, own, watched)
        if site.named:
            opened.append(local_source(Host(name, loose=own.get("loose", bool(top)), facts=dict(own)), site))
        elif top and (top in files or top == "-"):
            sources.append(failed(name, _why_empty(group[0])))
    for empty in (sub for folder in folders for sub in sorted(Path(folder).glob("[!.]*"))) if follow else ():
        if empty.is_dir() and os.access(empty, os.R_OK) and not any(empty.iterdir()) and _host_in([empty.name]):
            site = Saved()
            site.folders.append(str(empty.absolute()))  # a host whose logs are yet to come
            opened.append(local_source(Host(empty.name), site))
    if not opened and not sources:
        sources = [failed(path, NO_LINES) for path in paths]
    return opened + sources


def _host_in(folders: Sequence[str]) -> str:
    return next((name for name in reversed(folders) if not _NOT_A_HOST.fullmatch(name)), "")


def _by_heading(file: Found) -> list[tuple[str, Found]]:
    """A paste of `tail ep*/StartLog` or `grep -r`, cut up by the hosts in its paths."""
    texts: dict[str, str] = defaultdict(str)
    if re.search(rb"(?m)^(?:==> \S*/|[^\s:]+/\w+Log)", file.read(_SAMPLE)):
        data = file.read(LARGEST_PASTE + 1)
        for folder, text in paste.by_folder(mail.plain_text(data) if len(data) <= LARGEST_PASTE else "").items():
            texts[_host_in(folder.split("/"))] += text + "\n"
    if len(texts.keys() - {""}) < 2:
        return [("", file)]
    return [
        (host, replace(file, folder=f"{file.path}/{host}", name="paste", data=text.encode()))
        for host, text in texts.items()
        if host or re.search(r"\d\d:\d\d:\d\d", text)
    ]


def _by_name(files: list[Found]) -> Iterator[tuple[str, Found]]:
    """Each file with its host, where one folder has an archive for each host, or hosts in its files' names."""
    stems = {
        file.archive: re.sub(r"(?:[-_.]logs?)?(?:\.(?:tar|t?gz|zip|xz|bz2))+$", "", file.archive) for file in files
    }
    stems = {archive: stem for archive, stem in stems.items() if stem and not kind_by_name(stem)}
    # One host has one startd, and its second schedd stands beside a plain SchedLog.
    affixes: dict[str, set[str]] = defaultdict(set)
    for file in files:
        name = family(file.name.removesuffix(".txt").removesuffix(".log"))[0]
        if found := re.fullmatch(r"(?:(.+)[-_.])?(S(?:tart|ched|hadow)Log|MasterLog)(?:\.old)?(?:[-_.](.+))?", name):
            affixes[found[2]].add(found[1] or found[3] or "")
    apart = any(len(found) > 1 and all(re.match("[A-Za-z]", affix) for affix in found) for found in affixes.values())
    hosts = sorted(filter(None, set().union(*affixes.values())), key=len, reverse=True) if apart else []
    for file in files:
        if len(stems) > 1 and file.archive in stems:
            yield stems[file.archive], file
            continue
        hits = (re.search(rf"^({re.escape(host)})[-_.]|[-_.]({re.escape(host)})(?=\.|$)", file.name) for host in hosts)
        if hit := next(filter(None, hits), None):
            host, name = hit[1] or hit[2], file.name[: hit.start()] + file.name[hit.end() :]
            data = Path(file.path).read_bytes() if file.data is None else file.data
            name = re.sub(r"(?<=.)\.(?:txt|log)$", "", name)
            yield host, replace(file, folder=f"{file.folder}/{host}", name=name, data=data)
        else:
            yield "", file


def _why_empty(file: Found) -> str:
    sample = file.read(LARGEST_PASTE + 1)
    if sample[:2] in (b"\xff\xfe", b"\xfe\xff") or b"\0" in sample[:2]:
        return "is not UTF-8 text (UTF-16?); save it as UTF-8"
    if len(sample) > LARGEST_PASTE:
        return (
            f"is no plain log, and mails are read only up to {LARGEST_PASTE >> 20} MiB; cut out the part with the logs"
        )
    return NO_LINES


def _site(files: list[Found], facts: dict[str, Any], watched: bool) -> Saved:
    site = Saved(facts)
    for file in files:
        base = family(file.name)[0]
        sample = file.read(_SAMPLE).decode("utf-8-sig", "replace")
        kind = kind_by_name(base)
        plain = _plain_log(sample, kind)
        if not plain and kind and len(file.read(LARGEST_PASTE + 1)) > LARGEST_PASTE:
            plain = kind  # no paste is this long, whatever its first lines look like
        if plain:
            site.named.setdefault(f"{file.folder}/{base}", plain)
            if file.data is not None:
                site.disk.memory[file.path] = file.data, file.mtime
            elif watched and file.folder not in site.folders:
                site.folders.append(file.folder)
            continue
        site.disk.hidden.add(file.path)
        data = file.read(LARGEST_PASTE + 1) if "\0\0" not in sample and "\0" not in sample[:4] else b""
        if len(data) <= LARGEST_PASTE and (len(files) == 1 or kind or re.search(r"\d\d:\d\d:\d\d", sample)):
            stamps = StampReader(LocalZone(), facts.get("latest") or file.mtime + 2 * DAY)
            for name, text in paste.extract(mail.plain_text(data), stamps, base if kind else None).items():
                path = f"{file.path}/{name}"
                site.disk.memory[path] = text.encode(), file.mtime
                site.named[path] = kind_by_name(name) or paste.UNKNOWN_LOG
    site.disk.only = None if watched else {file.path for file in files}
    return site


def _plain_log(sample: str, kind: str | None) -> str | None:
    """The kind of log, if the file is one as HTCondor wrote it."""
    if is_structured_event_log(sample):
        return EVENT
    if "m\x1b[K" in sample or ("\r" in sample.strip() and "\n" not in sample):  # grep's colours; old Mac line ends
        return None
    lines = sample.replace("\r\n", "\n").split("\n")
    lines = [line.lstrip("\0\ufeff\ufffd") for line in (lines[:-1] if len(sample) > _SAMPLE // 2 else lines)]
    if kind == NOTES or (kind and not sample.strip()):
        return kind
    others = [line for line in lines if line.strip() not in ("", "...") and not paste.starts_record(line)]
    if len(others) == sum(line.strip() not in ("", "...") for line in lines) or paste.is_quoted(others):
        return None
    if kind:
        return kind
    kinds = kinds_of_lines(lines)
    likeliest, votes = kinds.most_common(1)[0] if kinds else (paste.UNKNOWN_LOG, 0)
    prose = [line for line in others if line[0] not in " \t" and not paste.has_no_header(line)]
    return (
        likeliest
        if votes >= 0.95 * kinds.total() and len(prose) <= (len(lines) - 100) / 50 * (len(lines) > 100)
        else None
    )


def _latest(files: list[Found]) -> float | None:
    """The end of the twelve months in which stamps without a year lie. None to go by each file's own time."""
    stamps = StampReader(LocalZone(), 0)
    dated: list[tuple[float, float]] = []
    undated: list[tuple[float, float]] = []
    texts = []
    for file in files[:200]:
        texts.append(text := file.read(_SAMPLE).decode("utf-8-sig", "replace"))
        stamps.latest = file.mtime + 2 * DAY
        for line in text.split("\n", 40)[:40]:
            event, daemon = EVENT_HEADER.match(line), header().match(line)
            if time := stamps.read(event[4]) if event else stamps.read(daemon[1]) if daemon else None:
                (undated if stamps.yearless else dated).append((time, file.mtime))
                break
    if dated:
        return max(dated)[0] + 180 * DAY
    if sent := max(filter(None, map(mail.last_sent, texts)), default=None):
        return sent + 2 * DAY
    if any(mtime - time < 30 * DAY for time, mtime in undated):  # the file times are the logs' own, not a copy's
        return None
    if built := max(filter(None, map(mail.last_built, texts)), default=None):
        return built + 364 * DAY
    return undated[0][0] + 180 * DAY if undated else None
