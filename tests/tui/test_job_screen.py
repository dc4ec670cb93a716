from copy import copy
from dataclasses import replace

import pytest

from condortop.core.evidence.error_file import ErrorFile, error_file_of
from condortop.core.process import Process
from condortop.core.rows import Answer
from condortop.core.wording import event_name
from condortop.parsers.logs.error_line import ErrorLine, JobFile
from condortop.parsers.record import SCHED, SHADOW, START, STARTER
from condortop.tui.screens.job import JobScreen
from condortop.tui.screens.slot import SlotScreen
from tests.support.logs import write
from tests.tui.driver import MEDIUM, PREEMPTED, SMALL, WIDE, demo, folder, recorded, staged

LOGS = SCHED, SHADOW, START, STARTER


def titles(ui):
    return [ui.where(f"{number} {log}") for number, log in enumerate(LOGS, 1)]


async def test_the_layout_follows_the_terminal_and_the_verdict_stays_whole():
    async with staged(WIDE, job=PREEMPTED) as ui:
        verdict, line = ui.screen.findings[0].summary, ui.line
        assert line.record is ui.screen.findings[0].evidence[0]
        assert [x // 50 for x, _ in titles(ui)] == [0, 1, 2, 3]
        assert verdict in ui.words
        await ui.pilot.resize_terminal(*MEDIUM)
        await ui.until(lambda: titles(ui)[1][1] > titles(ui)[0][1])
        (sched_x, _), (shadow_x, _), (start_x, _), (starter_x, _) = titles(ui)
        assert sched_x == shadow_x < start_x == starter_x
        await ui.pilot.resize_terminal(*SMALL)
        await ui.until(r"\bStartd\b")
        assert len({y for _, y in titles(ui)}) == 1
        assert verdict in ui.words
        assert ui.line is line


@pytest.mark.parametrize("size", [MEDIUM, WIDE])
async def test_panes_side_by_side_have_an_edge_on_every_row(size):
    async with staged(size, job=PREEMPTED) as ui:
        x, top = ui.where("3 StartLog")
        bottom = ui.screen.grid.region.bottom
        assert {row[x - 3 : x - 1] for row in ui.rows[top:bottom]} == {" │"}


async def test_routine_lines_are_folded_until_x():
    async with staged(WIDE, job=PREEMPTED) as ui:
        await ui.press("4", "g")
        assert "Create_Process" in ui.text and "Running job as user" not in ui.text
        hidden = len(ui.screen.cursor.story.unfolded_panes[STARTER]) - ui.screen.panes[3].count
        assert f"StarterLog ep2 {hidden} folded" in ui.words
        await ui.press("/", *"renice", "enter")
        assert "Renice expr" in ui.line.text and f"StarterLog ep2 {hidden - 1} folded" in ui.words
        await ui.press("x")
        assert "Running job as user" in ui.text and "Renice expr" in ui.line.text


async def test_layouts_cycle_and_a_pane_enlarges():
    async with staged(WIDE, job=PREEMPTED) as ui:
        await ui.press("l")
        assert len({y for _, y in titles(ui)}) == 2
        await ui.press("l")
        assert "Startd" in ui.text
        await ui.press("l")
        assert "Timeline" in ui.text and "ep2 StarterLog.slot4" in ui.text
        await ui.press("l", "2", "z")
        assert "2 ShadowLog ap1" in ui.text and "3 StartLog" not in ui.text
        await ui.press("escape")
        assert len({y for _, y in titles(ui)}) == 1


@pytest.mark.parametrize("size", [SMALL, WIDE])
async def test_brackets_walk_every_claim_event_and_all_panes_follow(size):
    async with staged(size, job=PREEMPTED) as ui:
        events = ui.screen.cursor.story.events
        await ui.press("G", "]")
        assert "no later claim event" in ui.text
        await ui.press("g")
        for event in events:
            if ui.line is not event.line:
                await ui.press("]")
            assert ui.line is event.line
            assert f"{event_name(event.kind)}]" in ui.text
            for pane in ui.screen.panes:
                passed = [line for line in pane.lines if line.key <= event.line.key]
                assert pane.at == max(len(passed) - 1, 0)
        await ui.press("[")
        assert ui.line is events[-2].line


async def test_attempts_errors_and_panes():
    async with staged(WIDE, job=PREEMPTED) as ui:
        await ui.press("}")
        assert ui.line.attempt == 1 and "▸ 2  slot4@ep2" in ui.text
        await ui.press("{")
        assert ui.line.attempt == 0 and "▸ 1  slot4@ep2" in ui.text
        await ui.press("e")
        error = ui.line
        assert error.tone == "error"
        await ui.press("G", "E")
        assert ui.line.tone == "error" and ui.line.key >= error.key
        await ui.press("E", "3")
        there = ui.line
        for key, log in ("4", STARTER), ("tab", SCHED), ("shift+tab", STARTER), ("left", START):
            await ui.press(key)
            assert ui.line.log == log
        assert ui.line is there


async def test_moving_by_line_and_page():
    async with staged(job=PREEMPTED) as ui:
        lines = ui.screen.cursor.story.shown
        for keys, index in ("g", 0), ("jj", 2), ("k", 1), (["down"], 2), (["up"], 1), ("G", -1), ("k", -2):
            await ui.press(*keys)
            assert ui.line is lines[index]
        await ui.press("home", "pagedown")
        assert 5 < lines.index(ui.line) < 24
        await ui.press("pageup", "pageup")
        assert ui.line is lines[0]


async def test_search_finds_folded_lines_and_wraps_round():
    async with staged(job=PREEMPTED) as ui:
        await ui.press("g", "/", *"$condorv", "enter")
        await ui.until(r"\$CondorVersion")
        first = ui.line
        assert not first.repeats and first.log == SHADOW
        await ui.press("n")
        assert ui.line.log == STARTER and "$CondorVersion" in ui.line.text
        await ui.press("N")
        assert ui.line is first
        await ui.press("N")
        assert ui.line.attempt == 1 and "Continued from the end" in ui.text
        await ui.press("x")
        assert "STARTING UP" in ui.text
        await ui.press("x")
        assert "STARTING UP" not in ui.text and "$CondorVersion" not in ui.text
        await ui.press("/", *"zq", "enter")
        await ui.until("No line has “zq”")


async def test_long_lines_wrap_pan_open_and_copy():
    async with staged(job=PREEMPTED) as ui:
        long = next(line for line in ui.screen.cursor.story.lines if "Set filetransfer" in line.text)
        ui.screen.go(long)
        ui.app.redraw()
        await ui.press("k")
        assert ".machine.ad" not in ui.text
        await ui.press("w")
        assert "machine.ad" in "".join(ui.text.replace("│", "").split())
        await ui.press("w", *["right"] * 4)
        assert ".machine.ad" in ui.text
        await ui.press("j", "y")
        assert ui.app.clipboard == long.text
        await ui.press("enter")
        assert long.why in ui.words and "StarterLog.slot4" in ui.text


async def test_evidence_and_advice_are_one_key_away():
    async with staged(job=PREEMPTED) as ui:
        finding = ui.screen.findings[0]
        await ui.press("v")
        assert " ".join(finding.advice.split()) in ui.words
        await ui.press("j", "enter")
        assert ui.line.record is finding.evidence[1]


async def test_the_mouse():
    async with staged(WIDE, job=PREEMPTED) as ui:
        await ui.click("!requeued")
        assert "[!requeued]" in ui.text
        await ui.click("2  slot4@ep2")
        assert ui.line.attempt == 1
        await ui.click("Remote owner")
        assert "Remote owner" in ui.line.text
        await ui.click("? help")
        assert "Next claim event" in ui.text


async def test_unrelated_lines_lie_between_the_jobs_own_in_file_order():
    async with demo(WIDE, job=PREEMPTED) as ui:
        await ui.press("3", "u")
        await ui.until(r"\d+ unrelated lines")
        cursor = ui.screen.cursor
        positions = [line.record.position for line in cursor.lanes[2]]
        assert positions == sorted(set(positions)) and len(positions) > len(cursor.story.panes[START])
        while ui.line not in cursor.unrelated:
            await ui.press("j")
        assert "an unrelated line" in ui.text
        await ui.press("u")
        assert cursor.lanes[2] == cursor.story.panes[START]


async def test_two_schedds_are_offered_and_one_is_opened():
    async with demo(job="1.0") as ui:
        assert "2 jobs match" in ui.text and "ap1#1.0" in ui.text
        await ui.press("j")
        assert ui.screen.findings[0].kind == "job-failed" and ui.screen.findings[0].summary in ui.words
        await ui.press("enter")
        await ui.until(r"job ap2#1\.0 bio completed")
        await ui.press("escape")
        assert "2 jobs match" in ui.text
        await ui.press(":", "3", "enter")
        await ui.until("cluster 3 .* succeeded")


async def test_going_elsewhere_refuses_a_malformed_id():
    async with demo(job=PREEMPTED) as ui:
        await ui.press(":", *"9.x", "enter")
        await ui.until("is not a job id")
        await ui.press("backspace", "0", "0", "7", "enter")
        await ui.until("is in none of the logs")
        await ui.press("escape", "s")
        await ui.ready(SlotScreen)
        assert "slot slot4@ep2" in ui.text and "preempting claim" in ui.line.text
        await ui.press("escape")
        assert isinstance(ui.screen, JobScreen)


@pytest.mark.parametrize("size", [SMALL, WIDE])
async def test_an_empty_pane_says_why(size):
    story = recorded(PREEMPTED).stories[0]
    shown = [line for line in story.shown if line.log != START]
    panes = {**story.panes, START: []}
    story = replace(story, shown=shown, panes=panes, unfolded_panes=panes, empty={START: "ep2 is not a source"})
    async with staged(size, job=PREEMPTED, stories=[story]) as ui:
        assert "ep2 is not a source" in ui.words


async def test_asking_htcondor_and_processes():
    shadow = Process("ap1", 410, 9, "condor", "T", 0, 0, 2 << 20, "condor_shadow 7.0", 0, "shadow", "", PREEMPTED)
    async with staged(job=PREEMPTED, processes=[shadow]) as ui:
        assert "condor_shadow 7.0" not in ui.text
        await ui.press("p")
        assert "shadow ap1#8.0 ap1 410 stopped 0% 2.0M" in ui.words
        await ui.press("a")
        assert "asking the schedd" in ui.text and PREEMPTED in ui.app.session.calls
        answer = Answer(PREEMPTED, False, "condor_q", {"HoldReason": '"too [big]"'}, "No slot matches")
        ui.app.session.publish(answers={PREEMPTED: answer})
        await ui.until(r'better-analyze No slot matches.*From condor_q.*HoldReason "too \[big\]"')


async def test_a_bundle_is_saved_anonymized_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with demo(job="ap1#18.0") as ui:
        await ui.press("b", "tab")
        assert "[x] anonymize" in ui.text
        await ui.press("enter")
        await ui.until("Saved .*condortop-ap1")
        await ui.press("b", "enter")
        await ui.until("That file exists already")
    (bundle,) = tmp_path.iterdir()
    async with folder(bundle, job="18.0") as ui:
        assert "2 attempts" in ui.text and "astro" not in ui.text


async def test_t_shows_the_end_of_the_error_file_and_its_evidence_says_where_it_came_from():
    snapshot = recorded(PREEMPTED)
    telling = "ValueError: bad [input]"
    mark = error_file_of(JobFile("/home/a/job.err", [], "", ErrorLine(telling, True)), "ap1", "8.0", snapshot.now).mark
    job = copy(snapshot.jobs[0])
    job.error_file = ErrorFile("/home/a/job.err", [*(f"step {n}" for n in range(90)), telling, "bye"], mark=mark)
    finding = replace(snapshot.findings[0], evidence=[mark])
    async with staged(job=PREEMPTED, jobs=[job], findings=[finding]) as ui:
        await ui.press("t")
        assert "The end of /home/a/job.err" in ui.text and f"step 89 ✗ {telling} bye" in ui.words
        await ui.press("t", "v")
        assert f"ap1 error file {telling}" in ui.words
        await ui.press("enter")
        assert "The end of /home/a/job.err" in ui.text


async def test_t_says_why_there_is_no_error_file():
    async with staged(job=PREEMPTED, notes=["The schedd of ap1 did not answer."]) as ui:
        await ui.press("t")
        assert "The error file was not read" in ui.words and "The schedd of ap1 did not answer." in ui.words


async def test_the_panes_of_an_unreachable_node_show_what_the_history_knows(tmp_path):
    ad = {"ClusterId": 5, "ProcId": 0, "GlobalJobId": '"ap1#5.0#1767600000"', "Owner": '"ada"', "JobStatus": 4}
    ad |= {"QDate": 1767600000, "JobCurrentStartDate": 1767600060, "JobCurrentStartExecutingDate": 1767600070}
    ad |= {"CompletionDate": 1767600200, "EnteredCurrentStatus": 1767600200, "LastRemoteHost": '"slot1@ep7"'}
    ad |= {"ExitBySignal": "false", "ExitCode": 3, "NumShadowStarts": 1}
    write(tmp_path, {"ap1/history": "".join(f"{name} = {value}\n" for name, value in ad.items()) + "*** ProcId = 0\n"})
    async with folder(tmp_path, WIDE, job="5.0") as ui:
        start, starter = ui.screen.cursor.lanes[2:]
        assert "ExitCode = 3" in starter[-1].text and "slot1@ep7" in " ".join(line.text for line in start + starter)
        assert "StarterLog is missing; from other sources" in ui.words and "queued 1m" in ui.words
        await ui.press("a")
        await ui.until("JobStatus Completed")


async def test_the_end_of_a_claim_does_not_read_as_condor_release():
    async with staged(WIDE, job=PREEMPTED) as ui:
        assert "› claim released" in ui.words
        assert "› released" not in ui.words
