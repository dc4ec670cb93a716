"""The real OpenSSH server on a free loopback port, with its own keys and an ssh_config that reaches it."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.processes import end

SSHD = shutil.which("sshd", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/usr/local/sbin"]))
ALIAS = "test-sshd"
"""The HostKeyAlias under which every host name knows the server's key."""


def available():
    return bool(SSHD and shutil.which("ssh") and shutil.which("ssh-keygen"))


def keygen(path, kind="ed25519", passphrase="", bits=None):
    size = ["-b", str(bits)] if bits else []
    subprocess.run(
        ["ssh-keygen", "-q", "-t", kind, *size, "-N", passphrase, "-a", "1", "-C", "", "-f", path], check=True
    )
    return path


def public(key):
    return Path(f"{key}.pub").read_text().strip()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as sock:
        return sock.getsockname()[1]


class Sshd:
    """`extra_config` holds sshd_config lines, which win over the defaults here. Commands get `environment`."""

    available = staticmethod(available)

    def __init__(self, tmp_path, extra_config="", **environment):
        self.port = free_port()
        self.folder = Path(tmp_path) / f"sshd-{self.port}"
        self.folder.mkdir(parents=True)
        self.host_key = keygen(self.folder / "host_key")
        self.user_key = keygen(self.folder / "user_key")
        self.authorized_keys = self.folder / "authorized_keys"
        self.authorized_keys.write_text(public(self.user_key) + "\n")
        self.known_hosts = self.folder / "known_hosts"
        self.known_hosts.write_text(f"{ALIAS} {public(self.host_key)}\n")
        self.log = self.folder / "log"
        self._configs = 0
        self.config = self.client_config()
        self._process = None
        sftp = "" if "Subsystem" in extra_config else "Subsystem sftp internal-sftp"
        # Without CONDOR_CONFIG, a probe would ask any condor_master that runs here, such as another test's.
        variables = {"HOME": self.folder, "CONDOR_CONFIG": os.devnull} | environment
        (self.folder / "sshd_config").write_text(
            f"""ListenAddress 127.0.0.1:{self.port}
            HostKey {self.host_key}
            {sftp}
            {extra_config}
            AuthorizedKeysFile {self.authorized_keys}
            LogLevel VERBOSE
            PidFile none
            StrictModes no
            UsePAM no
            PasswordAuthentication no
            KbdInteractiveAuthentication no
            PermitUserRC no
            SetEnv {" ".join(f"{name}={value}" for name, value in variables.items())}
            """
        )

    def client_config(self, first="", *, port=None, **options):
        """Writes another ssh_config. `first` goes on top; an option set to None is left out."""
        defaults = {
            "HostName": "127.0.0.1",
            "Port": port or self.port,
            "User": getpass.getuser(),
            "HostKeyAlias": ALIAS,
            "IdentityFile": self.user_key,
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "UserKnownHostsFile": self.known_hosts,
            "GlobalKnownHostsFile": os.devnull,
            "StrictHostKeyChecking": "yes",
        }
        lines = [f"  {key} {value}\n" for key, value in (defaults | options).items() if value is not None]
        self._configs += 1
        path = self.folder / f"ssh_config{self._configs}"
        path.write_text(f"{first}\nHost *\n{''.join(lines)}")
        return path

    def logins(self):
        return self.log.read_text().count("Accepted publickey")

    def start(self):
        if os.geteuid() == 0:
            # As root, Debian's sshd needs the empty folder that its service would make.
            with suppress(OSError):
                os.makedirs("/run/sshd", mode=0o755, exist_ok=True)
        self.log.touch()
        starts = self.log.read_text().count("Server listening")
        command = [SSHD, "-D", "-f", self.folder / "sshd_config", "-E", self.log]
        self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        deadline = time.monotonic() + 20
        while self.log.read_text().count("Server listening") == starts:
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise RuntimeError(f"sshd did not start: {self.log.read_text()}")
            time.sleep(0.005)

    def processes(self):
        """Its sessions and the commands that they run."""
        return psutil.Process(self._process.pid).children(recursive=True)

    def stop(self):
        """Kills the server, its sessions and their commands."""
        if self._process and self._process.poll() is None:
            sessions = self.processes()
            self._process.kill()
            self._process.wait()
            end(sessions)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


if __name__ == "__main__":
    # python -m tests.support.sshd COMMAND... runs the command while a server is up. {config} is the ssh_config.
    with tempfile.TemporaryDirectory() as scratch, Sshd(scratch) as server:
        sys.exit(subprocess.call([word.replace("{config}", str(server.config)) for word in sys.argv[1:]]))
