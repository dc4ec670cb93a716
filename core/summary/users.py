"""Who has the pool, and who wastes it: a row for each user."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from condortop.core.correlate.job import Job
from condortop.core.evidence.collector import SlotAd
from condortop.core.give_way import giving_way
from condortop.core.queries.idle import Share
from condortop.core.queries.users import Queued
from condortop.core.wording import natural
from condortop.parsers.address import user_in


@dataclass(eq=False, slots=True)
class UserRow:
    """What is not known is None."""

    name: str
    slots: int | None = None
    cores: int | None = None
    running: int | None = None
    idle: int | None = None
    held: int | None = None
    priority: float | None = None
    """The effective one. The lower it is, the more the user gets."""
    lost_seconds: float | None = None
    """Of the runs in view that failed or were evicted."""
    cores_used: float | None = None
    cores_requested: int | None = None
    memory_used: int | None = None
    memory_requested: int | None = None
    """In bytes. Each pair is summed over the running jobs of which both are known."""


def user_rows(
    jobs: list[Job], slots: list[SlotAd] | None, queued: list[Queued] | None, shares: Sequence[Share]
) -> list[UserRow]:
    """Those who hold most come first. Without `queued`, the jobs are counted as far as the logs show any."""
    jobs_of: dict[str, list[Job]] = defaultdict(list)
    for job in giving_way(jobs):
        jobs_of[user_in(job.owner)].append(job)
    slots_of: dict[str, list[SlotAd]] = defaultdict(list)
    for slot in slots or ():
        if slot.state in ("Claimed", "Preempting"):
            slots_of[slot.owner].append(slot)
    owners = _Owners([*jobs_of, *slots_of], slots or (), shares)
    queued_of: dict[str, list[Queued]] = defaultdict(list)
    for each in queued or ():
        if each.running or each.idle or each.held:
            queued_of[owners.of(each.user) if each.schedd else user_in(each.user)].append(each)
    rows = {name: UserRow(name) for name in (*jobs_of, *slots_of, *queued_of) if name}
    for name, row in rows.items():
        row.lost_seconds = _lost(jobs_of[name])
        if slots is not None:
            _add_slots(row, slots_of[name])
        if queued is None:
            states = Counter(job.state for job in jobs_of[name])
            row.running, row.idle, row.held = states.get("running"), states.get("idle"), states.get("held")
        else:
            row.running = sum(each.running for each in queued_of[name])
            row.idle = sum(each.idle for each in queued_of[name])
            row.held = sum(each.held for each in queued_of[name])
    # Of a user's several submitters, the one that holds most.
    for share in sorted(shares, key=lambda share: share.used):
        if not share.is_group and (user := rows.get(owners.of(share.name))):
            user.priority = share.priority
    return sorted(rows.values(), key=lambda row: (-(row.cores or 0), -(row.running or 0), natural(row.name)))


class _Owners:
    """The negotiator knows a user as a submitter, such as `group_physics.ada@example.org`."""

    def __init__(self, known: Iterable[str], slots: Iterable[SlotAd], shares: Iterable[Share]) -> None:
        self._known = set(known)
        self._groups = {share.name.lower() for share in shares if share.is_group}
        self._charged: dict[str, set[str]] = defaultdict(set)
        for slot in slots:
            if slot.submitter and slot.owner:
                self._charged[slot.submitter].add(slot.owner)

    def of(self, submitter: str) -> str:
        name = user_in(submitter)
        if len(charged := self._charged.get(name, ())) == 1:
            return next(iter(charged))
        parts = name.split(".")
        for cut in reversed(range(1, len(parts) if name not in self._known else 0)):
            if ".".join(parts[:cut]).lower() in self._groups:
                return ".".join(parts[cut:])
        return name


def _lost(jobs: list[Job]) -> float | None:
    runs = [attempt for job in jobs for attempt in job.attempts]
    lengths = [run.seconds for run in runs if run.failed]
    known = [seconds for seconds in lengths if seconds is not None]
    return sum(known) if known or (runs and not lengths) else None


def _add_slots(row: UserRow, slots: list[SlotAd]) -> None:
    row.slots = len(slots)
    if all(slot.cpus is not None for slot in slots):
        row.cores = sum(slot.cpus or 0 for slot in slots)
    # A dynamic slot is cut to its job's request. A static one tells only of a job that cannot have asked for less.
    for slot in slots:
        if slot.activity == "Idle":
            continue
        if slot.cpus and slot.cpus_used is not None and (slot.dynamic or slot.cpus == 1):
            row.cores_used = (row.cores_used or 0) + slot.cpus_used
            row.cores_requested = (row.cores_requested or 0) + slot.cpus
        if slot.memory and slot.memory_used is not None and slot.dynamic:
            row.memory_used = (row.memory_used or 0) + slot.memory_used
            row.memory_requested = (row.memory_requested or 0) + slot.memory
