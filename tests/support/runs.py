"""The lines that one healthy run leaves in the four logs, for tests to arrange and to spoil."""

import time
from collections import defaultdict

NOON = 1767614400  # 2026-01-05 12:00 UTC


def sinful(host):
    return f"<10.0.0.{sum(host.encode()) % 250}:9618?alias={host}.site.test>"


class Logs:
    """Stamps are in this machine's zone, plus a host's offset."""

    def __init__(self, start=NOON, **offsets):
        self.start, self.offsets, self._lines = start, offsets, defaultdict(list)

    def say(self, path, second, *messages):
        moment = self.start + second + self.offsets.get(path.partition("/")[0], 0)
        stamp = time.strftime("%m/%d/%y %H:%M:%S", time.localtime(moment))
        self._lines[path] += [(second, f"{stamp} {message}\n") for message in messages]

    @property
    def files(self):
        return {path: "".join(text for _, text in sorted(ls, key=lambda x: x[0])) for path, ls in self._lines.items()}

    def claim(self, at, slot="slot1", ep="ep1", owner="ada"):
        said = ["Request accepted.", f"Remote owner is {owner}@site.test", "Changing state: Unclaimed -> Claimed"]
        self.say(f"{ep}/StartLog", at, *(f"{slot}: {message}" for message in said))

    def release(self, at, slot="slot1", ep="ep1"):
        said = [
            "State change: received RELEASE_CLAIM command",
            "Changing state and activity: Claimed/Idle -> Preempting/Vacating",
            "Changing state and activity: Preempting/Vacating -> Owner/Idle",
            "Changing state: Owner -> Unclaimed",
        ]
        self.say(f"{ep}/StartLog", at, *(f"{slot}: {message}" for message in said))

    def run(self, job, at, until=None, code=0, slot="slot1", ap="ap1", ep="ep1", shadow=400, starter=700, owner="ada"):
        """On a slot that is already claimed. Without `until` it is still running."""
        sched, shadow_log, startd = f"{ap}/SchedLog", f"{ap}/ShadowLog", f"{ep}/StartLog"
        starter_log, match = f"{ep}/StarterLog.{slot}", f"{slot}@{ep}.site.test {sinful(ep)}"
        mine, own = f"({job}) ({shadow}):", f"(pid:{starter})"
        self.say(sched, at, f"Started shadow for job {job} on {match} for {owner}, (shadow pid = {shadow})")
        self.say(shadow_log, at, f"Initializing a VANILLA shadow for job {job}")
        self.say(shadow_log, at, f"{mine} Request to run on {match} was ACCEPTED")
        said = ["Got activate_claim request from shadow (10.0.0.1)", f"Remote job ID is {job}"]
        self.say(startd, at, *(f"{slot}: {message}" for message in [*said, "Changing activity: Idle -> Busy"]))
        said = ["*" * 54, "** condor_starter (CONDOR_STARTER) STARTING UP", f"** PID = {starter}", "*" * 54]
        said += [f'Submitting machine is "{ap}.site.test"', f"Starting a VANILLA universe job with ID: {job}"]
        said += [f"Running job as user {owner}", f"Create_Process succeeded, pid={starter + 1}"]
        self.say(starter_log, at, *(f"{own} {message}" for message in said))
        if until is None:
            return
        self.say(starter_log, until, f"{own} Process exited, pid={starter + 1}, status={code}")
        self.say(starter_log, until, f"{own} **** condor_starter (condor_STARTER) pid {starter} EXITING WITH STATUS 0")
        self.say(startd, until, f"Starter pid {starter} exited with status 0", f"{slot}: State change: starter exited")
        self.say(startd, until, f"{slot}: Changing activity: Busy -> Idle")
        self.say(shadow_log, until, f"{mine} Job {job} terminated: exited with status {code}")
        self.say(sched, until, f"Shadow pid {shadow} for job {job} reports job exit reason 100.")


def sweep(procs, failures, seconds=60, ep=None, apart=1000):
    """Cluster 7 on two hosts. `failures` maps procs to exit statuses; those run for `seconds`, and on `ep` if given."""
    logs = Logs()
    for proc in range(procs):
        failed, at = proc in failures, proc * apart
        host = ep if failed and ep else f"ep{1 + proc % 2}"
        place = {"ep": host, "slot": f"slot{1 + proc // 2 % 40}", "shadow": 400 + proc, "starter": 700 + 2 * proc}
        logs.run(f"7.{proc}", at, at + (seconds if failed else 60), failures.get(proc, 0), **place)
    return logs
