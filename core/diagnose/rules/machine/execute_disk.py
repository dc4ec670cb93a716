"""A machine that takes no jobs because the disk under EXECUTE is full."""

from __future__ import annotations

import re

from condortop.core.diagnose.cause import proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.rules.machine.setup import config_of, free_under_execute
from condortop.core.diagnose.rules.machine.state import Machine, Trouble
from condortop.core.diagnose.sentence import HOST, MACHINE, Words
from condortop.core.evidence.span import last_of
from condortop.core.queries.machines import FULL_DISK, WITHOUT_DISK
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.wording import size

_NO_DISK = re.compile(r"Available:.*\bDisk: 0\b(?!\.\d*[1-9])", re.DOTALL)
_RESTART = Command("condor_restart", "-daemon", "startd", "-name", MACHINE)


def full_execute(machine: Machine) -> Trouble | None:
    """The startd measures the disk when it starts, so it may go on as if a disk were full that no longer is."""
    case, name = machine.case, machine.host.name
    if not machine.ads and "startd" not in machine.logs:
        return None
    free = free_under_execute(case, name)
    too_big = last_of(machine.of_this_life("startd", "slot-too-big"), "slot-too-big")
    logged = too_big if too_big and _NO_DISK.search(too_big.message) else None
    without_disk = whatever_came(case.ask(WITHOUT_DISK.of(listed=False)), frozenset()) if machine.ads else frozenset()
    offers_none = any(ad.machine in without_disk for ad in machine.ads)
    # Slots that share out more than the whole disk leave none either. Then the first of them was made.
    if logged and not machine.ads:
        offers_none = not any(row.host == name and row.state in ("Unclaimed", "Claimed") for row in case.slots)
    is_full = free is not None and free < FULL_DISK
    if not (is_full or offers_none):
        return None
    if not is_full and machine.of_this_life("startd", "execute-unusable"):
        return None  # a folder that is missing has no free space either
    folder = quote(machine.host.knob("EXECUTE")) or "EXECUTE"
    banner = machine.last("startd", "banner")
    trouble = Trouble(
        kind="disk-full",
        state="had a full disk under EXECUTE",
        gist="EXECUTE is full",
        reason=f"{folder} has {size(free)} free" if free is not None else "its startd found no free space there",
        since=case.time(banner) if banner and offers_none else None,
        or_earlier=True,
        remark="No job can start on it.",
        advice=_free_space(folder) + (", then run " + _RESTART + "." if offers_none else "."),
        evidence=proof(logged),
    )
    if free is not None and not is_full:
        trouble.state, trouble.gist, trouble.or_earlier = "offered no disk space", "offers no disk", False
        trouble.reason, trouble.advice = _why_none_is_offered(machine, free)
    return trouble


def _why_none_is_offered(machine: Machine, free: int) -> tuple[str, Words]:
    config = config_of(machine.case, machine.host.name)
    reserved = config.value.get("RESERVED_DISK", "0") if isinstance(config, Answered) else ""
    if not reserved.isdecimal():
        reason = f"its startd found none to spare when it started, and the disk under EXECUTE now has {size(free)} free"
        return reason, "Lower RESERVED_DISK if it is more than that, in MB. Then run " + _RESTART + "."
    if (int(reserved) << 20) + FULL_DISK > free:
        reason = f"RESERVED_DISK is {reserved} MB, and the disk under EXECUTE has only {size(free)} free"
        return reason, "Lower RESERVED_DISK on " + HOST + " or free space there, then run " + _RESTART + "."
    was = "had no more than RESERVED_DISK free" if int(reserved) else "was full"
    return (
        f"the disk under EXECUTE {was} when its startd started, and now has {size(free)} free",
        "Run " + _RESTART + ".",
    )


def _free_space(folder: str) -> Words:
    return f"Free space on the file system of {folder} on " + HOST
