"""Nodes that take no jobs. The lines are those of HTCondor 25; each fault has a look-alike that is none."""

import time
from dataclasses import replace

import pytest

from condortop.core.evidence import collector
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views import pool
from condortop.core.views.pool import PoolScope
from condortop.core.wording import clock
from tests.diagnose.helpers import START, kinds, log, only
from tests.support.logs import read, write

NODE_KINDS = {"node-draining", "node-missing", "node-closed", "slot-broken", "config-error", "cron-failed"}
BANNER = "{0} ** condor_startd (CONDOR_STARTD) STARTING UP\n{0} ** $CondorVersion: 25.14.1 2026-10-16 $\n"
UP = BANNER.format(0) + "0 slot1: Changing state: Owner -> Unclaimed\n"
RUNNING = """
    10 slot1_1: Remote owner is ada@site.test
    10 slot1_1: Changing state: Owner -> Claimed
    10 slot1_1: Got activate_claim request from shadow (192.0.2.1)
    10 slot1_1: Remote job ID is 3.0
    10 slot1_1: Changing activity: Idle -> Busy
"""
UNCLAIMED = "3 No resources have been claimed for 600 seconds\n"
POLICY = '3 The DaemonShutdown expression "IsOld" evaluated to TRUE: starting graceful shutdown\n'
REQUEST = '60 Processing drain request from <192.0.2.3:39239>\nDrainReason = "kernel update"\nHowFast = 0\n'
DRAIN = REQUEST + "60 Initiating graceful draining.\n60 slot1_1: Changing activity: Busy -> Retiring\n"
NO_EXECUTE = """
    1 Error accessing execute directory /scratch/x specified in the configuration setting EXECUTE: (errno=2) Missing
    1 ERROR: Can't allocate slot id 1 (slot type 1) during auto allocation of resources
    1 slot1: New broken Slot of type 1 allocated
    1 slot2: New broken Slot of type 1 allocated
"""
TOO_BIG = """
    1 ERROR: Can't allocate 2nd slot of type 1
    Requesting: Cpus: 8.00, Memory: auto, Disk: auto
    Available:  Cpus: 2.00, Memory: 4096, Disk: 100
"""
RECONFIG = "{} Got SIGHUP.  Re-reading config files.\n"
BAD_START = RECONFIG.format(60) + "60 Invalid expression START: '(Memory > 4'\n"
EXIT = (
    "60 Got SIGTERM. Performing graceful shutdown.\n60 **** condor_startd (condor_STARTD) pid 9 EXITING WITH STATUS 0"
)
FATAL = (
    '1 ERROR "Invalid result (not an integer) for NUM_CPUS (lots) in condor configuration.  Please set it to an '
    'integer expression." at line 2283 in file condor_config.cpp'
)


def repeated(*lines, times=(60, 70, 80, 90)):
    return "".join(f"{at} {line}\n" for at in times for line in lines)


UNRESOLVED = repeated("Can't resolve collector cm.invalid; skipping update")
UPDATE_FAILED = "Failed to start non-blocking update to <192.0.2.3:9618>."
REFUSED = repeated(
    "attempt to connect to <192.0.2.3:9618> failed: Connection refused (connect errno = 111).",
    "ERROR: SECMAN:2003:TCP connection to collector cm.site.test failed.",
    UPDATE_FAILED,
)
DENIED = repeated(
    'SECMAN: FAILED: Received "DENIED" from server for user condor@site.test using method IDTOKENS.',
    UPDATE_FAILED,
    "Token requested; please ask collector cm.site.test admin to approve request ID 5192014.",
)


def files(startd, master="", now=100, hosts=("ep1",)):
    """The access point's log says how late it is."""
    logs = {f"{host}/StartLog": log(startd) for host in hosts} | {"ap1/SchedLog": log(f"{now} Activity on stashed")}
    return logs | ({"ep1/MasterLog": log(master)} if master else {})


def of_nodes(snapshot):
    return [finding for finding in snapshot.findings if finding.kind in NODE_KINDS]


def stamp(second):
    return clock(time.mktime((*time.gmtime(START + second)[:8], -1)))


@pytest.mark.parametrize(
    ("startd", "master", "kind", "since", "said"),
    [
        (UP + RUNNING + DRAIN, "", "node-draining", 60, ["kernel update", "1 job is left: 3.0"]),
        (UP + RUNNING + "60 Got SIGTERM. Performing peaceful shutdown.", "", "node-draining", 60, ["shut down"]),
        (UP + NO_EXECUTE, "", "slot-broken", 1, ["2 broken slots", "EXECUTE is /scratch/x", "slot1 and slot2"]),
        (
            UP + "60 slot1_1: Starter exit code: 17 which is SlotBrokenCode=4 Reason=Could not clean up after job",
            *("", "slot-broken", 60, ["Could not clean up after job", "slot1_1"]),
        ),
        (UP + TOO_BIG, "", "config-error", 1, ["Cpus = 8 with 2 left"]),
        (UP + BAD_START, "", "config-error", 60, ["START: '(Memory > 4'", "No job can start"]),
        (BANNER.format(0) + FATAL, "", "config-error", 1, ["no startd running", "NUM_CPUS (lots)"]),
        (UP + UNRESOLVED, "", "node-missing", 60, ["collector", "cm.invalid, does not resolve"]),
        (UP + REFUSED, "", "node-missing", 60, ["cm.site.test (Connection refused)", "Only the collector can tell"]),
        (UP + DENIED, "", "node-missing", 60, ["denies it permission", "condor@site.test", "-reqid 5192014"]),
        (UP, RECONFIG.format(30), "node-missing", 30, ["no master running", "syntax error"]),
        (UP + EXIT, "63 /opt/condor_startd: Cannot execute (errno=2)", "config-error", 60, ["/opt/condor_startd"]),
        (UP + EXIT, "63 The STARTD (pid 12) exited with status 44", "node-missing", 63, ["cannot write its log"]),
        (UP + EXIT, "60 Handling DAEMON_OFF command for STARTD", "node-missing", 60, ["condor_off", "condor_on"]),
    ],
)
def test_saved_logs_give_the_reason_and_since_when(tmp_path, startd, master, kind, since, said):
    snapshot = read(tmp_path, files(startd, master))
    (finding,) = of_nodes(snapshot)
    assert finding is snapshot.findings[0] and (finding.kind, finding.host) == (kind, "ep1") and finding.evidence
    assert f"since {stamp(since)}" in finding.summary
    assert [text for text in said if text not in f"{finding.summary} {finding.advice}"] == []


@pytest.mark.parametrize(
    ("startd", "now"),
    [
        (UP + RUNNING + DRAIN + "70 Processing cancel drain request from <192.0.2.3:1>", 100),
        (UP + RUNNING + DRAIN + EXIT + "\n" + BANNER.format(70), 1000),
        (UP + REQUEST + "60 Failed to start draining, error code 2: check expression is false", 100),
        (UP + NO_EXECUTE + EXIT + "\n" + BANNER.format(70), 100),
        (UP + NO_EXECUTE + "70 Restored 2 broken items", 100),
        (UP + BAD_START + RECONFIG.format(70), 100),
        (UP + UNRESOLVED, 1000),
        (UP + f"60 {UPDATE_FAILED}", 100),
        (UP + EXIT, 70),
    ],
    ids=[
        "cancelled",
        "restarted",
        "refused",
        "repaired",
        "restored",
        "fixed",
        "recovered",
        "one-failure",
        "restarting",
    ],
)
def test_what_is_over_or_never_began_is_no_problem(tmp_path, startd, now):
    assert of_nodes(read(tmp_path, files(startd, now=now))) == []


def test_until_shows_the_node_as_it_stood(tmp_path):
    logs = files(UP + RUNNING + DRAIN + "90 Processing cancel drain request from <192.0.2.3:1>")
    now = read(tmp_path, logs).now
    assert kinds(of_nodes(read(tmp_path, {}, until=now - 20))) == ["node-draining"]
    assert of_nodes(read(tmp_path, {}, until=now - 50)) == []


def test_many_nodes_with_one_reason_are_one_finding(tmp_path):
    hosts = [f"ep{number}" for number in range(1, 12)]
    finding = only(read(tmp_path, files(UP + REFUSED, hosts=hosts)).findings, "node-missing")
    assert finding.summary.startswith("11 nodes have been unable to report") and finding.hosts == hosts


def test_the_advice_for_many_nodes_acts_on_each_of_them(tmp_path):
    hosts = [f"ep{number}" for number in range(1, 6)]
    advice = only(read(tmp_path, files(UP + RUNNING + DRAIN, hosts=hosts)).findings, "node-draining").advice
    assert '`for name in ep1 ep2 ep3 ep4 ep5; do condor_drain -cancel "$name"; done`' in advice
    advice = only(read(tmp_path, files(UP + UNRESOLVED, hosts=hosts)).findings, "node-missing").advice
    assert advice.endswith("run `condor_reconfig` on each of them.")


def ad(**changes):
    plain = collector.SlotAd("ep1", "slot1", "Unclaimed", "Idle", None, "", "", False, 4e9, False, "", None, "", "")
    return plain._replace(**changes)


def live(folder, monkeypatch, ads, running=("master", "startd"), startd=UP, **facts):
    """Saved logs, with what only a live host and the collector can say."""
    write(folder, files(startd))
    sources = open_sources([str(folder)], Ssh())
    plain_rows = pool.host_rows

    def host_rows(view, *arguments):
        view.hosts["ep1"].facts.update(knobs={"DAEMON_LIST": "MASTER STARTD"}, now=4e9, **facts)
        view.census = None if ads is None else collector.Census("", view.now(), ads)
        rows = plain_rows(view, *arguments)
        return [replace(row, running=frozenset(running)) if row.name == "ep1" else row for row in rows]

    monkeypatch.setattr(pool, "host_rows", host_rows)
    session = Session(sources, Ssh(), follow=False)
    try:
        return of_nodes(session.read(PoolScope()))
    finally:
        session.close()


@pytest.mark.parametrize(
    ("known", "kind", "said"),
    [
        ({"ads": []}, "node-missing", "missing from the collector"),
        ({"ads": [ad()], "running": ["master"]}, "node-missing", "no startd running"),
        ({"ads": [], "running": ["master"], "startd": UP + EXIT}, "node-missing", "told to shut down"),
        ({"ads": [], "running": [], "startd": UP + UNCLAIMED + EXIT}, "node-missing", "NOCLAIM_SHUTDOWN shut it down"),
        ({"ads": [], "running": ["master"], "startd": UP + POLICY + EXIT}, "node-missing", "DAEMON_SHUTDOWN shut it"),
        ({"ads": [ad()], "running": []}, "node-missing", "no master running"),
        ({"ads": [ad(draining=True, drain_reason="new disks")]}, "node-draining", "new disks"),
        ({"ads": [ad(broken_reason="Not enough GPUs")]}, "slot-broken", "Not enough GPUs"),
        ({"ads": [ad(false_start="NODE_IS_HEALTHY")]}, "node-closed", "NODE_IS_HEALTHY"),
        ({"ads": [ad(state="Claimed", activity="Busy", false_start="false")]}, "node-closed", "START is false"),
        ({"ads": [], "running": [], "config_error": "line 3 of /etc/x"}, "config-error", "line 3 of /etc/x"),
        ({"ads": [ad()], "running": ["startd"], "config_error": "line 3 of /etc/x"}, "config-error", "line 3 of"),
    ],
)
def test_a_live_node_is_held_against_its_processes_and_the_collector(tmp_path, monkeypatch, known, kind, said):
    (finding,) = live(tmp_path, monkeypatch, **known)
    assert finding.kind == kind and said in finding.summary


@pytest.mark.parametrize(
    "known",
    [{"ads": [ad()]}, {"ads": None}, {"ads": [ad()], "startd": UP + REFUSED}],
    ids=["sound", "the collector did not answer", "a second collector hears it"],
)
def test_a_live_node_that_takes_jobs_is_left_alone(tmp_path, monkeypatch, known):
    assert live(tmp_path, monkeypatch, **known) == []


def test_a_fatal_error_is_to_be_fixed_before_the_daemon_is_started(tmp_path, monkeypatch):
    fatal = '1 ERROR "chmod exec path (/scratch), errno: 1 (Operation not permitted)" at line 152 in file util.cpp'
    (finding,) = live(tmp_path, monkeypatch, [], running=["master"], startd=UP + fatal)
    assert finding.advice.startswith("Correct the owner and mode") and "condor_on" in finding.advice


def test_a_dead_host_is_down_since_the_last_line_of_any_of_its_daemons(tmp_path, monkeypatch):
    write(tmp_path, {"ep1/MasterLog": log("0 ** condor_master (CONDOR_MASTER) STARTING UP")})
    (finding,) = live(tmp_path, monkeypatch, [], running=[], startd=UP + RUNNING)
    assert f"no master running since {stamp(10)}" in finding.summary


def test_the_collectors_table_is_read_by_column():
    row = "slot1@ep1.site.test\tep1.site.test\tDrained\tRetiring\t1798275091\tundefined\tundefined\tundefined"
    (slot,) = collector.slot_ads(f"{row}\t1798275109\ttrue\tkernel update\t1798275091\t" + "\tundefined" * 7)
    assert (slot.slot, slot.draining, slot.drain_reason, slot.drain_began) == (
        "slot1",
        True,
        "kernel update",
        1798275091,
    )
    assert not slot.broken_reason and not slot.false_start


@pytest.mark.parametrize(
    ("start", "unresolved", "closed"),
    [
        ("false", "error", True),
        ("NODE_IS_HEALTHY is true", "", True),
        ("NODE_IS_HEALTHY is true && TARGET.RequestCpus > 3", "RequestCpus", True),
        ('TARGET.Owner is "ada"', "Owner", False),
        ("(TARGET.RequestGpus > 0) is true", "RequestGpus", False),
        ("isString(TARGET.Project)", "Project", False),
        ("SitePolicy", "Owner", False),
        ("Memory < 5", "error", False),
    ],
)
def test_a_start_that_is_false_only_for_lack_of_a_job_does_not_close_the_node(start, unresolved, closed):
    (slot,) = collector.slot_ads("\t".join(["slot1@ep1", "ep1", *["undefined"] * 11, start, unresolved, *[""] * 5]))
    assert bool(slot.false_start) == closed


NO_SCRIPT = '60 Create_Process: Cannot access specified executable "/opt/my check": errno = 13 (Permission denied)\n'
NO_CRON = "60 CronJob: Error running job '{}'\n"


def test_a_cron_script_that_cannot_start_is_told_with_what_start_lacks(tmp_path, monkeypatch):
    start = 'HEALTHY is true && TARGET.Owner is "ada"'
    closed = ad(doubtful_start=start, start_lacks=collector.unscoped("HEALTHY,Owner", start))
    startd = UP + NO_SCRIPT + NO_CRON.format("health") + NO_CRON.format("other")
    health, other = sorted(live(tmp_path, monkeypatch, [closed], startd=startd), key=lambda finding: finding.about)
    assert "/opt/my check: Permission denied" in health.summary and "false without HEALTHY, which" in health.summary
    assert "`chmod a+rx '/opt/my check'`" in health.advice and "/opt" not in other.summary + other.advice


def test_a_cron_failure_before_a_restart_is_over(tmp_path):
    assert of_nodes(read(tmp_path, files(UP + NO_CRON.format("health") + EXIT + "\n" + BANNER.format(70)))) == []


@pytest.mark.parametrize(("last", "blames_config"), [(RECONFIG.format(60), True), ("60 Preen pid is 7\n", False)])
@pytest.mark.parametrize(("startd", "guess"), [(UP + RUNNING + BANNER.format(90), "OOM"), (UP, "kill -9")])
def test_an_end_on_a_reconfig_is_not_put_down_to_the_machine(tmp_path, startd, guess, last, blames_config):
    master = "{} ** condor_master (CONDOR_MASTER) STARTING UP\n"
    logs = files(startd, master.format(0) + last + master.format(90))
    finding = only(read(tmp_path, logs).findings, "daemon-crash")
    assert ("syntax error" in finding.advice, guess in finding.summary + finding.advice) == (
        blames_config,
        not blames_config,
    )


@pytest.mark.parametrize(("pid", "state", "found"), [(9, "gone", ["node-missing"]), (12, "Unclaimed/Idle", [])])
def test_the_late_exit_of_an_orphan_is_not_its_successors(tmp_path, pid, state, found):
    startd = (
        BANNER.format(0) + f"0 ** PID = {pid}\n0 slot1: Changing state and activity: Owner/Idle -> Unclaimed/Idle\n"
    )
    snapshot = read(tmp_path, files(startd + EXIT, now=500))
    assert [row.state_text for row in snapshot.slots] == [state] and kinds(of_nodes(snapshot)) == found
