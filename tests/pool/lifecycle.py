"""Building the Debian root, and bringing the hosts up and down."""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import subprocess as sp
import sys
import time
from pathlib import Path

from tests.pool.host_files import BOOT, ETC_HOSTS, SCRIPTS, etc_files
from tests.pool.hosts import PATH, add_ns, disk, init_pid, is_own_ns, ns, ns_pids, on
from tests.pool.settings import HOME, NAME, STATE, SUITE
from tests.pool.topology import APS, HOSTS, MOCKS, SITE, SLOTS
from tests.pool.util import sh, until, write

PACKAGES = "condor", "openssh-server", "procps", "iproute2", "python3", "tzdata"


def build():
    root, partial = HOME / f"root-{SUITE}", HOME / f"root-{SUITE}.partial"
    with open(HOME / f"root-{SUITE}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if root.exists():
            return
        print(f"building {root} (once)", file=sys.stderr)
        sh("rm", "-rf", "--one-file-system", partial)
        sh("unshare", "-m", "debootstrap", "--variant=minbase", SUITE, partial, "", "sid")  # one script fits all
        write(partial / "usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n", 0o755)
        chroot = ["unshare", "-p", "-f", f"--mount-proc={partial}/proc", "chroot", partial]
        env = ["env", f"PATH={PATH}", "LC_ALL=C", "DEBIAN_FRONTEND=noninteractive"]
        sh(*chroot, *env, "apt-get", "install", "-y", "--no-install-recommends", *PACKAGES)
        partial.rename(root)


def plug(role, ip):
    add_ns(role)
    sh("ip", "-n", ns("switch"), "link", "add", "name", role, "type", "veth", "peer", "name", "eth0", "netns", ns(role))
    sh("ip", "-n", ns("switch"), "link", "set", "dev", role, "master", "br0", "up")
    sh("ip", "-n", ns(role), "-batch", "-", input=f"addr add {ip}/24 dev eth0\nlink set eth0 up\nlink set lo up\n")


def keygen(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    sh("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "pool", "-f", path)
    return Path(f"{path}.pub").read_text()


def boot(role):
    h = HOSTS[role]
    for folder in "work", "root":
        (STATE / role / folder).mkdir()
    isolate = ["nsenter", f"--net=/run/netns/{ns(role)}", "unshare", "-m", "-u", "-i", "-p", "-f"]
    with open(STATE / role / "boot.log", "w") as log:
        host = sp.Popen(
            [*isolate, "bash", "-c", BOOT, "boot", SUITE, h["fqdn"], h["tz"], h["log"], " ".join(SITE["users"])],
            cwd=STATE / role,
            env={"PATH": PATH},
            stdin=sp.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    write(STATE / role / "pid", str(host.pid))


def ssh_stanza(h):
    return f"""Host {h["name"]} {h["fqdn"]} {h["ip"]}
    HostName {h["fqdn"]}
    User admin
    IdentityFile "{STATE}/id_ed25519"
    IdentitiesOnly yes
    UserKnownHostsFile "{STATE}/known_hosts"
    StrictHostKeyChecking yes
"""


def start():
    write(STATE / "site.json", json.dumps(SITE, indent=1))
    write(STATE / "hosts", "".join(h["name"] + "\n" for h in HOSTS.values()))
    write(STATE / "etc_hosts", ETC_HOSTS)
    admin_key, secret, known = keygen(STATE / "id_ed25519"), os.urandom(32).hex(), ""
    add_ns("switch")
    sh("ip", "-n", ns("switch"), "-batch", "-", input="link add br0 type bridge\nlink set br0 up\n")
    plug("console", SITE["net"] + ".2")
    for role, h in HOSTS.items():
        plug(role, h["ip"])
        for path, text in SCRIPTS.items():
            write(disk(role, path), text, 0o755)
        shutil.copytree(Path(__file__).with_name("mocks"), disk(role, MOCKS))
        for path, text in etc_files(role, admin_key).items():
            write(disk(role, path), text)
        write(disk(role, "etc/condor/passwords.d/POOL"), secret, 0o600)
        known += f"{h['name']},{h['fqdn']},{h['ip']} " + keygen(disk(role, "etc/ssh/host_key"))
        boot(role)
        if role == "cm":  # the others must find a collector, or they wait before they try again
            booted(role, "CollectorLog")
    write(STATE / "known_hosts", known)
    write(STATE / "ssh_config", "".join(ssh_stanza(h) for h in HOSTS.values()))


def booted(role, log="MasterLog"):
    until(disk(role, f"{HOSTS[role]['log']}/{log}").exists, f"{role} to boot; see {STATE / role}/boot.log", 60)


def up():
    os.umask(0o022)
    HOME.mkdir(parents=True, exist_ok=True)
    if not all(init_pid(role) for role in HOSTS):
        build()
        down()
        start()
    for role in HOSTS:
        booted(role)
    count = "condor_status {} -af Name 2>/dev/null | wc -l"
    until(
        lambda: (
            int(on("cm", count.format("-constraint 'DynamicSlot =!= true'"))) == SLOTS
            and int(on("cm", count.format("-schedd"))) == len(APS)
        ),
        "all slots and schedds",
        60,
    )
    print(f"{NAME} is up:", *(h["name"] for h in HOSTS.values()))


def down():
    roles = [role for role in [*HOSTS, "console", "switch"] if Path("/run/netns", ns(role)).exists()]
    if others := [ns(role) for role in roles if not is_own_ns(role)]:
        sys.exit(f"pool: {', '.join(others)} not made by the pool in {STATE}, so nothing was ended; see `ip netns`")
    for role in roles:
        while pids := [p for p in ns_pids(role) if p != os.getpid()]:
            for pid in pids:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.1)
        sh("ip", "netns", "delete", ns(role))
    sh("rm", "-rf", "--one-file-system", STATE)
