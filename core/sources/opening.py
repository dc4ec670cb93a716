"""From what the user typed to hosts and their links."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from condortop.core.host import STANDBY, Host
from condortop.core.sources import typed
from condortop.core.sources.source import Source, local_source
from condortop.core.sources.stores.opensearch import SCHEMES
from condortop.parsers.user_input import ranges
from condortop.remote.links.link import Link
from condortop.remote.transports.ssh.connection import Prompter, Target

if TYPE_CHECKING:
    from condortop.core.sources.stores.opensearch.settings import OpenSearchSettings
    from condortop.remote.transports.ssh.dialer import Dialer

MOST_CONNECTED = 1000
"""Past this many, only access points stay connected. Others are connected to when a job or slot of theirs is opened."""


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
        from condortop.remote.transports.ssh.dialer import Dialer

        self.used = True
        return Dialer(self.config, self.transport, self.prompter)

    def source(self, name: str, target: Target, folder: str | None = None) -> Source:
        def link(trusted: bool) -> Link:
            from condortop.remote.links.stream_link import StreamLink

            to = Target(target.host, target.user, target.port, trusted)
            return StreamLink(partial(self.dialer.connect, to), folder, self.sudo, self.reconnect)

        return Source(Host(name, live=True, facts={"names": [target.host]}), link, target.trusted, target)

    def load(self) -> None:
        """Logins wait for paramiko. Call this before loading anything that the hosts need not wait for."""
        if self.transport != "ssh":
            from condortop.remote.transports.ssh.loader import load_paramiko

            load_paramiko()

    def close(self) -> None:
        if self.used:
            self.dialer.close()


def open_sources(
    specs: Iterable[str],
    ssh: Ssh,
    follow: bool = False,
    opensearch: OpenSearchSettings | None = None,
    on_screen: bool = False,
) -> list[Source]:
    """Connects to nothing yet."""
    named = dict.fromkeys(source for spec in specs for source in typed.resolve(spec))
    ranges.check_count(len(named))
    paths = [source for source in named if not typed.is_url(source)]
    urls = [source for source in named if typed.is_url(source)]
    sources = []
    if paths:
        from condortop.core.sources.saved import open_paths

        sort = partial(open_paths, paths, follow, on_screen)
        if (follow or on_screen) and len(paths) == 1 and os.path.isdir(paths[0]):
            from condortop.core.sources.new_hosts import watched

            sources = watched(paths[0], sort)
        else:
            sources = sort()
    remote = {url: _remote(url, ssh, opensearch) for url in urls}
    _name_apart(remote, taken={source.host.name for source in sources})
    for source in list(remote.values())[MOST_CONNECTED:]:
        source.host.status = STANDBY
    return sources + list(remote.values())


def _remote(url: str, ssh: Ssh, opensearch: OpenSearchSettings | None) -> Source:
    if url.startswith(SCHEMES):
        from condortop.core.sources.stores.opensearch.cluster import open_cluster

        return open_cluster(url, opensearch)
    found = typed.SSH_URL.fullmatch(url)
    if not found:
        return _container(url, ssh)
    target = Target(found["host"].strip("[]"), found["user"], int(found["port"]) if found["port"] else None)
    folder = found["folder"] if found["folder"] != "/" else None
    return _perhaps_a_log_host(ssh.source(target.host, target, folder), folder, ssh)


def _perhaps_a_log_host(source: Source, folder: str | None, ssh: Ssh) -> Source:
    make_link = source.link
    if folder and make_link:
        from condortop.core.sources.folder_link import FolderLink

        source.link = lambda trusted: FolderLink(make_link(trusted), folder, follow=ssh.reconnect)
    return source


def _container(url: str, ssh: Ssh) -> Source:
    from condortop.core.sources import containers

    container, folder = containers.parse(url)
    source = Source(
        Host(container.name, live=True), lambda _: containers.link(container, folder, ssh.sudo, ssh.reconnect)
    )
    return _perhaps_a_log_host(source, folder, ssh)


def _name_apart(sources: dict[str, Source], taken: set[str]) -> None:
    """Of several sources with one name, the one with the shortest URL keeps it. The others go by their URLs."""
    for url in sorted(sources, key=len):
        host = sources[url].host
        if host.name in taken:
            host.name = url.removeprefix("ssh://") if url.removeprefix("ssh://") not in taken else url
        taken.add(host.name)


def this_machine() -> Source | None:
    """None if HTCondor has no logs here."""
    from condortop.remote.probe.site import Machine

    site = Machine(None)
    if not (site.survey()["syslog"] or site.folders or site.named):
        return None
    name = os.uname().nodename.partition(".")[0] if hasattr(os, "uname") else "localhost"
    return local_source(Host(name, live=True), site)
