import threading

from condortop.core import give_way


def test_the_model_waits_for_a_key_until_it_is_painted(monkeypatch):
    monkeypatch.setattr(give_way, "_LONGEST_WAIT", 60)
    monkeypatch.setattr(give_way, "_key_at", give_way._key_at)
    give_way.key_arrived()
    model = threading.Thread(target=give_way.give_way)
    try:
        model.start()
        model.join(0.05)
        assert model.is_alive()
    finally:
        give_way.key_painted()
    model.join(30)
    assert not model.is_alive()


def test_a_key_that_is_never_painted_holds_the_model_up_once(monkeypatch):
    monkeypatch.setattr(give_way, "_key_at", give_way._key_at)
    give_way.key_arrived()
    give_way.give_way()
    assert give_way._painted.is_set()


def test_a_loop_gives_way_before_each_item(monkeypatch):
    done = []
    monkeypatch.setattr(give_way, "give_way", lambda: done.append("gave way"))
    done.extend(give_way.giving_way("ab"))
    assert done == ["gave way", "a", "gave way", "b"]
