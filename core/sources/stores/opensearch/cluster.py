"""An `opensearch://` source: it connects, turns into its hosts, and keeps their status."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

from condortop.core.host import CONNECTING, FAILED, LOST, OK, Host
from condortop.core.installer import install_command
from condortop.core.sources.source import Central, Keeper, Source
from condortop.core.sources.store import Reads, Store
from condortop.core.sources.stores.opensearch.catalog import ShippedHost, field_names, usable_fields
from condortop.core.sources.stores.opensearch.dispatcher import Dispatcher, in_thread
from condortop.core.sources.stores.opensearch.index import Index
from condortop.core.sources.stores.opensearch.settings import Fields, OpenSearchSettings, address
from condortop.core.sources.stores.opensearch.store import OpenSearchStore
from condortop.parsers.errors import UsageError
from condortop.remote.errors import SourceError

if TYPE_CHECKING:
    from condortop.core.sources.stores.opensearch.client import Client

POLL = 2.0
RETRY = 5.0


def open_cluster(url: str, settings: OpenSearchSettings | None) -> Source:
    cluster = Cluster(url, (settings or OpenSearchSettings()).with_environment())
    if not find_spec("opensearchpy"):
        raise UsageError(f"reading from OpenSearch needs its client; run: {install_command('opensearch-py')}")
    return Source(cluster.whole, central=cluster)


class Cluster(Central):
    def __init__(self, url: str, settings: OpenSearchSettings) -> None:
        self._address, self._settings = address(url), settings
        self.whole = Host(url, transport="OpenSearch")
        """Stands for all its hosts until they are known."""
        self._hosts = [self.whole]
        self._failed = False
        self._closed = threading.Event()

    def connect(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self.whole.status = CONNECTING
        in_thread(keeper.call, self._greet, self._greeted, partial(self._fail, retry=partial(self.connect, keeper)))

    def _greet(self) -> tuple[Client, Fields, bool]:
        from condortop.core.sources.stores.opensearch.client import Client

        client, fields = Client(self._address, self._settings), self._settings.fields
        fields = usable_fields(fields, client.field_types(field_names(fields)))
        return client, fields, client.allows_expensive_queries(fields.path)

    def _greeted(self, greeting: tuple[Client, Fields, bool]) -> None:
        client, fields, expensive_queries = greeting
        self._dispatcher = Dispatcher(self._keeper.call, client.search, self._note_outcome)
        self._index = Index(fields, expensive_queries, self._dispatcher, self._add_hosts)
        self._index.list_anew()
        if self._keeper.follow:
            self._later(POLL, self._poll)

    def _add_hosts(self, new: list[ShippedHost]) -> None:
        if not self._index.catalog.hosts:
            raise SourceError(
                f"the index holds no HTCondor log: no {self._index.catalog.fields.path} ends in a name such as StartLog"
            )
        # A host that is a source of its own too is read there, where there is more than its logs.
        hosts = [each.host for each in new if not {each.name, each.host.name} & self._keeper.hosts.keys()]
        sources = [Source(host, central=self) for host in hosts]
        if self.whole in self._hosts:
            self._hosts = hosts
            self._keeper.divide(self.whole.name, sources)
        else:
            self._hosts += hosts
            for source in sources:
                self._keeper.add(source)
        for host in self._hosts:
            host.heard = time.time()

    def store(self, host: Host, reads: Reads, follow: bool) -> Store:
        return OpenSearchStore(self._index, host, reads, follow)

    def _poll(self) -> None:
        if self._index.watched:
            self._index.list_anew()
        self._later(POLL, self._poll)

    def _note_outcome(self, error: SourceError | None) -> None:
        if error:
            self._fail(error, self._dispatcher.send)
        elif self._failed:
            self._failed = False
            self._set_status(CONNECTING if self.whole in self._hosts else OK, None)

    def _fail(self, error: SourceError, retry: Callable[[], None]) -> None:
        self._failed, goes_on = True, error.retry and self._keeper.follow
        self._set_status(LOST if goes_on else FAILED, str(error))
        if goes_on:
            self._later(RETRY, retry)

    def _set_status(self, status: str, error: str | None) -> None:
        for host in self._hosts:
            host.status, host.failure = status, error
        self._keeper.version += 1

    def _later(self, seconds: float, action: Callable[[], None]) -> None:
        def wait() -> None:
            if not self._closed.wait(seconds):
                self._keeper.call(action)

        threading.Thread(target=wait, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
