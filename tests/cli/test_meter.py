import io
import os
import pty
import sys
import threading

import pytest

from condortop import meter, prompt
from condortop.core.views.progress import Progress


@pytest.fixture
def terminal(monkeypatch):
    """Gives a function that opens standard error on a terminal, and one that reads that until a text has come."""
    outside, inside = pty.openpty()
    monkeypatch.setattr(meter, "QUIET_SECONDS", 0)

    def until(text, seen=b""):
        while text.encode() not in seen:
            seen += os.read(outside, 1000)
        return seen.decode()

    with open(inside, "w") as stream:
        yield lambda: monkeypatch.setattr(sys, "stderr", stream), until
    os.close(outside)


def test_a_slow_answer_shows_progress_and_wipes_it(terminal):
    attach, until = terminal
    attach()
    with meter.meter(lambda: Progress("reading \x1b[2JSchedLog", 1, 4)):
        shown = until("SchedLog\r")
    print("the answer", file=sys.stderr, flush=True)
    assert "[#####...............]" in shown and "\x1b" not in shown
    assert " " * len(shown.split("\r")[1]) + "\rthe answer" in until("the answer")


def test_a_quick_answer_shows_none(terminal, monkeypatch):
    attach, until = terminal
    attach()
    monkeypatch.setattr(meter, "QUIET_SECONDS", 600)
    with meter.meter(lambda: Progress("reading")):
        pass
    print("the answer", end="", file=sys.stderr, flush=True)
    assert until("the answer") == "the answer"


def test_there_is_none_without_a_terminal(monkeypatch):
    monkeypatch.setattr(meter, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    looked = threading.Event()
    with meter.meter(lambda: looked.set() or Progress("reading")):
        assert not looked.wait(0.1)
    assert not sys.stderr.getvalue()


def test_it_makes_way_for_a_logins_question(monkeypatch):
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    monkeypatch.setattr("builtins.input", lambda: prompt.status_line.show("over the question") or "yes")
    prompt.status_line.show("connecting")
    assert prompt.ask_in_terminal("ap1", "Trust it?", secret=False) == "yes"
    assert sys.stderr.getvalue() == f"\rconnecting\r\r{' ' * 10}\rap1: Trust it? "
