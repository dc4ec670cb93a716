"""A finding's sentence is on the screen whole, or not at all."""

from dataclasses import replace

import pytest

from condortop.core.sources.demo import WORKFLOWS
from tests.tui.driver import MEDIUM, PREEMPTED, SMALL, WIDE, demo, recorded, staged

LONG = "Start of a verdict that " + "goes on and on about /a/long/path and " * 4 + "ends with its reason."


def with_long_verdicts(**view):
    return [replace(finding, summary=LONG) for finding in recorded(**view).findings]


@pytest.mark.parametrize("view", [{}, {"job": PREEMPTED}, {"slot": "slot1@ep3"}])
async def test_no_verdict_is_cut_at_any_size(view):
    async with staged(findings=with_long_verdicts(**view), **view) as ui:
        for size in (40, 14), SMALL, MEDIUM, WIDE:
            await ui.resize(size)
            for _ in range(3):
                await ui.press("j")
                assert ui.words.count("Start of") == ui.words.count(LONG) > 0, ui.text


async def test_a_table_gives_a_few_words_where_the_verdict_does_not_fit_and_the_selected_row_gives_it_whole():
    findings = with_long_verdicts()
    job = next(job for job in recorded().jobs if job.label in findings[0].jobs)
    async with staged(MEDIUM, findings=findings[:1], jobs=[job]) as ui:
        assert "✗ failed in the black hole" in ui.words
        assert ui.words.count(LONG) == 1
        await ui.press("3")
        assert ui.words.count("Start of") == ui.words.count(LONG) == 2


async def test_a_job_of_a_group_is_not_shown_with_another_jobs_detail():
    async with demo(MEDIUM, part=WORKFLOWS, job="40") as ui:
        await ui.until("ValueError")
        assert "out of range in row … " in ui.rows[ui.where("ap3#40.3 ")[1]]


async def test_a_shortened_problem_whose_gist_is_an_error_is_still_a_sentence():
    first, second, *rest = with_long_verdicts()
    failed = replace(second, kind="job-failed", gist="ValueError: no rate", jobs=["ap1#1.0", "ap1#1.1"])
    async with staged(findings=[first, failed, *rest]) as ui:
        assert "2 jobs failed: ValueError: no rate." in ui.text
