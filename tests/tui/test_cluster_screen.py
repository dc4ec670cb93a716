import pytest

from condortop.tui.screens.cluster import ClusterScreen
from condortop.tui.screens.job import JobScreen
from condortop.tui.screens.pool import PoolScreen
from tests.support.logs import grow, write
from tests.support.runs import sweep
from tests.tui.driver import SMALL, WIDE, folder

FAILURES = {3: 1, 17: 1, 58: 1, 11: 7}


@pytest.mark.parametrize("size", [SMALL, WIDE])
async def test_the_tally_and_every_problem_show_whole_with_failures_first(tmp_path, size):
    write(tmp_path, sweep(60, FAILURES).files)
    async with folder(tmp_path, size, job="7") as ui:
        snapshot = ui.screen.snapshot
        assert snapshot.headline.startswith("56 succeeded, 4 failed") and snapshot.headline in ui.words
        assert all(finding.summary in ui.words for finding in snapshot.findings)
        assert "0 ✓✓✓✗✓✓✓✓✓✓ ✓✗✓✓✓✓✓✗✓✓" in ui.words
        assert [job.id for job in ui.screen.jobs.items[:5]] == ["7.3", "7.11", "7.17", "7.58", "7.0"]


async def test_enter_leads_from_a_problem_a_mark_and_a_row_to_the_four_logs(tmp_path):
    write(tmp_path, sweep(60, FAILURES).files)
    async with folder(tmp_path, job="7") as ui:
        for keys, job in (["j"], "7.11"), (["2", "right", "j"], "7.54"), (["3", "j", "j"], "7.17"):
            await ui.press(*keys, "enter")
            await ui.ready(JobScreen)
            assert ui.screen.job.id == job
            await ui.press("escape")


async def test_filter_and_sort(tmp_path):
    write(tmp_path, sweep(20, FAILURES).files)
    async with folder(tmp_path, job="7") as ui:
        jobs = ui.screen.jobs
        await ui.press("/", *"exit:1", "enter")
        await ui.until(lambda: jobs.count == 2)
        await ui.press("s", "S")
        assert [job.id for job in jobs.items] == ["7.17", "7.3"] and "17 succeeded, 3 failed" in ui.words
        await ui.press("escape")
        await ui.until(lambda: jobs.count == 20)


async def test_the_screen_changes_as_a_cluster_of_one_job_grows(tmp_path):
    write(tmp_path, sweep(1, {}).files)
    async with folder(tmp_path, job="7") as ui:
        await ui.ready(JobScreen)
        await ui.press("escape")
        assert isinstance(ui.screen, JobScreen)
        (tmp_path / "ep2").mkdir()
        grow(tmp_path, sweep(3, {2: 1}).files)
        await ui.ready(ClusterScreen)
        await ui.until("2 succeeded, 1 failed")


async def test_a_cluster_of_one_opened_from_the_pool_goes_back_to_it(tmp_path):
    write(tmp_path, sweep(1, {}).files)
    async with folder(tmp_path) as ui:
        await ui.press(":", "7", "enter")
        await ui.ready(JobScreen)
        view = ui.screen.source.view
        await ui.press("escape")
        assert isinstance(ui.screen, PoolScreen) and view.closed
