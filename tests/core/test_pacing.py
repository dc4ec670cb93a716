import pytest

from condortop.core.views import pacing


@pytest.mark.parametrize(
    ("changed", "typing", "flood_has_ended", "rest"),
    [(True, False, False, 1), (True, True, False, 7.5), (False, False, False, 15), (True, False, True, 0)],
)
def test_the_rest_after_a_snapshot_of_a_quarter_second(monkeypatch, changed, typing, flood_has_ended, rest):
    def is_due_after(seconds):
        monkeypatch.setattr(pacing.time, "monotonic", lambda: 100 + seconds)
        return pace.snapshot_is_due(changed=changed, ready=True, flood_has_ended=flood_has_ended)

    monkeypatch.setattr(pacing, "user_is_typing", lambda: typing)
    monkeypatch.setattr(pacing.time, "monotonic", lambda: 100)
    pace = pacing.Pacing()
    pace.published(0.25)
    assert not is_due_after(rest - 0.1) and is_due_after(rest)
    pace.hurry()
    assert is_due_after(0) == changed
