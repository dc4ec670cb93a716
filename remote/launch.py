"""Starting the probe through a login shell."""

from __future__ import annotations

import os
import re
import zlib
from functools import cache
from pathlib import Path

from condortop.remote.errors import SourceError

_MODULES = (
    "disk",
    "prefix",
    "contents",
    "rotation",
    "log",
    "search",
    "follow",
    "workers",
    "excerpts",
    "owned",
    "config",
    "site",
    "processes",
    "server",
    "turns",
    "tree",
    "saved",
    "guests",
    "stream",
)
_PYTHONS = "python3 /usr/libexec/platform-python python"
NO_PYTHON = 86

_LOADER = """
import sys, types
sys.modules["probe"] = types.ModuleType("probe")
sys.modules["probe"].__path__ = []
for name, source in {sources!r}:
    module = sys.modules["probe." + name] = types.ModuleType("probe." + name)
    module.__package__ = "probe"
    exec(compile(source, "condortop probe: " + name, "exec"), vars(module))
module.main({folder!r}, {marker!r})
"""


@cache
def _sources() -> list[tuple[str, str]]:
    return [(name, (Path(__file__).parent / "probe" / f"{name}.py").read_text("utf-8")) for name in _MODULES]


@cache
def program(folder: str | None, sudo: str | None, pythons: str = _PYTHONS) -> tuple[str, bytes, bytes]:
    """The command, what to send it, and the marker with which it answers.

    Only a checked account name goes into the command. It has no `!` or newline, for csh's sake.
    """
    if sudo and not re.fullmatch(r"\w[\w.-]*", sudo):
        raise SourceError(f"{sudo!r} is not an account name; give --sudo-user a plain one")
    marker = f"condortop-{os.urandom(8).hex()}"
    payload = zlib.compress(_LOADER.format(sources=_sources(), folder=folder, marker=marker).encode(), 1)
    code = f"import sys,zlib;exec(zlib.decompress(sys.stdin.buffer.read({len(payload)})))"
    as_user = f"sudo -n -u {sudo} -- " if sudo else ""
    script = f'for p in {pythons}; do command -v $p >/dev/null && exec {as_user}$p -I -B -c "{code}" condortop; done'
    return f"sh -c '{script}; exit {NO_PYTHON}'", payload, marker.encode()
