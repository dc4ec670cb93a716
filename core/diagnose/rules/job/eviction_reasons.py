"""The reasons for which a slot is taken from a job, by the startd's words and by vacate code."""

from __future__ import annotations

from typing import NamedTuple

from condortop.core.diagnose.cause import Blame
from condortop.core.diagnose.sentence import AFTER, HOST, ITS, JOB, WAS, WHERE, Words

EVICTED = JOB + " " + WAS + " evicted" + WHERE + AFTER
_PREEMPTED = JOB + " " + WAS + " preempted" + WHERE + AFTER
_LOST = JOB + " lost the claim" + WHERE + AFTER
_RETIREMENT = "MaxJobRetirementTime lets a running job finish first."


class Reason(NamedTuple):
    kind: str
    head: Words
    advice: Words
    gist: Words
    phrases: tuple[str, ...] = ()
    """In the startd's line, in lower case."""
    codes: tuple[int, ...] = ()
    """Vacate codes, from 24.5."""
    blame: Blame = Blame.ELSEWHERE
    knobs: tuple[str, ...] = ()
    quotes: bool = False
    """Whether the reason that comes with the code says more than the head does."""


RELEASE = Reason(
    "evicted",
    EVICTED + " because the schedd released the claim",
    "A schedd does that after a removal, a hold, a shadow's death or its own shutdown. STARTD_DEBUG = D_COMMAND logs "
    "which host sends each release.",
    "lost " + ITS + " claim to a release",
    phrases=("received release_claim command",),
)
DRAIN = Reason(
    "evicted",
    EVICTED + " to drain the machine",
    f"Someone ran condor_drain, or the defrag daemon did. {_RETIREMENT}",
    WAS + " evicted by a drain",
    phrases=("drain",),
    codes=(1014,),
)
REASONS = (
    Reason(
        "preempted",
        _PREEMPTED + " for a job that the machine's RANK prefers",
        "To stop this, change RANK on " + HOST + f". {_RETIREMENT}",
        WAS + " preempted by RANK",
        phrases=("based on machine rank",),
        codes=(1018,),
        knobs=("RANK",),
    ),
    Reason(
        "preempted",
        _PREEMPTED + " for a user with better priority",
        f"To stop this, change PREEMPTION_REQUIREMENTS on the central manager. {_RETIREMENT}",
        WAS + " preempted by priority",
        phrases=("based on user priority",),
        codes=(1019,),
    ),
    Reason(
        "preempted",
        _PREEMPTED + " for another claim",
        "RANK on " + HOST + f", or PREEMPTION_REQUIREMENTS and ALLOW_PSLOT_PREEMPTION, allow this. {_RETIREMENT}",
        WAS + " preempted",
        phrases=("preempting claims", "retiring due to preempting claim"),
        knobs=("RANK",),
    ),
    Reason(
        "preempted",
        _PREEMPTED + " by the machine's PREEMPT policy",
        "Keep the job within that policy, or change PREEMPT on " + HOST + f". {_RETIREMENT}",
        WAS + " preempted by PREEMPT",
        phrases=("preempt is true", "preempt_vanilla is true"),
        codes=(1011,),
        blame=Blame.POLICY,
        knobs=("PREEMPT",),
    ),
    DRAIN,
    Reason(
        "evicted",
        EVICTED + " by an administrator's condor_vacate",
        "ALLOW_ADMINISTRATOR on " + HOST + " says who may do that. STARTD_DEBUG = D_COMMAND logs who does.",
        WAS + " evicted by condor_vacate",
        phrases=("received vacate_",),
        codes=(1010,),
    ),
    Reason(
        "evicted",
        EVICTED + " by a shutdown or restart of the startd",
        "`condor_off -peaceful` and `condor_restart -peaceful` let jobs finish first. A glidein shuts down when its "
        "time is up.",
        WAS + " evicted by a shutdown",
        phrases=("got sigterm", "got sigquit"),
        codes=(1013,),
    ),
    Reason(
        "evicted",
        EVICTED + " because the startd died",
        "The job is not at fault, and goes back to the queue. Fix the startd on " + HOST + ".",
        WAS + " evicted as the startd died",
        phrases=('error "', "caught signal", "stack dump for"),
        codes=(1012,),
        blame=Blame.CONNECTION,
    ),
    Reason(
        "claim-lost",
        _LOST + " because the schedd's keep-alives stopped",
        "The schedd was down or overloaded, or a firewall drops the keep-alives. To survive longer outages, raise "
        "`job_lease_duration`.",
        "lost " + ITS + " claim",
        phrases=("claim lease expired",),
        blame=Blame.CONNECTION,
    ),
    Reason(
        "claim-lost",
        _LOST + " because the schedd told the startd that it did not know that claim",
        "A schedd says so after a restart, after it deleted the match, or when it is too busy to read the message.",
        "lost " + ITS + " claim",
        phrases=("no longer recognized", "alive response of -1"),
        blame=Blame.CONNECTION,
    ),
    RELEASE,
    Reason(
        "evicted",
        EVICTED + " by the submit file's vacate policy",
        "Change `periodic_vacate` in the submit file, or fix what it tests.",
        WAS + " vacated by periodic_vacate",
        codes=(1000,),
        blame=Blame.POLICY,
        quotes=True,
    ),
    Reason(
        "evicted",
        EVICTED + " by the access point's vacate policy",
        "Keep the job within SYSTEM_PERIODIC_VACATE, or have an admin change it.",
        WAS + " vacated by SYSTEM_PERIODIC_VACATE",
        codes=(1001,),
        blame=Blame.POLICY,
        quotes=True,
    ),
    Reason(
        "evicted",
        EVICTED + " by the schedd, as happens after condor_vacate_job",
        "Someone asked for it on the access point, and nothing failed.",
        WAS + " vacated",
        codes=(1004, 1022),
    ),
    Reason(
        "evicted",
        EVICTED + " to make room for another job",
        "Someone ran condor_now, which merges the slots of running jobs.",
        WAS + " evicted by condor_now",
        codes=(1015,),
    ),
    Reason(
        "evicted",
        EVICTED + " because the machine went to sleep",
        "Change HIBERNATE on " + HOST + " so that it is false while a slot is claimed.",
        WAS + " evicted by hibernation",
        codes=(1016,),
    ),
    Reason(
        "evicted",
        EVICTED + " because the machine was moved to another schedd",
        "An administrator rehomed the startd, and nothing failed.",
        WAS + " evicted by a rehoming",
        codes=(1037,),
    ),
)
BY_CODE = {code: reason for reason in REASONS for code in reason.codes}
