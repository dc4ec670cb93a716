"""GridmanagerLog, one for each user: how a grid-universe job fares on its way to the resource."""

from __future__ import annotations

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.reader import RemarkReader
from condortop.parsers.record import GRIDMANAGER
from condortop.parsers.shapes.table import table_for

EVIDENCE = Evidence(log=GRIDMANAGER, shapes=table_for(GRIDMANAGER), reader=RemarkReader)
