"""A kind of evidence: one sort of witness to what happened to a job."""

from __future__ import annotations

from dataclasses import dataclass, field

from condortop.core.evidence.leads import Leads
from condortop.core.evidence.reader import Reader
from condortop.parsers.logs.daemon_log import DaemonLogSplitter
from condortop.parsers.logs.splitter import Splitter
from condortop.parsers.record import Origin
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.stamps import StampReader


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence:
    """Each module of this folder that describes a kind has one of these, and `kinds.py` lists it."""

    log: str
    """Its name: `Origin.kind`, what `Attempt.of` takes, and a line's `log` in JSON."""
    shapes: ShapeTable
    reader: type[Reader]
    """Ties its records to jobs."""
    splitter: type[Splitter] = DaemonLogSplitter
    """Cuts its text into records."""
    leads: Leads = field(default_factory=Leads)
    """Says what to fetch of it for a job."""
    file_name: str = ""
    """A pattern for the names of its files. The daemons' logs need none, as `parsers.identify` knows them."""

    def new_splitter(self, origin: Origin, stamps: StampReader) -> Splitter:
        return self.splitter(origin, stamps, self.shapes)
