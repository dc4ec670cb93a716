"""What a join knows besides a job's own spans."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.host_names import Names
from condortop.core.correlate.join.nameless import Nameless
from condortop.core.host import Host
from condortop.parsers.address import host_in
from condortop.parsers.record import Origin


@dataclass
class Sources:
    hosts: Mapping[str, Host]
    names: Names
    clocks: Clocks
    nameless: Nameless

    def known_as(self, schedd: str, known: Iterable[str]) -> str:
        """The one schedd already seen with this job id that `schedd` can be; else itself."""
        others = set(known)
        if schedd in others:
            return schedd
        fitting = [other for other in others if not self.names.differ(schedd, host_in(other))]
        if len(fitting) == 1 and (fitting[0] or not schedd):
            return fitting[0]
        return schedd

    def is_live(self, origin: Origin) -> bool:
        return origin.host in self.hosts and self.hosts[origin.host].live

    def stamps(self, origin: Origin) -> tuple[float, float]:
        """The first and last stamps of a log, on its host's clock. Zeros for evidence that is no listed file."""
        host = self.hosts.get(origin.host)
        log = host.logs.get(origin.path) if host else None
        return (log.first, log.last) if log else (0, 0)

    def log_begins(self, origin: Origin) -> float:
        first = self.stamps(origin)[0]
        return first + self.clocks.shift(origin, first)

    def log_ends(self, origin: Origin) -> float:
        last = self.stamps(origin)[1]
        return last + self.clocks.shift(origin, last)
