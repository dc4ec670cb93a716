"""What became of each job, worked out without reading any daemon log."""

import re
import sys
from datetime import datetime

from tests.pool.hosts import on, read
from tests.pool.ledger import incidents, witnesses
from tests.pool.topology import APS, HOSTS, SITE
from tests.pool.util import iso, write

EVENT = re.compile(r"^((\d{3}) \((\d+)\.(\d+)\.\d+\) (\S+ \S+).*?)^\.\.\.$", re.M | re.S)
ENDINGS = {"004": "evicted", "005": "exited", "007": "shadow_exception", "009": "removed", "012": "held", "024": "lost"}


def find(pattern, text, kind=str):
    match = re.search(pattern, text, re.M)
    return kind(match[1]) if match else None


def outcome(code, text):
    if "Abnormal termination" in text:
        return "signalled"
    # A job that max_retries runs again is logged as evicted, with the status that it exited with.
    return "exited" if "Normal termination" in text else ENDINGS[code]


def attempts(events, runs):
    """A job's attempts, from its event-log entries (code, time, text) and its own testimony."""
    found, last = [], None
    for code, when, text in events:
        is_open = last and last["outcome"] == "running"
        if "Started transferring input" in text or (code in ("001", "007", "021", "024") and not is_open):
            if is_open:  # nothing closed the attempt before this one
                last["outcome"] = "lost"
            last = {
                "host": find(r"(?:alias=|slot\w+@)([\w-]+)", text),
                "slot": find(r"\b(slot[\d_]+?)(?:@|_\d+_\w{4}_\d+>)", text),
                "start": when,
                "end": None,
                "starter_pid": None,
                "job_pid": None,
                "outcome": "running",
                "exit_code": None,
                "signal": None,
                "hold_code": None,
                "reconnects": 0,
            }
            found.append(last)
        if not last:
            continue
        if code == "001":
            last.update(
                slot=find(r"SlotName: (slot\w+)@", text) or last["slot"], starter_pid=find(r"/dir_(\d+)", text, int)
            )
        elif code == "023":
            last["reconnects"] += 1
        elif code in ENDINGS and (
            last["outcome"] == "running"
            or (code in ("009", "012") and last["outcome"] == "evicted" and when - last["end"] <= 3)
        ):
            # A hold or removal of a running job is logged as an eviction, then the cause.
            last.update(
                end=last["end"] or when,
                outcome=outcome(code, text),
                exit_code=find(r"\(return value (\d+)", text, int),
                signal=find(r"\(signal (\d+)", text, int),
                hold_code=find(r"^\tCode (\d+) Subcode", text, int) if code == "012" else None,
            )
    for run in runs:
        place = HOSTS[run["ep"]]["name"], run["slot"].strip("-") or None
        fits = [
            a
            for a in found
            if (a["host"], a["slot"]) == place
            and not a["job_pid"]
            and a["start"] <= run["at"] + 1
            and a["starter_pid"] in (None, run["starter_pid"])
        ]
        if fits:
            fits[-1].update(starter_pid=run["starter_pid"], job_pid=run["job_pid"])
        elif not any(a["starter_pid"] == run["starter_pid"] for a in found):  # else it went on from a checkpoint
            print(f"pool: the event log has no attempt for {run}", file=sys.stderr)
    return [{**a, "start": iso(a["start"]), "end": a["end"] and iso(a["end"])} for a in found]


def jobs_of(ap, evidence):
    """What became of one schedd's jobs."""
    offset, events, runs = on(ap, "date +%:z").strip(), {}, witnesses()
    for user in SITE["users"]:
        if log := read(ap, f"/home/{user}/jobs.log"):
            write(evidence / f"events-{user}.txt", log)
        for text, code, cluster, proc, when in EVENT.findall(log):
            events.setdefault(f"{int(cluster)}.{int(proc)}", []).append(
                (code, datetime.fromisoformat(when + offset).timestamp(), text)
            )
    write(evidence / "epoch_history.txt", read(ap, "/var/spool/condor/epoch_history"))
    jobs = {}
    for name, command in ("condor_q", "condor_q -allusers"), ("condor_history", "condor_history"):
        write(evidence / f"{name}.txt", on(ap, f"{command} -long"))
        for line in on(ap, f"{command} -af ClusterId ProcId Scenario Owner JobStatus NumShadowStarts").splitlines():
            cluster, proc, label, owner, status, shadows = line.split()
            job = f"{cluster}.{proc}"
            jobs[int(cluster), int(proc)] = {
                "schedd": HOSTS[ap]["name"],
                "job": job,
                "scenario": label,
                "owner": owner,
                "final": {"1": "idle", "3": "removed", "4": "completed", "5": "held"}.get(status, "running"),
                "shadow_starts": int(shadows) if shadows.isdigit() else 0,
                "attempts": attempts(events.get(job, []), [w for w in runs if (w["ap"], w["job"]) == (ap, job)]),
            }
    return [jobs[key] for key in sorted(jobs)]


def truth(evidence):
    """The content of truth.json. Its sources are saved under `evidence`."""
    jobs = [job for ap in APS for job in jobs_of(ap, evidence / HOSTS[ap]["name"])]
    done = incidents()
    # Which jobs a broken node swallowed is known only afterwards.
    for fault in (i for i in done if i["kind"] in ("black_hole", "wrapper_error")):
        until_repair = next((i["at"] for i in done[done.index(fault) :] if i["kind"] == "node_repaired"), "9999")
        fault["jobs"] = [
            {"schedd": j["schedd"], "job": j["job"]}
            for j in jobs
            if any(a["host"] == fault["host"] and fault["at"] <= a["start"] < until_repair for a in j["attempts"])
        ]
    return {"jobs": jobs, "incidents": done}
