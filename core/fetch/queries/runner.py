"""What one view asks of HTCondor's tools and of jobs' own files: what is still out, and what went unanswered."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache

from condortop.core.correlate.model import Model
from condortop.core.evidence.ads import AdReader, Dossier
from condortop.core.host import OK
from condortop.core.sources import queries
from condortop.core.sources.owned import FileEnd, OwnedFile, read_owned
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.record import AD, Origin, Record
from condortop.parsers.tools.ad_log import ad_record
from condortop.parsers.tools.classad import parse_ads

FEW_JOBS = 8
"""So many are looked at one by one, and get every witness in full."""
OnRecords = Callable[[Origin, list[Record]], None]
Answered = Callable[[str, str], None]
"""Takes what a tool printed, and why it failed if it did."""


class Errands:
    def __init__(self, peers: Mapping[str, ProbeClient], model: Model, on_records: OnRecords) -> None:
        """`on_records` is also called with none, whenever an answer has come."""
        self._peers, self.model, self.on_records = peers, model, on_records
        self.closed = False
        self.out = 0
        """How many answers are still awaited."""
        self.notes: dict[Hashable, str] = {}
        """What could not be had, by what it is about, so that a later answer can take its note back."""
        self._versions: dict[Hashable, Hashable] = {}
        self.ads_of = cache(_ads_of)

    def peer_of(self, schedd: str) -> ProbeClient | None:
        """The schedd's host, if it can be asked now."""
        peer = self._peers.get(schedd.rpartition("@")[2])
        return peer if peer and peer.host.live and peer.host.status == OK and peer.host.facts.get("tools") else None

    def is_new(self, subject: Hashable, version: Hashable) -> bool:
        """True only the first time that it is called with this version."""
        known, self._versions[subject] = self._versions.get(subject), version
        return known != version

    def run(self, peer: ProbeClient, argv: list[str], seconds: float, then: Answered, awaited: bool = True) -> None:
        def answered(output: str, error: str) -> None:
            self.out -= awaited
            if not self.closed:
                then(output, error)
                self.on_records(self.ads_of(peer.host.name), [])

        self.out += awaited
        queries.run(peer, argv, seconds, answered)

    def read(self, peer: ProbeClient, files: Sequence[OwnedFile], then: Callable[[list[FileEnd]], None]) -> None:
        def answered(ends: list[FileEnd]) -> None:
            self.out -= 1
            if not self.closed:
                then(ends)
                self.on_records(self.ads_of(peer.host.name), [])

        self.out += 1
        read_owned(peer, files, answered)

    def take_ads(self, host: str, output: str, command: str, keep: Callable[[Record], bool] = bool) -> list[Record]:
        """Give the ads that a command printed to the view."""
        origin = self.ads_of(host)
        records = [record for ad in parse_ads(output) if (record := ad_record(ad, origin, command)) and keep(record)]
        self.on_records(origin, records)
        return records

    def reader(self, host: str) -> AdReader:
        reader = self.model.reader(self.ads_of(host))
        assert isinstance(reader, AdReader)
        return reader

    def amended(self, dossier: Dossier) -> None:
        """Have its job joined again."""
        self.model.reader(dossier.origin).touched[dossier] = None
        self.on_records(dossier.origin, [])


def _ads_of(host: str) -> Origin:
    return Origin(host, "Ads", AD, "Ads", absolute=True)
