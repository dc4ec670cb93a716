import re
from dataclasses import replace
from types import SimpleNamespace

from condortop.core.process import Process
from condortop.core.rows import PROCESSES, SlotRow, Spell
from condortop.core.snapshot import Story
from condortop.tui.screens.job import JobScreen
from condortop.tui.text import plain
from condortop.tui.widgets.state_band import _names_by_cell, state_band
from tests.support.logs import write
from tests.tui.driver import MEDIUM, WIDE, demo, folder, recorded, staged


def said(second, text):
    return f"01/05/26 10:00:{second:02} slot1: {text}\n"


async def test_runs_and_panes_share_the_cursor_and_enter_opens_the_job():
    async with demo(MEDIUM, slot="slot4@ep2") as ui:
        runs = ui.screen.runs
        assert runs.at == runs.count - 1
        while runs.selected.outcome != "evicted":
            await ui.press("{")
        assert ui.line.record in runs.selected.startd and "─ job 8.0 ─" in ui.text
        at = runs.at
        await ui.press("3", "j", "1")
        assert runs.at == at + 1 and ui.line.record in runs.selected.startd
        await ui.press("k", "k", "k")
        assert runs.at == at
        await ui.press("}", "{", "]")
        assert ui.screen.cursor.event_at(ui.line)
        await ui.press("enter")
        await ui.ready(JobScreen)
        assert "job ap1#8.0" in ui.text


async def test_a_partitionable_slot_names_the_slot_of_each_line():
    async with staged(WIDE, slot="slot1@ep1") as ui:
        assert re.search(r"slot1_1 .*▆", ui.text) and re.search(r"slot1_\d: Process exited", ui.text)


async def test_scrolling_up_pauses_and_counts_what_comes_in(tmp_path):
    write(tmp_path, {"ep1/StartLog": said(0, "Changing state: Owner -> Unclaimed") + said(1, "one")})
    async with folder(tmp_path, slot="slot1@ep1") as ui:

        def append(*lines):
            with open(tmp_path / "ep1/StartLog", "a") as log:
                log.writelines(lines)

        append(said(2, "two"))
        await ui.until("following.* two")
        await ui.press("k")
        append(said(3, "three"), said(4, "four"))
        await ui.until("paused, 2 new lines")
        assert ui.line.brief == "one"
        await ui.press("F")
        assert ui.line.brief == "four" and "following" in ui.text
        await ui.press("F")
        append(said(5, "five"))
        await ui.until("paused, 1 new line:")
        assert ui.line.brief == "four"


async def test_a_key_is_not_lost_to_a_snapshot_that_comes_with_it():
    async with staged(slot="slot1@ep2") as ui:
        at = ui.screen.runs.at
        ui.send("{")
        ui.app.session.publish(slots=list(ui.screen.slots))
        await ui.until(lambda: ui.screen.slots is ui.app.session.snapshot.slots)
        assert ui.screen.runs.at == at - 1 and not ui.screen.cursor.following


async def test_a_gap_is_marked_and_is_a_stop_for_e():
    story = recorded(slot="slot1@ep2").stories[0]
    line = story.shown[5]
    record = replace(line.record, rest="lines are lost", header="", shape=SimpleNamespace(name="gap", tone="gap"))
    lines = [replace(line, record=record, repeats=1), *story.shown[6:9]]
    async with staged(slot="slot1@ep2", stories=[Story(lines, lines, {line.log: lines}, [])]) as ui:
        await ui.press("E")
        assert ui.line is lines[0] and "≠ lines are lost" in ui.text


async def test_lines_that_were_let_go_are_fetched_again(tmp_path, monkeypatch):
    monkeypatch.setattr("condortop.core.story.builder.MOST_LINES", 20)
    write(tmp_path, {"ep1/StartLog": "".join(said(second, f"number {second}") for second in range(35))})
    async with folder(tmp_path, slot="slot1@ep1") as ui:
        await ui.until("15 older lines dropped")
        await ui.press("o")
        await ui.until(lambda: ui.screen.cursor.merged and ui.screen.source.scope.until)
        assert [line.brief for line in ui.screen.cursor.merged] == [f"number {second}" for second in range(16)]


async def test_lines_of_the_past_do_not_count_as_new():
    story = recorded(slot="slot1@ep2").stories[0]
    async with staged(slot="slot1@ep2") as ui:
        await ui.press("k")
        for more, ready in (10, False), (40, True), (43, True):
            ui.app.session.publish(stories=[replace(story, total=story.total + more)], ready=ready)
            await ui.until(lambda: ui.screen.snapshot is ui.app.session.snapshot)
        await ui.until("paused, 3 new lines")


async def test_processes_come_and_go():
    snapshot = recorded(slot="slot1@ep2")
    starter = Process("ep2", 70, 9, "condor", "S", snapshot.now - 90, 0, 4096, "condor_starter -f", 0, "starter")
    leak = replace(starter, pid=81, role="leaked", command="sleep 600", mark="probably left by 3.0")
    hosts = [replace(host, live=True) for host in snapshot.hosts]
    async with staged(slot="slot1@ep2", processes=[starter, leak], hosts=hosts) as ui:
        assert "starter 70 sleeping 0% 4.0K 1m30s condor_starter -f" in ui.words
        assert "sleep 600 ! probably left by 3.0" in ui.words
        ui.app.session.publish(processes=[])
        await ui.until("No starter or job is running")
        ui.app.session.publish(hosts=[replace(host, missing=[PROCESSES]) for host in hosts])
        await ui.until("The processes on ep2 cannot be listed")


def test_every_state_is_drawn_as_a_band_and_not_as_letters():
    states = [("Preempting", "Vacating"), ("Claimed", "Retiring"), ("Claimed", "Suspended"), ("Drained", "Idle")]
    states += [("Matched", "Idle"), ("Owner", "Idle"), ("Backfill", "Busy")]
    history = [Spell(100 + 10 * index, *state) for index, state in enumerate(states)]
    band = plain(state_band([SlotRow("ep1", "slot1", history=history)], 100, 170, None, 80)[0]).split()[1]
    assert len(set(band)) == len(states) and all("▀" <= cell <= "▟" for cell in band)


def test_the_band_gives_each_state_its_share_and_a_legend():
    history = [Spell(100, "Unclaimed", "Idle"), Spell(120, "Claimed", "Busy"), Spell(160, "Claimed", "Idle")]
    band, axis = map(plain, state_band([SlotRow("ep1", "slot1", history=history)], 100, 180, 100, 90))
    assert band.split()[1] == "┃" + "·" * 19 + "▆" * 40 + "▂" * 20
    assert all(word in axis for word in ("▆ Busy", "▂ Claimed/Idle", "· Unclaimed")) and "Preempting" not in axis


async def test_a_key_does_not_work_out_the_bands_again_while_news_waits():
    async with staged(slot="slot1@ep2") as ui:
        worked_out = _names_by_cell.cache_info().misses
        ui.screen.source.snapshot = replace(ui.screen.snapshot, now=ui.screen.snapshot.now + 5)
        ui.screen.update()
        assert worked_out and _names_by_cell.cache_info().misses == worked_out


async def test_a_run_s_result_is_shortened_rather_than_cut():
    async with staged((56, 60), slot="slot1@ep2") as ui:
        await ui.press("3", "z")
        assert "✓ exit status 0" in ui.text and "exited with stat…" not in ui.text
