"""condortop on the real pool, as its unprivileged user."""

import time

import pytest

from tests.support.command import answer, condortop

pytestmark = pytest.mark.pool


@pytest.fixture(scope="module")
def played(pool):
    return pool.play("vacate", "missing-input", "long", "leak", "never-matches")


@pytest.fixture
def ask(pool):
    return lambda *args, **options: answer("-F", pool.ssh_config, *args, prefix=pool.console, **options)


@pytest.mark.parametrize("transport", ["paramiko", "ssh"])
def test_the_access_point_alone_leads_to_both_execute_hosts(played, ask, transport):
    schedd, job = played["vacate"][0]
    document = ask(schedd, "--job", job, "--transport", transport)
    (told,) = document["jobs"]
    hosts = [attempt["host"] for attempt in told["attempts"]]
    assert len(set(hosts)) == 2
    assert {source["name"] for source in document["sources"]} == {schedd, *hosts}
    for host in hosts:
        assert {line["log"] for line in told["lines"] if line["host"] == host} == {"StartLog", "StarterLog"}
    assert document["findings"][0]["kind"] == "evicted"


def test_the_collector_gives_the_hosts_and_each_process_has_its_job(played, ask, pool):
    document = ask("--pool", "cm")
    assert {source["name"] for source in document["sources"]} == {"cm", "ap1", "ap2", "ep1", "ep2", "ep3"}
    label = "#".join(played["long"][0])
    assert {p["role"] for p in document["processes"] if p["job"] == label} == {"shadow", "starter", "job"}
    assert [p["command"] for p in document["processes"] if p["role"] == "leaked"] == ["sleep 86400"]
    assert document["counts"]["held"] >= 1 and document["counts"]["idle"] >= 1


def test_htcondor_is_asked_why_a_job_is_held_or_idle(played, ask, pool):
    held = ask("-f", pool.hosts_file, "--job", "#".join(played["missing-input"][0]), "--ask")
    assert "absent.dat" in held["answers"][0]["ad"]["HoldReason"]
    idle = ask("-f", pool.hosts_file, "--job", "#".join(played["never-matches"][0]), "--ask")
    assert idle["jobs"][0]["state"] == "idle" and "Requirements" in idle["answers"][0]["analysis"]


def test_check_finds_nothing_to_mend_but_an_unknown_host(pool):
    run = condortop("-F", pool.ssh_config, "-f", pool.hosts_file, "ep9", "--check", prefix=pool.console)
    assert run.returncode == 3 and run.stdout.count("FIX") == 1 and run.stdout.count("tools answer") == 6


def test_a_schedd_that_delays_its_shadows_is_a_backlog(played, ask, pool):
    pool.play("shadow-backlog")
    for _ in range(30):
        if found := [f for f in ask("-f", pool.hosts_file)["findings"] if f["kind"] == "shadow-backlog"]:
            break
        time.sleep(3)
    assert [finding["host"] for finding in found] == ["ap2"]
