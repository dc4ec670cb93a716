"""Textual's terminal driver, made to outlive a closed terminal and stray bytes."""

from __future__ import annotations

import os
import signal
import sys
from typing import Any

from textual import events
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from condortop.core.give_way import key_arrived


class TerminalDriver(LinuxDriver):
    interrupted = False
    """Whether Ctrl-C was typed, even if the app has not come to it yet."""
    _closed = _suspended = False

    def __init__(self, app: Any, **options: Any) -> None:
        super().__init__(app, **options)
        app.terminal = self  # Textual makes the driver, and keeps it to itself

    def suspend_application_mode(self) -> None:
        self._suspended = True
        super().suspend_application_mode()

    def resume_application_mode(self) -> None:
        """Only after a suspension.

        A closing terminal sends SIGCONT with its SIGHUP. Textual would start a second input thread, which never ends.
        """
        if self._suspended:
            self._suspended = False
            super().resume_application_mode()

    def write(self, data: str) -> None:
        """Writes to standard output, on the caller's thread.

        Textual writes to standard error, which may be a file. And its writer thread dies when the terminal closes:
        its queue then fills, and the app blocks for ever.
        """
        assert sys.__stdout__
        if self._closed:
            return
        try:
            sys.__stdout__.buffer.write(data.encode(sys.__stdout__.encoding, "backslashreplace"))
            sys.__stdout__.buffer.flush()
        except OSError:
            self._hang_up()

    def process_message(self, message: Message) -> None:
        if isinstance(message, events.Key):
            key_arrived()
            self.interrupted = self.interrupted or message.key == "ctrl+c"
        super().process_message(message)

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set():
            try:
                super().run_input_thread()
            except UnicodeDecodeError:
                continue  # a terminal that is not set to UTF-8 sent a letter such as ü, which is none of our keys
            except OSError:
                self._hang_up()
                return

    def check_terminal(self) -> None:
        """A terminal can close without a SIGHUP, as when condortop was started by sudo or setsid."""
        if self.input_tty and not os.isatty(self.fileno):
            self._hang_up()

    def _hang_up(self) -> None:
        if not self._closed:
            self._closed = True
            os.kill(os.getpid(), signal.SIGHUP)
