"""Submitting jobs, and waiting for what happens to them."""

import random
import re
import subprocess as sp
import sys
import time

from tests.pool.hosts import on, read
from tests.pool.ledger import incident, witnesses
from tests.pool.topology import HOSTS, USER
from tests.pool.util import until


def at(*roles, slot=None):
    machines = " || ".join(f'Machine == "{HOSTS[r]["fqdn"]}"' for r in roles)
    return f"({machines})" + (f" && SlotID == {slot}" if slot else "")


def ep3_then_ep1(tries=1):
    return f"ifThenElse((NumShadowStarts >= {tries}) =?= true, {at('ep1')}, {at('ep3')})"


HEALTHY = at("ep1", "ep2")  # ep3 is the host that scenarios break


def description(label, args, where, extra, count=1):
    return (
        f"executable = analyze.sh\narguments = {args}\nlog = jobs.log\nrequirements = {where}\n"
        f'request_memory = 128\nrequest_disk = 1024\nshould_transfer_files = YES\n+Scenario = "{label}"\n'
        f"{extra}\nqueue {count}\n"
    )


def submit(ap, command, user, text, tries=3):
    """A schedd can fail to authenticate condor_submit at random. No job is queued then, so it is safe to try again."""
    try:
        return on(ap, command, user, text, stderr=sp.PIPE)
    except sp.CalledProcessError as error:
        print(error.stderr, file=sys.stderr)
        if tries == 1 or "Failed to connect to local queue manager" not in error.stderr:
            raise
    time.sleep(1)
    return submit(ap, command, user, text, tries - 1)


class Job:
    """A submitted cluster; the methods act on its first job."""

    def __init__(self, label, ap, args, where=HEALTHY, extra="", count=1, user=USER, command="condor_submit -terse -"):
        reply = submit(ap, command, user, description(label, args, where, extra, count))
        self.ap, self.user, self.cluster = ap, user, int(re.search(r"(?:^|cluster )(\d+)\.", reply, re.M)[1])
        self.ids = [f"{self.cluster}.{n}" for n in range(count)]
        self.id = self.ids[0]
        print("".join(f"{label} {HOSTS[ap]['name']} {job}\n" for job in self.ids), end="", flush=True)

    def running(self, attempt=1):
        def seen():
            runs = [w for w in witnesses() if (w["ap"], w["job"]) == (self.ap, self.id)]
            return runs[attempt - 1 :]

        self.run = until(seen, f"{self.ap} {self.id} to run")[0]
        time.sleep(3)
        return self

    def event(self, codes, jobs=1):
        pattern = rf"^(?:{codes}) \(0*{self.cluster}\.(\d+)\."
        until(
            lambda: len(set(re.findall(pattern, read(self.ap, f"/home/{self.user}/jobs.log"), re.M))) >= jobs,
            f"event {codes} of {self.ap} {self.id}",
            400,
        )
        return self

    def done(self):
        return self.event("005|009|012", len(self.ids))

    def shadow(self):
        """The pid of this job's shadow. It must be the shadow's first job: only that one is on its command line."""
        return int(on(self.ap, f"pgrep -f '^condor_shadow .*{self.cluster}[.]0 '"))

    def tool(self, kind, command):
        incident(kind, self.ap, [self], f"{command} {self.id}")
        on(self.ap, f"{command} {self.id}", self.user)


def own_claim():
    """Submit lines that stop a job from inheriting another job's claim and shadow."""
    return f"concurrency_limits = solo{random.getrandbits(24)}\n"
