"""A source: a host, and how its logs are reached."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from condortop.core.host import FAILED, Host
from condortop.remote.links.link import Link

if TYPE_CHECKING:
    from condortop.core.sources.store import Reads, Store
    from condortop.remote.errors import SourceError
    from condortop.remote.probe.site import Site
    from condortop.remote.transports.ssh.connection import Target


class Keeper(Protocol):
    """The part of a session that a central store tells of its hosts."""

    follow: bool
    hosts: dict[str, Host]
    version: int

    def add(self, source: Source) -> object: ...

    def divide(self, name: str, sources: list[Source]) -> None: ...

    def call(self, action: Callable[[], None]) -> None: ...


class Central(Protocol):
    """A place to which many hosts ship their logs. No probe runs there."""

    def connect(self, keeper: Keeper) -> None:
        """Start, and return at once. Once its hosts are known, they replace the source."""

    def store(self, host: Host, reads: Reads, follow: bool) -> Store: ...

    def close(self) -> None: ...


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
    central: Central | None = None
    """Where its logs are, if no link leads to them."""


def local_source(host: Host, site: Site) -> Source:
    from condortop.remote.links.local_link import LocalLink

    return Source(host, lambda _: LocalLink(site, host.live), site=site)


def failed(name: str, error: SourceError | str) -> Source:
    return Source(Host(name, status=FAILED, failure=str(error)))
