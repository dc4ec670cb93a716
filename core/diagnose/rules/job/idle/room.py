"""A large job among small ones. Room for it comes only if several of them end before others take their place."""

from __future__ import annotations

from collections import defaultdict
from itertools import accumulate

from condortop.core.queries.idle import SIZES, FittingSlot
from condortop.core.wording import plural
from condortop.parsers.address import short
from condortop.parsers.tools.classad import Ad

_NAMES = {"Cpus": "cores", "Memory": "MB of memory", "GPUs": "GPUs", "Disk": "KB of disk"}


def shortage(ad: Ad, slots: list[FittingSlot]) -> tuple[str, str] | None:
    """What is lacking, and the advice. None if one job's end can make room on some machine, or sizes are unknown."""
    by_machine: dict[str, list[FittingSlot]] = defaultdict(list)
    for slot in slots:
        by_machine[slot.machine].append(slot)
    if not slots or any(slot.is_free or "Cpus" not in slot.size for slot in slots):
        return None
    jobs, resource, machine = min(
        (*max((_must_end(ad, each, parts), each) for each in SIZES), machine) for machine, parts in by_machine.items()
    )
    if jobs < 2:
        return None
    asked, free = ad.number(f"Request{resource}"), _unused(resource, by_machine[machine])
    # Not condor_drain: when the drain ends, the jobs that it evicted take the machine again.
    advice = (
        "HTCondor does not save up room for a job, so smaller ones can keep it waiting for ever. Ask for less, or have "
        f"an administrator add `&& TARGET.Request{resource} >= {asked}` to START on {short(machine)} until it starts."
    )
    lack = (
        f"the request is for {asked:,} {_NAMES[resource]}, and the nearest is {short(machine)}, with {free:,.0f} free, "
        f"where at least {jobs:,} jobs must end"
    )
    return lack, advice


def idle_cores(ad: Ad, slots: list[FittingSlot]) -> str:
    """A machine that has the cores for a job, while its memory is all given out. Empty if there is none."""
    cores, memory = ad.number("RequestCpus") or 1, ad.number("RequestMemory") or 0
    for rest in slots:
        if rest.holder or rest.size.get("Cpus", 0) < cores or rest.size.get("Memory", memory) >= memory:
            continue
        if held := [slot for slot in slots if slot.machine == rest.machine and slot.holder]:
            largest = max(held, key=lambda slot: slot.size.get("Memory", 0))
            return (
                f"{short(rest.machine)} has {plural(int(rest.size['Cpus']), 'idle core')} but only "
                f"{rest.size['Memory']:,.0f} MB of memory free, as one job of {largest.holder.partition('@')[0]} "
                f"reserves {largest.size.get('Memory', 0):,.0f} MB"
            )
    return ""


def _unused(resource: str, parts: list[FittingSlot]) -> float:
    return sum(slot.size.get(resource, 0) for slot in parts if not slot.holder)


def _must_end(ad: Ad, resource: str, parts: list[FittingSlot]) -> int:
    """How many of a machine's jobs, if the largest end first."""
    held = sorted((slot.size.get(resource, 0) for slot in parts if slot.holder), reverse=True)
    asked = ad.number(f"Request{resource}") or 0
    rooms = accumulate(held, initial=_unused(resource, parts))
    return next((jobs for jobs, free in enumerate(rooms) if free >= asked), len(held))
