"""From the paths that the user gave to one source for each host."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from condortop.core.host import FAILED, ErrorFiles, Facts, Host
from condortop.core.sources.saved import dag_folder, hosts, job_files, manifest, submit_folder, syslog, year
from condortop.core.sources.saved.followed_folder import FollowedFolder, FollowedSite
from condortop.core.sources.saved.found import Found, Gathered, Skipped
from condortop.core.sources.saved.gather import cannot_be_read
from condortop.core.sources.saved.host_files import NO_LINES, SiteBuilder
from condortop.core.sources.source import Source, failed, local_source
from condortop.remote.errors import SourceError
from condortop.remote.probe.saved import Saved

MakeSource = Callable[[Host, Saved], Source]


@dataclass
class _Group:
    """The files of one host, or the loose files of one path."""

    host: str = ""
    path: str = ""
    """For loose files, which may be of several machines: the path that they came from."""
    watched: bool = True
    """Whether files that appear in its folders later belong to it too."""
    files: list[Found] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    hidden: set[str] = field(default_factory=set)
    """The paths of the jobs' own files, which are no logs."""
    job_files: ErrorFiles | None = None
    followed: str = ""
    """The submit folder on this machine that its files are, if it is followed."""


def open_paths(paths: list[str], follow: bool = False, on_screen: bool = False) -> list[Source]:
    sorter = Sorter(local_source, follow)
    files_beside = Counter(os.path.dirname(path) for path in paths if os.path.isfile(path))
    shared_folders = {folder for folder, count in files_beside.items() if count > 1}
    several_folders = sum(map(os.path.isdir, paths)) + len(shared_folders) > 1
    for path in paths:
        try:
            gathered = dag_folder.gather_with_dag(path)
        except OSError as error:
            sorter.fail(path, cannot_be_read(error.strerror or str(error)))
            continue
        except SourceError as error:
            sorter.fail(path, str(error))
            continue
        # Files named one by one are one host's if they lie together. Of several folders, each is a host.
        folder = path
        if os.path.isfile(path) and os.path.dirname(path) in shared_folders:
            folder = os.path.dirname(path) or "."
        is_named_folder = os.path.isdir(folder) and (folder == path or folder != ".")
        own_host = _last_name(folder) if several_folders and is_named_folder else ""
        is_folder = os.path.isdir(path)
        sorter.add(folder, gathered, own_host, watched=is_folder, may_look_again=(follow or on_screen) and is_folder)
    return sorter.sources() or [failed(path, NO_LINES) for path in paths]


def _last_name(path: str) -> str:
    return "stdin" if path == "-" else os.path.basename(os.path.abspath(path))


class Sorter:
    """Takes the files of each path, and sorts them into hosts."""

    def __init__(self, make_source: MakeSource, follow: bool) -> None:
        self._make_source, self._follow = make_source, follow
        self._groups: dict[tuple[str, str], _Group] = {}
        self._bundled: dict[str, Facts] = {}
        """What a bundle says of each of its hosts, by folder."""
        self._failures: list[Source] = []
        self._empty_folders: list[str] = []

    def fail(self, path: str, reason: str) -> None:
        self._failures.append(failed(path, reason))

    def add(
        self, path: str, gathered: Gathered, own_host: str = "", watched: bool = True, may_look_again: bool = False
    ) -> None:
        """`own_host` is the host of those files whose folders name none."""
        try:
            bundled = manifest.hosts_of(gathered.files)
        except SourceError as error:
            self.fail(path, str(error))
            return
        self._bundled.update(bundled)
        if not bundled:
            gathered = submit_folder.as_one_host(gathered, may_look_again)
            if may_look_again and submit_folder.is_one(gathered.files):
                gathered.empty_folders.clear()  # they await the jobs' files, and are no hosts
                self._group(hosts.named_by((own_host,)), path, watched).followed = path
        if self._follow:
            self._empty_folders += gathered.empty_folders
        if not gathered.files and not gathered.skipped:
            self.fail(path, "is empty")
        for file in syslog.with_headers(gathered.files):
            if not (bundled and file.name in (manifest.NAME, manifest.REPORT)):
                self._group(hosts.named_by((own_host, *file.folders)), path, watched).files.append(file)
        for skipped in gathered.skipped:
            self._group(hosts.named_by((own_host, *skipped.folders)), path, watched).skipped.append(skipped)

    def _group(self, host: str, path: str = "", watched: bool = True) -> _Group:
        if host:
            return self._groups.setdefault(("", host), _Group(host))
        return self._groups.setdefault((path, ""), _Group("", path, watched))

    def sources(self) -> list[Source]:
        for group in self._groups.values():
            self._set_jobs_files_aside(group)
        self._look_for_hosts_in_loose_files()
        latest = year.latest([file for group in self._groups.values() for file in group.files])
        own_facts = Facts(latest=latest) if latest else Facts()
        opened: list[Source] = []
        names = {source.host.name for source in self._failures}
        for _, group in sorted(self._groups.items()):
            facts = self._bundled.get(group.host, own_facts)
            name = facts.get("name") or group.host or _last_name(group.path)
            if name in names:
                name = group.path or name + "/"
            if source := self._open(group, name, facts):
                (opened if source.link else self._failures).append(source)
                names.add(name)
        return opened + self._hosts_to_come() + self._failures

    def _set_jobs_files_aside(self, group: _Group) -> None:
        if group.host in self._bundled:
            group.job_files = job_files.QuotedLines(self._bundled[group.host].get("error_files", []))
            return
        files = group.files
        group.files, group.job_files = submit_folder.split(files)
        group.hidden = {file.path for file in files} - {file.path for file in group.files}
        if group.followed:
            group.job_files = FollowedFolder(group.followed, files)

    def _look_for_hosts_in_loose_files(self) -> None:
        for group in [group for group in self._groups.values() if not group.host]:
            loose, group.files = group.files, []
            for host, file in hosts.of_loose_files(loose):
                own = self._group(host) if host else group
                own.files.append(file)
                own.job_files = own.job_files or group.job_files

    def _open(self, group: _Group, name: str, facts: Facts) -> Source | None:
        site = FollowedSite(dict(facts), group.followed) if group.followed else Saved(dict(facts))
        builder = SiteBuilder(site, group.watched, group.skipped)
        builder.build(group.files)
        site.disk.hidden |= group.hidden
        remarks = builder.remarks()
        if site.named or group.followed:
            loose = facts.get("loose", not group.host)
            host = Host(name, loose=loose, facts=facts.copy(), skipped=remarks, job_files=group.job_files)
            return self._make_source(host, site)
        given_alone = not group.watched and len(group.files) == 1 and not group.files[0].archive
        if given_alone:
            return failed(name, builder.skipped[0].reason if builder.skipped else NO_LINES)
        if builder.skipped:
            return Source(Host(name, status=FAILED, skipped=remarks))
        return None

    def _hosts_to_come(self) -> list[Source]:
        """To one who follows, an empty subfolder is a host whose logs are yet to come."""
        sources = []
        for folder in self._empty_folders:
            if name := hosts.named_by([os.path.basename(folder)]):
                site = Saved()
                site.folders.append(folder)
                sources.append(self._make_source(Host(name), site))
        return sources
