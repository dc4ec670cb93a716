import asyncio
import time
from dataclasses import replace

import pytest
from textual.binding import Binding

from condortop.core.rows import HostRow
from condortop.core.views.pool import PoolScope
from condortop.parsers.errors import UsageError
from condortop.tui.app import CondorTop
from condortop.tui.keys import spelled
from tests.support.logs import write
from tests.tui.driver import PREEMPTED, WIDE, Stage, folder, recorded, showing, staged

VIEWS = [{}, {"job": PREEMPTED}, {"slot": "slot1@ep3"}]
HOSTILE = "[/var/log] [slot1] [@click=app.quit]x[/] \x1b]52;c;aGk=\x07\x1b[2J \x9b1m \u202e 漢字"


def inert(text):
    return all(character.isprintable() or character == "\n" for character in text)


async def test_it_paints_before_any_host_answers_and_shows_progress():
    async with showing(Stage(), job="12.0", ready=False) as ui:
        await ui.until("job 12.0")
        stage = ui.app.session
        assert stage.calls == ["start"]
        await ui.press(*"]}evyusGn", "enter", "tab", "z", "z")
        stage.snapshot = recorded(job="999.0")
        hosts = [HostRow("ap1", "ok", live=True, reading=True), HostRow("ep1", "connecting", live=True)]
        stage.publish(hosts=hosts, ready=False, missing="")
        await ui.until("waiting for 2 hosts: ap1 reading, ep1 connecting")


async def test_a_lost_host_shows_the_age_of_its_data_and_an_offered_one_connects():
    lost = HostRow("ap1", "lost", "no answer", live=True, heard=time.time() - 7200)
    async with staged(job=PREEMPTED, hosts=[lost, HostRow("ep9", "offered", live=True)]) as ui:
        assert "ap1 is lost, its data is 2h00m old" in ui.words and "0/1 host" in ui.text
        await ui.press("c")
        assert "connect ep9" in ui.app.session.calls


async def test_only_the_newest_snapshot_is_drawn(monkeypatch):
    async with staged() as ui:
        adopted = []
        monkeypatch.setattr(ui.screen, "adopt", lambda snapshot: adopted.append(snapshot.window))
        for number in range(50):
            ui.app.session.publish(window=f"window {number}")
        await ui.until("window 49")
        assert adopted == ["window 49"]


async def test_a_snapshot_that_comes_at_shutdown_is_let_be(monkeypatch):
    async with staged(job=PREEMPTED) as ui:
        screen = ui.screen
        monkeypatch.setattr(type(screen.grid), "on_unmount", lambda _: screen.update(), raising=False)
    assert ui.app.return_code is None and not screen.grid.children


async def test_hostile_lines_stay_text(tmp_path):
    write(tmp_path, {"[b]ep1/StartLog": f"01/05/26 10:00:00 slot1: Changing state: Owner -> Unclaimed\n"
                     f"01/05/26 10:00:01 slot1: {HOSTILE}\n"})  # fmt: skip
    async with folder(tmp_path, WIDE, slot="slot1") as ui:
        for keys in [], ["y"], ["i"], ["escape", "l", "l"], ["/", *"[/", "enter"]:
            await ui.press(*keys)
            assert inert(ui.text) and r"[/var/log] [slot1] [@click=app.quit]x[/] \x1b]52" in ui.text
            assert {strip.cell_length for strip in ui.strips()} == {WIDE[0]}
        assert "[b]ep1" in ui.text and "[/var/log]" in ui.app.clipboard and inert(ui.app.clipboard)


async def test_hostile_findings_and_hosts_stay_text():
    finding = replace(recorded().findings[0], summary=HOSTILE, advice=HOSTILE)
    host = HostRow(HOSTILE, "failed", HOSTILE, live=True, version=HOSTILE)
    async with staged(WIDE, findings=[finding], hosts=[host]) as ui:
        for keys in [], ["v"], ["escape", "c"], ["H"]:
            await ui.press(*keys)
            assert inert(ui.text) and "[/var/log] [slot1]" in ui.text


async def test_prompts_come_one_at_a_time_and_secrets_are_not_shown():
    async with staged() as ui:
        prompter = ui.app.session.ssh.prompter
        password = asyncio.create_task(asyncio.to_thread(prompter, "ap1", f"Password {HOSTILE}:", True))
        await ui.until(r"Logging in to ap1 .* Password \[/var/log\]")
        key = asyncio.create_task(asyncio.to_thread(prompter, "ep1", "Unknown key.\nContinue (yes/no)?", False))
        await ui.press(*"q?jq")
        assert "q?jq" not in ui.text and "ep1" not in ui.screen.heading and inert(ui.text)
        await ui.press("enter")
        assert await password == "q?jq"
        await ui.until(r"Logging in to ep1 .* Continue \(yes/no\)")
        await ui.press("escape")
        assert await key is None
        unanswered = asyncio.create_task(asyncio.to_thread(prompter, "ep2", "Code:", True))
        await ui.until("Logging in to ep2")
        await ui.press("ctrl+c")
    assert await unanswered is None and prompter("ep3", "Code:", True) is None
    assert ui.app.return_code == 0


@pytest.mark.parametrize("view", VIEWS)
async def test_help_omits_no_key(view):
    async with staged((90, 70), **view) as ui:
        await ui.press("z")
        working = {active.binding.tooltip for active in ui.screen.active_bindings.values()} - {""}
        keys = {active.binding.key for active in ui.screen.active_bindings.values()}
        await ui.press("?")
        assert len(working) > 20 and all(purpose in ui.text for purpose in working)
        names = {"right_square_bracket", "left_square_bracket", "right_curly_bracket", "left_curly_bracket"}
        for key in keys - names - {"slash", "colon", "question_mark"}:
            assert spelled(Binding(key, ""))[0] in ui.words.split()


async def test_the_palette_runs_a_screens_commands():
    async with staged(job=PREEMPTED) as ui:
        await ui.press("ctrl+p", *"next att")
        await ui.until(r"Next attempt \}")
        await ui.press("enter")
        await ui.until("▸ 2 slot4@ep2")


@pytest.mark.parametrize("view", VIEWS)
async def test_any_size_is_survived_and_q_quits(view):
    async with staged(**view) as ui:
        for size in (30, 8), (5, 3), (300, 100):
            await ui.pilot.resize_terminal(*size)
            await ui.press("j", "tab", "v", "escape", "H", "escape")
        assert "q quit" in ui.rows[-1]
        await ui.press("q")
    assert ui.app.return_code == 0


async def test_themes_repaint_and_no_color_still_shows_the_cursor(monkeypatch):
    def papers():
        return {segment.style.bgcolor.get_truecolor().red > 128 for segment in ui.strips()[12]}

    async with staged(job=PREEMPTED) as ui:
        assert papers() == {False}
        ui.app.theme = "light"
        await ui.until(lambda: papers() == {True})
    monkeypatch.setenv("NO_COLOR", "1")
    async with staged(job=PREEMPTED) as ui:
        styles = [segment.style for strip in ui.strips() for segment in strip]
        assert all(style.color.is_default and style.bgcolor.is_default for style in styles)
        row = next(strip for strip in ui.strips() if "▸││" in strip.text)
        assert all(segment.style.reverse for segment in row)


def test_an_unknown_theme_lists_the_known_ones():
    with pytest.raises(UsageError, match=r"'nope'.*dark.*light"):
        CondorTop(Stage(), PoolScope(), theme="nope")


async def test_a_dead_model_thread_ends_the_screen():
    with pytest.raises(ZeroDivisionError):
        async with staged() as ui:
            ui.app.session.on_failure(ZeroDivisionError())
            await ui.until(lambda: ui.app.return_code == 1)
