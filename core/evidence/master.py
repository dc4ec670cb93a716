"""MasterLog names no job. It tells when the other daemons started, stopped and died."""

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.reader import DaemonReader
from condortop.parsers.record import MASTER
from condortop.parsers.shapes.table import table_for

EVIDENCE = Evidence(log=MASTER, shapes=table_for(MASTER), reader=DaemonReader)
