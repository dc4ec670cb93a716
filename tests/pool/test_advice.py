"""Each command that advice prints is run as printed, and the trouble goes."""

import re
import shlex
from pathlib import Path

import pytest

from tests.pool.advice import SETTINGS, Admin, commands, on_machine
from tests.pool.util import until
from tests.support.command import COMMAND, answer

pytestmark = pytest.mark.pool

IDLE, RUNNING, HELD = "1", "2", "5"
BIG = "executable = analyze.sh\narguments = 600 memory 150\nrequest_memory = 128\n" + on_machine("ep1")


@pytest.fixture
def admin(pool):
    admin = Admin(pool)
    yield admin
    admin.tidy()


def test_jobs_held_on_two_schedds_are_released_each_on_its_own(admin):
    """Each schedd also has a job with the other's id."""
    last = {host: int(admin.submit("hold = true", host=host)) for host in ("ap1", "ap2")}
    behind = min(last, key=last.get)
    for _ in range(max(last.values()) - last[behind]):
        admin.submit("hold = true", host=behind)
    missing = "transfer_input_files = both.dat\nshould_transfer_files = YES\n" + on_machine("ep1")
    first, _ = admin.submit(missing), admin.submit("hold = true", host="ap2")
    _, second = admin.submit("hold = true"), admin.submit(missing, host="ap2")
    admin.wait_for_queue(first, [HELD])
    admin.wait_for_queue(second, [HELD], host="ap2")
    finding = admin.finding("file-transfer-failed", "ap1", "ap2", saying="both.dat")
    for host in last:
        admin.as_owner(host, "touch both.dat")
    admin.paste_as_owner(finding)
    admin.wait_for_queue(f"{first} {second}", [RUNNING, HELD])
    admin.wait_for_queue(f"{first} {second}", [HELD, RUNNING], host="ap2")


def test_jobs_over_their_memory_finish_with_the_request_that_is_advised(admin):
    cluster = admin.submit(BIG, 2)
    admin.wait_for_queue(cluster, [HELD, HELD])
    admin.paste_as_owner(admin.finding("memory-limit", "ap1", "--job", cluster))
    admin.wait_for_queue(cluster, [])
    used = admin.pool.on("ap1", f"condor_history {cluster} -af ExitCode 'RequestMemory>150'")
    assert used.split() == ["0", "true"] * 2


def test_a_whole_cluster_is_released_by_its_number(admin):
    cluster = admin.submit("transfer_input_files = late.dat\nshould_transfer_files = YES\n" + on_machine("ep1"), 2)
    admin.wait_for_queue(cluster, [HELD, HELD])
    finding = admin.finding("file-transfer-failed", "ap1", "--job", cluster)
    assert [command for command, _ in commands(finding)] == [f"condor_release {cluster}"]
    admin.as_owner("ap1", "touch late.dat")
    admin.paste_as_owner(finding)
    admin.wait_until_running(cluster, 2)


def test_part_of_a_cluster_is_edited_and_released_by_a_constraint(admin):
    cluster = admin.submit("hold = true\nrequest_memory = 4000000", 41)
    admin.as_owner("ap1", f"condor_release {cluster}.40; condor_hold {cluster}.40")
    finding = admin.finding("held", "ap1", "--job", cluster, saying="40 jobs")
    assert "-constraint" in finding["advice"]
    admin.paste_as_owner(finding)
    assert admin.queue(cluster) == [IDLE] * 40 + [HELD]
    admin.as_owner("ap1", f"condor_qedit {cluster} Requirements 'Memory >= RequestMemory && false'")
    admin.paste_as_owner(admin.finding("never-matched", "ap1", "--job", cluster, saying="40 jobs"))
    assert admin.queue(cluster, "RequestMemory") == ["8192"] * 40 + ["4000000"]


def test_a_job_that_asks_too_much_runs_with_the_request_that_is_advised(admin):
    cluster = admin.submit("request_memory = 4000000")
    admin.paste_as_owner(admin.finding("never-matched", "ap1", "--job", f"{cluster}.0"))
    admin.wait_for_queue(cluster, [RUNNING])


@pytest.mark.parametrize("slip", ["deferral_time = 1000000000\ndeferral_window = 10", "request_disk = 1000000000"])
def test_a_job_with_a_slip_in_its_submit_file_runs_once_it_is_edited(admin, slip):
    cluster = admin.submit(f"{slip}\n" + on_machine("ep1"))
    admin.paste_as_owner(admin.finding("never-matched", "ap1", "--job", f"{cluster}.0"), "condor_qedit")
    admin.wait_for_queue(cluster, [RUNNING])


def test_a_disabled_user_is_enabled(admin):
    # HTCondor 23 knows a user only from her first job on, and lets no token's holder change her record.
    by_fs = "_condor_SEC_CLIENT_AUTHENTICATION_METHODS=FS"
    admin.submit("hold = true", host="ap2")
    admin.pool.on("ap2", f"{by_fs} condor_qusers -disable astro")
    ((enable, host),) = commands(admin.finding("user-disabled", "ap2", "--user", "astro"))
    admin.pool.on(host, f"{by_fs} {enable}")
    assert admin.pool.on("ap2", "condor_qusers astro -af Enabled").strip() in ("true", "1")


@pytest.mark.parametrize("limit", ["allowed_job_duration", "allowed_execute_duration"])
def test_a_time_limit_is_raised(admin, limit):
    cluster = admin.submit(f"{limit} = 3\n" + on_machine("ep1"))
    admin.wait_for_queue(cluster, [HELD])
    admin.paste_as_owner(admin.finding("held", "ap1", "--job", f"{cluster}.0"))
    assert int(admin.queue(cluster, limit.replace("_", ""))[0]) > 3
    admin.wait_until_running(cluster, 2)


def test_a_suspended_job_is_continued(admin):
    cluster = admin.submit(on_machine("ep1"))
    admin.wait_until_running(cluster)
    admin.as_owner("ap1", f"condor_suspend {cluster}")
    admin.paste_as_owner(admin.finding("suspended", "ap1", "--job", f"{cluster}.0"))
    until(lambda: not admin.findings("suspended", "ap1", "--job", f"{cluster}.0"), "the job to go on", 60)


def test_a_paused_factory_is_resumed(admin):
    cluster = admin.submit("max_materialize = 2\nrequirements = false", 5)
    admin.wait_for_queue(cluster, [IDLE, IDLE])
    admin.as_owner("ap1", f"condor_hold {cluster}")
    admin.paste_as_owner(admin.finding("factory-paused", "ap1", "--job", cluster))
    admin.as_owner("ap1", f"condor_rm {cluster}.0")
    admin.wait_for_queue(cluster, ["1", "2"], "ProcId")


def test_a_saved_ad_gives_the_reason_that_the_schedd_log_lacks(admin, tmp_path):
    cluster = admin.submit("transfer_input_files = absent.dat\nshould_transfer_files = YES\n" + on_machine("ep1"))
    admin.wait_for_queue(cluster, [HELD])
    (tmp_path / "SchedLog").write_text(admin.pool.on("ap1", "cat /var/log/condor/SchedLog"))
    (finding,) = answer(tmp_path / "SchedLog", "--job", f"{cluster}.0")["findings"]
    (tmp_path / "ad").write_text(admin.paste_as_owner(finding, "condor_q "))
    assert "absent.dat" in answer(tmp_path / "ad", "--job", f"{cluster}.0")["findings"][0]["summary"]


def test_condortop_on_the_machine_tells_what_the_schedd_log_cannot(admin, tmp_path):
    cluster = admin.submit(on_machine("ep2"))
    admin.wait_until_running(cluster)
    admin.pool.on("cm", "condor_vacate ep2.pool.example")
    admin.wait_for_queue(cluster, ["true"], "LastVacateTime=!=undefined")
    (tmp_path / "SchedLog").write_text(admin.pool.on("ap1", "cat /var/log/condor/SchedLog"))
    ((command, _),) = commands(answer(tmp_path / "SchedLog", "--job", f"{cluster}.0")["findings"][0])
    tool, *arguments = shlex.split(command)
    assert tool == Path(COMMAND).name and "condor_vacate" in admin.finding("evicted", *arguments)["summary"]


def test_a_leaked_process_is_killed(admin):
    admin.submit("executable = analyze.sh\narguments = 2 leak\n" + on_machine("ep1"))
    admin.paste(admin.finding("leaked-process", "ep1"), host="ep1")
    assert not admin.findings("leaked-process", "ep1")


def test_idle_claims_are_vacated_and_the_job_beside_them_is_not(admin):
    busy = admin.submit(on_machine("ep2"))
    admin.wait_until_running(busy)
    admin.submit("arguments = 5\nkeep_claim_idle = 600\nconcurrency_limits = idle_claim\n" + on_machine("ep2"), 2)
    finding = admin.finding("claimed-idle", "ep2", saying="have been")
    admin.paste(finding, "for name in" if " 23.9." in admin.pool.on("cm", "condor_version") else "condor_vacate")
    states = "condor_status ep2.pool.example -af State Activity | sort"
    until(lambda: admin.pool.on("cm", states).split() == ["Claimed", "Busy", *["Unclaimed", "Idle"] * 3], "vacating")
    assert admin.queue(busy, "NumShadowStarts") == ["1"]


def test_a_drain_is_cancelled(admin):
    admin.pool.on("cm", "condor_drain ep3.pool.example")
    admin.wait_for_slots("ep3", "State", "Drained")
    admin.paste(admin.finding("node-draining", "ep3"))
    admin.wait_for_slots("ep3", "State", "Unclaimed")


def test_a_black_hole_is_turned_off_and_on_again(admin):
    admin.pool.on("ep3", "echo exit128 > /etc/node-fault")
    try:
        machines = 'requirements = Machine == (ProcId < 8 ? "ep3.pool.example" : "ep1.pool.example")'
        cluster = admin.submit(f"arguments = 1\n{machines}", 14)
        admin.wait_for_queue(cluster, [])
        admin.paste(admin.finding("black-hole", "ap1", "ep1", "ep3", "--job", cluster))
    finally:
        admin.pool.on("ep3", "rm /etc/node-fault")
    admin.wait_for_slots("ep3", "State")
    admin.paste(admin.finding("node-missing", "ep3", saying="condor_off"))
    admin.wait_for_slots("ep3", "State", "Unclaimed")


def test_a_startd_that_shut_down_after_its_last_job_is_started(admin):
    cluster = admin.submit(on_machine("ep3"))
    admin.wait_until_running(cluster)
    admin.pool.on("cm", "condor_off -peaceful -startd ep3.pool.example")
    finding = admin.finding("node-draining", "ep3", saying="shut down")
    admin.as_owner("ap1", f"condor_rm {cluster}")
    admin.finding("node-missing", "ep3")
    admin.paste(finding)
    admin.wait_for_slots("ep3", "State", "Unclaimed")


@pytest.mark.parametrize(
    ("setting", "apply", "kind", "says_where"),
    [
        ("START = false", "condor_reconfig", "node-closed", True),
        ("START = (1 +", "condor_reconfig", "config-error", True),
        ("SLOT_TYPE_1 = cpus=64", "condor_restart -fast", "config-error|slot-broken", False),
        ("DAEMON_LIST = MASTER", "condor_reconfig", "node-missing", False),
        ("COLLECTOR_HOST =", "condor_reconfig", "node-missing", False),
    ],
    ids=["closed", "syntax", "too-large", "daemon-list", "no-collector"],
)
def test_a_node_takes_jobs_once_its_setting_is_corrected(admin, setting, apply, kind, says_where):
    admin.configure("ep3", setting)
    admin.pool.on("ep3", apply)
    finding = admin.finding(kind, "ep3", "cm")
    if says_where:
        assert SETTINGS in admin.paste(finding, "condor_config_val", host="ep3")
    admin.configure("ep3", "")
    admin.paste(finding, "condor_re")
    until(lambda: not admin.findings(kind, "ep3", "cm"), "the finding to go", 90)
    admin.wait_until_running(admin.submit(on_machine("ep3")))


def test_a_missing_negotiator_is_started(admin):
    admin.pool.on("cm", "condor_off -fast -negotiator")
    cluster = admin.submit("concurrency_limits = no_negotiator\n" + on_machine("ep2"))
    admin.paste(admin.finding("never-matched", "ap1", "--job", f"{cluster}.0", saying="negotiator"))
    admin.wait_for_queue(cluster, [RUNNING])


def test_a_stopped_schedd_is_continued(admin):
    admin.submit("hold = true", host="ap2")
    frozen = admin.pool.on("ap2", "pgrep -xo condor_schedd").strip()
    admin.pool.on("ap2", f"kill -STOP {frozen}")
    try:
        admin.paste(admin.finding("schedd-unresponsive", "ap2", "--user", "astro", status=3), "kill", host="ap2")
        admin.pool.on("ap2", "timeout 60 sh -c 'until condor_q; do sleep 1; done'")
    finally:
        admin.pool.on("ap2", f"kill -CONT {frozen}")  # or every later test would hang
    assert not admin.findings("schedd-unresponsive", "ap2", "--user", "astro")


def test_a_halted_dag_is_resumed(admin):
    folder = "/srv/halted"  # the login cannot read the owner's home
    admin.pool.on("ap1", f"install -d -o astro {folder}")
    node = "JOB only {\nexecutable = /bin/sleep\narguments = 30\n}\n"
    submitted = admin.as_owner("ap1", f"cd {folder}; echo '{node}' > halted.dag; condor_submit_dag -force halted.dag")
    cluster = re.search(r"to cluster (\d+)", submitted)[1]
    admin.remove_later(cluster)
    admin.as_owner("ap1", f"sleep 6; htcondor dag halt {cluster} || touch {folder}/halted.dag.halt")
    finding = admin.finding("dag-waiting", "ap1", "--job", cluster, saying="halted")
    if "delete halted.dag.halt" in finding["advice"]:
        admin.as_owner("ap1", f"rm {folder}/halted.dag.halt")
    else:
        admin.paste_as_owner(finding)
    admin.wait_for_queue(cluster, [])
    assert "EXITING WITH STATUS 0" in admin.as_owner("ap1", f"tail -1 {folder}/halted.dag.dagman.out")
