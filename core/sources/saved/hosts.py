"""Which host a saved file is from: its folder says, or its archive, its name, or the lines in it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from condortop.core.sources.saved import prefixed
from condortop.core.sources.saved.found import Found
from condortop.core.sources.saved.host_files import LARGEST_PASTE, TIME_OF_DAY
from condortop.core.sources.saved.kinds import sample_of
from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.paste import lines as pasted
from condortop.parsers.paste import mail
from condortop.remote.probe import prefix
from condortop.remote.probe.contents import MOST_UNPACKED
from condortop.remote.probe.rotation import family

Sorted = list[tuple[str, Found]]
"""Each file after its host, or after "" if nothing names one."""

_NOT_A_HOST = re.compile(r"(?i)logs?|var|(?:ht)?condor|lib|srv|home|execute|spool|old|archived?|rotated|\.+")
_ARCHIVE_SUFFIXES = re.compile(r"(?:[-_.]logs?)?(?:\.(?:tar|t?gz|zip|xz|bz2)){1,3}$")
_AFFIXED_LOG = re.compile(r"(?:(.+)[-_.])?(S(?:tart|ched|hadow)Log|MasterLog)(?:\.old)?(?:[-_.](.+))?")
_TEXT_SUFFIX = re.compile(r"(?<=.)\.(?:txt|log)$")
_PATHS_IN_TEXT = re.compile(rb"(?m)^(?:==> \S{0,300}/|[^\s:]{1,300}/\w{1,40}Log)")


def named_by(folders: Sequence[str]) -> str:
    """The innermost folder that can be a host's, as in ep1/var/log/condor."""
    return next((name for name in reversed(folders) if name and not _NOT_A_HOST.fullmatch(name)), "")


def of_loose_files(files: list[Found]) -> Sorted:
    """For files whose folders name no host. A file with the lines of several hosts is cut up."""
    for attempt in _by_archive, _by_file_name, _by_lines:
        found = list(attempt(files))
        if len({host for host, _ in found if host}) > 1:
            return found
    return [("", file) for file in files]


def _by_archive(files: list[Found]) -> Iterator[tuple[str, Found]]:
    """ap1.tar.gz beside ep1-logs.zip."""
    for file in files:
        stem = _ARCHIVE_SUFFIXES.sub("", file.archive)
        yield ("" if kind_by_name(stem) else stem), file


def _by_file_name(files: list[Found]) -> Iterator[tuple[str, Found]]:
    """ep1-StartLog beside ep2-StartLog, or StartLog.ep1.txt beside StartLog.ep2.txt."""
    longest_first = sorted(_hosts_in_names(files), key=len, reverse=True)
    if not longest_first:
        return
    hosts = "|".join(map(re.escape, longest_first))
    affix = re.compile(rf"^({hosts})[-_.]|[-_.]({hosts})(?=\.|$)")
    for file in files:
        if found := affix.search(file.name):
            host, name = found[1] or found[2], _TEXT_SUFFIX.sub("", affix.sub("", file.name, count=1))
            yield host, _in_memory(file, host, name, file.read(MOST_UNPACKED))
        else:
            yield "", file


def _hosts_in_names(files: list[Found]) -> set[str]:
    affixes: dict[str, set[str]] = defaultdict(set)
    for file in files:
        if found := _AFFIXED_LOG.fullmatch(family(_TEXT_SUFFIX.sub("", file.name))):
            affixes[found[2]].add(found[1] or found[3] or "")
    # One host has one startd, and its second schedd stands beside a plain SchedLog.
    for of_one_log in affixes.values():
        if len(of_one_log) > 1 and all(re.match("[A-Za-z]", affix) for affix in of_one_log):
            return set().union(*affixes.values()) - {""}
    return set()


def _by_lines(files: list[Found]) -> Iterator[tuple[str, Found]]:
    """The output of pdsh, of docker compose or of a syslog server, or that of `tail ep*/StartLog` or `grep -r`."""
    for file in files:
        texts = _texts_by_host(file)
        if len(texts) < 2:
            yield next(iter(texts), ""), file
            continue
        name = file.name if kind_by_name(sample_of(file).name) else "paste"
        for host, text in texts.items():
            yield host, _in_memory(file, host, name, text.encode(errors="replace"))


def _texts_by_host(file: Found) -> dict[str, str]:
    sample = file.sample()
    has_paths = _PATHS_IN_TEXT.search(sample)
    if not has_paths and (prefix.is_clean(sample) or not _names_hosts(sample)):
        return {}
    # A log of any size may have a prefix, but no mail is that large.
    shared = prefix.of_file(sample)
    data = file.read(MOST_UNPACKED if shared else LARGEST_PASTE + 1)
    if not shared and len(data) > LARGEST_PASTE:
        return {}
    lines: dict[str, list[str]] = defaultdict(list)
    if has_paths:
        for folder, line in pasted.with_folders(mail.plain_text(data)):
            lines[named_by(folder.split("/"))].append(line)
    else:
        for host, line in prefixed.with_hosts(mail.plain_text(data)):
            lines[host].append(line)
    texts = {host: "\n".join(own) + "\n" for host, own in lines.items()}
    return {host: text for host, text in texts.items() if host or TIME_OF_DAY.search(text)}


def _names_hosts(sample: bytes) -> bool:
    return any(host for host, _ in prefixed.with_hosts(sample.decode("utf-8-sig", "replace")))


def _in_memory(file: Found, host: str, name: str, data: bytes) -> Found:
    return replace(
        file,
        folder=f"{file.path}/{host}" if name == "paste" else f"{file.folder}/{host}",
        name=name,
        data=data,
        opening=None,
    )
