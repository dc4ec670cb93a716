"""Every key is reused sooner or later, and holds only for a span of time on one host."""

import pytest

from tests.support.logs import read
from tests.support.runs import NOON, Logs, sinful


def told(tmp_path, logs, job):
    (story,) = read(tmp_path, logs.files, job=job).stories
    return story.job, "\n".join(line.text for line in story.lines)


def facts(job):
    return [(a.host, a.slot, a.shadow_pid, a.starter_pid, a.job_pid, a.outcome, a.exit_code) for a in job.attempts]


def test_two_jobs_on_one_claim_and_one_shadow_share_no_line(tmp_path):
    logs = Logs()
    logs.claim(0)
    logs.run("1.0", 1, 10, starter=700)
    logs.run("11.0", 11, 20, code=3, starter=710)
    logs.release(21)
    first, first_lines = told(tmp_path, logs, "1.0")
    second, second_lines = told(tmp_path, logs, "11.0")
    assert facts(first) == [("ep1", "slot1", 400, 700, 701, "exited", 0)]
    assert facts(second) == [("ep1", "slot1", 400, 710, 711, "exited", 3)]
    assert set(first_lines.splitlines()).isdisjoint(second_lines.splitlines())
    assert "Remote owner is" in first_lines and "RELEASE_CLAIM" not in first_lines
    assert "RELEASE_CLAIM" in second_lines and "Remote owner is" not in second_lines


def test_an_id_inside_a_number_is_not_the_job(tmp_path):
    logs = Logs()
    logs.run("1.0", 1, 10)
    logs.say("ap1/SchedLog", 5, "TransferQueueManager upload 1m I/O load: 1.000000 disk load", "Sent ad to 10.1.0.7")
    lines = told(tmp_path, logs, "1.0")[1]
    assert "Started shadow" in lines and "disk load" not in lines and "Sent ad" not in lines


def test_one_id_on_two_schedds_and_one_slot_stays_two_jobs(tmp_path):
    logs = Logs()
    logs.run("7.0", 1, 3, ap="ap1", starter=700)
    logs.run("7.0", 4, 6, ap="ap2", starter=710, code=9)
    jobs = read(tmp_path, logs.files, job="7.0").jobs
    assert [(job.label, job.attempts[0].starter_pid, job.attempts[0].exit_code) for job in jobs] == [
        ("ap1#7.0", 700, 0),
        ("ap2#7.0", 710, 9),
    ]
    assert [job.label for job in read(tmp_path, {}, job="ap2.site.test#7.0#1767614000").jobs] == ["ap2#7.0"]


def test_a_starter_s_exit_line_goes_to_its_own_slot(tmp_path):
    logs = Logs()
    logs.run("1.0", 1, 10, slot="slot1", shadow=400, starter=700)
    logs.run("2.0", 1, 10, slot="slot2", shadow=401, starter=710)
    lines = told(tmp_path, logs, "2.0")[1]
    assert "Starter pid 710 exited" in lines and "Starter pid 700" not in lines


def test_a_reused_shadow_pid_dies_only_for_its_present_job(tmp_path):
    logs = Logs()
    logs.run("1.0", 1, 10)
    logs.run("2.0", 500, starter=710)
    logs.say("ap1/SchedLog", 510, "Shadow pid 400 died with signal 9 (Killed)")
    assert "died with signal" not in told(tmp_path, logs, "1.0")[1]
    job, lines = told(tmp_path, logs, "2.0")
    assert "died with signal" in lines and job.attempts[0].outcome == "lost"


def test_a_reconnect_goes_on_with_the_same_attempt(tmp_path):
    logs = Logs()
    logs.run("1.0", 1)
    logs.say("ap1/SchedLog", 60, f"Started shadow for job 1.0 on {sinful('ep1')} for ada, (shadow pid = 450)")
    logs.say("ap1/ShadowLog", 60, "Initializing a VANILLA shadow for job 1.0")
    said = ["Trying to reconnect to disconnected job", "Reconnect SUCCESS: connection re-established"]
    logs.say("ap1/ShadowLog", 60, *(f"(1.0) (450): {message}" for message in said))
    (story,) = read(tmp_path, logs.files, job="1.0").stories
    assert facts(story.job) == [("ep1", "slot1", 450, 700, 701, "running", None)]
    assert [event.kind for event in story.events if "connected" in event.kind] == ["disconnected", "reconnected"]


@pytest.mark.parametrize("offset", [-6 * 3600, 19800, 13 * 3600])
def test_a_host_in_another_zone_is_put_on_the_access_point_s_clock(tmp_path, offset):
    logs = Logs(ep1=offset)
    logs.claim(0)
    logs.run("1.0", 1, 10)
    (story,) = read(tmp_path, logs.files, job="1.0").stories
    assert facts(story.job) == [("ep1", "slot1", 400, 700, 701, "exited", 0)]
    assert {line.time - NOON for line in story.lines} == {0, 1, 10}


def test_a_run_split_by_rotation_is_whole(tmp_path):
    logs = Logs()
    logs.claim(0)
    logs.run("1.0", 1, 10)
    files = logs.files
    for path, text in logs.files.items():
        lines = text.splitlines(keepends=True)
        files[path + ".old"], files[path] = "".join(lines[:-1]), lines[-1]
    whole, split = read(tmp_path / "whole", logs.files, job="1.0"), read(tmp_path / "split", files, job="1.0")
    assert [line.text for line in split.stories[0].lines] == [line.text for line in whole.stories[0].lines]
    assert {line.file for line in split.stories[0].panes["StartLog"]} == {"StartLog", "StartLog.old"}


def test_within_a_second_cause_comes_before_effect(tmp_path):
    logs = Logs()
    logs.claim(1)
    logs.run("1.0", 1, 1)
    logs.release(1)
    (story,) = read(tmp_path, logs.files, job="1.0").stories
    due = ["claimed", "shadow-started", "activated", "job-started", "job-ended", "released"]
    assert [event.kind for event in story.events] == due


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda files: {p: t for p, t in files.items() if p.startswith("ap1")}, "is not among the sources"),
        (lambda files: {p: t.split("\n", 6)[-1] if "StartLog" in p else t for p, t in files.items()}, "Rotated away"),
    ],
)
def test_an_empty_pane_says_why(tmp_path, spoil, reason):
    logs = Logs()
    logs.run("1.0", 1, 10)
    logs.claim(900)
    (story,) = read(tmp_path, spoil(logs.files), job="1.0").stories
    assert reason in story.empty["StartLog"] and "SchedLog" not in story.empty
