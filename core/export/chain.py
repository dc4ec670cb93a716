"""The ids that a job went by, as one line: `ap1#115.0 > ce1#7025.0 > ce1#7030.0 > pilot ap2#57.0`."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from condortop.core.correlate.job import Hop, Job
from condortop.core.diagnose.finding import INFO, Finding
from condortop.parsers.address import short
from condortop.parsers.labels import job_label

_MOST_STOPS = 8


class Stop(NamedTuple):
    text: str
    label: str
    """What `--job` opens it by. Empty for an id that is not HTCondor's."""
    at_fault: bool


def chain_of(job: Job, findings: Sequence[Finding]) -> list[Stop]:
    """Empty for a job with one id and no known pilot. `findings` are the job's, with its verdict first."""
    verdict = findings[0] if findings and findings[0].severity != INFO else None
    at_fault = verdict.at_fault if verdict else ""
    hops = list(job.hops) or [Hop(job)]
    stops = [Stop(_text(hop), "" if hop.batch_system else hop.label, hop.label == at_fault) for hop in hops]
    for label in dict.fromkeys(attempt.pilot.label for attempt in job.attempts if attempt.pilot):
        stops.append(Stop(f"pilot {label}", label, label == at_fault))
    if len(stops) > _MOST_STOPS:
        stops = _shortened(stops, job.label)
    return stops if len(stops) > 1 else []


def _shortened(stops: list[Stop], in_view: str) -> list[Stop]:
    """The first, the latest, the one in view and the one at fault."""
    ends = {stops[0], *stops[2 - _MOST_STOPS :]}
    kept: list[Stop] = []
    for is_kept, run in groupby(stops, lambda stop: stop in ends or stop.at_fault or stop.label == in_view):
        row = list(run)
        kept += row if is_kept or len(row) == 1 else [Stop(f"{len(row):,} more", "", False)]
    return kept


def chain_text(stops: Sequence[Stop]) -> str:
    return " > ".join(f"{stop.text} (at fault)" if stop.at_fault else stop.text for stop in stops)


def _text(hop: Hop) -> str:
    return f"{hop.batch_system} {hop.job.id}" if hop.batch_system else job_label(short(hop.job.schedd), hop.job.id)
