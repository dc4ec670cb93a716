"""The installed command, run as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("condortop"))


def condortop(*args, prefix=(), **options):
    options.setdefault("input", "")
    return subprocess.run([*prefix, COMMAND, *map(str, args)], capture_output=True, text=True, timeout=90, **options)


def answer(*args, status=0, **options):
    run = condortop(*args, "--json", **options)
    assert run.returncode == status, run.stderr
    return json.loads(run.stdout)
