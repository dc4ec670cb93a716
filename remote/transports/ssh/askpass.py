"""Brings the questions of the system's ssh, or of an ssh inside a ProxyCommand, to the Prompter."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path

from condortop.remote.errors import SourceError
from condortop.remote.transports.child import Child, hang_up
from condortop.remote.transports.ssh.login import Login

_PASSPHRASE = re.compile(r"Enter passphrase for key '(.+)': ")


class AskingChild:
    """A Child whose questions go to a Login, through a private folder that lasts until close()."""

    def __init__(self, login: Login, passphrases: dict[str, str]) -> None:
        self._login = login
        self._passphrases = passphrases
        self._given: dict[tuple[int, str], str] = {}
        self._child: Child | None = None
        self.folder = tempfile.mkdtemp(prefix="condortop-", dir=_place_for_scripts())
        self._listener = socket.socket(socket.AF_UNIX)

    def spawn(self, command: list[str]) -> Child:
        address = f"{self.folder}/questions"
        self._listener.bind(address)
        self._listener.listen()
        client = [sys.executable, "-I", "-S", str(Path(__file__).with_name("askpass_client.py")), address]
        script = Path(self.folder, "askpass")
        script.write_text(f'#!/bin/sh\nexec {shlex.join(client)} "$@"\n')
        script.chmod(0o700)
        threading.Thread(target=self._serve, name="ssh-askpass", daemon=True).start()
        # Before OpenSSH 8.4 there is no SSH_ASKPASS_REQUIRE, and DISPLAY must be set.
        env = {"DISPLAY": "none", **os.environ, "SSH_ASKPASS": str(script), "SSH_ASKPASS_REQUIRE": "force"}
        self._child = Child(command, env, self.folder)
        return self._child

    def logged_in(self) -> None:
        hang_up(self._listener)

    def close(self) -> None:
        if self._child:
            self._child.close()
        hang_up(self._listener)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _serve(self) -> None:
        with suppress(OSError, ValueError):
            while True:
                with self._listener.accept()[0] as asker, asker.makefile("rb") as request:
                    try:
                        asker.sendall(self._answer(*json.loads(request.readline())).encode() + b"\n")
                    except SourceError as failure:
                        # While ssh still waits: left without an answer, it would try an empty password.
                        self._login.break_off(failure)

    def _answer(self, pid: int, style: str, question: str) -> str:
        if style == "none":  # a notice, such as to touch a security key
            return ""
        if style == "confirm" or "(yes/no" in question or question.startswith("Please type 'yes'"):
            return "yes" if self._login.confirm(question) else "no"
        if (match := _PASSPHRASE.fullmatch(question)) and _labels_server_prompts():
            return self._passphrase(pid, match[1])
        return self._login.ask(question, secret=True)

    def _passphrase(self, pid: int, key: str) -> str:
        def usable() -> str | None:
            # The same ssh asks twice only if the first answer was wrong.
            known = self._passphrases.get(key)
            return known if known != self._given.get((pid, key)) else None

        if not (answer := usable()):
            with self._login.turn():
                if not (answer := usable()):
                    self._passphrases.pop(key, None)
                    answer = self._passphrases[key] = self._login.ask_passphrase(key)
        self._given[pid, key] = answer
        return answer


def _place_for_scripts() -> str | None:
    """Hardened machines mount /tmp noexec."""
    noexec = getattr(os, "ST_NOEXEC", 0)
    for folder in os.environ.get("XDG_RUNTIME_DIR", ""), tempfile.gettempdir(), os.path.expanduser("~"):
        if os.access(folder, os.W_OK) and not os.statvfs(folder).f_flag & noexec:
            return folder
    return None


@cache
def _labels_server_prompts() -> bool:
    """Before OpenSSH 8.5, a server can word a prompt as ssh's own, and must not get a remembered passphrase."""
    said = subprocess.run(["ssh", "-V"], stdin=subprocess.DEVNULL, capture_output=True, text=True).stderr
    version = re.match(r"OpenSSH_(\d+)\.(\d+)", said)
    return version is not None and (int(version[1]), int(version[2])) >= (8, 5)
