"""What stands between an idle job and a slot. Only the collector is asked about the pool, as it forks to answer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from condortop.core.queries.daemons import SILENCE
from condortop.core.queries.query import PACE, Query
from condortop.core.queries.schedd import ANALYSIS
from condortop.parsers.address import user_in
from condortop.parsers.tools.classad import cells_of, number_in
from condortop.parsers.tools.config_dump import one_a_line, parse_knobs

MOST_SLOTS = 5000
SIZES = ("Cpus", "Memory", "GPUs", "Disk")


class ScheddAd(NamedTuple):
    shadows: float
    most_shadows: float | None
    is_curbed: bool
    silence: float


class Share(NamedTuple):
    """A submitter or an accounting group, in the negotiator's books. Amounts are in slot weight, by default cores."""

    name: str
    is_group: bool
    priority: float | None
    ceiling: float | None
    used: float
    """For a group, with its subgroups."""
    quota: float | None
    """None if the group may take what others leave."""
    silence: float | None
    factor: float = 0


class FittingSlot(NamedTuple):
    """A slot that would meet a job's requirements if its machine were empty."""

    machine: str
    holder: str
    is_free: bool
    """Unclaimed, and large enough as it is."""
    free_for: float
    """Seconds. 0 for a partitionable slot, whose ad does not say when room was made in it."""
    silence: float
    size: dict[str, float]
    """Those of `SIZES` that it has. For a partitionable slot, what is left."""


class RefusingSlot(NamedTuple):
    machine: str
    state: str
    is_draining: bool
    drain_reason: str
    is_shut: bool
    """Whether the startd has put `false` in the place of START, as it does while it shuts down."""
    disk: float
    lacks_disk: bool


class LimitHolder(NamedTuple):
    user: str
    limits: str


def _schedds(output: str) -> list[ScheddAd]:
    return [
        ScheddAd(
            max(number_in(shadows) or 0, number_in(jobs) or 0), number_in(most), curb == "true", number_in(age) or 0
        )
        for shadows, jobs, most, curb, age in cells_of(output, 5)
    ]


def _shares(output: str) -> list[Share]:
    shares = []
    for name, is_group, priority, ceiling, own, with_subgroups, quota, surplus, age, factor in cells_of(output, 10):
        used = max(number_in(own) or 0, number_in(with_subgroups) or 0)
        limit = number_in(quota) if surplus == "false" else None
        rounded = float(f"{number_in(factor) or 0:.6g}")  # a factor of 1e9 is advertised as 999999999.97
        numbers = number_in(priority), number_in(ceiling), used, limit, number_in(age), rounded
        shares.append(Share(name, is_group == "true", *numbers))
    return shares


def _slots(output: str) -> list[FittingSlot]:
    slots = []
    for machine, group, user, free_for, silence, free, *amounts in cells_of(output, 6 + len(SIZES)):
        size = {name: number_in(amount) or 0 for name, amount in zip(SIZES, amounts, strict=True) if amount}
        times = number_in(free_for) or 0, number_in(silence) or 0
        slots.append(FittingSlot(machine, group or user, free == "true", *times, size))
    return slots


def _refusing(output: str) -> list[RefusingSlot]:
    return [
        RefusingSlot(machine, state, draining == "true", reason, shut == "true", number_in(disk) or 0, fits == "false")
        for machine, state, draining, reason, shut, disk, fits in cells_of(output, 7)
    ]


def _limit_holders(output: str) -> list[LimitHolder]:
    return [LimitHolder(user_in(user), limits) for user, limits in cells_of(output, 2)]


def _disabled(output: str) -> dict[str, str]:
    return {user_in(user): reason for user, reason in cells_of(output, 2)}


def _transforms(output: str) -> dict[str, str]:
    found = re.findall(r"(?ims)^JOB_TRANSFORM_(\w+) (?:@=(\w+)\n(.*?)^@\2|= ([^\n]*))", output)
    return {name.lower(): lines or line for name, _, lines, line in found}


def _submit_requirements(output: str) -> dict[str, str]:
    knobs = {name.removeprefix("SUBMIT_REQUIREMENT_"): value for name, value in parse_knobs(output).items()}
    return {
        name: knobs[name.upper()]
        for name in re.findall(r"\w+", knobs.get("NAMES", ""))
        if name.upper() in knobs and knobs.get(f"{name.upper()}_IS_WARNING", "").lower() != "true"
    }


def _jobs_and_part(arguments: Sequence[tuple[str, ...]]) -> list[str]:
    part = arguments[0][1]
    return [*(job for job, _ in arguments), *(["-mconstraint", part] if part else [])]


ANALYSIS_OF_PART = replace(ANALYSIS, options=_jobs_and_part)
"""Its arguments are a job, and a constraint on the slots that is the same for the whole batch."""

SCHEDD_AD = Query(
    what="the schedd's limits",
    command=(
        *("condor_status", "-schedd", "-af:t", "ShadowsRunning", "TotalRunningJobs", "MaxJobsRunning"),
        *("CurbMatchmaking", SILENCE, "-constraint"),
    ),
    parse=_schedds,
    daemon="collector",
    pace=PACE,
)

SHARES = Query(
    what="priorities, ceilings and quotas",
    command=(
        *("condor_status", "-any", "-constraint", 'MyType == "Accounting"'),
        *("-af:t", "Name", "IsAccountingGroup", "Priority", "Ceiling"),
        *("WeightedResourcesUsed", "HierWeightedResourcesUsed", "SubtreeQuota", 'SurplusPolicy =!= "no"', SILENCE),
        "PriorityFactor",
    ),
    parse=_shares,
    seconds=10,
    pace=2 * PACE,
)
"""The negotiator sends these after each cycle. condor_userprio would wait for it to finish the present one."""

FITTING_SLOTS = Query(
    what="who holds the slots",
    command=(
        *("condor_status", "-limit", str(MOST_SLOTS), "-af:t", "Machine", "AccountingGroup", "RemoteUser"),
        *("PartitionableSlot =?= true ? 0 : time() - EnteredCurrentState", SILENCE),
    ),
    parse=_slots,
    seconds=10,
    pace=2 * PACE,
    most=MOST_SLOTS,
)
"""Its arguments are the test of a free slot, `SIZES`, `-constraint`, and the test of a fitting one."""

REFUSING_SLOTS = Query(
    what="why slots refuse the job",
    command=(
        *("condor_status", "-limit", str(MOST_SLOTS), "-af:t", "Machine", "State", "Draining", "DrainReason"),
        *('unparse(Requirements) == "false"', "Disk"),
    ),
    parse=_refusing,
    seconds=10,
    pace=2 * PACE,
    most=MOST_SLOTS,
)
"""Its arguments are the job's requirements with the test of the disk, `-constraint`, and the same as they stand."""

LIMIT_HOLDERS = Query(
    what="who holds the concurrency limits",
    command=(
        *("condor_status", "-limit", str(MOST_SLOTS), "-af:t", "RemoteOwner", "ConcurrencyLimits"),
        *("-constraint", "isString(ConcurrencyLimits)"),
    ),
    parse=_limit_holders,
    seconds=10,
    pace=2 * PACE,
    most=MOST_SLOTS,
)

DISABLED_USERS = Query(
    what="whether the user is disabled",
    command=("condor_qusers", "-af:t", "User", "DisableReason", "-constraint", "Enabled =?= 0 || Enabled =?= false"),
    parse=_disabled,
    pace=4 * PACE,
)

TRANSFORMS = Query(
    what="the schedd's transforms",
    command=("condor_config_val", "-schedd", "-dump", "JOB_TRANSFORM_"),
    parse=_transforms,
    pace=10 * PACE,
)
"""By name, in lower case."""

NEGOTIATOR_CONSTRAINTS = Query(
    what="what the negotiator is told to leave out",
    command=("condor_config_val", "-negotiator", "-dump", "_CONSTRAINT"),
    tidy=one_a_line,
    parse=parse_knobs,
    pace=4 * PACE,
)

A_SLOT_WHERE = Query(
    what="whether any slot meets a condition",
    command=("condor_status", "-limit", "1", "-af", "State", "-constraint"),
    parse=str.split,
    pace=2 * PACE,
)

DEDICATED_CORES = Query(
    what="which slots take parallel jobs",
    command=("condor_status", "-af", "TotalSlotCpus", "-constraint"),
    parse=lambda output: int(sum(number_in(cores) or 1 for cores in output.split())),
    pace=4 * PACE,
)

APPENDED_REQUIREMENTS = Query(
    what="what condor_submit adds to requirements",
    command=("condor_config_val", "-dump", "APPEND_REQ"),
    tidy=one_a_line,
    parse=parse_knobs,
    pace=10 * PACE,
)

SUBMIT_REQUIREMENTS = Query(
    what="what the schedd requires of a submission",
    command=("condor_config_val", "-schedd", "-dump", "SUBMIT_REQUIREMENT_"),
    tidy=one_a_line,
    parse=_submit_requirements,
    pace=10 * PACE,
)
"""By name, those that refuse a job and do not only warn."""
