"""Records the demo's third part: a job of ap4 that goes through the entry point ce1, and is evicted once on ep5.

POOL_NAME=demo POOL_SUITE=forky POOL_SITE=tests/pool/hops-site.json python -m tests.pool.pack_hops
"""

from condortop.core.sources.demo import HOPS
from condortop.parsers.secrets import mask
from condortop.parsers.tools.job_ad import ATTRIBUTES
from tests.pool.demo_part import on_a_fresh_pool, write_part
from tests.pool.hosts import on, read
from tests.pool.pack_demo import packed
from tests.pool.recording import record
from tests.pool.topology import HOSTS, SITE, USER
from tests.pool.util import until

ROLES = ("ap1", "ap2", "ep1")
EVENTS = f"/home/{USER}/reco/reco.log"
SCRIPT = '#!/bin/sh\ngrep -q "^NumShadowStarts = 2" "$_CONDOR_JOB_AD" && exec sleep 12\nexec sleep 300\n'
JOB = f"""universe = grid
grid_resource = condor {HOSTS["ap2"]["fqdn"]} {HOSTS["cm"]["fqdn"]}
executable = reco.sh
log = reco.log
request_memory = 128
request_disk = 1024
+remote_JobUniverse = 5
+remote_Requirements = false
+remote_ShouldTransferFiles = "YES"
+remote_WhenToTransferOutput = "ON_EXIT"
queue
"""


def play():
    token = on("ap2", f"condor_token_create -identity {USER}@{SITE['domain']}")
    on("ap1", "umask 077; mkdir -p .condor/tokens.d; cat > .condor/tokens.d/ce", USER, token)
    on("ap1", "mkdir reco; cat > reco/reco.sh; chmod +x reco/reco.sh", USER, SCRIPT)
    on("ap1", "cd reco; condor_submit -terse -", USER, JOB)
    until(lambda: "Job executing" in read("ap1", EVENTS), "the job's start", 200)
    slot = on("ap2", "condor_q -allusers -constraint 'RoutedBy =!= undefined' -af RemoteHost").strip()
    on("ep1", f"condor_vacate {slot}")
    until(lambda: "Job terminated" in read("ap1", EVENTS), "the job's end", 200)
    until(lambda: not on("ap2", "condor_q -allusers -af ClusterId").strip(), "an empty queue", 200)


def main(scratch):
    play()
    record(scratch)
    hosts, files = packed(scratch, [HOSTS[role]["name"] for role in ROLES])
    files[f"{HOSTS['ap1']['name']}/reco.log"] = read("ap1", EVENTS)
    for role in ROLES[:2]:
        ads = on(role, f"condor_history -long -attributes {','.join(ATTRIBUTES)}")
        files[f"{HOSTS[role]['name']}/Ads"] = mask(ads)
    write_part(HOPS, hosts, files)


if __name__ == "__main__":
    on_a_fresh_pool(main)
