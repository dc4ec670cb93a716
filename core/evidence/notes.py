"""What a mail quotes beside log lines, such as a backtrace. It names no job."""

from collections.abc import Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import Leads
from condortop.core.evidence.reader import Reader
from condortop.core.host import Host, LogInfo
from condortop.core.need import Need
from condortop.parsers.logs.notes import NOTE_SHAPES, NotesSplitter
from condortop.parsers.record import NOTES
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.user_input.selectors import JobSelector


class NotesLeads(Leads):
    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterator[Need]:
        yield Need(log.origin)


EVIDENCE = Evidence(
    log=NOTES, shapes=ShapeTable(NOTE_SHAPES), reader=Reader, splitter=NotesSplitter, leads=NotesLeads()
)
