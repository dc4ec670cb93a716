"""What a mail quotes beside log lines, such as a backtrace. It names no job."""

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.reader import Reader
from condortop.parsers.notes import NOTE_SHAPES, NotesSplitter
from condortop.parsers.record import NOTES
from condortop.parsers.shapes.table import Table

EVIDENCE = Evidence(log=NOTES, shapes=Table(NOTE_SHAPES), reader=Reader, splitter=NotesSplitter)
