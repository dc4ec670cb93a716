"""Starting the probe through a login shell."""

from __future__ import annotations

import os
import re
import zlib
from functools import cache
from pathlib import Path

from condortop.remote.errors import SourceError

_PYTHONS = "python3 /usr/libexec/platform-python python"
NO_PYTHON = 86

# A module is compiled when it is imported, as that is most of the probe's start and a trace needs only some.
_LOADER = """
import sys
from importlib.machinery import ModuleSpec
sources = {sources!r}
class Finder:
    def find_spec(self, name, path, target=None):
        return ModuleSpec(name, self, is_package=name == "probe") if name in sources else None
    def create_module(self, spec):
        return None
    def exec_module(self, module):
        exec(compile(sources[module.__name__], "condortop " + module.__name__, "exec"), vars(module))
sys.meta_path.insert(0, Finder())
from probe.stream import main
main({folder!r}, {marker!r})
"""


@cache
def _sources() -> dict[str, str]:
    paths = sorted((Path(__file__).parent / "probe").glob("*.py"))
    return {f"probe.{path.stem}".removesuffix(".__init__"): path.read_text("utf-8") for path in paths}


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
