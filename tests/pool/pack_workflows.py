"""Records the demo's second part: a sweep, a failed DAG, an idle job and a drain, on the hosts ap3 and ep4.

POOL_NAME=demo POOL_SUITE=forky POOL_SITE=tests/pool/workflows-site.json python -m tests.pool.pack_workflows
"""

import json
import sys
import tarfile

from condortop.core.sources.demo import WORKFLOWS
from condortop.core.sources.saved import manifest
from condortop.parsers.secrets import mask
from condortop.parsers.tools.job_ad import ATTRIBUTES
from tests.pool.demo_part import on_a_fresh_pool, write_part
from tests.pool.hosts import disk, on
from tests.pool.pack_demo import packed
from tests.pool.player import play
from tests.pool.recording import record
from tests.pool.settings import STATE
from tests.pool.topology import HOSTS, USER
from tests.pool.util import sh
from tests.support.command import COMMAND

ACCESS_POINT, NODE = HOSTS["ap1"]["name"], HOSTS["ep1"]["name"]


def saved_witnesses(scratch):
    """The error lines and the analysis of the idle job, as condortop itself saves them."""
    bundle = scratch / "user.tar.gz"
    console = [sys.executable, "-m", "tests.pool", "console", "--"]
    sh(*console, COMMAND, "-F", STATE / "ssh_config", ACCESS_POINT, "--user", USER, "--bundle", bundle)
    with tarfile.open(bundle) as archive:
        hosts = json.load(archive.extractfile(manifest.NAME))["hosts"]
    facts = next(facts for facts in hosts.values() if facts["name"] == ACCESS_POINT)
    return {key: facts[key] for key in ("error_files", "analyses")}


def users_files():
    ads = "condor_q -allusers {0}; condor_history {0}".format(f"-long -attributes {','.join(ATTRIBUTES)}")
    files = {"Ads": on("ap1", ads), "fit.log": disk("ap1", f"home/{USER}/sweep/fit.log").read_text()}
    for name in "run.dag", "run.dag.dagman.out", "run.dag.nodes.log":
        files[name] = disk("ap1", f"home/{USER}/dag-failed/{name}").read_text()
    return {f"{ACCESS_POINT}/{name}": mask(text) for name, text in files.items()}


def main(scratch):
    on("ap1", f"chmod 755 /home/{USER}")
    for scenarios in ["sweep"], ["dag-failed"], ["never-matches"], ["drain"]:
        if play(scenarios):
            sys.exit(1)
    witnesses, own_files = saved_witnesses(scratch), users_files()
    record(scratch / "recording")
    hosts, files = packed(scratch / "recording", (ACCESS_POINT, NODE))
    hosts[ACCESS_POINT] |= witnesses
    write_part(WORKFLOWS, hosts, files | own_files)


if __name__ == "__main__":
    on_a_fresh_pool(main)
