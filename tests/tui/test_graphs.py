from dataclasses import replace

import pytest

from condortop.core.process import Process
from condortop.core.rows import Request
from condortop.core.samples import Sample, Samples
from condortop.tui.text import plain
from condortop.tui.widgets.graphs import Graphs
from condortop.tui.widgets.processes import ProcessTable
from condortop.tui.widgets.time_axis import TimeAxis
from tests.tui.driver import SMALL, recorded, staged

MB = 1 << 20


def sampled(began, cores, megabytes, step=10):
    used, taken = 0, [Sample(began, 0, megabytes[0] * MB, 1, "S")]
    for number, (busy, size) in enumerate(zip(cores, megabytes, strict=True), 1):
        used += busy * step
        taken.append(Sample(began + number * step, used, size * MB, 1, "S"))
    return Samples(began, began, tuple(taken))


def drawn(samples, request, moment=None, height=1):
    return Graphs(samples, request, "slot1", height).rows(TimeAxis(100, 140, 4), moment, 24)


def test_the_top_is_the_request_and_the_figure_is_the_cursors():
    samples = sampled(100, [2, 1, 0, 0], [64, 64, 128, 256])
    assert list(map(plain, drawn(samples, Request(2, 256 * MB)))) == [
        "   CPU 0 of 2           █▄__",
        "   MEM 256M of 256M     ▂▂▄█",
    ]
    assert plain(drawn(samples, Request(2), moment=115)[0]) == "   CPU 1 of 2           █┃__"


def test_a_little_does_not_look_like_none():
    assert plain(drawn(sampled(100, [0, 0.05, 0, 0], [1] * 4), Request(1))[0])[24:] == "_▁__"


def test_more_than_the_request_stands_out():
    above, below = drawn(sampled(100, [1, 1, 2, 2], [1] * 4), Request(1), height=2)[:2]
    assert (plain(above)[24:], plain(below)[24:]) == ("  ██", "████")
    assert [piece.ink for piece in below[-2:]] == ["accent", "warning"]


def test_before_the_first_sample_only_the_mean_of_the_cpu_is_drawn():
    samples = Samples(100, 100, (Sample(135, 17.5, MB, 1, "S"),))
    cpu, memory = drawn(samples, Request(1, MB))
    assert (plain(cpu)[24:], cpu[-2].ink, plain(memory)[24:]) == ("▄▄▄▄", "muted", "   █")


def watched(screen, size):
    run = max(recorded(slot="slot1@ep2").slots[0].runs, key=lambda run: (run.outcome == "running", run.seen))
    scope = {"job": run.label} if screen == "job" else {"slot": "slot1@ep2"}
    snapshot = recorded(**scope)
    samples = {run.starter_pid: sampled(run.start, [1], [50], step=snapshot.now - run.start)}
    return run, staged(size, **scope, hosts=[replace(host, samples=samples) for host in snapshot.hosts])


async def test_a_short_job_screen_gives_the_graphs_no_row_of_their_own():
    run, screen = watched("job", SMALL)
    async with screen as ui:
        assert ui.where("CPU 1")[1] == ui.where("MEM 50M")[1]
        first_line = ui.screen.grid.region.y
    async with staged(SMALL, job=run.label) as ui:
        assert ui.screen.grid.region.y == first_line


async def test_a_slot_draws_against_the_request_and_failing_that_its_size():
    run, screen = watched("slot", SMALL)
    async with screen as ui:
        ui.app.session.publish(slot_sizes={(run.slot, run.job): Request(4, 512 * MB)})
        await ui.until("CPU 1 of 4 .*MEM 50M of 512M")
        ui.app.session.publish(requests={run.label: Request(1, 64 * MB)})
        await ui.until("CPU 1 of 1 .*MEM 50M of 64M")


@pytest.mark.parametrize(("screen", "size"), [("job", (200, 50)), ("slot", SMALL), ("slot", (200, 50))])
async def test_the_screens_draw_on_the_axis_of_their_band(screen, size):
    async with watched(screen, size)[1] as ui:
        cpu = next(y for y, row in enumerate(ui.rows) if row.startswith("   CPU 1"))
        band = next(row for row in reversed(ui.rows[:cpu]) if "▆" in row)
        assert len(ui.rows[cpu].rstrip()) == len(band.rstrip()) and "MEM 50M" in ui.words
        assert set(band[ui.rows[cpu].index("█") + 1 :].rstrip()) <= set("▆┃")


def test_identical_processes_share_a_row_and_so_do_their_children():
    def process(pid, ppid, command, state="S"):
        return Process("ep1", pid, ppid, "ada", state, 0, 0, MB, command, 10, "job")

    table = ProcessTable(lambda: 0)
    tree = [process(1, 0, "make"), process(2, 1, "sh"), process(3, 2, "cc"), process(4, 1, "sh", "T")]
    table.show([*tree, process(5, 1, "sh"), process(6, 5, "cc", "R"), process(7, 5, "ld")])
    assert [(plain(table.columns[-1].row(row)), row.state, row.cpu, row.memory // MB) for row in table.items] == [
        ("make", "S", 10, 1),
        ("└ 2 × sh", "S", 20, 2),
        ("  └ 2 × cc", "R", 20, 2),
        ("  └ ld", "S", 10, 1),
        ("└ sh", "T", 10, 1),
    ]
