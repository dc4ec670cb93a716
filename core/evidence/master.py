"""MasterLog names no job. It tells when the other daemons started, stopped and died."""

from collections.abc import Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    NoLeads,
    Window,
    last_version,
    this_life,
)
from condortop.core.evidence.reader import DaemonReader
from condortop.core.host import LogInfo
from condortop.core.need import Need
from condortop.parsers.record import MASTER
from condortop.parsers.shapes.table import table_for


class MasterLeads(NoLeads):
    def before_window(self, log: LogInfo, window: Window) -> Iterator[Need]:
        yield last_version(log, window)
        yield this_life(log, window, "_OFF", "Reconfiguring all", "Cannot execute", "no executable path")


EVIDENCE = Evidence(log=MASTER, shapes=table_for(MASTER), reader=DaemonReader, leads=MasterLeads())
