"""First-hand evidence: what the scenarios did to the pool, and what each job said as it started."""

import json
import time

from tests.pool.hosts import on, read
from tests.pool.settings import STATE
from tests.pool.topology import HOSTS
from tests.pool.util import iso

LEDGER = STATE / "incidents.jsonl"


def witnesses():
    roles = {h["fqdn"]: role for role, h in HOSTS.items()}
    found = []
    for role in HOSTS:
        for line in read(role, "/var/local/witness").splitlines():
            when, job, _, slot, pid, parent = line.split()
            found.append(
                {
                    "at": float(when),
                    "ap": roles[job.split("#")[0]],
                    "job": job.split("#")[1],
                    "ep": role,
                    "slot": slot,
                    "job_pid": int(pid),
                    "starter_pid": int(parent),
                }
            )
    return sorted(found, key=lambda w: w["at"])


def incident(kind, role, jobs, what):
    entry = {
        "kind": kind,
        "host": HOSTS[role]["name"],
        "at": iso(time.time()),
        "what_was_done": what,
        "jobs": [{"schedd": HOSTS[j.ap]["name"], "job": i} for j in jobs for i in j.ids],
    }
    with open(LEDGER, "a") as file:
        file.write(json.dumps(entry) + "\n")


def provoke(kind, role, jobs, command):
    incident(kind, role, jobs, command)
    on(role, command)


def incidents():
    return [json.loads(line) for line in LEDGER.read_text().splitlines()] if LEDGER.exists() else []
