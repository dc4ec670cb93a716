"""A bundle keeps what live daemons said. An anonymized one does so without their names and secrets."""

import re
import tarfile

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.bundle.saved_view import saved_view
from condortop.core.sources.opening import Ssh, open_sources
from condortop.remote.probe.site import Machine
from tests.bundle.helpers import read
from tests.witness import test_what_differs
from tests.witness.test_closed_machines import set_up

TOTALS = "Total for all users: 9 jobs; 0 completed, 0 removed, 7 idle, 2 running, 0 held, 0 suspended"


def saved(ap, tmp_path, anonymize=True):
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize)
    shown = ap.read(prepare=bundle.watch)
    bundle.save(shown)
    with tarfile.open(bundle.path) as archive:
        text = "".join(archive.extractfile(member).read().decode() for member in archive)
    sources = open_sources([bundle.path], Ssh())
    return shown, read(sources, *saved_view(sources)), text


@pytest.mark.parametrize("anonymize", [False, True])
def test_a_closed_node_is_still_closed(ap, tmp_path, anonymize):
    set_up(ap, " !Maint", ad="Maint = true\n", config="MAINT = true\n")
    (finding,) = saved(ap, tmp_path, anonymize)[1].findings
    assert finding.kind == "node-closed" and "Maint is true" in finding.summary and "change Maint" in finding.advice


def test_users_and_hosts_that_only_replies_name_are_counted_and_renamed(ap, tmp_path):
    ap.behave("condor_q", f"""case "$*" in *-totals) echo '{TOTALS}'; exit; esac""")
    submitters = r"jd\tap1\t2\t0\t0\nmax\tgw7\t0\t7\t0\n"
    shares = r"jd\tfalse\t500.5849999999999\t-1\t1\t0\tundefined\ttrue\t4\n"
    script = f"""case "$*" in *-submitters*) printf '{submitters}';; *SubtreeQuota*) printf '{shares}'; esac"""
    ap.behave("condor_status", script)
    shown, opened, text = saved(ap, tmp_path)
    assert opened.counts == shown.counts == {"running": 2, "idle": 7, "held": 0}
    assert [(user.running, user.idle, user.priority) for user in opened.users] == [
        (2, 0, 500.5849999999999),
        (0, 7, None),
    ]
    assert not re.search(r"\b(?:jd|max|gw7|ap1)\b", text.replace("\\t", " ").replace("\\n", " "))


def test_a_held_job_that_has_left_the_queue_stays_removed(ap, tmp_path):
    ap.logs.say("ap1/SchedLog", 901, "Job 7.0 put on hold: via condor_hold (by user ada)")
    shown, opened, _ = saved(ap, tmp_path)
    assert [job.state for job in opened.jobs] == [job.state for job in shown.jobs] == ["removed"]


def test_what_a_transform_sets_is_left_out(ap, tmp_path):
    ap.logs.say("ap1/SchedLog", 901, 'JOB_TRANSFORM_Site setup as transform rule #1 :\n\tSET Door "open_file_77"')
    text = saved(ap, tmp_path)[2]
    assert "JOB_TRANSFORM_Site" in text and "open_file" not in text


def test_a_stopped_daemon_is_still_stopped_though_the_view_shows_no_process(ap, tmp_path, monkeypatch):
    rows = [
        [9, 1, "root", "S", ap.began, 1.0, 1 << 20, "/usr/sbin/condor_master -f"],
        [10, 9, "condor", "T", ap.began, 1.0, 1 << 20, "condor_startd"],
        [11, 10, "condor", "S", ap.began, 1.0, 1 << 20, "/opt/zebrafish"],
    ]
    monkeypatch.setattr(Machine, "processes", lambda machine: rows)
    ap.logs.run("7.0", 10, ep="ap1")
    ap.answer("condor_q", ap.ad("7.0", 2, RemoteHost="slot1@ap1", LastRemoteHost=None))
    _, opened, text = test_what_differs.saved(ap, tmp_path, "7.0", anonymize=False)
    assert any("startd on ap1 is stopped" in finding.summary for finding in opened.findings)
    assert "zebrafish" not in text
