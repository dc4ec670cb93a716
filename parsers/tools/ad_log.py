"""A history file, or what condor_q and condor_history print, to one record for each ad."""

from __future__ import annotations

import codecs

from condortop.parsers.logs.splitter import Splitter, without_markup
from condortop.parsers.record import Origin, Record
from condortop.parsers.secrets import mask
from condortop.parsers.shapes.shape import Shape
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.stamps import StampReader
from condortop.parsers.tools.classad import Ad, parse_ads, whole_ads
from condortop.parsers.tools.job_ad import date, id_of, known_part

JOB_AD = Shape("job-ad", "", "The job's ad")
EPOCH_AD = Shape("epoch-ad", "", "Epoch history")
STARTD_AD = Shape("startd-ad", "", "The startd's history")


def ad_record(ad: Ad, origin: Origin, file: str, position: int = 0) -> Record | None:
    """None for an ad that is not a job's, or is of a transfer or of a shadow's start."""
    ad = known_part(ad)
    job_id = id_of(ad)
    if not job_id or ad.text("EpochAdType") not in ("", "EPOCH"):
        return None
    if "StarterExitStatus" in ad.attributes or "BadputCausedByDraining" in ad.attributes:
        shape, time = STARTD_AD, date(ad, "CompletionDate")
    elif "EpochWriteDate" in ad.attributes or "RunInstanceID" in ad.attributes:
        shape, time = EPOCH_AD, date(ad, "EpochWriteDate")
    elif "JobStatus" in ad.attributes:
        shape, time = JOB_AD, date(ad, "EnteredCurrentStatus")
    else:
        return None
    lines = ad.lines()
    text = mask(lines)
    if text != lines:
        ad = parse_ads(text)[0]
    return Record(origin, file, position, 0, time, text, job=job_id, shape=shape, given=ad.attributes)


class AdSplitter(Splitter):
    """Ads are not cut into lines first, as a JSON file may be a single one."""

    def __init__(self, origin: Origin, stamps: StampReader, table: ShapeTable | None = None) -> None:
        super().__init__(origin, stamps, table)
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._rest = ""
        self._position = 0

    def feed(self, file: str, position: int, data: bytes, adjoins: bool = False) -> list[Record]:
        records = self.flush(final=True) if position != self._next else []
        self.file, self._next, self._position = file, position + len(data), position
        ads, self._rest = whole_ads(without_markup(self._rest + self._decoder.decode(data)))
        return records + self._records(ads)

    def flush(self, final: bool = False) -> list[Record]:
        if not final:
            return []
        rest, self._rest = self._rest, ""
        return self._records(parse_ads(rest))

    def _records(self, ads: list[Ad]) -> list[Record]:
        records = []
        for ad in ads:
            self._position += 1
            if record := ad_record(ad, self.origin, self.file, self._position):
                records.append(record)
        return records
