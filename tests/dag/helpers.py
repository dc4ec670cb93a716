"""The files of real DAGs (less DAGMan's lists of settings and statistics), and made-up ones of any size."""

import time
from pathlib import Path

from condortop.core.export.document import document
from condortop.core.sources.opening import Ssh, open_sources
from tests.support.logs import snapshot_of

DATA = Path(__file__).with_name("data")


def opened(path, job=None, **options):
    return snapshot_of(open_sources([str(path)], Ssh()), job, **options)


def states(snapshot):
    return {row.name: row.node.state for row in snapshot.rows}


def summaries(snapshot):
    return [finding.summary for finding in snapshot.findings]


def nodes_in_json(snapshot):
    return {node["name"]: node for node in document(snapshot)["jobs"][0]["nodes"]}


def dagman_ad(ap, status, **more):
    """For the stand-in access point of tests/witness."""
    own = {"JobUniverse": 7, "Cmd": "/usr/bin/condor_dagman", "Err": "run.dag.lib.err", "LastRemoteHost": None}
    return ap.ad("7.0", status, **own, **more)


class DagmanLog:
    """Writes what DAGMan would."""

    def __init__(self, now=1_798_000_000):
        self.now, self.lines, self.next_cluster = now, [], 100

    def say(self, *messages):
        self.now += 1
        stamp = time.strftime("%m/%d/%y %H:%M:%S", time.localtime(self.now))
        self.lines += [f"{stamp} {message}\n" for message in messages]
        return self

    def start(self, cluster, size):
        banner = f"** condor_scheduniv_exec.{cluster}.0 (CONDOR_DAGMAN) STARTING UP"
        return self.say(banner, "DAG Input file is run.dag", f"Dag contains {size} total nodes")

    def submit(self, node):
        self.next_cluster += 1
        proc = f"({self.next_cluster}.0.0)"
        self.say(f"Submitting HTCondor Node {node} job(s)...", f"\tassigned HTCondor ID {proc}")
        return self.say(*(f"Event: ULOG_{event} for HTCondor Node {node} {proc}" for event in ("SUBMIT", "EXECUTE")))

    def run(self, node, status=0):
        self.submit(node)
        ending = f"failed with status {status}" if status else "completed successfully"
        return self.say(f"Node {node} job proc ({self.next_cluster}.0.0) {ending}.")

    def exit(self, status):
        if status:
            self.say("Writing Rescue DAG to run.dag.rescue001...")
        return self.say(f"**** condor_dagman (condor_DAGMAN) pid 410 EXITING WITH STATUS {status}")

    def files(self, *nodes):
        return {
            "run.dag": "".join(f"JOB {node} node.sub\n" for node in nodes),
            "run.dag.dagman.out": "".join(self.lines),
        }
