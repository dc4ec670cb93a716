"""What the screens leave to the garbage collector, and when it runs."""

import gc
from types import SimpleNamespace

import pytest
from textual.strip import Strip

from condortop.core import garbage
from tests.tui.driver import WIDE, staged


@pytest.fixture
def no_automatic_collections():
    gc.disable()
    yield
    gc.enable()


async def test_painted_rows_are_freed_without_a_collection(no_automatic_collections):
    def strips():
        return sum(type(each) is Strip for each in gc.get_objects())

    async def page_up_and_back():
        for key in "pageup", "G":
            await ui.press(key)
            ui.screen._compositor.render_full_update()

    async with staged(WIDE, slot="slot1@ep2") as ui:
        for _ in range(2):
            await page_up_and_back()
        before = strips()
        for _ in range(3):
            await page_up_and_back()
        assert strips() - before < WIDE[1]


@pytest.fixture
def collections():
    """The generation of each collection so far."""
    generations = []

    def note(phase, details):
        if phase == "start":
            generations.append(details["generation"])

    gc.callbacks.append(note)
    yield generations
    gc.callbacks.remove(note)


def test_while_the_user_types_young_objects_are_collected_only_after_a_key(collections):
    collector = garbage.CollectorBetweenKeys()
    with collector:
        collector.key_pressed()
        gc.collect(1)
        collections.clear()
        collector.key_painted()
        new_lines = [[] for _ in range(10_000)]
        assert not collections
        collector.key_painted()
        assert collections == [1] and new_lines


def test_a_full_collection_waits_for_a_pause_and_for_growth(monkeypatch):
    state = SimpleNamespace(now=1000, blocks=1000, collections=0)

    def collect():
        state.collections += 1

    def collections_after(seconds, blocks):
        state.now, state.blocks = state.now + seconds, blocks
        collector.tick()
        return state.collections

    monkeypatch.setattr(garbage, "time", SimpleNamespace(monotonic=lambda: state.now))
    monkeypatch.setattr(garbage, "sys", SimpleNamespace(getallocatedblocks=lambda: state.blocks))
    monkeypatch.setattr(garbage, "gc", SimpleNamespace(collect=collect, set_threshold=lambda young: None))
    collector = garbage.CollectorBetweenKeys()
    assert collections_after(61, blocks=1000) == 1
    assert collections_after(61, blocks=1050) == 1
    state.now += 61
    collector.key_pressed()
    assert collections_after(5, blocks=1200) == 1
    assert collections_after(6, blocks=1200) == 2


async def test_the_model_waits_until_a_key_is_on_the_terminal(monkeypatch):
    async with staged(WIDE) as ui:
        await ui.press("2", "s")
        steps = []
        monkeypatch.setattr(ui.app, "_display", lambda screen, update: steps.append("painted"))
        monkeypatch.setattr("condortop.tui.app.key_painted", lambda: steps.append("model goes on"))
        for _ in range(4):
            steps.clear()
            ui.send("S")
            await ui.until(lambda: {"painted", "model goes on"} <= set(steps))
            assert steps[0] == "painted"
