"""Imports paramiko, which takes longer than a login, as early and as lightly as can be."""

from __future__ import annotations

import importlib
import importlib.util
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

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
            with _version_at_hand():
                importlib.import_module(_MODULE)
        finally:
            if skip:
                del sys.modules["invoke"]


@contextmanager
def _version_at_hand() -> Iterator[None]:
    """paramiko spends a quarter of its import on `from importlib import metadata`, only to learn its own version.

    The stand-in is not in `sys.modules`, so another thread that imports `importlib.metadata` gets the real one.
    """
    spec = importlib.util.find_spec("paramiko")
    records = list(Path(spec.origin).parents[1].glob("paramiko-*.dist-info")) if spec and spec.origin else []
    stand_in = SimpleNamespace(version=lambda _: records[0].stem.removeprefix("paramiko-"))
    if len(records) == 1:
        vars(importlib).setdefault("metadata", stand_in)
    try:
        yield
    finally:
        if vars(importlib).get("metadata") is stand_in:
            del vars(importlib)["metadata"]


def preload_paramiko() -> None:
    if _MODULE not in sys.modules and not _lock.locked():
        threading.Thread(target=load_paramiko, name="ssh-import", daemon=True).start()
