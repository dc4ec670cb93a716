"""The driver must not turn a crash into a wait."""

import pytest

from condortop.tui.screens.view import ViewScreen
from tests.tui.driver import demo


@pytest.mark.slow
@pytest.mark.timeout(25)
async def test_a_screen_that_cannot_be_mounted_fails_the_test(monkeypatch):
    def crash(screen):
        raise ZeroDivisionError

    monkeypatch.setattr(ViewScreen, "on_mount", crash)
    with pytest.raises((ZeroDivisionError, AssertionError)):
        async with demo():
            pass
