"""The one list of the kinds of evidence."""

from __future__ import annotations

import re

from condortop.core.evidence import (
    ads,
    dag_file,
    dagman,
    events,
    gridmanager,
    job_router,
    master,
    negotiator,
    notes,
    schedd,
    shadow,
    startd,
    starter,
)
from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.reader import DaemonReader
from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.shapes.table import table_for

KINDS = (
    schedd.EVIDENCE,
    shadow.EVIDENCE,
    startd.EVIDENCE,
    starter.EVIDENCE,
    events.EVIDENCE,
    negotiator.EVIDENCE,
    master.EVIDENCE,
    gridmanager.EVIDENCE,
    job_router.EVIDENCE,
    notes.EVIDENCE,
    dagman.EVIDENCE,
    dag_file.EVIDENCE,
    ads.EVIDENCE,
)
_BY_LOG = {kind.log: kind for kind in KINDS}
_ANY_DAEMON = Evidence(log="Log", shapes=table_for("Log"), reader=DaemonReader)


def evidence_of(log: str) -> Evidence:
    """The kind with this name. Any other log is read for what every daemon says, such as a crash."""
    return _BY_LOG.get(log, _ANY_DAEMON)


def log_by_file_name(name: str) -> str | None:
    """The kind of evidence that a file with this name holds, if the name tells."""
    for kind in KINDS:
        if kind.file_name and re.fullmatch(kind.file_name, name):
            return kind.log
    return kind_by_name(name)
