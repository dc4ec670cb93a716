"""How ads and a job's own files get into a view's model."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache

from condortop.core.correlate.model import Model
from condortop.core.evidence.ads import FAR_ADS, Dossier
from condortop.parsers.address import host_in
from condortop.parsers.record import AD, Origin, Record
from condortop.parsers.tools.ad_log import ad_record
from condortop.parsers.tools.classad import Ad

FEW_JOBS = 8
"""So many are looked at one by one, and get every witness in full."""
OnRecords = Callable[[Origin, list[Record]], None]


class Intake:
    def __init__(self, model: Model, on_records: OnRecords) -> None:
        self.model, self.on_records = model, on_records
        self.notes: dict[Hashable, str] = {}
        """Remarks for the answer, by what they are about, so that a later reply can take one back."""
        self._ads_of = cache(_ads_of)

    def take_ads(
        self, schedd: str, ads: Iterable[Ad], command: str, keep: Callable[[Record], bool] = bool
    ) -> list[Record]:
        """Give the ads that a command printed to the view."""
        return self._take(self._ads_of(host_in(schedd), "Ads"), ads, command, keep)

    def take_far_ads(self, host: str, ads: Iterable[Ad], command: str) -> list[Record]:
        """The same for those that a host got from another machine's schedd."""
        return self._take(self._ads_of(host, FAR_ADS), ads, command, bool)

    def _take(self, origin: Origin, ads: Iterable[Ad], command: str, keep: Callable[[Record], bool]) -> list[Record]:
        records = [record for ad in ads if (record := ad_record(ad, origin, command)) and keep(record)]
        self.on_records(origin, records)
        return records

    def amended(self, dossier: Dossier) -> None:
        """Have its job joined again."""
        self.model.reader(dossier.origin).touched[dossier] = None
        self.on_records(dossier.origin, [])


def _ads_of(host: str, name: str) -> Origin:
    return Origin(host, name, AD, name, absolute=True)
