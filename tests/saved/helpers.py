"""One evicted job in three logs, and what condortop makes of it."""

from condortop.core.sources.opening import Ssh, open_sources
from tests.diagnose.helpers import EP, log, shadow, shadow_exit, startd, starter
from tests.support.logs import snapshot_of

SHADOW = log(shadow("60 Job 1.0 is being evicted from slot1@ep1" + shadow_exit(60, 107))).replace(
    EP, "<192.0.2.2:9618?addrs=192.0.2.2-9618&alias=ep1&noUDP&sock=startd_912_1f3a_long>"
)
STARTD = log(
    startd("""
        60 slot1: State change: preempting claim based on machine rank
        60 slot1: Changing state and activity: Claimed/Busy -> Preempting/Vacating
        60 Starter pid 77 exited with status 0
        60 slot1: State change: starter exited""")
)
STARTER = log(
    starter("""
        30 Failed to send the job's update to the shadow, and will try again
        30 Failed to send the job's update to the shadow, and will try again
        60 Got SIGTERM. Performing graceful shutdown.
        60 Process exited, pid=81, signal=15""")
)
LOGS = {"ap1/ShadowLog": SHADOW, "ep1/StartLog": STARTD, "ep1/StarterLog.slot1": STARTER}


def squeeze(text):
    return "".join(text.split())


STORY = (
    [("slot1", 410, 77, 81, "evicted")],
    ["preempted"],
    sorted(
        (name.split("/")[1].split(".")[0], squeeze(line)) for name, text in LOGS.items() for line in text.splitlines()
    ),
)


def opened(path, job="1.0"):
    return snapshot_of(open_sources([str(path)], Ssh()), job)


def story(path):
    snapshot = opened(path)
    (job,) = snapshot.jobs
    return (
        [(a.slot, a.shadow_pid, a.starter_pid, a.job_pid, a.outcome) for a in job.attempts],
        [finding.kind for finding in snapshot.findings],
        sorted((line.log, squeeze(line.text)) for line in snapshot.stories[0].lines),
    )


def refusal(path):
    (source,) = open_sources([str(path)], Ssh())
    return source.host.error
