"""No order of keys, clicks and resizes may end in an exception. The app's own exceptions fail these tests."""

import random

import pytest
from textual import events
from textual.geometry import Size

from condortop.core.sources.demo import WORKFLOWS
from condortop.tui.keys import groups
from condortop.tui.screens.question import Question
from condortop.tui.screens.view import ViewScreen
from tests.tui.driver import MEDIUM, PREEMPTED, demo, mouse, staged

# What opens each screen on the demo: the arguments, and then keys.
SCREENS = {
    "pool": ({}, ""),
    "hosts": ({}, "H"),
    "log": ({}, ["H", "3", "enter"]),
    "job": ({"job": PREEMPTED}, ""),
    "namesakes": ({"job": "1.0"}, ""),
    "dag": ({"job": "41.0", "part": WORKFLOWS}, ""),
    "cluster": ({"job": "40", "part": WORKFLOWS}, ""),
    "node": ({"job": "46.0", "part": WORKFLOWS}, ""),
    "user": ({"part": WORKFLOWS}, [":", *"astro", "enter"]),
    "slot": ({"slot": "slot1@ep1"}, ""),
}
_SIZES = [(1, 1), (7, 3), (20, 5), (80, 24), (120, 40), (200, 50)]
_TEXTS = ["8.0", "15", "slot1@ep1", "9999.9", "owner:bio", "astro", "41.0", "[", "theme", "next", "漢\t", ""]
_OTHER_KEYS = ["enter", "enter", "escape", "escape", "tab", "up", "down", "pagedown", "backspace", "ctrl+w", "y", "j"]


def _keys_of(screen):
    """Taken from the screen, so that a new key is tried as soon as it is bound."""
    return [key for _, bindings in groups(screen) for each in bindings for key in each.key.split(",")]


def _random_inputs(chance, ui, keys):
    draw = chance.random()
    if draw < 0.05:
        size = Size(*chance.choice(_SIZES))
        return [events.Resize(size, size)]
    if draw < 0.25:
        kind = chance.choice([events.MouseDown, events.MouseDown, events.MouseScrollDown, events.MouseScrollUp])
        x, y = chance.randrange(ui.app.size.width + 2), chance.randrange(ui.app.size.height + 2)
        return [mouse(kind, x, y) for _ in range(chance.choice([1, 2]))]
    if draw < 0.28:
        return [events.Paste(chance.choice(_TEXTS))]
    if draw < 0.5:
        return [chance.choice(_OTHER_KEYS)]
    key = chance.choice(keys)
    if key in (":", "/", "ctrl+p") and chance.random() < 0.8:
        return [key, *chance.choice(_TEXTS), *["enter"] * chance.choice([1, 2])]
    return [key]


async def _play(name, seed, rounds):
    arguments, opening_keys = SCREENS[name]
    chance = random.Random(f"{name} {seed}")
    async with demo(MEDIUM, **arguments) as ui:
        ui.app.exit = lambda *_, **__: None  # a click on `q quit` must not cut the run short
        await ui.press(*opening_keys)
        await ui.ready()
        home = ui.screen
        for _ in range(rounds):
            keys = _keys_of(ui.app.top_view)
            await ui.press(*(each for _ in range(chance.randint(1, 6)) for each in _random_inputs(chance, ui, keys)))
            assert ui.app.return_code is None
            if chance.random() < 0.3:
                await ui.press(*["escape"] * max(len(ui.app.screen_stack) - 1 - _depth(ui, home), 0))
        del ui.app.exit
        await ui.press("ctrl+c")
    assert ui.app.return_code == 0


def _depth(ui, screen):
    return ui.app.screen_stack.index(screen) if screen in ui.app.screen_stack else 0


@pytest.fixture(autouse=True)
def _bundles_go_to_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("name", SCREENS)
async def test_random_input(name, seed):
    await _play(name, seed, rounds=120)


async def test_keys_typed_ahead_keep_their_order_through_a_prompt():
    async with staged(job=PREEMPTED) as ui:
        await ui.press("g", "/", *"evictex", "backspace", "d", "enter", "enter")
        assert "is being evicted" in ui.words and "Esc close" in ui.text


@pytest.mark.parametrize("opening", [["/"], [":", *"8.0"], ["ctrl+p", *"theme: light"], ["ctrl+p", "pagedown"]])
async def test_a_second_enter_goes_to_the_screen_below(opening):
    async with staged(job=PREEMPTED) as ui:
        await ui.press(*opening, "enter", "enter")
        assert not isinstance(ui.screen, Question) and isinstance(ui.app.screen_stack[0], ViewScreen)


async def test_a_click_on_a_list_that_a_key_has_just_hidden_is_ignored():
    async with demo(MEDIUM) as ui:
        await ui.press("H")
        place = ui.where("PROBLEMS")
        small = Size(120, 20)
        await ui.press(events.Resize(small, small), mouse(events.MouseDown, *place))
        assert ui.screen.active is ui.screen.hosts
