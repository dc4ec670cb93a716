"""Small tools that know nothing of the pool."""

import os
import signal
import subprocess as sp
import time
from datetime import datetime, timezone


def sh(*argv, **options):
    return sp.run([str(a) for a in argv], check=True, text=True, stdout=sp.PIPE, **options).stdout


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def until(test, what, seconds=240):
    deadline = time.time() + seconds
    while not (found := test()):
        if time.time() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.5)
    return found


def become(argv):
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(argv[0], argv)


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).isoformat(timespec="seconds")


def registrar(table):
    """A decorator that puts a function in `table`, under its name with dashes."""

    def register(function):
        table[function.__name__.replace("_", "-")] = function
        return function

    return register
