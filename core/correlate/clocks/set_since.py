"""A live host tells how far its clock is off now. Runs from before it was set show how far it was off then."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Collection, Iterator, Mapping

from condortop.core.correlate.host_names import Names
from condortop.core.evidence.span import Role, Span, all_of
from condortop.core.host import Host
from condortop.parsers.address import split_slot, within
from condortop.parsers.record import Record

_SAME_MOMENT = 10
_SLOWEST_ACTIVATION = 120


def shifted_activations(
    spans: Collection[Span], hosts: Mapping[str, Host], names: Names, time_of: Callable[[Record], float]
) -> Iterator[tuple[Span, float]]:
    """Among one job's spans, each with the seconds by which its stamps are ahead of its shadow's.

    A startd logs every activation that it accepts. So if its log covers that time and has none, but has exactly one
    on that slot that no shadow knows of, the two are the same.
    """
    there = [(span, record) for span in spans if span.role is Role.ACTIVATION and (record := span.find("job-id"))]
    here = [(span, record) for span in spans if span.role is Role.RUN for record in all_of(span.marks, "accepted")[:1]]
    there, here = _alone(there, here, time_of), _alone(here, there, time_of)
    for run, accepted in here if there else ():
        slot, named = split_slot(accepted.get("slot"))
        host = hosts.get(names.canonical(named))
        fitting = [each for each in there if host and each[0].origin.host == host.name and within(each[0].slot, slot)]
        if not host or not host.live or len(fitting) != 1:
            continue
        ((activation, began),) = fitting
        log, ended = host.logs.get(began.origin.path), activation.find("starter-gone")
        ahead = time_of(began) - time_of(accepted)
        ends_agree = ended and abs(time_of(ended) - time_of(run.last) - ahead) < _SAME_MOMENT / 2
        if log and log.first <= began.time - ahead and (ends_agree or abs(ahead) > _SLOWEST_ACTIVATION):
            yield activation, ahead


def _alone(
    starts: list[tuple[Span, Record]], others: list[tuple[Span, Record]], time_of: Callable[[Record], float]
) -> list[tuple[Span, Record]]:
    """Those with none of the others at the same moment."""
    times = sorted(time_of(record) for _, record in others)

    def has_twin(time: float) -> bool:
        return bisect(times, time - _SAME_MOMENT) < bisect(times, time + _SAME_MOMENT)

    return [each for each in starts if not has_twin(time_of(each[1]))]
