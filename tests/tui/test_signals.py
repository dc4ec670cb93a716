"""The real command on a pseudo-terminal, ended in every way."""

import math
import os
import pty
import re
import select
import signal
import subprocess
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from condortop.interrupts import interrupts_held, interrupts_remembered
from tests.ssh.asking_server import AskingServer
from tests.support.command import COMMAND
from tests.support.logs import write

pytestmark = pytest.mark.slow

_BACK_FROM_ALTERNATE_SCREEN = b"\x1b[?1049l"


class Running:
    def __init__(self, arguments, **elsewhere):
        self.screen, self.inside = pty.openpty()
        self.modes = termios.tcgetattr(self.inside)
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.inside) | elsewhere
        self.child = subprocess.Popen([COMMAND, *map(str, arguments)], start_new_session=True, **ends)

    def read_to(self, sign):
        output = b""
        while sign not in output:
            assert select.select([self.screen], [], [], 60)[0], output[-500:]
            output += os.read(self.screen, 1 << 16)
        return output

    def type(self, keys):
        os.write(self.screen, keys)

    def close_terminal(self):
        os.close(self.screen)
        self.screen = os.open(os.devnull, os.O_RDONLY)

    @property
    def restored(self):
        return termios.tcgetattr(self.inside) == self.modes


@contextmanager
def running(*arguments, **elsewhere):
    program = Running(arguments, **elsewhere)
    try:
        yield program
    finally:
        program.child.kill()
        program.child.wait()
        os.close(program.screen)
        os.close(program.inside)


@pytest.fixture
def logs(tmp_path):
    write(tmp_path, {"ep1/StartLog": "01/05/26 10:00:00 slot1: Changing state: Owner -> Unclaimed\n"})
    return tmp_path


@pytest.mark.parametrize(
    ("keys", "sign", "ending", "status"),
    [(b"?", b"Esc close", signal.SIGHUP, 129), (b":", b"Esc cancel", signal.SIGTERM, 143)],
)
def test_a_signal_ends_it_and_restores_the_terminal(logs, keys, sign, ending, status):
    with running(logs) as program:
        program.read_to(b"quit")
        assert not program.restored
        program.type(keys)
        program.read_to(sign)
        program.child.send_signal(ending)
        program.read_to(_BACK_FROM_ALTERNATE_SCREEN)
        assert program.child.wait(60) == status and program.restored


def test_the_screen_shows_while_errors_go_to_a_file(logs, tmp_path_factory):
    errors = tmp_path_factory.mktemp("errors") / "file"
    with errors.open("wb") as file, running(logs, stderr=file) as program:
        program.read_to(b"quit")
        program.type(b"q")
        program.read_to(_BACK_FROM_ALTERNATE_SCREEN)
        assert program.child.wait(60) == 0 and program.restored
    assert errors.read_bytes() == b""


def test_the_sigcont_of_a_closing_terminal_starts_no_second_input_thread(logs):
    with running(logs) as program:
        program.read_to(b"quit")
        program.child.send_signal(signal.SIGCONT)
        program.type(b"q")
        assert b"\x1b[?1049h" not in program.read_to(_BACK_FROM_ALTERNATE_SCREEN)
        assert program.child.wait(60) == 0 and program.restored


def test_a_byte_that_is_not_utf8_is_no_key(logs):
    with running(logs) as program:
        program.read_to(b"quit")
        program.type("üü".encode("latin-1"))
        while program.child.poll() is None:  # what is typed with the stray bytes is dropped with them
            program.type(b"\x03")
            if select.select([program.screen], [], [], 0.2)[0]:
                os.read(program.screen, 1 << 16)
        assert program.child.returncode == 0 and program.restored


def test_closing_the_terminal_while_it_paints_ends_it_even_without_a_signal(logs):
    with running(logs) as program:
        program.read_to(b"quit")
        program.type(b"?" * 99)
        program.read_to(b"Esc close")
        program.close_terminal()
        assert program.child.wait(60) == 129


def test_a_terminal_that_takes_no_output_does_not_hold_off_sigterm(logs):
    with running(logs) as program:
        program.read_to(b"quit")
        termios.tcflow(program.inside, termios.TCOOFF)
        program.type(b"?")
        time.sleep(0.5)
        program.child.terminate()
        assert program.child.wait(60) == 143 and program.restored


def test_ctrl_c_at_any_stage_of_starting_prints_no_traceback(logs):
    # By the CPU time used, so that the stages are the same on a busy machine. What Python does before `main` is
    # beyond our reach, so the count begins when `main` holds Ctrl-C back.
    for cpu_seconds in 0, 0.04, 0.08, 0.12, 0.17, 0.22, 0.3, 0.4:
        with running(logs) as program:
            process, output, due = psutil.Process(program.child.pid), b"", math.inf
            while (used := sum(process.cpu_times()[:2])) < due and b"quit" not in output:
                if due == math.inf and re.search(r"SigBlk:\s*0*2\n", Path(f"/proc/{process.pid}/status").read_text()):
                    due = used + cpu_seconds
                if select.select([program.screen], [], [], 0.002)[0]:
                    output += os.read(program.screen, 1 << 16)
            pressed = -math.inf
            while program.child.poll() is None or select.select([program.screen], [], [], 0)[0]:
                if time.monotonic() - pressed > 10:  # again, as a user would, so that the test cannot hang
                    program.child.send_signal(signal.SIGINT)
                    pressed = time.monotonic()
                if select.select([program.screen], [], [], 0.05)[0]:
                    output += os.read(program.screen, 1 << 16)
            assert b"Traceback" not in output and program.child.returncode == 130 and program.restored


def test_an_interrupt_that_python_dropped_is_raised_again():
    with interrupts_remembered():
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt), interrupts_held():
            pass


def test_an_interrupt_in_a_callback_prints_nothing(monkeypatch):
    class Interrupted:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    printed = []
    monkeypatch.setattr("sys.unraisablehook", printed.append)
    with interrupts_remembered():
        Interrupted()
        with pytest.raises(KeyboardInterrupt), interrupts_held():
            pass
    assert printed == []


def test_an_interrupt_that_python_wrapped_is_no_internal_error():
    class Interrupted:
        def __set_name__(self, owner, name):
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt), interrupts_remembered():
        type("Made", (), {"field": Interrupted()})


def test_a_hold_outlasts_an_interrupt_that_another_thread_takes():
    finished = False
    with interrupts_remembered(), ThreadPoolExecutor(1) as other:
        other.submit(int).result()  # starts it before the hold, whose mask it would inherit
        with pytest.raises(KeyboardInterrupt), interrupts_held():
            other.submit(signal.raise_signal, signal.SIGINT).result()
            time.sleep(0.05)
            finished = True
    assert finished


def test_ctrl_c_at_a_password_prompt_leaves_the_echo_on(tmp_path):
    server = AskingServer(tmp_path, ["password"])
    with running("-F", server.config, "ap1", "--batch") as program:
        program.read_to(b"assword")
        assert not program.restored
        program.child.send_signal(signal.SIGINT)
        assert program.child.wait(60) == 130 and program.restored
    server.stop()
