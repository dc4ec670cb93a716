"""Ads: a job's own, one in the epoch history for each attempt, and one in a startd's history for each starter."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from condortop.core.evidence.ad_runs import AdRun, run_in, standing_in
from condortop.core.evidence.error_file import ErrorFile
from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import Leads
from condortop.core.evidence.reader import Reader, Wanted
from condortop.core.evidence.span import Role, Span
from condortop.core.host import Host, LogInfo
from condortop.core.need import Need
from condortop.parsers.record import AD, Origin, Record
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.tools.ad_log import EPOCH_AD, JOB_AD, STARTD_AD, AdSplitter
from condortop.parsers.tools.analysis import Analysis
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.grid_ids import global_job, grid_job, local_id
from condortop.parsers.user_input.selectors import JobSelector

FAR_ADS = "FarAds"
"""The name of the ads that a host got from a schedd on another machine."""
_LINKING = frozenset(("RoutedFromJobId", "RoutedToJobId", "GridJobId", "SubmitterGlobalJobId"))


@dataclass(eq=False, slots=True)
class Dossier(Span):
    """All that one source of ads says of one job, and what the ads led to. Its marks tell of a hold or a removal."""

    job_ad: Record | None = None
    """The newest."""
    last_run: AdRun | None = None
    """As the job's own ad tells it."""
    epochs: dict[float, AdRun] = field(default_factory=dict)
    starters: dict[float, AdRun] = field(default_factory=dict)
    """Both are by the time at which the run's shadow began."""
    error_file: ErrorFile | None = None
    analysis: Analysis | None = None
    """Of an idle job, or of one with the same requirements."""

    @property
    def runs(self) -> list[AdRun]:
        """As the access point saw them. An epoch ad says more of a run than the job's ad does later."""
        return list({run.began: run for run in [self.last_run, *self.epochs.values()] if run}.values())

    @property
    def ad(self) -> Ad:
        """The job's own ad, or else any that there is."""
        return Ad((self.job_ad or self.last).given or {})


class AdReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._dossiers: dict[tuple[str | None, str], Dossier] = {}

    def read(self, record: Record, kind: ShapeName) -> None:
        key = _key(record)
        if key not in self._dossiers:
            self._dossiers[key] = Dossier(self.origin, Role.ADS, record, record, record.job)
        dossier = self._dossiers[key]
        if kind == "job-ad":
            known = dossier.job_ad
            if known and (known.time > record.time or known.text == record.text):
                return
            dossier.job_ad, dossier.last_run = record, run_in(record)
            dossier.marks = standing_in(record)
            self.links.update(_links_in(record))
        elif run := run_in(record):
            runs = dossier.epochs if kind == "epoch-ad" else dossier.starters
            runs[run.began] = run
        if record.time >= dossier.last.time:
            dossier.last = record
        self.touched[dossier] = None

    def forget(self, span: Span) -> None:
        self._dossiers.pop(_key(span.first), None)


def _links_in(record: Record) -> Iterator[tuple[str, str]]:
    ad = Ad(record.given or {})
    if _LINKING.isdisjoint(ad.attributes) or not record.job:
        return
    original, copy = local_id(ad.text("RoutedFromJobId")), local_id(ad.text("RoutedToJobId"))
    yield from ((record.job, other) for other in (original, copy) if other)
    if there := grid_job(ad.text("GridJobId")):
        yield record.job, there.id
    if submitter := global_job(ad.text("SubmitterGlobalJobId")):
        yield original or record.job, submitter.id  # a routed copy inherits the attribute


def _key(record: Record) -> tuple[str | None, str]:
    """Ids are used again, by other schedds and after a queue is wiped. A GlobalJobId is not."""
    return record.job, Ad(record.given or {}).text("GlobalJobId")


class AdLeads(Leads):
    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterable[Need]:
        """No line of an ad holds the job's id, so a saved file is read whole."""
        return [Need(log.origin, most=None)]


EVIDENCE = Evidence(
    log=AD,
    shapes=ShapeTable([JOB_AD, EPOCH_AD, STARTD_AD]),
    reader=AdReader,
    splitter=AdSplitter,
    leads=AdLeads(),
)
