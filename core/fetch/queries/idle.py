"""Why jobs are idle. Jobs that the schedd groups together have the same requirements, so one of each is analysed."""

from __future__ import annotations

import time
from collections import defaultdict

from condortop.core.correlate.job import Job
from condortop.core.fetch.queries.runner import Errands
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.tools.analysis import NO_NEGOTIATOR, Analysis, parse_analyses
from condortop.parsers.tools.classad import Ad, parse_ads
from condortop.parsers.tools.job_ad import GRID_UNIVERSE, LOCAL_UNIVERSE, SCHEDULER_UNIVERSE, status_of
from condortop.parsers.tools.limits import knob_of, limits_in

MOST_GROUPS = 50
_SECONDS = 20
_AGAIN = 300
"""Seconds after which an analysis is made anew. Each one fetches every slot's ad from the collector."""
_RESOURCES = ("Cpus", "Memory", "Disk", "GPUs")
_TOTALS = ",".join(f"TotalSlot{name}" for name in _RESOURCES)
_SLOTS = ["condor_status", "-constraint", "DynamicSlot =!= true", "-long", "-attributes", _TOTALS]
_LIMITS = ["condor_config_val", "-negotiator", "-dump", "LIMIT"]
_NEGOTIATORS = ["condor_status", "-negotiator", "-af", "Name"]
_SHORT_SECONDS = 5
_NEEDS_NO_SLOT = (SCHEDULER_UNIVERSE, GRID_UNIVERSE, LOCAL_UNIVERSE)

Group = tuple[str, ...]


class IdleJobs:
    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self._analyses: dict[Group, Analysis] = {}
        self._opened = time.monotonic()

    def ask(self, peer: ProbeClient, schedd: str, jobs: list[Job]) -> None:
        groups: dict[Group, list[Job]] = defaultdict(list)
        for job in filter(_waits_for_a_slot, jobs):
            groups[_group(job)].append(job)
            self._tell(job)
        largest_first = sorted(groups, key=lambda group: -len(groups[group]))
        if len(groups) > MOST_GROUPS:
            note = f"Only the {MOST_GROUPS} largest of {len(groups):,} groups of idle jobs were analysed."
            self._errands.notes["most groups", schedd] = note
        period = (time.monotonic() - self._opened) // _AGAIN
        new = [group for group in largest_first[:MOST_GROUPS] if self._errands.is_new(("idle", group), period)]
        if new:
            self._analyse(peer, schedd, [min(groups[group], key=lambda job: job.order) for group in new])

    def _analyse(self, peer: ProbeClient, schedd: str, jobs: list[Job]) -> None:
        """Each job stands for a group. It is its first, which the negotiator tries."""
        errands = self._errands
        groups = {job.id: _group(job) for job in jobs}
        limits = {job.id: limits_in(job.ad.text("ConcurrencyLimits")) for job in jobs}
        argv = ["condor_q", *peer.host.schedd_options(schedd), "-allusers", "-better-analyze", *groups]
        largest: dict[str, int] = {}
        config, remarks = "", []

        def on_slots(output: str, error: str) -> None:
            slots = parse_ads(output)
            largest.update({name: _most(slots, name) for name in _RESOURCES if slots})
            errands.run(peer, _NEGOTIATORS, _SHORT_SECONDS, on_negotiators)

        def on_negotiators(output: str, error: str) -> None:
            if largest and not error and not output.strip():
                remarks.append(NO_NEGOTIATOR)
            if any(limits.values()) and not remarks:
                errands.run(peer, _LIMITS, _SHORT_SECONDS, on_limits)
            else:
                errands.run(peer, argv, _SECONDS, on_analyses)

        def on_limits(output: str, error: str) -> None:
            nonlocal config
            config = output
            errands.run(peer, argv, _SECONDS, on_analyses)

        def on_analyses(output: str, error: str) -> None:
            for job_id, analysis in parse_analyses(output, largest).items():
                if job_id in groups:
                    knobs = filter(None, (knob_of(limit, config) for limit in limits[job_id]))
                    text = "\n".join([analysis.text, *map(str, knobs), *remarks])
                    self._analyses[groups[job_id]] = analysis._replace(text=text)
            errands.notes.pop(("analysis", schedd), None)
            if error:
                errands.notes["analysis", schedd] = f"The idle jobs were not analysed: {error.rstrip('.')}."

        errands.run(peer, _SLOTS, _SECONDS, on_slots)

    def _tell(self, job: Job) -> None:
        analysis = self._analyses.get(_group(job))
        if job.dossier and job.dossier.analysis is not analysis:
            job.dossier.analysis = analysis
            self._errands.amended(job.dossier)


def _most(slots: list[Ad], resource: str) -> int:
    return max(slot.number(f"TotalSlot{resource}") or 0 for slot in slots)


def _waits_for_a_slot(job: Job) -> bool:
    return job.state == "idle" and status_of(job.ad) == "idle" and job.ad.number("JobUniverse") not in _NEEDS_NO_SLOT


def _group(job: Job) -> Group:
    """The schedd numbers a group only once it has been to the negotiator, and forgets the number after an edit."""
    ad = job.ad
    requests = (ad.text(f"Request{name}") for name in _RESOURCES)
    return job.schedd, job.owner, ad.text("AutoClusterId") or f"cluster {ad.text('ClusterId')}", *requests
