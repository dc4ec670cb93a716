import re
from dataclasses import replace

import pytest

from condortop.core.queries.replies import Unchecked
from condortop.core.sources.demo import WORKFLOWS
from condortop.core.summary.users import UserRow
from condortop.tui.screens.hosts import HostsScreen
from condortop.tui.screens.job import JobScreen
from condortop.tui.screens.log import LogScreen
from condortop.tui.screens.pool import PoolScreen
from condortop.tui.screens.slot import SlotScreen
from tests.tui.driver import MEDIUM, SMALL, WIDE, demo, recorded, staged


@pytest.mark.parametrize("size", [SMALL, MEDIUM, WIDE])
async def test_the_black_hole_stands_out_with_no_key_pressed(size):
    async with staged(size) as ui:
        assert ui.screen.problems.selected.summary in ui.words
        first_host = ui.rows[ui.where("2 HOSTS")[1] + 1]
        assert re.search(r"ep3 ✗ .*✗{5}.* 9\d%", first_host)
        assert all(row.strip() for row in ui.rows)


async def test_enter_leads_to_the_evidence_the_slot_and_the_job():
    async with demo(MEDIUM) as ui:
        pool = ui.screen
        while pool.problems.selected.kind != "file-transfer-failed":
            await ui.press("j")
        finding = pool.problems.selected
        await ui.press("enter")
        await ui.ready(JobScreen)
        assert ui.screen.job.label == finding.jobs[0] and ui.line.text == finding.evidence[0].text
        view = ui.screen.source.view
        await ui.press("escape", "2", "j", "enter")
        await ui.ready(SlotScreen)
        assert "slot slot1@ep3" in ui.text and view.closed
        await ui.press("P", "3", "j", "enter")
        await ui.ready(JobScreen)
        assert ui.screen.job.label == pool.jobs.selected.label


async def test_a_crash_lists_the_jobs_that_it_touched_and_opens_its_log():
    async with demo(MEDIUM, filter_text="kind:daemon-crash") as ui:
        finding = ui.screen.problems.selected
        await ui.press("v")
        assert finding.jobs and ", ".join(finding.jobs) in ui.words
        await ui.press("enter")
        await ui.ready(LogScreen)
        assert ui.line.text == finding.evidence[0].text


async def test_a_filter_points_at_its_mistake_narrows_and_comes_off():
    async with demo(MEDIUM) as ui:
        pool, everything = ui.screen, ui.screen.jobs.count
        await ui.press("/", *"exit:x", "enter")
        await ui.until("expected a number")
        x, y = ui.where(" exit:x")
        assert ui.where("^") == (x + len(" exit:"), y + 1)
        await ui.press("delete", "7", "enter")
        await ui.until(lambda: pool.jobs.count < everything)
        assert {job.attempts[-1].exit_code for job in pool.jobs.items} == {7} and "/ exit:7" in ui.text
        await ui.press("escape")
        await ui.until(lambda: pool.jobs.count == everything)


async def test_sorting_by_key_and_by_click():
    async with staged(MEDIUM) as ui:
        jobs = ui.screen.jobs
        await ui.press("3", "s")
        assert "RECENT JOBS▲" in ui.text and [job.label for job in jobs.items[:2]] == ["ap1#1.0", "ap2#1.0"]
        await ui.click("TRIES")
        tries = [len(job.attempts) for job in jobs.items]
        assert tries == sorted(tries, reverse=True) and "TRIES▼" in ui.text
        await ui.press("S")
        assert not jobs.items[0].attempts
        await ui.press("2", "s")
        assert [node.host.name for node in ui.screen.tree_of_slots.items if not node.slot][:3] == ["ap1", "ap2", "cm"]


async def test_hosts_fold_and_hidden_columns_are_reached():
    async with staged() as ui:
        assert "+ ep3" in ui.text and "JOB OWNER" not in ui.words
        await ui.press("space")
        assert "− ep3" in ui.text and "STARTS/MIN" not in ui.text
        await ui.press("space", "enter", *["right"] * 8)
        assert "− ep3" in ui.text and "STARTS/MIN" in ui.text
        await ui.press("z")
        assert "PROBLEMS" not in ui.text and "slot1_8" in ui.text


async def test_the_cursor_stays_on_its_job_while_others_arrive():
    jobs = recorded().jobs
    async with staged(jobs=jobs[:-5]) as ui:
        await ui.press("3", "j")
        chosen = ui.screen.jobs.selected
        ui.app.session.publish(jobs=jobs)
        await ui.until(lambda: jobs[-1] in ui.screen.jobs.items)
        assert ui.screen.jobs.selected is chosen


async def test_reaching_back_opens_a_longer_view_each_time():
    async with staged(hosts=[replace(host, live=True) for host in recorded().hosts]) as ui:
        stage = ui.app.session
        for hours in 6, 24, 7 * 24:
            await ui.press("o")
            assert stage.snapshot.now - stage.scope.since == hours * 3600
        assert stage.calls.count("close") == 3
    async with staged() as ui:
        await ui.press("o")
        assert "as far as the logs do" in ui.text and ui.app.session.scope.since is None


async def test_the_hosts_view_opens_any_log():
    async with demo(MEDIUM) as ui:
        await ui.press("H")
        assert isinstance(ui.screen, HostsScreen) and re.search(r"ap1 saved 23\.9\.6 .*schedd \(3 restarts", ui.words)
        assert "The schedd on ap1 was killed" in ui.words
        await ui.press("j", "j", "enter")
        assert "was killed" not in ui.words and "collector" in ui.words
        await ui.click("NegotiatorLog", times=2)
        await ui.ready(LogScreen)
        assert "log of cm" in ui.text and ui.line.log == "NegotiatorLog"
        await ui.press("escape", "escape")
        assert isinstance(ui.screen, PoolScreen) and not ui.screen.source.view.closed


@pytest.mark.parametrize("size", [SMALL, (100, 30), MEDIUM, WIDE])
async def test_a_job_s_row_gives_its_whole_result_and_why(size):
    async with staged(size) as ui:
        await ui.press("3", "z")
        row = ui.rows[ui.where("ap1#15.53")[1]]
        assert re.search(r"✗ exit(ed with)? status 128 +✗ .*black hole", row)


async def test_a_small_screen_says_why_in_words():
    async with demo((80, 100), WORKFLOWS) as ui:
        await ui.press("3", "z")
        assert "✗ held ✗ lacked in.8" in ui.words and "✓ exit status 0 ✗ failed in the POST script" in ui.words
    async with demo(SMALL, WORKFLOWS, job="41.0") as ui:
        await ui.until("align_chr2 ✗ failed 2 46.0 ✗ exited with status 2 .samtools")


async def test_a_narrow_table_of_jobs_keeps_its_other_columns_and_its_order():
    async with staged(MEDIUM) as ui:
        await ui.click("TRIES")
        await ui.resize(SMALL)
        await ui.until(lambda: "TRIES" not in ui.text)
        await ui.press(*["right"] * 4)
        assert re.search(r"OWNER +SLOT +TRIES▼ +LAST", ui.text)
        await ui.press("S")
        assert not ui.screen.jobs.items[0].attempts


async def test_a_small_screen_shows_many_problems_and_folds_like_jobs():
    async with staged() as ui:
        assert ui.where("2 HOSTS")[1] - ui.where("PROBLEMS")[1] > 10 and "Job ap1#9.0 was held by WANT_HOLD." in ui.text
        await ui.press("3", "z")
        folded = ui.screen.jobs.count
        await ui.click("ap1#15.53 +31")
        await ui.press("space")
        assert ui.screen.jobs.count == folded + 31


async def test_a_problem_is_new_until_a_key_and_can_be_hidden():
    first, *rest = recorded().findings
    async with staged(findings=rest) as ui:
        assert "NEW" not in ui.text
        ui.app.session.publish(findings=[first, *rest])
        await ui.until("1 new .* NEW ep3 is a black hole: 32")
        await ui.press("g")
        assert "NEW" not in ui.text
        await ui.press("x")
        assert "1 hidden" in ui.text and first not in ui.screen.problems.findings
        await ui.press("X")
        assert first in ui.screen.problems.findings


async def test_the_users_are_sorted_and_opened():
    async with staged() as ui:
        await ui.press("U")
        await ui.until("counted from the logs alone")
        await ui.click("USERS")
        await ui.press("S", "enter")
        assert ui.app.session.scope.user == "bio"


async def test_a_users_row_has_their_share_and_no_zero_for_what_is_unknown():
    async with staged(WIDE, users=[UserRow("ada", 1, 3, 0), UserRow("bob", 1, 1)]) as ui:
        await ui.press("U")
        await ui.until("ada 1 3 0 (– ){6}75% ▆+ bob")


async def test_the_users_screen_says_once_why_figures_are_missing():
    unchecked = [Unchecked(what, "ap1", "condor_status did not answer") for what in ("the slots", "their use")]
    async with staged(unchecked=unchecked) as ui:
        await ui.press("U")
        await ui.until("Not checked: the slots and their use on ap1: condor_status did not answer. USERS")


@pytest.mark.parametrize(("job", "all_clear"), [(None, "No problem was found"), ("ap2#15.0", "Nothing that was read")])
async def test_no_all_clear_comes_before_the_first_replies(job, all_clear):
    async with staged(job=job, findings=[], awaits_first_replies=True) as ui:
        assert all_clear not in ui.words
        ui.app.session.publish(awaits_first_replies=False)
        await ui.until(all_clear)


async def test_the_all_clear_is_shown_whole_on_a_small_terminal():
    async with staged(findings=[], counts={"idle": 2}) as ui:
        await ui.until("Idle jobs were not analysed.* to see why it waits. Read all that the logs hold.")
