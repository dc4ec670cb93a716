"""StarterLog: one span for each starter, from banner to exit."""

from __future__ import annotations

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.reader import Reader, Wanted
from condortop.core.evidence.span import Role, Span, near
from condortop.parsers.identify import slot_by_name
from condortop.parsers.record import STARTER, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import table_for

# What a forked child, or a starter before its banner, may say too.
_ANYONES = shapes(
    "",
    "banner-rule",
    "before-banner",
    "after-exit",
    "rotation",
    "transfer-error",
    "transfer-detail",
    "disk-full",
)
_OPENING = shapes("before-banner", "banner-rule")


class StarterReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._slot = slot_by_name(origin.name)
        self._running: dict[int | None, Span] = {}
        """By the pid in the header, which old versions leave out."""
        self._strays: list[Record] = []
        self._ended: Span | None = None

    def read(self, record: Record, kind: ShapeName) -> None:
        writer = record.pid
        if writer is None and not record.body and None not in self._running and self._running:
            writer = (record.number("pid") if kind == "crash" else None) or next(reversed(self._running))
        span = self._running.get(writer)
        if kind == "after-exit" and not span and self._ended and self._ended.last.pid == writer:
            if near(self._ended.last, record):
                self.add(self._ended, record)
            return
        if kind == "banner" or (span is None and (kind not in _ANYONES or record.job)):
            span = self._begin(record, kind, writer)
        elif span is None or (kind in _OPENING and writer is None):
            self._strays = [*self._strays[-500:], record]
            return
        elif self._strays:
            # The starter lives on, so what other pids said meanwhile, its children said.
            if len(self._running) == 1:
                for stray in self._strays:
                    self.add(span, stray)
            self._strays = [stray for stray in self._strays if len(self._running) > 1 and near(stray, record)]
        self.add(span, record)
        if kind == "banner-pid":
            span.pid = record.number("pid")
        elif kind == "exit":
            span.closed, self._ended = True, span
            del self._running[writer]
        elif span.job is None and (job := record.job or (kind and record.get("job"))):
            self.name(span, job)

    def _begin(self, record: Record, kind: ShapeName, writer: int | None) -> Span:
        own = [stray for stray in self._strays if stray.pid == writer]
        if kind == "banner":
            own = [stray for stray in own if near(stray, record) and stray.time >= record.time - 2]
            # With no pid to go by, what comes before the first line of a start-up may be the last starter's.
            while own and writer is None and own[0].kind not in _OPENING:
                del own[0]
        self._strays = []
        # One slot has one starter at a time; local-universe starters share a file.
        for pid, span in list(self._running.items()):
            if pid == writer or (self._slot and kind == "banner"):
                span.closed = True
                self.touched[self._running.pop(pid)] = None
        span = self._running[writer] = self.empty_span(Role.STARTER_RUN, [*own, record][0], None, writer, self._slot)
        for stray in own:
            span.add(stray)
        return span

    def forget(self, span: Span) -> None:
        self._running = {pid: running for pid, running in self._running.items() if running is not span}


EVIDENCE = Evidence(log=STARTER, shapes=table_for(STARTER), reader=StarterReader)
