"""Small logs whose lines begin with seconds since 10:00, and the findings that they give."""

import re
import time
from calendar import timegm

from tests.support.logs import diagnosed

START = timegm((2025, 3, 4, 10, 0, 0))
EP = "<192.0.2.2:9618>"


def stamp(seconds, form="%m/%d/%y %H:%M:%S"):
    return time.strftime(form, time.gmtime(START + seconds))


def log(*parts):
    text = "\n".join(line.strip() for part in parts for line in part.splitlines() if line.strip())
    return re.sub(r"(?m)^(\d+) ", lambda found: stamp(int(found[1])) + " ", text) + "\n"


def shadow(lines="", job="1.0", pid=410, at=0, slot="slot1@ep1", answer="ACCEPTED"):
    opening = f"{at} Request to run on {slot} {EP} was {answer}\n" if answer else ""
    rest = re.sub(r"(?m)^\s*(\d+) ", rf"\1 ({job}) ({pid}): ", opening + lines.strip())
    return f"{at} Initializing a VANILLA shadow for job {job}\n{rest}"


def shadow_exit(at, status):
    return f"\n{at} **** condor_shadow (condor_SHADOW) pid 410 EXITING WITH STATUS {status}"


def finished(job="1.0", status=0, at=0, seconds=60, host="ep1", slot="slot1", pid=410):
    end = f"{at + seconds} Job {job} terminated: exited with status {status}" + shadow_exit(at + seconds, 100)
    return shadow(end, job, pid, at, f"{slot}@{host}")


def sched(lines=""):
    return f"0 Started shadow for job 1.0 on slot1@ep1 {EP} for alice, (shadow pid = 410)\n{lines}"


def startd(lines="", at=0):
    return f"""
        0 slot1: Request accepted.
        0 slot1: Remote owner is alice@example.org
        0 slot1: Changing state: Unclaimed -> Claimed
        {at} slot1: Got activate_claim request from shadow (192.0.2.1)
        {at} slot1: Remote job ID is 1.0
        {at} slot1: Changing activity: Idle -> Busy
        {lines}"""


def starter(lines="", command="/execute/dir_77/run.sh", spawned=True):
    run = f"1 Starting a VANILLA universe job with ID: 1.0\n1 About to exec {command}\n"
    run += "1 Create_Process succeeded, pid=81\n" * spawned
    return f"0 ** condor_starter (CONDOR_STARTER) STARTING UP\n0 ** PID = 77\n{run}{lines.strip()}"


def event(number, at, text, job="001.000"):
    return f"{number:03} ({job}.000) {stamp(at, '%Y-%m-%d %H:%M:%S')} " + text.replace("\n", "\n\t") + "\n...\n"


_FILES = {
    "sched": "ap1/SchedLog",
    "shadow": "ap1/ShadowLog",
    "master": "ap1/MasterLog",
    "startd": "ep1/StartLog",
    "starter": "ep1/StarterLog.slot1",
    "negotiator": "cm/NegotiatorLog",
}


def findings(folder, job=None, slot=None, events="", **logs):
    files = {_FILES[name]: log(text) for name, text in logs.items()}
    return diagnosed(folder, files | ({"ap1/job.log": events} if events else {}), job, slot).findings


def kinds(found):
    return [finding.kind for finding in found]


def only(found, kind):
    (finding,) = [finding for finding in found if finding.kind == kind]
    return finding
