"""The site: its hosts, addresses and users, and each host's HTCondor configuration."""

import json
import os
from pathlib import Path

from tests.pool.settings import STATE

# Scenarios speak of roles (the keys of "hosts"); POOL_SITE may name a JSON file of this shape.
SITE = {
    "domain": "pool.example",
    "net": "10.77.0",
    "users": ["astro", "bio"],
    "first_cluster": 1,
    "seed": 0,
    "hosts": {
        "cm": {},
        "ap1": {},
        "ap2": {},
        "ep1": {},
        "ep2": {"tz": "America/Chicago", "log": "/srv/condor/log"},
        "ep3": {"config": ["MAX_STARTD_LOG = 32000", "MAX_STARTER_LOG = 16000", "MAX_NUM_STARTER_LOG = 20"]},
    },
}
if (STATE / "site.json").exists():
    SITE = json.loads((STATE / "site.json").read_text())
elif os.environ.get("POOL_SITE"):
    SITE = json.loads(Path(os.environ["POOL_SITE"]).read_text())
elif os.environ.get("POOL_DEBUG"):
    for given in SITE["hosts"].values():
        given["config"] = [f"ALL_DEBUG = {os.environ['POOL_DEBUG']}"]
    # These logs must still rotate, but not so soon that whole runs are lost.
    SITE["hosts"]["ep3"]["config"] += [
        "MAX_STARTD_LOG = 600000",
        "MAX_STARTER_LOG = 200000",
        "MAX_NUM_STARTER_LOG = 20",
    ]
HOSTS = {}
for number, (role, given) in enumerate(SITE["hosts"].items(), 10):
    HOSTS[role] = {"name": role, "tz": "Etc/UTC", "log": "/var/log/condor", "config": [], **given}
    HOSTS[role].update(ip=f"{SITE['net']}.{number}", fqdn=f"{HOSTS[role]['name']}.{SITE['domain']}")
APS, EPS = ("ap1", "ap2"), ("ep1", "ep2", "ep3")
USER, OTHER = SITE["users"]
MOCKS = "/opt/site"
SLOTS = 1 + 4 + 2  # of ep1, ep2 and ep3, without the dynamic ones

COMMON = f"""
CONDOR_HOST = {HOSTS["cm"]["fqdn"]}
use security:get_htcondor_idtokens
ALLOW_WRITE = $(ALLOW_WRITE) *@$(UID_DOMAIN)
UID_DOMAIN = {SITE["domain"]}
ENABLE_IPV6 = false
# Leave the real machine alone, and spare its CPU.
ENABLE_KERNEL_TUNING = false
BASE_CGROUP =
CREATE_CORE_FILES = false
RUNBENCHMARKS = false
FILETRANSFER_PLUGINS = {MOCKS}/store-plugin
STARTD_DETECT_GPUS =
# Seconds where a real pool takes minutes.
NEGOTIATOR_INTERVAL = 5
NEGOTIATOR_MIN_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 2
UPDATE_INTERVAL = 10
POLLING_INTERVAL = 2
SCHEDD_INTERVAL = 10
SCHEDD_MIN_INTERVAL = 1
STARTER_INITIAL_UPDATE_INTERVAL = 3
STARTER_UPDATE_INTERVAL = 10
PID_SNAPSHOT_INTERVAL = 5
MASTER_BACKOFF_CONSTANT = 2
TCP_KEEPALIVE_INTERVAL = 5
DAGMAN_USER_LOG_SCAN_INTERVAL = 1
PERIODIC_EXPR_INTERVAL = 5
"""
SCHEDD = f"""DAEMON_LIST = MASTER SCHEDD
SCHEDD_CLUSTER_INITIAL_VALUE = {SITE["first_cluster"]}
JOB_EPOCH_HISTORY = $(SPOOL)/epoch_history
"""
STARTD = "DAEMON_LIST = MASTER STARTD\n"
STATIC = (
    STARTD
    + """NUM_CPUS = {0}
MEMORY = {0} * 1024
SLOT_TYPE_1 = cpus=1
SLOT_TYPE_1_PARTITIONABLE = false
NUM_SLOTS_TYPE_1 = {0}
"""
)
CONFIG = {
    "cm": "DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR\n",
    "ap1": SCHEDD,
    "ap2": SCHEDD + "SHADOW_NOT_RESPONDING_TIMEOUT = 40\n",
    "ep1": STARTD
    + f"""NUM_CPUS = 8
MEMORY = 8192
use policy:hold_if_memory_exceeded
DOCKER = {MOCKS}/docker
DOCKER_PERFORM_TEST = false
SINGULARITY = {MOCKS}/apptainer
SINGULARITY_JOB = !isUndefined(TARGET.SingularityImage)
SINGULARITY_IMAGE_EXPR = TARGET.SingularityImage
SITE_HOOK_PREPARE_JOB = {MOCKS}/prepare-job
""",
    "ep2": STATIC.format(4)
    + """UID_DOMAIN = $(FULL_HOSTNAME)
RANK = TARGET.Urgent =?= true
PREEMPT = TARGET.ShortQueue =?= true && time() - JobStart > 8
""",
    "ep3": STATIC.format(2)
    + """USER_JOB_WRAPPER = /usr/local/libexec/job-wrapper
# Otherwise a 23.9 starter cannot see the wrapper's error file.
JOB_EXECDIR_PERMISSIONS = world
""",
}


def condor_config(role):
    host = HOSTS[role]
    return COMMON + CONFIG[role] + "\n".join([f"LOG = {host['log']}", *host["config"], ""])
