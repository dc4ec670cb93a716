"""Scenarios about many jobs at once: DAGs and sweeps. Each has a folder of its own, and `all` does not play them."""

import shlex

from tests.pool.hosts import on, read
from tests.pool.jobs import Job, at
from tests.pool.ledger import provoke
from tests.pool.topology import HOSTS, USER
from tests.pool.util import registrar, until

SCENARIOS = {}
scenario = registrar(SCENARIOS)

STEP = """#!/bin/bash
sleep 2
case $1 in
  align_chr2) echo "samtools: index chr2.bai is corrupt" >&2; exit 2 ;;
  qc) exit 9 ;;
esac
"""
NODE = f"""executable = step.sh
arguments = $(JOB)
error = $(JOB).err
requirements = {at("ep1")}
request_memory = 128
request_disk = 1024
should_transfer_files = YES
"""
DAG_FILES = {"step.sh": STEP, "exit.sh": "#!/bin/sh\nexit $1\n", "node.sub": NODE + "queue\n"}

FIT = """#!/usr/bin/env python3
import os, signal, sys, time
row = int(sys.argv[1])
time.sleep(2)
if row == 11:
    os.kill(os.getpid(), signal.SIGSEGV)
if row not in (5, 21):
    open("result.dat", "w").write("42")
if row in (3, 17, 28):
    raise ValueError(f"learning rate is out of range in row {row}")
"""


def submit(label, files, command):
    """Writes the files to the folder `label` of the user's home, and submits there."""
    writes = [f"printf %s {shlex.quote(text)} > {name}; chmod +x {name}" for name, text in files.items()]
    return Job(label, "ap1", "", command="; ".join([f"mkdir -p {label}", f"cd {label}", *writes, command]))


def dag(label, text, files=(), until_line="EXITING WITH STATUS"):
    submit(label, {**DAG_FILES, "run.dag": text, **dict(files)}, "condor_submit_dag run.dag")
    until(lambda: until_line in read("ap1", f"/home/{USER}/{label}/run.dag.dagman.out"), f"{label}: {until_line}", 400)


def nodes(*names):
    return "".join(f"JOB {name} node.sub\n" for name in names)


@scenario
def dag_failed(s):
    "a DAG in which a job fails twice, a PRE script fails and a POST script fails"
    text = nodes("fetch", "align_chr1", "align_chr2", "align_chr3", "annotate", "merge", "report")
    text += "RETRY align_chr2 1\nSCRIPT PRE align_chr3 exit.sh 37\nSCRIPT POST annotate exit.sh 59\n"
    text += "PARENT fetch CHILD align_chr1 align_chr2 align_chr3 annotate\n"
    text += "PARENT align_chr1 align_chr2 align_chr3 CHILD merge\nPARENT merge annotate CHILD report\n"
    dag(s, text)


@scenario
def dag_stalled(s):
    "a DAG that waits for a node whose job is held; it stays in the queue"
    text = nodes("fetch", "report") + "JOB index index.sub\nPARENT fetch CHILD index\nPARENT index CHILD report\n"
    dag(s, text, {"index.sub": NODE + "transfer_input_files = genome.fa\nqueue\n"}, "ULOG_JOB_HELD")


@scenario
def dag_nested(s):
    "a DAG with a sub-DAG that fails, a splice, and a node that cannot be submitted"
    text = "SUBDAG EXTERNAL inner inner.dag\nSPLICE part part.dag\nJOB typo typo.sub\nCONFIG dag.config\n"
    files = {
        "inner.dag": nodes("fetch", "align_chr2", "merge") + "PARENT align_chr2 CHILD merge\n",
        "part.dag": nodes("trim"),
        "typo.sub": NODE + "request_cpus = 1+\nqueue\n",
        "dag.config": "DAGMAN_MAX_SUBMIT_ATTEMPTS = 2\n",
    }
    dag(s, text, files)


@scenario
def dag_aborted(s):
    "ABORT-DAG-ON ends a DAG while another node runs, and the FINAL node runs"
    text = nodes("qc", "report") + "JOB slow slow.sub\nFINAL tidy node.sub\nABORT-DAG-ON qc 9 RETURN 3\n"
    text += "PARENT qc CHILD report\nSCRIPT POST tidy exit.sh $DAG_STATUS\n"
    dag(s, text, {"slow.sub": NODE + "executable = /bin/sleep\narguments = 300\nqueue\n"})


@scenario
def dag_unparsed(s):
    "a DAG file that names a parent which does not exist"
    dag(s, nodes("fetch") + "PARENT fecth CHILD fetch\n")


@scenario
def sweep(s):
    "30 jobs of one cluster: 3 raise ValueError, 1 crashes, 2 write no output and 1 lacks its input"
    text = NODE.replace("step.sh", "fit.py").replace("$(JOB)", "$(Process)") + "log = fit.log\n"
    text += (
        "transfer_input_files = in.$(Process)\ntransfer_output_files = result.dat\njob_lease_duration = 60\nqueue 30\n"
    )
    submit(s, {"fit.py": FIT, "fit.sub": text}, "touch in.{0..29}; rm in.8; condor_submit -terse -disable fit.sub")
    unfinished = "condor_q -constraint 'JobStatus <= 2 && JobUniverse == 5' -af ProcId"
    until(lambda: not on("ap1", unfinished, USER), "the sweep", 400)


@scenario
def drain(s):
    "ep1 drains for a kernel update while a long job retires; it stays that way"
    on("ep1", "echo MaxJobRetirementTime = 3600 > /etc/condor/config.d/60-retire.config; condor_reconfig")
    job = Job(s, "ap1", 3000, at("ep1")).running()
    provoke("drain", "ep1", [job], f"condor_drain -graceful -reason 'kernel update' {HOSTS['ep1']['fqdn']}")
