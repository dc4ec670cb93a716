from datetime import datetime, timezone

from condortop.parsers.logs.daemon_log import DaemonLogSplitter
from condortop.parsers.logs.event_log import EventLogSplitter
from condortop.parsers.record import EVENT, SCHED, Origin
from condortop.parsers.stamps import StampReader, Zone


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp()


def splitter(kind=SCHED, zone=None, latest="2025-06-01", own_format=""):
    stamps = StampReader(zone or Zone(), utc(latest), own_format)
    return (EventLogSplitter if kind == EVENT else DaemonLogSplitter)(Origin("ap1", "/log", kind, kind), stamps)


def parse(text, kind=SCHED, **options):
    reader = splitter(kind, **options)
    return reader.feed(kind, 0, text if isinstance(text, bytes) else text.encode()) + reader.flush(final=True)


def texts(text, kind=SCHED):
    return [record.text for record in parse(text, kind)]
