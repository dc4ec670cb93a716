"""Which pool is meant and where it lives, from the environment."""

import os
from pathlib import Path

HOME = Path(os.environ.get("POOL_HOME") or Path.home() / ".cache/condortop-pool").resolve()
NAME = os.environ.get("POOL_NAME", "pool")
SUITE = os.environ.get("POOL_SUITE", "trixie")
STATE = HOME / "pools" / NAME
