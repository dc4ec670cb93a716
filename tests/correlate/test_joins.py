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
    assert {line.file for line in split.stories[0].lines if line.log == "StartLog"} == {"StartLog", "StartLog.old"}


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
        (lambda files: {p: t.split("\n", 6)[-1] if "StartLog" in p else t for p, t in files.items()}, "rotated away"),
    ],
)
def test_an_empty_pane_says_why(tmp_path, spoil, reason):
    logs = Logs()
    logs.run("1.0", 1, 10)
    logs.claim(900)
    (story,) = read(tmp_path, spoil(logs.files), job="1.0").stories
    assert reason in story.empty["StartLog"] and "SchedLog" not in story.empty


def without(files, path, *texts):
    """As if rotation had taken the lines of one log up to the last that holds one of these texts."""
    lines = files[path].splitlines(keepends=True)
    last = max(number for number, line in enumerate(lines) if any(text in line for text in texts))
    return {**files, path: "".join(lines[last + 1 :])}


def evicted(logs, at, until, starter, **where):
    logs.run("1.0", at, starter=starter, **where)
    logs.say("ap1/ShadowLog", until, "(1.0) (400): **** condor_shadow (condor_SHADOW) pid 400 EXITING WITH STATUS 107")
    logs.say("ap1/SchedLog", until, "Shadow pid 400 for job 1.0 exited with status 107")
    logs.say(
        "ep1/StartLog", until, f"Starter pid {starter} exited with status 0", "slot1: State change: starter exited"
    )


def test_a_shadow_pid_that_comes_round_for_the_same_job_is_another_attempt(tmp_path):
    logs = Logs()
    evicted(logs, 1, 10, 700)
    logs.run("1.0", 500, 510, starter=710)
    (job,) = read(tmp_path, without(logs.files, "ap1/SchedLog", "status 107"), job="1.0").jobs
    assert [(a.outcome, bool(a.sched), a.start - NOON) for a in job.attempts] == [
        ("evicted", False, 1),
        ("exited", True, 500),
    ]


def test_an_activation_never_takes_a_starter_with_another_pid(tmp_path):
    logs = Logs()
    evicted(logs, 1, 2, 700)
    logs.run("1.0", 3, 9, shadow=410, starter=710)
    (job,) = read(tmp_path, without(logs.files, "ep1/StarterLog.slot1", "pid=701"), job="1.0").jobs
    assert [(attempt.starter_pid, attempt.job_pid) for attempt in job.attempts] == [(700, None), (710, 711)]


def test_another_schedd_s_run_is_not_taken_for_want_of_one_s_own(tmp_path):
    ours, theirs = Logs(), Logs()
    ours.run("7.0", 1, 2)
    theirs.run("7.0", 2, 6, ap="ap2", starter=710)
    theirs.say("ap2/SchedLog", 9, "Sent ad to central manager")
    files = without(without(theirs.files, "ap2/SchedLog", "7.0"), "ap2/ShadowLog", "7.0")
    files |= {path: text for path, text in ours.files.items() if path.startswith("ap1")}
    jobs = read(tmp_path, files, job="7.0").jobs
    assert [(job.schedd, job.attempts[0].job_pid) for job in jobs] == [("ap1", None), ("ap2", 711)]


def test_a_restarted_schedd_s_pids_are_new(tmp_path):
    logs = Logs()
    logs.run("1.0", 1)
    logs.say("ap1/SchedLog", 60, "** condor_schedd (CONDOR_SCHEDD) STARTING UP")
    logs.say("ap1/SchedLog", 70, "Shadow pid 400 died with signal 9 (Killed)")
    assert "died with signal" not in told(tmp_path, logs, "1.0")[1]


def test_a_starter_s_exit_line_goes_by_its_pid_or_else_only_to_a_line_near_it(tmp_path):
    logs = Logs()
    logs.run("1.0", 1)
    logs.run("2.0", 1, slot="slot2", shadow=401, starter=710)
    logs.say("ep1/StartLog", 2, "slot1: In Starter::signal() with pid 700, sig 15 (SIGTERM)")
    logs.say("ep1/StartLog", 3, "Starter pid 999 exited with status 4", *["Updating the collector"] * 200)
    logs.say("ep1/StartLog", 9, "slot2: State change: starter exited")
    assert not [job for job in ("1.0", "2.0") if "pid 999" in told(tmp_path, logs, job)[1]]


def test_the_release_of_an_idle_claim_is_no_preemption(tmp_path):
    logs = Logs()
    logs.run("1.0", 1)
    logs.say("ap1/SchedLog", 9, "Shadow pid 400 died with signal 9 (Killed)")
    logs.release(10)
    (story,) = read(tmp_path, logs.files, job="1.0").stories
    assert [event.kind for event in story.events][-2:] == ["requeued", "released"]
    assert "preempting" not in [event.kind for event in story.events]


def test_a_match_comes_after_the_requeue_of_the_same_second(tmp_path):
    logs = Logs()
    evicted(logs, 1, 10, 700)
    matched = f"Matched 1.0 ada@site.test {sinful('ap1')} preempting none {sinful('ep1')} slot1@ep1.site.test"
    logs.say("cm/NegotiatorLog", 1, matched)
    logs.say("cm/NegotiatorLog", 10, matched)
    logs.run("1.0", 10, 20, shadow=410, starter=710)
    kinds = [event.kind for event in read(tmp_path, logs.files, job="1.0").stories[0].events]
    assert kinds[kinds.index("requeued") :][:3] == ["requeued", "matched", "shadow-started"]
