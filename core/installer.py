"""How to add a package to the environment that condortop was installed in."""

from __future__ import annotations

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path


def install_command(package: str) -> str:
    """A bare `pip` is some other environment's, and pipx and uv put none in theirs.

    The command does not name condortop as a package, since that may have come from a URL and not from an index.
    """
    environment = Path(sys.prefix)
    if (environment / "pipx_metadata.json").exists():
        return shlex.join(["pipx", "inject", environment.name, package])
    if (environment / "uv-receipt.toml").exists() or not find_spec("pip"):
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, package])
    return shlex.join([sys.executable, "-m", "pip", "install", package])
