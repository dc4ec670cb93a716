"""Imports paramiko, which takes longer than a login, as early and as lightly as can be."""

from __future__ import annotations

import importlib
import shutil
import sys
import threading

_MODULE = "condortop.remote.transports.ssh.builtin"
_lock = threading.Lock()


def load_paramiko() -> None:
    with _lock:
        if _MODULE in sys.modules:
            return
        # Half of the time goes to `invoke`, which paramiko can do without. It is needed only
        # for `Match exec` in paramiko's own ssh_config reader, and so only where there is no ssh.
        skip = "invoke" not in sys.modules and shutil.which("ssh")
        if skip:
            sys.modules["invoke"] = None  # type: ignore[assignment]
        try:
            importlib.import_module(_MODULE)
        finally:
            if skip:
                del sys.modules["invoke"]


def preload_paramiko() -> None:
    if _MODULE not in sys.modules and not _lock.locked():
        threading.Thread(target=load_paramiko, name="ssh-import", daemon=True).start()
