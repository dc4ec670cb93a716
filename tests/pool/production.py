"""Scenarios with what production pools have: containers, hooks, plugins and checkpoints. ep1 has the mocks."""

import re
import time

from tests.pool.hosts import on
from tests.pool.jobs import Job, at
from tests.pool.topology import OTHER
from tests.pool.util import registrar, until

SCENARIOS = {}
scenario = registrar(SCENARIOS)

SHORT_LEASE = "job_lease_duration = 60\n"
"""After a failed transfer, the starter keeps its slot until the lease ends."""


def on_ep1(label, args, extra):
    return Job(label, "ap1", args, at("ep1"), SHORT_LEASE + extra)


def docker(image):
    return f"universe = docker\ndocker_image = registry.pool.example/{image}:v9\nenvironment = DB_PASS=hunter2\n"


def apptainer(image):
    return f'+SingularityImage = "/srv/images/{image}.sif"\n'


def never_starts(label, args, extra):
    """HTCondor either holds such a job or tries it again without end, by version. Here it gets two tries."""
    job = Job(label, "ap1", args, f"{at('ep1')} && (NumShadowStarts ?: 0) < 2", SHORT_LEASE + extra)
    stands = f"condor_q {job.id} -af JobStatus NumShadowStarts"
    until(lambda: re.match(r"5|1 [2-9]", on("ap1", stands)), f"{label} to give up")
    if on("ap1", stands).startswith("1"):
        time.sleep(6)  # or the event log would read as if the hold had ended the last try
        job.tool("condor_hold", "condor_hold")
        job.event("012")


@scenario
def docker_ok(s):
    "a Docker job that succeeds, with a password in its environment"
    on_ep1(s, 3, docker("fit")).done()


@scenario
def docker_exit(s):
    "a Docker job that exits with 3"
    on_ep1(s, "3 exit 3", docker("failing")).done()


@scenario
def docker_memory(s):
    "held: Docker kills the job for its memory"
    on_ep1(s, "3 exit 137", docker("hungry")).done()


@scenario
def docker_no_image(s):
    "held: the Docker image cannot be pulled"
    never_starts(s, 3, docker("absent"))


@scenario
def apptainer_ok(s):
    "an Apptainer job that succeeds"
    on_ep1(s, 3, apptainer("fit")).done()


@scenario
def apptainer_corrupt(s):
    "Apptainer cannot open the job's image"
    never_starts(s, 3, apptainer("corrupt"))


@scenario
def hook_ok(s):
    "a PREPARE_JOB hook succeeds and says so, as on OSPool"
    on_ep1(s, 3, '+HookKeyword = "SITE"').done()


@scenario
def hook_fails(s):
    "held: a PREPARE_JOB hook fails"
    never_starts(s, 3, '+HookKeyword = "SITE"\n+Dataset = "missing"')


@scenario
def plugin_ok(s):
    "a plugin fetches the input"
    on_ep1(s, 3, "transfer_input_files = store://data.pool.example/genome.fa").done()


@scenario
def plugin_input_404(s):
    "held: a plugin cannot find the input"
    on_ep1(s, 3, "transfer_input_files = store://data.pool.example/2026/absent.fa\noutput = out.$(Cluster)").done()


@scenario
def plugin_output_403(s):
    "held: a plugin may not store the output"
    remap = 'transfer_output_remaps = "result.dat = store://data.pool.example/readonly/result.dat"'
    on_ep1(s, "3 result", f"transfer_output_files = result.dat\n{remap}").done()


@scenario
def crash_before_output(s):
    "held: the job dies of SIGSEGV, so its promised output is missing"
    on_ep1(s, "2 signal 11", "transfer_output_files = result.dat").done()


@scenario
def input_named_oom(s):
    "held: a missing input whose name sounds like another fault"
    Job(
        s, "ap2", 1, extra="transfer_input_files = oom.cfg", user=OTHER, command="condor_submit -terse -disable -"
    ).done()


@scenario
def checkpoint(s):
    "a job exits with 85 to save a checkpoint, is started again in place, and succeeds"
    on_ep1(s, "2 checkpoint", "checkpoint_exit_code = 85").done()


@scenario
def max_retries(s):
    "a job exits with 4, and max_retries runs it again"
    Job(s, "ap2", "2 exit 4", extra="max_retries = 2", user=OTHER).done()


@scenario
def runtime_limit(s):
    "held: the job runs longer than its allowed_execute_duration"
    Job(s, "ap2", 300, extra="allowed_execute_duration = 5", user=OTHER).done()
