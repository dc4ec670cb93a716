"""The command to resume a DAG, run as it is printed on the real pool."""

import re
import shlex

import pytest

from tests.support.command import answer

pytestmark = pytest.mark.pool

SUBMIT = r"""
mkdir -p ~/resume/'my work' ~/resume/'my logs' && cd ~/resume && chmod 755 ~
printf '#!/bin/sh\ntest -e fixed\n' > 'my work/check.sh' && chmod +x 'my work/check.sh'
printf 'universe = local\nexecutable = check.sh\nqueue\n' > 'my work/node.sub'
printf 'JOB a node.sub\nINCLUDE more.dag\nPARENT a CHILD b\n' > 'my work/x.dag'
echo 'JOB b node.sub NOOP' > 'my work/more.dag'
echo 'DAGMAN_USER_LOG_SCAN_INTERVAL = 1' > quick.conf
condor_submit_dag -force -usedagdir -outfile_dir 'my logs' -config quick.conf -batch-name "it's mine" 'my work/x.dag'
"""


def run_to_its_end(pool, script):
    printed = pool.on("ap1", f"su astro -c {shlex.quote(script)}")
    cluster = re.search(r"submitted to cluster (\d+)", printed)[1]
    pool.on(
        "ap1", f"timeout 120 sh -c 'until condor_history {cluster} -match 1 -af ExitCode | grep .; do sleep 1; done'"
    )
    return answer("-F", pool.ssh_config, "ap1", "--job", cluster, prefix=pool.console)


def states(document):
    return {node["name"]: node["state"] for node in document["jobs"][0]["nodes"]}


def test_the_command_to_resume_a_dag_finishes_it(pool):
    failed = run_to_its_end(pool, SUBMIT)
    assert states(failed) == {"a": "failed", "b": "never-run"}
    command, folder = re.search(r"`(condor_submit_dag [^`]*)` in (\S+)\.", failed["findings"][0]["advice"]).groups()
    resumed = run_to_its_end(pool, f"cd {folder} && touch 'my work/fixed' && {command}")
    assert (resumed["dag"]["state"], states(resumed)) == ("succeeded", {"a": "done", "b": "done"})
