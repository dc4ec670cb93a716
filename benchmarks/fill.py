"""Fills the daemons of a test pool. It runs on the pool's hosts, with HTCondor's bindings.

Usage: python3 -c "$(cat fill.py)" FUNCTION ARGUMENT...
"""

import re
import subprocess
import sys
import time

SLOTS_A_MACHINE = 32
FIRST_OLD_CLUSTER = 100_000
_JOB = {"executable": "/bin/true", "requirements": "TARGET.HasNoSuchThing"}


def history(ads, *paths):
    """Of the real cluster only the first proc is kept. Copies of it, as earlier jobs, go in front."""
    for path in paths:
        with open(path) as file:
            records = re.findall(r"(?ms).*?^\*\*\* .*?\n", file.read())
        real = "".join(record for record in records if "\nProcId = 0\n" in f"\n{record}")
        pieces = re.split(r"\b(1[6-9]\d{8})\b", re.sub(r"(ClusterId ?= ?)\d+", r"\1<cluster>", real))
        with open(path, "w") as file:
            for age in range(int(ads), 0, -1):
                older = "".join(str(int(piece) - 60 * age) if n % 2 else piece for n, piece in enumerate(pieces))
                file.write(older.replace("<cluster>", str(FIRST_OLD_CLUSTER + age)))
            file.write(real)


def held_jobs(clusters, procs):
    """The first job of each cluster is held afterwards, so that SchedLog names every cluster."""
    import htcondor2

    schedd, submit = htcondor2.Schedd(), htcondor2.Submit({**_JOB, "hold": "$(Process) > 0"})
    ids = [f"{schedd.submit(submit, count=int(procs)).cluster()}.0" for _ in range(int(clusters))]
    schedd.act(htcondor2.JobAction.Hold, ids)


def idle_jobs(groups, most_procs):
    """Each group is smaller than the last, and asks for more memory. No slot has that much."""
    import htcondor2

    for group in range(int(groups)):
        submit = htcondor2.Submit({"executable": "/bin/true", "request_memory": f"{100 + group}GB"})
        htcondor2.Schedd().submit(submit, count=int(most_procs) - group)


def slots(count):
    """Copies of a real static slot, on machines called node0, node1 and so on. All but one in 32 run a job."""
    import classad2
    import htcondor2

    collector, now = htcondor2.Collector(), int(time.time())
    real = collector.query(htcondor2.AdType.Startd, 'SlotType == "Static"')[0]
    real.update({"IsCopy": True, "ClassAdLifetime": 86400, "EnteredCurrentState": now, "EnteredCurrentActivity": now})
    template, domain = real.printOld(), real["Machine"].partition(".")[2]
    for first in range(0, int(count), 1000):
        ads = []
        for number in range(first, min(first + 1000, int(count))):
            node, slot = divmod(number, SLOTS_A_MACHINE)
            ad, machine = classad2.parseOne(template, classad2.Parser.Old), f"node{node}.{domain}"
            ad.update({"Name": f"slot{slot + 1}@{machine}", "Machine": machine, "SlotID": slot + 1})
            if slot:
                job = {"JobId": f"1.{number}", "GlobalJobId": f"ap9.{domain}#1.{number}#{now}", "JobStart": now}
                ad.update({"State": "Claimed", "Activity": "Busy", "RemoteOwner": f"chem@{domain}", **job})
            ads.append(ad.printOld().strip() + "\n\n")
        subprocess.run(["condor_advertise", "-multiple", "UPDATE_STARTD_AD"], input="".join(ads).encode(), check=True)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
