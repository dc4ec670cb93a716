"""All that is known of one machine's present state, for the rules about machines that take no jobs."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.finding import ERROR, Incident
from condortop.core.diagnose.sentence import Words
from condortop.core.evidence.collector import SlotAd
from condortop.core.evidence.reader import DaemonReader
from condortop.core.host import Host
from condortop.parsers.logs.identify import DAEMONS
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import ShapeName


@dataclass(kw_only=True)
class Trouble:
    """One reason why a machine takes no jobs."""

    kind: str
    state: str
    """Follows the machine's name and "has", as in "been draining"."""
    gist: str
    """The state in a word or two."""
    reason: str
    advice: Words
    """`HOST` and `MACHINE` stand for the machine."""
    since: float | None = None
    or_earlier: bool = False
    """Whether it may have begun before `since`."""
    remark: str = ""
    """A further sentence, about this machine alone."""
    evidence: list[Record] = field(default_factory=list)
    evidence_only_dates_it: bool = False
    severity: str = ERROR
    slot: str = ""
    daemon: str = ""
    """The one that does not run."""
    incident: Incident | None = None
    settings: frozenset[str] = frozenset()


@dataclass
class Machine:
    case: Case
    host: Host
    logs: dict[str, DaemonReader]
    """By daemon, such as `startd`."""
    ads: list[SlotAd]
    running: frozenset[str] | None
    """The daemons in its process list, or None if that cannot be told."""

    def of_this_life(self, daemon: str, *kinds: ShapeName) -> list[Record]:
        """The daemon's records of these shapes since it last started."""
        reader = self.logs.get(daemon)
        if not reader:
            return []
        banner = reader.facts.get("banner")
        start = banner.position if banner else -1
        return [record for record in reader.noted(*kinds) if record.position > start and self._has_happened(record)]

    def last(self, daemon: str, kind: ShapeName) -> Record | None:
        record = self.logs[daemon].facts.get(kind) if daemon in self.logs else None
        return record if record and self._has_happened(record) else None

    def last_line(self, daemon: str) -> Record | None:
        recent = self.logs[daemon].recent if daemon in self.logs else None
        return recent[-1] if recent else None

    def _has_happened(self, record: Record) -> bool:
        until = self.case.scope.until
        return not until or self.case.time(record) <= until

    def ads_after(self, record: Record | None) -> list[SlotAd]:
        """Its ads, unless the log has said something newer."""
        if record is None:
            return self.ads
        return [ad for ad in self.ads if ad.heard and ad.heard > self.case.time(record) + 1]


def machines_of(case: Case) -> list[Machine]:
    logs: dict[str, dict[str, DaemonReader]] = defaultdict(dict)
    for reader in case.readers:
        if isinstance(reader, DaemonReader) and reader.origin.kind in DAEMONS:
            logs[reader.origin.host].setdefault(DAEMONS[reader.origin.kind], reader)
    ads: dict[str | None, list[SlotAd]] = defaultdict(list)
    if case.census:
        for ad in case.census.ads:
            ads[case.model.names.source(ad.machine)].append(ad)
    running = {row.name: row.running for row in case.hosts}
    return [
        Machine(case, host, logs[name], ads[name], running.get(name))
        for name, host in case.model.hosts.items()
        if case.has_daemon(name, "startd")
    ]
