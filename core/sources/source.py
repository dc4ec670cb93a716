"""From what the user typed to hosts and their links."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from condortop.core.host import FAILED, STANDBY, Host
from condortop.parsers import host_list
from condortop.parsers.errors import UsageError
from condortop.parsers.identify import LOG_NAME
from condortop.remote.errors import SourceError
from condortop.remote.link import Link, LocalLink
from condortop.remote.probe.site import Machine, Site
from condortop.remote.ssh.connection import Prompter, Target

if TYPE_CHECKING:
    from condortop.remote.ssh.dialer import Dialer

MOST_CONNECTED = 1000
"""Past this many, only access points stay connected. Others are connected to when a job or slot of theirs is opened."""

_HOST = r"(?:(?P<user>[\w.\\$][\w.\\@$-]*)@)?(?P<host>\w[\w.-]*|\[[0-9a-fA-F:.]+\])"
_URL = re.compile(rf"ssh://{_HOST}(?::(?P<port>[0-9]{{1,5}}))?(?P<folder>/.*)?", re.A)
_PLAIN = re.compile(rf"{_HOST}(?::(?P<folder>(?:/|[A-Za-z]:[/\\]).*))?", re.A)
_CONTAINER = ("podman://", "docker://", "kubectl://")
_LIKE_A_PATH = re.compile(r"^[.~/]|^[^:]*/|\.(?:log|txt|eml|gz|tgz|xz|tar|zip|old)$", re.I)


@dataclass
class Source:
    host: Host
    link: Callable[[bool], Link] | None = None
    """Makes its link, given whether the user vouches for the name. None if it could not be opened."""
    given: bool = True
    """False for a host that only a log or the collector named."""
    target: Target | None = None
    site: Site | None = None
    """Its logs, if they are on this machine."""


@dataclass
class Ssh:
    """How to reach hosts."""

    config: Path | None = None
    transport: str = "auto"
    sudo: str | None = None
    prompter: Prompter | None = None
    reconnect: bool = False
    used: bool = field(default=False, init=False)

    @cached_property
    def dialer(self) -> Dialer:
        from condortop.remote.ssh.dialer import Dialer

        self.used = True
        return Dialer(self.config, self.transport, self.prompter)

    def source(self, name: str, target: Target, folder: str | None = None) -> Source:
        def link(trusted: bool) -> Link:
            from condortop.remote.stream_link import StreamLink

            to = Target(target.host, target.user, target.port, trusted)
            return StreamLink(partial(self.dialer.connect, to), folder, self.sudo, self.reconnect)

        return Source(Host(name, live=True, facts={"names": [target.host]}), link, target.trusted, target)

    def close(self) -> None:
        if self.used:
            self.dialer.close()


def read_host_list(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            entries = host_list.entries(file.read(host_list.LARGEST_LIST + 1))
    except OSError as error:
        raise UsageError(f"cannot read the host list {path}: {error.strerror}") from None
    except UsageError as error:
        raise UsageError(f"the host list {path} {error}") from None
    if not entries:
        raise UsageError(f"the host list {path} names no host; write one host a line")
    specs = []
    for number, entry in entries:
        beside = os.path.join(os.path.dirname(path), os.path.expanduser(entry))
        try:  # a folder that happens to bear a host's name does not make the host a path
            specs += [beside] if _LIKE_A_PATH.search(entry) and os.path.exists(beside) else _hosts(entry)
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    return specs


def _hosts(spec: str) -> list[str]:
    """A spec that is no existing path, as URLs."""
    urls = []
    for one in host_list.expand(spec):
        if one.startswith(_CONTAINER):
            _container(one, Ssh())  # a mistake is reported with its line of the host list
            urls.append(one)
            continue
        if not one.startswith("ssh://") and (_LIKE_A_PATH.search(one.partition(":")[0]) or LOG_NAME.fullmatch(one)):
            hint = f"for a host of that name, write ssh://{one}" if _PLAIN.fullmatch(one) else "check the path"
            raise UsageError(f"there is no file or folder {one}; {hint}")
        found = _URL.fullmatch(one) or _PLAIN.fullmatch(one)
        if not found or int(found.groupdict().get("port") or 22) not in range(1, 65536):
            raise UsageError(f"{one!r} is no path or host; write one [user@]host[:/log/dir] or ssh://host:port a line")
        user, folder = found["user"], (found["folder"] or "").replace("\\", "/")
        urls.append(
            one
            if found.re is _URL
            else f"ssh://{user + '@' if user else ''}{found['host']}{'/' * (folder[1:2] == ':')}{folder}"
        )
    return urls


def open_sources(specs: Iterable[str], ssh: Ssh, follow: bool = False) -> list[Source]:
    """Connects to nothing yet."""
    paths, urls = [], []
    for spec in specs:
        if spec == "-" or (os.path.lexists(spec) and not spec.startswith("ssh://")):
            paths.append(spec)
        else:
            urls += _hosts(spec)
    if len(urls) > host_list.MOST_HOSTS:
        raise UsageError(f"that is more than {host_list.MOST_HOSTS:,} hosts; use --pool for a pool of that size")
    sources = []
    if paths:
        from condortop.core.sources.saved import open_paths

        sources = open_paths(list(dict.fromkeys(paths)), follow)
    remote = {url: _remote(url, ssh) for url in urls}
    _name_apart(remote, taken={source.host.name for source in sources})
    for source in list(remote.values())[MOST_CONNECTED:]:
        source.host.status = STANDBY
    return sources + list(remote.values())


def _remote(url: str, ssh: Ssh) -> Source:
    found = _URL.fullmatch(url)
    if not found:
        return _container(url, ssh)
    target = Target(found["host"].strip("[]"), found["user"], int(found["port"]) if found["port"] else None)
    return ssh.source(target.host, target, found["folder"] if found["folder"] != "/" else None)


def _container(url: str, ssh: Ssh) -> Source:
    from condortop.core.sources import containers

    container, folder = containers.parse(url)
    return Source(
        Host(container.name, live=True), lambda _: containers.link(container, folder, ssh.sudo, ssh.reconnect)
    )


def _name_apart(sources: dict[str, Source], taken: set[str]) -> None:
    """Of several sources with one name, the one with the shortest URL keeps it. The others go by their URLs."""
    for url in sorted(sources, key=len):
        host = sources[url].host
        if host.name in taken:
            host.name = url.removeprefix("ssh://") if url.removeprefix("ssh://") not in taken else url
        taken.add(host.name)


def this_machine() -> Source | None:
    """None if HTCondor has no logs here."""
    site = Machine(None)
    if not (site.survey()["syslog"] or site.folders or site.named):
        return None
    name = os.uname().nodename.partition(".")[0] if hasattr(os, "uname") else "localhost"
    return local_source(Host(name, live=True), site)


def local_source(host: Host, site: Site) -> Source:
    return Source(host, lambda _: LocalLink(site, host.live), site=site)


def failed(name: str, error: SourceError | str) -> Source:
    return Source(Host(name, status=FAILED, error=str(error)))
