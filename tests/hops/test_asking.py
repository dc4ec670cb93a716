"""What a live access point is asked about a job that a route, another pool or another schedd may take."""

from pathlib import Path

import pytest

from condortop.parsers.tools.analysis import parse_analyses
from condortop.parsers.tools.routes import requirements_of_routes
from condortop.remote.probe.site import Machine

NO_SLOT = (Path(__file__).parents[1] / "witness/data/analyses-25.txt").read_text()
BUSY = NO_SLOT.replace(
    "0 slots match and are willing to run your job", "2 slots match and are already running your jobs"
)
FREE = NO_SLOT.replace("0 slots match and are willing", "2 slots match and are willing")
REFUSING = NO_SLOT.replace("0 slots reject your job", "2 slots reject your job")
ROUTES = """JOB_ROUTER_ROUTE_NAMES = Big Any
JOB_ROUTER_ROUTE_Big @=end
   REQUIREMENTS TARGET.RequestCpus > 8
@end
JOB_ROUTER_ROUTE_Any @=end
   UNIVERSE vanilla
   REQUIREMENTS true
@end
"""
TABLE = """JobRouter: Checking for candidate jobs. routing table is:
Route Name               Source      Submitted/Max        Idle/Max     Throttle
Big                      Big               4/      4       0/     50     none"""


@pytest.fixture
def configured(ap, monkeypatch):
    """An access point with these knobs, whose job 17.0 matches no slot of its pool."""

    def configure(**knobs):
        survey = Machine.survey
        monkeypatch.setattr(Machine, "survey", lambda self: {**survey(self), "knobs": knobs})
        ap.answer("condor_q", ap.idle_ad("17.0"))
        ap.answer("condor_q-better-analyze", NO_SLOT)
        ap.answer("condor_status", "TotalSlotCpus = 8\n")
        return ap

    return configure


def with_routes(ap, fitting):
    tool = ap.folder / "bin/condor_config_val"
    tool.write_text(f'#!/bin/sh\ncase "$*" in *JOB_ROUTER_ROUTE) cat <<"END"\n{ROUTES}END\nesac\n')
    tool.chmod(0o755)
    ap.behave("condor_q", f'case "$*" in *-af:jt*) {fitting}; exit;; esac')


def test_a_job_without_hops_is_asked_about_as_before(ap):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=0))
    ap.read("7.0")
    tools = ["condor_history", "condor_history-epochs", "condor_history-startd", "condor_q"]
    assert sorted(call.split()[0] for call in ap.calls()) == tools


def test_an_idle_job_with_nowhere_else_to_go_costs_one_analysis(configured):
    ap = configured(DAEMON_LIST="MASTER SCHEDD")
    assert "can never run" in ap.read("17.0").findings[0].summary
    assert (len(ap.calls("condor_q")), len(ap.calls("condor_q-better-analyze"))) == (1, 1)


@pytest.mark.parametrize(
    ("there", "said"),
    [
        (f"cat <<'END'\n{BUSY}\nEND\nexit", "can run in the pool of cm2.site.test, by flocking"),
        (f"cat <<'END'\n{FREE}\nEND\nexit", "fits the pool of cm2.site.test, by flocking, but is not running there"),
        (f"cat <<'END'\n{REFUSING}\nEND\nexit", "in the pool of cm2.site.test refuse: the START expression of 2 slots"),
        (":", "can never run on the slots that the pool has now, or on those of cm2.site.test"),
        ("echo no such schedd >&2; exit 1", "matches no slot of this pool"),
    ],
    ids=["busy", "free", "refusing", "no slot", "silent"],
)
def test_a_job_that_may_flock(configured, there, said):
    ap = configured(FLOCK_TO="cm2.site.test")
    ap.behave("condor_q-better-analyze", f'case "$*" in *"-name ap1.site.test -pool cm2.site.test"*) {there};; esac')
    (finding,) = ap.read("17.0").findings
    assert said in finding.summary


@pytest.mark.parametrize(
    ("fitting", "said"),
    [
        (r"printf '17.0\ttrue\tfalse\n'", "waits for the route Big of the job router, which is full: it has 4 jobs"),
        (r"printf '17.0\ttrue\ttrue\n'", "waits for the job router to take"),
        (r"printf '17.0\tfalse\tundefined\n'", "can never run"),
        ("echo timeout >&2; exit 1", "matches no slot of this pool"),
    ],
)
def test_a_job_that_a_route_may_take(configured, fitting, said):
    ap = configured(DAEMON_LIST="MASTER SCHEDD JOB_ROUTER")
    ap.logs.say("ap1/JobRouterLog", 900, TABLE)
    with_routes(ap, fitting)
    (finding,) = ap.read("17.0").findings
    assert said in finding.summary


def test_where_no_route_fits_the_jobs_own_values_are_shown(configured):
    ap = configured(DAEMON_LIST="MASTER SCHEDD JOB_ROUTER")
    ap.answer("condor_q", ap.idle_ad("17.0").replace("JobStatus", "Requirements = false\nJobStatus"))
    with_routes(ap, r"""case "$*" in *-af:jtV*) printf '17.0\t4\n';; *) printf '17.0\tfalse\tfalse\n';; esac""")
    assert "the job has RequestCpus = 4, while Big asks for RequestCpus > 8" in ap.read("17.0").findings[0].summary


@pytest.mark.parametrize(("own", "is_the_routes"), [("false", True), ("CONDITION", False), (None, True)])
def test_a_condition_that_only_the_routed_copy_has_is_the_routes(configured, own, is_the_routes):
    ap, condition = configured(), parse_analyses(NO_SLOT, {})["17.0"].unmet[0].text
    original = ap.idle_ad("16.0", RoutedToJobId="17.0")
    if own:
        original = original.replace("Owner", f"Requirements = {own}\nOwner")
    copy = ap.idle_ad("17.0", RoutedFromJobId="16.0", RouteName="Old").replace(
        "Owner", "Requirements = CONDITION\nOwner"
    )
    ap.answer("condor_q", (original + copy).replace("CONDITION", condition))
    (finding,) = ap.read("16.0").findings
    assert finding.kind == "never-matched"
    assert ("JOB_ROUTER_ROUTE_Old" in finding.advice) == is_the_routes
    assert ("The submit file is not at fault" in finding.advice) == (own == "false")


def test_a_hold_just_after_an_eviction_does_not_hide_the_eviction(ap):
    slot = "slot1@ep1.site.test <192.0.2.2:9618>"
    ap.logs.say("ap1/SchedLog", 910, f"Started shadow for job 7.0 on {slot} for ada, (shadow pid = 410)")
    ap.logs.say("ap1/SchedLog", 920, "Shadow pid 410 for job 7.0 exited with status 107")
    ap.logs.say("ap1/SchedLog", 924, "Job 7.0 put on hold: one run is enough")
    times = {"JobCurrentStartDate": 910, "JobCurrentStartExecutingDate": 911, "EnteredCurrentStatus": 924}
    dates = {name: ap.began + second for name, second in times.items()}
    ap.answer("condor_q", ap.ad("7.0", 5, HoldReason="one run is enough", HoldReasonCode=3, **dates))
    assert [finding.kind for finding in ap.read("7.0").findings] == ["held", "evicted"]


def test_between_pilots_a_job_is_not_said_never_to_run(configured):
    ap = configured()
    slot = "slot1@glidein_41_7@n1.site.test <192.0.2.2:9618>"
    ap.logs.say("ap1/SchedLog", 901, f"Started shadow for job 3.0 on {slot} for bob, (shadow pid = 410)")
    assert "matches none of the slots that the pool has just now" in ap.read("17.0").findings[0].summary


def test_a_schedd_with_no_login_is_asked_from_the_first(ap):
    resource = "condor ce1.site.test ce1.site.test:9619"
    ap.answer("condor_q", ap.idle_ad("7.0", JobUniverse=9, GridResource=resource, GridJobId=f"{resource} 7.0"))
    far = ap.ad(
        "7.0",
        5,
        GlobalJobId="ce1.site.test#7.0#1",
        SubmitterGlobalJobId=f"ap1.site.test#7.0#{ap.began}",
        HoldReason="the site's own policy",
        HoldReasonCode=26,
    )
    ap.behave(
        "condor_q", f'case "$*" in *"-name ce1.site.test -pool ce1.site.test:9619"*) cat <<"END"\n{far}END\nexit;; esac'
    )
    snapshot = ap.read("7.0")
    (job,) = snapshot.jobs
    assert (job.labels, job.state) == (["ap1#7.0", "ce1.site.test#7.0"], "held")
    assert "(as 7.0 on ce1)" in snapshot.findings[0].summary and "own policy" in snapshot.findings[0].summary
    assert "`condor_release 7.0` on ce1" in snapshot.findings[0].advice  # on ap1 that id is another job


def test_a_hop_that_is_opened_is_asked_of_its_schedd_though_only_a_link_led_there(ap):
    ap.answer("condor_q", ap.idle_ad("7.0"))
    assert not ap.read("7.0", from_logs={"ap1"}).jobs
    assert ap.read("ap1#7.0", from_logs={"ap1"}).jobs[0].dossier


def test_a_name_that_could_pass_for_an_option_is_not_asked(ap):
    ap.answer("condor_q", ap.idle_ad("7.0", JobUniverse=9, GridJobId="condor -debug cm.site.test 9.0"))
    assert len(ap.read("7.0").jobs[0].hops) == 2
    assert not any("-debug" in call for call in ap.calls())


def test_the_requirements_of_routes():
    assert requirements_of_routes(ROUTES) == {"Big": "RequestCpus > 8", "Any": "true"}
    assert requirements_of_routes("JOB_ROUTER_ROUTE_NAMES = Old\nJOB_ROUTER_ROUTE_Old = [ a = 1 ]\n") == {
        "Old": "error"
    }


@pytest.mark.parametrize(("copy", "said"), [("8.0", True), ("undefined", False)])
def test_the_pools_counts_say_that_they_hold_routed_copies(ap, copy, said):
    ap.logs.say("ap1/SchedLog", 950, "Job 7.0 put on hold: via condor_hold (by user ada)")
    row = "\t".join(["7", "0", "5", "1", str(ap.began + 950), "ap1#7.0#1", copy, *["undefined"] * 3])
    totals = "Total for all users: 2 jobs; 0 completed, 0 removed, 0 idle, 0 running, 2 held, 0 suspended"
    ap.behave("condor_q", f"case \"$*\" in *-totals*) echo '{totals}';; *RoutedToJobId*) echo '{row}';; esac")
    headline = next(ap.read().text())
    assert "2 held" in headline and ("counts once for each of its ids" in headline) == said
