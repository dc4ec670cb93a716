"""Where two rules apply to one attempt, the one that outranks the other gives the verdict."""

from itertools import combinations, pairwise

import pytest

from condortop.core.diagnose.attempts import judgements
from condortop.core.diagnose.registry import Rank, Rule, in_order
from condortop.core.diagnose.rulebook import rulebook
from tests.diagnose.helpers import EP, event, findings, kinds, log, sched, shadow, shadow_exit, startd, starter
from tests.diagnose.test_production import VERDICTS, files_of
from tests.diagnose.test_verdicts import EVICTED, LOST, NOT_FOUND, TOO_LONG, VACATING, held
from tests.support.logs import read

RULES = {rule.name: rule for rule in rulebook().attempts if rule.rank != Rank.ASIDE}
FULL = "No space left on device"
PREEMPTED = startd(f"60 slot1: State change: PREEMPT is TRUE\n{VACATING}")
WANT_HOLD = startd(f"60 slot1: State change: PREEMPT is TRUE\n60 slot1: State change: WANT_HOLD is TRUE\n{VACATING}")
POLICY_HOLD = starter("60 Got vacate code=21 subcode=101 reason=cpu usage exceeded request_cpus")
BROKEN_OFF = f"DoDownload: STARTER at 192.0.2.2 failed to send file(s) to {EP}"
NO_OUTPUT = f"{BROKEN_OFF}: |Error: reading from file /execute/dir_77/out: (errno 2) No such file or directory"
STARTER_ENDS = "30 Starter pid 77 {}\n30 slot1: State change: starter exited"
NOT_INITIALIZED = event(4, 1, "Job was evicted. Code 1007 Subcode 0\nReason: Starter failed to initialize")
RUNNING = event(1, 0, f"Job executing on host: {EP}")


def unstarted(lines):
    return {"starter": starter(lines, spawned=False)}


# The winner, the loser, and logs to which both apply.
CONFLICTS = [
    ("over_memory", "executable", held("6,666670", "Job was OOM killed by cgroup memory limit before it could start.")),
    (
        "shed_by_the_schedd",
        "eviction",
        {
            "sched": sched(f"60 Sent vacate command to {EP} for job 1.0"),
            "events": RUNNING + event(4, 60, "Job was evicted. Code 1004 Subcode 0"),
        },
    ),
    ("container", "executable", held("6,0", "Error from slot1@ep1: Error running docker job: no such image")),
    ("disk_full", "input_failed", held("12,28", f"STARTER at a failed to write to file in: (errno 28) {FULL}")),
    ("disk_full", "sandbox_failed", unstarted(f"1 couldn't create dir /execute/dir_77: {FULL}")),
    ("disk_full", "standard_files", unstarted(f"1 Failed to open 'out' as standard output: {FULL} (errno 28)")),
    ("disk_full", "container", unstarted(f"1 Cannot pull image a write /var/lib/docker: {FULL}")),
    (
        "disk_full",
        "user_log",
        {"shadow": shadow(f'0 WriteUserLog::initialize: safe_open_wrapper("a") failed - errno 28 ({FULL})')},
    ),
    (
        "disk_full",
        "checkpoint_failed",
        {"starter": starter(f"9 JICShadow::uploadCheckpointFiles() failed: writing to file a: (errno 28) {FULL}")},
    ),
    (
        "credentials_missing",
        "sandbox_failed",
        {"events": RUNNING + NOT_INITIALIZED, **unstarted("1 Failed to receive user credentials")},
    ),
    ("hook", "gave_up", unstarted("1 ERROR in HookPrepareJobClient::hookExited: no\n1 Failed to start job, exiting")),
    (
        "shadow_hung",
        "shadow_died",
        {"sched": sched("30 ERROR: Child pid 410 appears hung!\n30 Shadow pid 410 died with signal 4")},
    ),
    (
        "shadow_died",
        "starter_died",
        {
            "sched": sched("30 Shadow pid 410 died with signal 9 (Killed)"),
            "startd": startd(STARTER_ENDS.format("died on signal 11")),
        },
    ),
    (
        "gave_up",
        "starter_died",
        {"startd": startd(STARTER_ENDS.format("died on signal 11")), **unstarted("30 Failed to start job, exiting")},
    ),
    ("shadow_died", "eviction", {"sched": sched("59 Shadow pid 410 died with signal 9 (Killed)"), "startd": PREEMPTED}),
    ("held_for_a_reason", "machine_hold", {"startd": WANT_HOLD, "starter": POLICY_HOLD}),
    ("machine_hold", "eviction", {"shadow": EVICTED, "startd": WANT_HOLD}),
    ("removed", "eviction", {"shadow": shadow("60 Job 1.0 is being removed: PeriodicRemove"), "startd": PREEMPTED}),
    (
        "pilot_ended",
        "machine_out_of_reach",
        {"shadow": shadow(f"{LOST}60 {TOO_LONG}", slot="slot1@glidein_41_7@ep1")},
    ),
    (
        "machine_out_of_reach",
        "eviction",
        {
            "shadow": shadow(f"{LOST}60 {TOO_LONG}"),
            "startd": startd(f"60 slot1: State change: claim lease expired (gone?), evicting claim\n{VACATING}"),
        },
    ),
    ("eviction", "output_failed", {"startd": PREEMPTED, "shadow": shadow(f"60 {NO_OUTPUT}" + shadow_exit(60, 107))}),
    (
        "failed_before_output",
        "output_failed",
        {"starter": starter(f"9 Process exited, pid=81, signal=11\n9 {NO_OUTPUT.replace('Down', 'Up')}")},
    ),
    (
        "output_failed",
        "starter_failed",
        {"shadow": shadow(f"30 {NO_OUTPUT}"), "startd": startd(STARTER_ENDS.format("exited with status 1"))},
    ),
    (
        "starter_failed",
        "job_not_found",
        {"shadow": NOT_FOUND, "startd": startd(STARTER_ENDS.format("exited with status 44"))},
    ),
    (
        "job_not_found",
        "transfer_broke",
        {"shadow": NOT_FOUND.replace("30 (", f"30 (1.0) (410): {BROKEN_OFF}\n30 (", 1)},
    ),
    (
        "shadow_out_of_reach",
        "transfer_broke",
        {
            "starter": starter(
                "9 Process exited, pid=81, status=0\n9 JobExit() failed, waiting for job lease to expire\n"
                "69 No reconnect from shadow for 60 seconds, aborting job execution!"
            )
        },
    ),
    ("transfer_broke", "unexplained", {"shadow": shadow(f"60 {BROKEN_OFF}" + shadow_exit(60, 107))}),
    (
        "activation_refused",
        "unexplained",
        {"events": RUNNING + event(4, 1, "Job was evicted. Code 1031 Subcode 0\nReason: the slot is broken")},
    ),
    (
        "stopped_on_request",
        "unexplained",
        {"shadow": shadow(shadow_exit(9, 102)), "starter": starter("9 Got SIGTERM. Performing graceful shutdown.")},
    ),
    (
        "never_reconnected",
        "unexplained",
        {
            "shadow": shadow(f"{LOST}31 Reconnect FAILED: Startd sent bad reply to reconnect"),
            "starter": starter("31 Got SIGTERM. Performing graceful shutdown."),
        },
    ),
]


def applying(attempt):
    """The cause that each rule would give by itself."""
    return {rule.name: cause for name in RULES for rule, cause in judgements(attempt, [RULES[name]])}


def outranks(higher, lower):
    if RULES[higher].rank != RULES[lower].rank:
        return RULES[higher].rank < RULES[lower].rank
    return any(name == lower or outranks(name, lower) for name in RULES[higher].outranks)


@pytest.mark.parametrize(("winner", "loser", "logs"), CONFLICTS, ids=[f"{a}>{b}" for a, b, _ in CONFLICTS])
def test_the_higher_rule_gives_the_verdict(tmp_path, winner, loser, logs):
    verdict = findings(tmp_path, "1.0", **logs)[0]
    causes = applying(read(tmp_path, {}, "1.0").jobs[0].attempts[-1])
    assert {winner, loser} <= causes.keys()
    assert outranks(winner, loser)
    assert verdict.kind == causes[winner].kind and verdict.summary.endswith(f"{causes[winner].detail}.")


def test_every_claim_to_outrank_has_a_conflict_that_tests_it():
    declared = {(rule.name, lower) for rule in RULES.values() for lower in rule.outranks}
    assert declared - {(winner, loser) for winner, loser, _ in CONFLICTS} == set()
    ranks = [rank for rank in Rank if rank not in (Rank.SITE, Rank.ASIDE)]
    assert set(pairwise(ranks)) <= {(RULES[winner].rank, RULES[loser].rank) for winner, loser, _ in CONFLICTS}


@pytest.mark.parametrize("case", VERDICTS)
def test_no_real_verdict_is_left_to_a_tie(tmp_path, case):
    for attempt in (attempt for job in read(tmp_path, files_of(case)).jobs for attempt in job.attempts):
        names = list(applying(attempt))
        assert [pair for pair in combinations(names, 2) if pair[0] == names[0] and not outranks(*pair)] == []


def test_faults_of_hosts_stand_in_the_order_in_which_they_explain_each_other(tmp_path):
    faults = [rule.name for rule in rulebook().hosts if rule.rank == Rank.FAULT]
    ours = ["desktop_heaps", "black_holes", "full_disks", "daemon_deaths"]
    assert [name for name in faults if name in ours] == ours
    lines = f'0 write failed: errno 28 ({FULL})\n9 ERROR "cannot go on" at line 1 in file a.cpp'
    assert kinds(read(tmp_path, {"ep1/StartLog": log(lines)}).findings) == ["disk-full", "daemon-exception"]


def rule(name, *outranks, rank=Rank.FAULT):
    return Rule(name, (), None, rank, outranks=outranks)


def test_the_place_of_a_rule_in_its_file_plays_no_part():
    rules = [rule("a", rank=Rank.SYMPTOM), rule("b"), rule("c", "d"), rule("d", "b")]
    assert [[each.name for each in in_order(given)] for given in (rules, rules[::-1])] == [["c", "d", "b", "a"]] * 2


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ([rule("a", "b"), rule("b", "a")], "in a circle: a > b > a"),
        ([rule("a", "misspelt")], "a outranks misspelt, which is no rule of its rank"),
        ([rule("a", "b"), rule("b", rank=Rank.SYMPTOM)], "a outranks b, which is no rule of its rank"),
        ([rule("a"), rule("a")], "same name"),
    ],
)
def test_an_order_that_cannot_hold_is_refused(rules, message):
    with pytest.raises(ValueError, match=message):
        in_order(rules)
