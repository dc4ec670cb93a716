"""Records the demo's second part: a sweep, a failed DAG, an idle job and a drain, on the hosts ap3 and ep4.

POOL_NAME=demo POOL_SUITE=forky POOL_SITE=tests/pool/workflows-site.json python -m tests.pool.pack_workflows
"""

import json
import re
import sys
import tarfile
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from condortop.core.sources.demo import RECORDING, WORKFLOWS
from condortop.core.sources.saved import manifest
from condortop.parsers.secrets import mask
from condortop.parsers.tools.job_ad import ATTRIBUTES
from tests.pool.hosts import disk, on
from tests.pool.lifecycle import down, up
from tests.pool.pack_demo import packed
from tests.pool.player import play
from tests.pool.recording import record
from tests.pool.settings import STATE
from tests.pool.topology import HOSTS, USER
from tests.pool.util import sh
from tests.support.command import COMMAND

ACCESS_POINT, NODE = HOSTS["ap1"]["name"], HOSTS["ep1"]["name"]
STAMPS = {r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d": "%m/%d/%y %H:%M:%S", r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "%Y-%m-%d %H:%M:%S"}
ENDS_AFTER = 140
"""Seconds into the first part at which this one ends. A replay begins just after that."""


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


def moved(text, seconds):
    """With every stamp, and every count of seconds since 1970 from the last hour, moved by so much."""

    def count(found):
        return str(int(found[0]) + seconds) if abs(int(found[0]) - time.time()) < 3600 else found[0]

    for pattern, form in STAMPS.items():
        for stamp in set(re.findall(pattern, text)):
            text = text.replace(stamp, (datetime.strptime(stamp, form) + timedelta(seconds=seconds)).strftime(form))
    return re.sub(r"\b\d{10}\b", count, text)


def first_part_began():
    with tarfile.open(RECORDING) as archive:
        stamp = archive.extractfile("ap1/MasterLog").read(17).decode()
    return datetime.strptime(stamp + " +0000", "%m/%d/%y %H:%M:%S %z").timestamp()


def main(scratch):
    on("ap1", f"chmod 755 /home/{USER}")
    for scenarios in ["sweep"], ["dag-failed"], ["never-matches"], ["drain"]:
        if play(scenarios):
            sys.exit(1)
    witnesses, own_files = saved_witnesses(scratch), users_files()
    record(scratch / "recording")
    hosts, files = packed(scratch / "recording", (ACCESS_POINT, NODE))
    hosts[ACCESS_POINT] |= witnesses
    end = first_part_began() + ENDS_AFTER
    seconds = round(end - max(facts["now"] for facts in hosts.values()))
    with open(WORKFLOWS, "wb") as file:
        texts = {name: moved(text, seconds) for name, text in (files | own_files).items()}
        manifest.write(file, json.loads(moved(json.dumps({"hosts": hosts}), seconds)), texts, end, "xz")


if __name__ == "__main__":
    down()
    up()
    try:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
    finally:
        down()
