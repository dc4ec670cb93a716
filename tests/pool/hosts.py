"""Reaching into a running pool: its namespaces, commands on a host, a host's files and the console."""

import hashlib
import os
import subprocess as sp
import sys
from pathlib import Path

from tests.pool.settings import NAME, STATE
from tests.pool.util import become, sh

PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_MARK = "condortop-pool-" + hashlib.sha256(os.fsencode(STATE)).hexdigest()[:16]


def ns(role):
    return f"{NAME}.{role}"


def add_ns(role):
    """Marked from inside as this pool's. Its name alone may be another pool's too, or lead to any namespace."""
    sh("ip", "netns", "add", ns(role))
    sh("ip", "-n", ns(role), "link", "set", "lo", "alias", _MARK)


def is_own_ns(role):
    return _MARK in sp.run(["ip", "-n", ns(role), "link", "show", "lo"], capture_output=True, text=True).stdout.split()


def ns_pids(role):
    return [int(p) for p in sp.run(["ip", "netns", "pids", ns(role)], capture_output=True).stdout.split()]


def init_pid(role):
    """The host's process 1, as this machine numbers it; None if the host is down."""
    try:
        parent = (STATE / role / "pid").read_text()
        pid = int(Path(f"/proc/{parent}/task/{parent}/children").read_text())
        return pid if os.path.samefile(f"/proc/{pid}/ns/net", f"/run/netns/{ns(role)}") else None
    except (OSError, ValueError):
        return None


def enter(role):
    pid = init_pid(role) or sys.exit(f"pool: {role} is down; run `python -m tests.pool up`")
    return [
        "nsenter",
        "-t",
        str(pid),
        "-m",
        "-u",
        "-i",
        "-n",
        "-p",
        "env",
        "-i",
        f"PATH={PATH}",
        "HOME=/",
        "TERM=" + os.environ.get("TERM", "dumb"),
    ]


def on(role, script, user=None, input="", stderr=None):
    as_user = ["setpriv", "--reuid", user, "--regid", user, "--init-groups", "--reset-env"] if user else []
    return sh(*enter(role), *as_user, "bash", "-c", "cd; " + script, input=input, stderr=stderr)


def disk(role, path):
    """Where a host's file lies on this machine."""
    return STATE / role / "upper" / path.lstrip("/")


def read(role, path):
    return disk(role, path).read_text() if disk(role, path).exists() else ""


def console(argv):
    require_up()
    os.environ.update(POOL_SSH_CONFIG=str(STATE / "ssh_config"), POOL_HOSTS=str(STATE / "hosts"))
    script = 'mount --bind "$0" /etc/hosts && mount --bind /dev/null /etc/resolv.conf && exec "$@"'
    become(
        [
            "nsenter",
            f"--net=/run/netns/{ns('console')}",
            "unshare",
            "-m",
            "sh",
            "-c",
            script,
            str(STATE / "etc_hosts"),
            *argv,
        ]
    )


def require_up():
    enter("cm")
