"""Pairing the access point's attempts with the execute side's runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter

from condortop.core.correlate.clocks.fit import NOISE
from condortop.core.correlate.host_names import Names, pilot_of_source
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.execute_side import submitter_names
from condortop.core.correlate.join.leftovers import nameless_run, refusals
from condortop.core.correlate.join.location import REQUESTS, last_word, seconds_outside, user_of, was_refused
from condortop.core.correlate.join.outcome import told_to_stop
from condortop.core.correlate.join.parallel import gather_nodes
from condortop.core.correlate.join.sources import Sources
from condortop.core.correlate.join.submit_side import when_seen
from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.span import first_of
from condortop.parsers.address import host_in, is_ip, short, within

_FURTHEST = 120
"""Seconds that may lie between two logs' records of one activation."""
_LONGEST_LEASE = 3600
_FAR_APART = 1500
_LAST_RESORT = 1e9


def pair(attempts: list[Attempt], runs: list[Attempt], known: Iterable[str], sources: Sources) -> None:
    """Give each attempt its run, the best fits first. A run that fits none is added as an attempt of its own."""
    paired: set[Attempt] = set()
    for _, attempt, run in _fits(attempts, runs, sources):
        if attempt not in paired and run not in paired:
            paired.update((attempt, run))
            _merge(attempt, run, sources)
    for attempt in attempts:
        if attempt not in paired and (unnamed := nameless_run(attempt, sources)):
            _merge(attempt, unnamed, sources)
        attempt.spans += refusals(attempt, sources)
    left = [run for run in runs if run not in paired]
    for run in left:
        run.startd_name = pilot_of_source(run.host)
        run.host = _shown(run.host, "", sources.names)
    if unpaired := gather_nodes(attempts, left, sources):
        _add_unpaired(attempts, unpaired, known, sources)


def _add_unpaired(attempts: list[Attempt], runs: list[Attempt], known: Iterable[str], sources: Sources) -> None:
    by_schedd: dict[str, list[Attempt]] = {schedd: [] for schedd in known}
    for attempt in attempts:
        by_schedd.setdefault(attempt.schedd, []).append(attempt)
    for run in runs:
        # A run that names no access point may be any one's, where there are several.
        if run.schedd or len(sources.names.access_points) < 2:
            schedd = sources.known_as(run.schedd, by_schedd)
            if schedd != run.schedd and _goes_with(run, schedd, by_schedd[schedd], sources.names):
                run.schedd = schedd
        by_schedd.setdefault(run.schedd, []).append(run)
        attempts.append(run)


def _goes_with(run: Attempt, schedd: str, attempts: list[Attempt], names: Names) -> bool:
    """Whether a run is of this schedd's job, where the two names cannot be compared, such as a name and an address."""
    if not attempts or names.is_loose(schedd):
        return True
    named = set(submitter_names(run))
    theirs = {name for attempt in attempts for name in submitter_names(attempt)}
    if named & theirs:
        return True
    if any(is_ip(one) == is_ip(other) and short(one) != short(other) for one in named for other in theirs):
        return False
    owners = {user_of(attempt.owner) for attempt in attempts} - {""}
    if run.owner and owners:
        return user_of(run.owner) in owners
    return not named and names.is_loose(run.source)


def _fits(attempts: list[Attempt], runs: list[Attempt], sources: Sources) -> list[tuple[float, Attempt, Attempt]]:
    """Each with its cost, the best first."""
    if not runs:
        return []
    fits = []
    by_schedd: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        if not was_refused(attempt):
            by_schedd[attempt.schedd].append(attempt)
    for found in by_schedd.values():
        timeline = Timeline(found, when_seen)
        for run in runs:
            for attempt in timeline.around(run.seen, _FURTHEST):
                cost = _cost(attempt, run, sources)
                if cost is not None:
                    fits.append((cost, attempt, run))
    return sorted(fits, key=itemgetter(0))


def _cost(attempt: Attempt, run: Attempt, sources: Sources) -> float | None:
    """How badly a run fits an attempt, in about seconds. None if it cannot be that attempt's."""
    if attempt.slot and run.slot and not within(run.slot, attempt.slot):
        return None
    other_schedd = sources.names.differ(host_in(attempt.schedd), run.schedd)
    if other_schedd and run.schedd in sources.hosts:
        return None
    if (pilot := pilot_of_source(run.host)) and attempt.slot and pilot != attempt.startd_name:
        return None
    doubt = (attempt.host != run.host) + other_schedd
    accepted = first_of(attempt.shadow, "accepted")
    if sources.names.differ(attempt.host, run.host):
        # A copy of a host's logs, or a pilot, goes by another name. The same job, slot and second outweigh that.
        same_moment = attempt.start and run.start and abs(attempt.start - run.start) <= NOISE + 1
        return _LAST_RESORT + doubt if same_moment and attempt.slot == run.slot else None
    if accepted and run.start:
        apart = abs(sources.clocks.time(accepted) - run.start)
        # Behind NAT the addresses differ, so then only the same second will do.
        return apart + doubt if apart <= (NOISE + 1 if other_schedd else _FURTHEST) else None
    was_stopped = told_to_stop(run) or first_of(run.starter, "lease-over")
    if was_stopped and not attempt.start and first_of(attempt.shadow, "terminated"):
        return None  # with no start to compare, that is more likely the attempt before
    gap = seconds_outside(attempt, run.seen, sources.clocks)
    if other_schedd or gap > (_FURTHEST if run.start else _LONGEST_LEASE):
        return None
    # Stamps are cut to the second, so a gap within the noise must not outweigh whose start is nearer.
    doubt += not run.start  # where a log begins in mid-run, its first line is no start
    return _FURTHEST + max(gap - NOISE, 0) + doubt + min(abs(attempt.seen - run.seen), 1e6) / 1e6


def _merge(attempt: Attempt, run: Attempt, sources: Sources) -> None:
    over = last_word(attempt)
    attempt.startd, attempt.starter = run.startd, run.starter
    attempt.spans += run.spans
    attempt.host = _shown(run.host, attempt.host, sources.names)
    attempt.slot = run.slot or attempt.slot
    attempt.owner = attempt.owner or run.owner
    attempt.starter_pid = run.starter_pid or attempt.starter_pid
    attempt.schedd = attempt.schedd or run.schedd
    if over and sources.clocks.time(over) - max(sources.clocks.time(span.last) for span in run.spans) > _FAR_APART:
        return  # with no start in common, the two clocks may be of two zones
    attempt.start = attempt.start or run.start
    if not first_of(attempt.sched, "shadow-started", "shadow-reused") and not first_of(attempt.shadow, *REQUESTS):
        attempt.seen = min(attempt.seen, run.seen)


def _shown(source: str, as_logged: str, names: Names) -> str:
    """A loose source's name is a file's, so the logs' own name for the host says more."""
    if source in names.pilots:
        return as_logged or names.machine_of(source) or source
    if not names.is_loose(source):
        return source
    if as_logged not in ("", source):
        return as_logged
    aliases = names.aliases(source)
    return aliases[0] if len(aliases) == 1 and short(aliases[0]) != short(source) else source
