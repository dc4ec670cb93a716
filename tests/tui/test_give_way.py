"""The model gives way to a key."""

from tests.tui.driver import WIDE, staged


async def test_the_model_waits_until_a_key_is_on_the_terminal(monkeypatch):
    async with staged(WIDE) as ui:
        await ui.press("2", "s")
        steps = []
        monkeypatch.setattr(ui.app, "_display", lambda screen, update: steps.append("painted"))
        monkeypatch.setattr("condortop.tui.app.key_painted", lambda: steps.append("model goes on"))
        firsts = []
        for _ in range(8):
            steps.clear()
            ui.send("S")
            await ui.until(lambda: {"painted", "model goes on"} <= set(steps))
            firsts.append(steps[0])
        # The end of one key can fall among the steps of the next, and Textual paints by a timer.
        assert firsts.count("painted") >= 6, firsts
