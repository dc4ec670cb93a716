"""Which knobs and slot attributes always differ between machines, and which of the rest could make a job fail.

All are compared. One that no pattern here names, such as a site's own, counts as one that could matter.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping

from condortop.core.diagnose.differences import Values
from condortop.parsers.tools.classad import Ad

HARMLESS, UNKNOWN, SHAPES_JOBS = 0, 1, 2

_KNOB_OF_ITS_OWN = re.compile(
    r"ANCESTOR_\d+|P?PID|(?:FULL_|NETWORK_)?HOSTNAME|UTSNAME_NODENAME|IP(?:V[46])?_ADDRESS|NETWORK_INTERFACE"
    r"|(?:STARTD|MASTER)_NAME|TCP_FORWARDING_HOST"
)
_KNOB_FOR_JOBS = re.compile(
    r"STARTER|JOB_|EXECUTE|SCRATCH|MOUNT|CHROOT|SINGULARITY|APPTAINER|DOCKER|CONTAINER|CGROUP|NAMESPACES|HOOK|JAVA|GPU"
    r"|(?:UID|FILESYSTEM)_DOMAIN|_USER$|PLUGINS|TRANSFERS|ENVIRONMENT|LVM_|RLIMIT|DISK_LIMIT|AFFINITY"
)
_HARMLESS_KNOB = re.compile(
    # Logs and timers.
    r"(?:^|_)LOG(?:_|$)|_DEBUG$|^DEBUG_|HISTORY|_INTERVAL$|^(?:LOCK|RUN|SPOOL|LOCAL_CONFIG_\w+|DAEMON_LIST)$"
    # Other daemons.
    r"|^(?:SCHEDD|SHADOW|NEGOTIATOR|COLLECTOR|MASTER|DAGMAN|GRIDMANAGER|JOB_ROUTER|DEFRAG|GANGLIA|SUBMIT)"
    # The machine's size, and which jobs it takes and keeps.
    r"|^(?:NUM_CPUS|MEMORY|NUM_SLOTS\w*|SLOT_TYPE_\w+|DETECTED_\w+|START|RANK|PREEMPT|SUSPEND|CONTINUE|KILL|WANT_\w+"
    r"|IS_OWNER|CLAIM_WORKLIFE|MAXJOBRETIREMENTTIME|MACHINEMAXVACATETIME|STARTD_(?:JOB_|SLOT_)?ATTRS)$"
)
_ATTRIBUTE_OF_THE_MOMENT = re.compile(
    # Names and addresses.
    r"(?i)^(?:Name|Machine|UtsnameNodename|ExecuteVolume|SubnetMask|SlotID|Assigned\w+|Available\w+)$|Addr|Uuid|PciBus"
    r"|^GPUs?_(?:GPU|MIG)|^slot\d+_"
    # Times, loads and counts.
    r"|(?-i:Time(?!out)|Idle$|Load|Busy|Usage|Clock|^Last|^Entered|^Recent|^Monitor|^Update|^Expected|^Child|^Num)"
    r"|DutyCycle|Requests$|Preemptions$|^(?:JobStarts|NewDSlot\w+|KFlops|Mips|NextFetchWorkDelay|Uptime\w+)$"
    # What is free, and the claim.
    r"|^(?:State|Activity|Cpus|GPUs|Memory|Disk|TotalDisk|TotalSlotDisk|(?:Total)?VirtualMemory|CurrentRank)$"
    r"|^(?:Remote|Preempting|Client|Accounting|Acct|Activation|Job|GlobalJob|PublicClaim|Concurrency|Avg|Block|Exec)"
    r"|Size(?:Mb)?$|Pid$|^(?:Scratch\w+Count|NiceUser|CondorVersion)$"
)
_ATTRIBUTE_FOR_JOBS = re.compile(
    r"(?i)^has|^(?:OpSysAndVer|Arch|Microarch|UidDomain|FileSystemDomain|UtsnameRelease)$|Version$|Capability$|cvmfs"
)
_HARMLESS_ATTRIBUTE = re.compile(
    r"(?i)^(?:Total|Detected|Slot|Partitionable|Pslot|Cpu|OpSys|Utsname|Authenticat|Hibernat|IsWake|WakeOn)"
    r"|^(?:Start|Rank|Requirements|WithinResourceLimits|StarterAbilityList|CondorPlatform|CanHibernate)$"
    r"|^DedicatedScheduler$"
)
_A_DATE = re.compile(r"[12]\d{9}")
_DEEPEST_MACRO = 4


def steady_knobs(knobs: Values) -> Values:
    return {name: value for name, value in knobs.items() if not _KNOB_OF_ITS_OWN.fullmatch(name)}


def steady(ads: Mapping[str, Ad]) -> dict[str, Values]:
    """A claimed slot also advertises its job, so what only claimed slots have is left out."""
    free = [ad for ad in ads.values() if ad.text("State") != "Claimed"]
    return {
        host: {
            name: value
            for name, value in ad.attributes.items()
            if not _ATTRIBUTE_OF_THE_MOMENT.search(name) and not _A_DATE.fullmatch(value)
            if not free or _ATTRIBUTE_FOR_JOBS.search(name) or any(name in each.attributes for each in free)
        }
        for host, ad in ads.items()
    }


def of_knob(name: str, configs: Collection[Values], depth: int = 0) -> int:
    """A site's own macro matters as much as the knobs that use it."""
    name = name.rpartition(".")[2]
    if _HARMLESS_KNOB.search(name):
        return HARMLESS
    if _KNOB_FOR_JOBS.search(name):
        return SHAPES_JOBS
    if depth == _DEEPEST_MACRO:
        return UNKNOWN
    uses = re.compile(rf"(?i)\({re.escape(name)}[):,]")
    users = {knob for knobs in configs for knob, value in knobs.items() if knob != name and uses.search(value)}
    return max((of_knob(user, configs, depth + 1) for user in users), default=UNKNOWN)


def of_attribute(name: str) -> int:
    if _ATTRIBUTE_FOR_JOBS.search(name):
        return SHAPES_JOBS
    return HARMLESS if _HARMLESS_ATTRIBUTE.search(name) else UNKNOWN
