"""A second schedd and an HTCondor-CE beside a host's own schedd, each with a job of one id. Also sshd's penalties."""

import pytest

from tests.support.command import answer, condortop

pytestmark = pytest.mark.pool

# The CE is laid out as its packages do it, but has only a schedd and runs nothing.
START = """set -e
cd /home/astro
submit() { printf 'executable = /bin/sh\\nlog = %s.log\\n%b\\nqueue\\n' "$1" "$2" | su astro -c "condor_submit $3 -"; }
cluster=$(submit own 'hold = true' -terse | cut -d. -f1)
install -d -o condor -g condor /var/spool/second /var/{log,lock,run,spool}/condor-ce
cat > /etc/condor/config.d/60-second <<'END'
SCHEDD2 = $(SCHEDD)
SCHEDD2.SCHEDD_NAME = batch
SCHEDD2.SPOOL = /var/spool/second
DAEMON_LIST = $(DAEMON_LIST) SCHEDD2
DC_DAEMON_LIST = + SCHEDD2
END
mkdir -p /etc/condor-ce
cat > /etc/condor-ce/condor_config <<'END'
RELEASE_DIR = /usr
LIBEXEC = /usr/libexec/condor
LOG = /var/log/condor-ce
LOCK = /var/lock/condor-ce
RUN = /var/run/condor-ce
SPOOL = /var/spool/condor-ce
PROCD_ADDRESS = $(RUN)/procd_pipe
CONDOR_HOST = $(FULL_HOSTNAME)
COLLECTOR_HOST = $(CONDOR_HOST):9619
SHARED_PORT_PORT = 9619
DAEMON_LIST = MASTER COLLECTOR SCHEDD
ALLOW_READ = *
ALLOW_WRITE = *
ALLOW_DAEMON = *
END
echo "SCHEDD_CLUSTER_INITIAL_VALUE = $cluster" | tee -a /etc/condor/config.d/60-second /etc/condor-ce/condor_config
CONDOR_CONFIG=/etc/condor-ce/condor_config condor_master >/dev/null 2>&1
condor_reconfig
timeout 120 sh -c 'until condor_q -name batch@$(hostname) && CONDOR_CONFIG=/etc/condor-ce/condor_config condor_q
    do sleep 1; done'
submit second 'transfer_input_files = absent.dat' "-name batch@$(hostname)"
CONDOR_CONFIG=/etc/condor-ce/condor_config submit ce 'requirements = false'
timeout 120 sh -c 'until condor_q -name batch@$(hostname) -allusers -af JobStatus | grep 5; do sleep 1; done'
echo $cluster.0
"""
STOP = """kill $(pgrep -f condor_master | while read pid; do grep -lq condor-ce /proc/$pid/environ && echo $pid; done)
rm -r /etc/condor-ce /etc/condor/config.d/60-second
condor_reconfig
timeout 120 sh -c 'while pgrep -f "^condor_schedd.*SCHEDD2"; do sleep 1; done'
rm /var/log/condor/Schedd2Log
"""


@pytest.fixture(scope="module")
def job(pool):
    """The id that all three schedds have a job of."""
    job = pool.on("ap2", START).split()[-1]
    yield job
    pool.on("ap2", f"su astro -c 'condor_rm {job}'\n{STOP}")


@pytest.fixture
def ask(pool):
    return lambda *args: answer("-F", pool.ssh_config, *args, prefix=pool.console)


def states(document):
    return {job["schedd"]: job["state"] for job in document["jobs"]}


@pytest.mark.parametrize("name", ["batch@ap2.pool.example", "batch@ap2"])
def test_a_second_schedd_is_read_and_asked_by_its_full_name(ask, job, name):
    document = ask("ap2", "--job", f"{name}#{job}", "--ask")
    assert states(document) == {"batch@ap2": "held"}
    files = {line["file"] for line in document["jobs"][0]["lines"] if line["log"] == "SchedLog"}
    assert files == {"Schedd2Log"}
    assert "absent.dat" in document["answers"][0]["ad"]["HoldReason"]
    assert f"condor_release -name batch@ap2.pool.example {job}" in document["findings"][0]["advice"]


def test_the_bare_id_gives_both_schedds_jobs(ask, job):
    document = ask("ap2", "--job", job)
    assert states(document) == {"ap2": "held", "batch@ap2": "held"}
    assert {each["schedd"]: len(each["attempts"]) for each in document["jobs"]} == {"ap2": 0, "batch@ap2": 1}


def test_a_ce_is_asked_with_its_own_configuration(ask, job):
    document = ask("ap2:/var/log/condor-ce", "--job", job, "--ask")
    assert states(document) == {"ap2": "idle"}
    assert document["answers"][0]["ad"]["JobStatus"] == "1"


def test_check_points_to_the_ce(job, pool):
    run = condortop("-F", pool.ssh_config, "ap2", "--check", prefix=pool.console)
    assert "ap2:/var/log/condor-ce" in run.stdout and "batch@ap2.pool.example" in run.stdout


@pytest.mark.parametrize("transport", ["paramiko", "ssh"])
def test_a_penalty_of_a_real_sshd_is_named(pool, tmp_path, transport):
    penalties = "PerSourcePenalties authfail:60 noauth:60 min:1"
    pool.on("cm", f"/usr/sbin/sshd -p 2222 -o PidFile=/run/strict.pid -o '{penalties}'")
    config = tmp_path / "ssh_config"
    config.write_text(f"HostKeyAlias cm\nPort 2222\nInclude {pool.ssh_config}\n")
    arguments = ["-F", config, "--transport", transport, "--check"]
    try:
        assert "was refused" in condortop("stranger@cm", *arguments, prefix=pool.console).stdout
        assert "PerSourcePenalties" in condortop("cm", *arguments, prefix=pool.console).stdout
    finally:
        pool.on("cm", "kill $(cat /run/strict.pid)")
