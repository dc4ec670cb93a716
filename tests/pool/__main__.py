"""A throwaway six-host HTCondor pool in Linux namespaces. See tests/pool/README.md.

usage: python -m tests.pool up | down | console -- CMD... | on HOST -- CMD...
       python -m tests.pool scenario list | all | NAME...
       python -m tests.pool record DIR
"""

import os
import re
import subprocess as sp
import sys
from pathlib import Path

from tests.pool.hosts import console, enter, require_up
from tests.pool.lifecycle import down, up
from tests.pool.player import SCENARIOS, play, play_all
from tests.pool.recording import record
from tests.pool.settings import NAME, SUITE
from tests.pool.topology import HOSTS
from tests.pool.util import become


def main(verb="", *args):
    if not re.fullmatch(r"\w[\w-]*", NAME) or not re.fullmatch(r"[a-z]+", SUITE):
        sys.exit("pool: POOL_NAME and POOL_SUITE must be plain words")
    roles = {key: role for role, h in HOSTS.items() for key in (role, h["name"])}
    if verb == "scenario" and args == ("list",):
        print("\n".join(f"{name:18} {function.__doc__}" for name, function in SCENARIOS.items()))
    elif os.geteuid():
        sys.exit("pool: must be run as root")
    elif verb in ("up", "down") and not args:
        up() if verb == "up" else down()
    elif verb == "console" and args[:1] == ("--",) and args[1:]:
        console(args[1:])
    elif verb == "on" and args[1:2] == ("--",) and args[2:] and args[0] in roles:
        become(enter(roles[args[0]]) + list(args[2:]))
    elif verb == "scenario" and args and (args == ("all",) or set(args) <= set(SCENARIOS)):
        require_up()
        sys.exit(bool(play_all() if args == ("all",) else play(args)))
    elif verb == "record" and len(args) == 1:
        record(Path(args[0]))
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (sp.CalledProcessError, TimeoutError) as error:
        sys.exit(f"pool: {error}")
