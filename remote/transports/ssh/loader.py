"""Imports paramiko, which takes longer than a login, as early as can be."""

from __future__ import annotations

import importlib
import sys
import threading

_MODULE = "condortop.remote.transports.ssh.builtin"
_lock = threading.Lock()


def load_paramiko() -> None:
    with _lock:
        importlib.import_module(_MODULE)


def preload_paramiko() -> None:
    if _MODULE not in sys.modules and not _lock.locked():
        threading.Thread(target=load_paramiko, name="ssh-import", daemon=True).start()
