"""The scenarios. Each takes its own name as a label for its jobs; its docstring is its line in `scenario list`."""

import re
import time

from tests.pool.hosts import ns, on, read
from tests.pool.jobs import Job, at, ep3_then_ep1, own_claim
from tests.pool.ledger import incident, provoke
from tests.pool.topology import APS, EPS, OTHER, SITE
from tests.pool.util import registrar, sh, until

SCENARIOS = {}
scenario = registrar(SCENARIOS)


@scenario
def ok(s):
    "40 short jobs from each schedd; claims, slots and shadows are reused"
    for job in [
        Job(s, "ap1", "$RANDOM_INTEGER(1,4)", count=40),
        Job(s, "ap2", "$RANDOM_INTEGER(1,4)", count=40, user=OTHER),
    ]:
        job.done()


@scenario
def same_id(s):
    "the same job id from both schedds, running on ep1 at once"

    def upcoming(ap):
        numbers = re.findall(r"NextClusterNum (\d+)", read(ap, "/var/spool/condor/job_queue.log"))
        return int(numbers[-1]) if numbers else SITE["first_cluster"]

    while upcoming("ap1") != upcoming("ap2"):
        Job("removed-idle", min(APS, key=upcoming), 1, "false").tool("condor_rm", "condor_rm")
    for job in [Job(s, "ap1", 12, at("ep1"), count=2), Job(s, "ap2", "9 exit 7", at("ep1"), count=2, user=OTHER)]:
        job.done()


@scenario
def exit_nonzero(s):
    "jobs that exit 1, 2 and 3"
    Job(s, "ap1", "2 exit $INT(code)", extra="code = $(Process) + 1", count=3).done()


@scenario
def signalled(s):
    "jobs that die of SIGSEGV and SIGKILL"
    for job in [Job(s, "ap2", "2 signal 11", user=OTHER), Job(s, "ap1", "2 signal 9")]:
        job.done()


@scenario
def missing_input(s):
    "held: an input file is missing"
    Job(s, "ap1", 1, extra="transfer_input_files = absent.dat", command="condor_submit -terse -disable -").done()


@scenario
def missing_output(s):
    "held: a promised output file is missing"
    Job(s, "ap2", 2, at("ep1"), "transfer_output_files = result.dat\njob_lease_duration = 60", user=OTHER).done()


@scenario
def bad_executable(s):
    "held: the executable cannot be run"
    Job(s, "ap1", 1, extra="executable = corrupt.bin").done()


@scenario
def memory(s):
    "held by ep1's policy for using more memory than requested"
    Job(s, "ap1", "120 memory 300", at("ep1")).done()


@scenario
def remove(s):
    "condor_rm while running"
    job = Job(s, "ap2", 300, user=OTHER).running()
    job.tool("condor_rm", "condor_rm")
    job.done()


@scenario
def hold_release(s):
    "condor_hold while running, then condor_release"
    job = Job(s, "ap1", 300).running()
    job.tool("condor_hold", "condor_hold")
    job.event("012")
    time.sleep(4)
    job.tool("condor_release", "condor_release")
    job.event("005")


@scenario
def vacate(s):
    "condor_vacate on ep3, then a rerun on ep1"
    job = Job(s, "ap2", 300, ep3_then_ep1(), user=OTHER).running()
    provoke("condor_vacate", "ep3", [job], "condor_vacate")
    job.done()


@scenario
def rank_preempt(s):
    "ep2's RANK prefers another user's job from the other schedd"
    victim = Job(s, "ap1", 300, at("ep2", slot=4)).running()
    urgent = Job(s, "ap2", 5, at("ep2", slot=4), "+Urgent = true", user=OTHER)
    incident("rank_preemption", "ep2", [victim, urgent], "submitted the second job, which slot4 ranks above the first")
    victim.done()
    urgent.done()


@scenario
def preempt_policy(s):
    "ep2's PREEMPT expression evicts a job after 8 seconds"
    Job(s, "ap2", 300, at("ep2"), "+ShortQueue = true", user=OTHER).done()


@scenario
def black_hole(s):
    "ep3's job wrapper exits 128 at once and swallows most of 60 jobs"
    provoke("black_hole", "ep3", [], "echo exit128 > /etc/node-fault")
    try:
        Job(s, "ap1", 8, at(*EPS), count=60).done()
    finally:
        provoke("node_repaired", "ep3", [], "rm -f /etc/node-fault")


@scenario
def wrapper_error(s):
    "ep3's job wrapper reports an error three times; the job then runs on ep1"
    provoke("wrapper_error", "ep3", [], "echo error > /etc/node-fault")
    try:
        Job(s, "ap1", 3, ep3_then_ep1(tries=3)).done()
    finally:
        provoke("node_repaired", "ep3", [], "rm -f /etc/node-fault")


@scenario
def shadow_exceptions(s):
    "a job with no lease loses its starter twice; its shadows except and the schedd gives up the match"
    job = Job(s, "ap1", "12 persist", at("ep2", slot=2), "+JobLeaseDuration = undefined")
    for attempt in 1, 2:
        job.running(attempt)
        provoke("starter_killed", "ep2", [job], f"kill -KILL {job.run['starter_pid']}")
    job.done()


@scenario
def starter_killed(s):
    "kill -9 of the starter"
    job = Job(s, "ap1", 300, at("ep1"), "job_lease_duration = 60").running()
    provoke("starter_killed", "ep1", [job], f"kill -KILL {job.run['starter_pid']}")
    job.done()


@scenario
def shadow_killed(s):
    "kill -9 of the shadow"
    job = Job(s, "ap1", 300, at("ep1"), own_claim() + "job_lease_duration = 60").running()
    provoke("shadow_killed", "ap1", [job], f"kill -KILL {job.shadow()}")
    job.done()


@scenario
def shadow_hung(s):
    "SIGSTOP of the shadow, until the schedd finds it hung (up to 2 minutes)"
    job = Job(s, "ap2", 300, at("ep1"), own_claim() + "job_lease_duration = 200", user=OTHER).running()
    provoke("shadow_hung", "ap2", [job], f"kill -STOP {job.shadow()}")
    job.done()


@scenario
def shadow_backlog(s):
    "ap2 starts one shadow every 15 seconds, so the slots of 10 jobs wait Claimed/Idle for up to 2 minutes"
    config = "/etc/condor/config.d/60-shadow-backlog.config"
    throttle = f"printf '%s\\n' 'JOB_START_DELAY = 15' 'JOB_START_COUNT = 1' > {config}; condor_reconfig"
    try:
        on("ap2", throttle)
        # condor_reconfig returns before the schedd has read the file.
        until(lambda: on("ap2", "condor_config_val -schedd JOB_START_DELAY").strip() == "15", "ap2 to reconfigure")
        job = Job(s, "ap2", 5, count=10, user=OTHER)
        incident("shadow_backlog", "ap2", [job], throttle)
        job.done()
    finally:
        provoke("config_restored", "ap2", [], f"rm -f {config}; condor_reconfig")


@scenario
def schedd_crash(s):
    "ap1's schedd crashes three times; the master restarts it and the jobs reconnect"
    jobs = [Job(s, "ap1", 70, at("ep1")), Job(s, "ap1", 70, at("ep2"))]
    for job in jobs:
        job.running()
    for name in "SEGV", "ABRT", "SEGV":
        pid = int(until(lambda: on("ap1", "pgrep -x condor_schedd || true"), "the schedd"))
        provoke("schedd_crash", "ap1", jobs, f"kill -{name} {pid}")
        time.sleep(18)
    for job in jobs:
        job.done()


@scenario
def startd_restart(s):
    "condor_restart of ep3's startd under a running job"
    job = Job(s, "ap2", 300, at("ep3"), user=OTHER).running()
    provoke("startd_restart", "ep3", [job], "condor_restart -daemon startd")
    job.done()


def cut(ep, job, seconds):
    incident("link_down", ep, [job], f"took the host's switch port down for {seconds} s")
    sh("ip", "-n", ns("switch"), "link", "set", "dev", ep, "down")
    try:
        time.sleep(seconds)
    finally:
        sh("ip", "-n", ns("switch"), "link", "set", "dev", ep, "up")
        incident("link_up", ep, [job], "brought the host's switch port up")
    job.done()


@scenario
def net_reconnect(s):
    "ep2's link is down for 45 seconds; the shadow reconnects, but the output transfer then fails and the job reruns"
    cut("ep2", Job(s, "ap1", 85, at("ep2"), "job_lease_duration = 150").running(), 45)


@scenario
def net_lease_expired(s):
    "ep3's link is down for longer than the job lease; the job reruns on ep1"
    cut("ep3", Job(s, "ap1", 300, ep3_then_ep1(), "job_lease_duration = 40").running(), 75)


@scenario
def dag(s):
    "a DAG of three nodes (a scheduler-universe job that submits the others)"
    script = (
        "d=$(mktemp -d dag.XXXX); cp analyze.sh $d; cd $d; sed 's|= jobs.log|= ../jobs.log|' > node.sub; "
        "printf 'JOB %s node.sub\\n' A B C > run.dag; echo 'PARENT A CHILD B C' >> run.dag; "
        f"condor_submit_dag -append 'log = ../jobs.log' -append '+Scenario = \"{s}\"' run.dag"
    )
    Job(s, "ap2", 2, user=OTHER, command=script).done()


@scenario
def local(s):
    "a local-universe job: a starter on the access point and no shadow"
    Job(s, "ap1", 3, "true", "universe = local").done()


@scenario
def leak(s):
    "a job ends and leaves a detached process behind on ep1"
    job = Job(s, "ap1", "2 leak", at("ep1")).done()
    pid = int(on("ep1", "pgrep -n -P 1 -fx 'sleep 86400'"))
    incident("leaked_process", "ep1", [job], f"the job detached `sleep 86400`, which lives on as pid {pid}")


@scenario
def never_matches(s):
    "a job that asks for more memory than any slot has; stays idle"
    Job(s, "ap1", 1, extra="request_memory = 4000000")


@scenario
def claimed_idle(s):
    "a job ends and its slot on ep2 stays Claimed/Idle for 20 minutes"
    job = Job(s, "ap2", 2, at("ep2", slot=3), "keep_claim_idle = 1200\n" + own_claim()).done()
    incident("claimed_idle", "ep2", [job], "the job asked the schedd to keep slot3 claimed for 1200 s after it ended")


@scenario
def long(s):
    "an hour-long job from each schedd; returns once both run"
    for job in [Job(s, "ap1", 3600, at("ep1")), Job(s, "ap2", 3600, at("ep2", slot=1), user=OTHER)]:
        job.running()
