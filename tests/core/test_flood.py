from condortop.core.views import flood
from condortop.core.views.flood import MANY_LINES, Flood


def test_only_the_end_of_a_flood_cuts_the_rest_short(monkeypatch):
    lines = Flood()
    monkeypatch.setattr(flood, "PAUSE", 600)
    lines.came(MANY_LINES)
    assert not lines.has_just_ended, "they are still coming"
    monkeypatch.setattr(flood, "PAUSE", 0)
    assert lines.has_just_ended
    lines.shown()
    assert not lines.has_just_ended, "all have been shown"
    lines.came(1)
    assert lines.has_just_ended, "its last line missed the snapshot"
    lines.shown()
    lines.came(1)
    assert not lines.has_just_ended, "a trickle"
