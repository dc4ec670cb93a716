"""A host's ssh_config, as OpenSSH resolves it."""

from __future__ import annotations

import getpass
import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from condortop.remote.errors import SourceError, last_line
from condortop.remote.transports.ssh.connection import Target

CONNECT_SECONDS = 10
"""Unless ssh_config has a ConnectTimeout."""

_RESOLVE_SECONDS = 30
_DNS_NAME = re.compile(r"(?=.{1,254}\Z)\w[\w-]{0,62}(\.\w[\w-]{0,62})*\.?", re.ASCII)
_DEFAULTS = {
    "port": ["22"],
    "identityfile": ["~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"],
    "userknownhostsfile": ["~/.ssh/known_hosts ~/.ssh/known_hosts2"],
    "globalknownhostsfile": ["/etc/ssh/ssh_known_hosts /etc/ssh/ssh_known_hosts2"],
}


@dataclass(frozen=True, eq=False)
class Settings:
    """What applies to one host."""

    target: Target
    arguments: list[str]
    """The options that make `ssh` resolve the same."""
    values: dict[str, list[str]]

    def get(self, keyword: str, default: str = "") -> str:
        value = self.values.get(keyword, ["none"])[0]
        return default if value == "none" else value

    def enabled(self, keyword: str, default: bool = False) -> bool:
        return self.get(keyword, "yes" if default else "no").lower() not in ("no", "false", "off")

    def files(self, keyword: str) -> list[Path]:
        """For a keyword that names one file, and may be repeated."""
        return [self.path(name) for name in self.values.get(keyword, []) if name != "none"]

    def file_list(self, keyword: str) -> list[Path]:
        """For a keyword that lists files. `ssh -G` drops the quotes, so only a space before a root splits."""
        return [self.path(name) for name in re.split(r" +(?=[/~])", self.get(keyword)) if name]

    def path(self, name: str) -> Path:
        return Path(os.path.expanduser(os.path.expandvars(self.expand(name))))

    def expand(self, text: str) -> str:
        """Fills in the %-tokens that `ssh -G` leaves."""
        local = socket.gethostname()
        tokens = {
            "%": "%",
            "d": os.path.expanduser("~"),
            "h": self.hostname,
            "i": str(os.getuid()),
            "k": self.get("hostkeyalias", self.target.host),
            "L": local.partition(".")[0],
            "l": local,
            "n": self.target.host,
            "p": str(self.port),
            "r": self.user,
        }
        return re.sub("%(.)", lambda m: getpass.getuser() if m[1] == "u" else tokens.get(m[1], m[0]), text)

    @property
    def hostname(self) -> str:
        return self.get("hostname")

    @property
    def port(self) -> int:
        return int(self.get("port"))

    @property
    def user(self) -> str:
        return self.get("user") or getpass.getuser()

    @property
    def timeout(self) -> int:
        seconds = self.get("connecttimeout")
        return (seconds.isdigit() and int(seconds)) or CONNECT_SECONDS


def is_plain_name(host: str) -> bool:
    """Whether it is a DNS name or an IP address, and so means nothing to a shell or to ssh."""
    try:
        socket.inet_pton(socket.AF_INET6, host)
    except (OSError, ValueError):
        return _DNS_NAME.fullmatch(host) is not None
    return "%" not in host


def parse_hop(hop: str) -> Target:
    """One `[user@]host[:port]` of a ProxyJump."""
    user, _, address = hop.removeprefix("ssh://").rpartition("@")
    try:
        port = urlsplit(f"//{address}").port
    except ValueError:
        raise SourceError(f"ProxyJump {hop} is not [user@]host[:port]; correct it in ssh_config.") from None
    # Not urlsplit's hostname: that is lower-cased, and Host patterns mind the case.
    host = address.rpartition(":")[0] if port else address
    return Target(host.strip("[]"), user or None, port)


def resolve(target: Target, config: Path | None, via: str = "") -> Settings:
    """`via` takes the place of the host's own ProxyJump, as the earlier hops of a chain do."""
    arguments = ["-F", str(config)] if config else []
    if target.user:
        arguments += ["-l", target.user]
    if target.port:
        arguments += ["-p", str(target.port)]
    if shutil.which("ssh"):
        values = _ask_ssh(target, arguments)
        values["identityfile"] = [_expanded_by_ssh(name, target, arguments) for name in values.get("identityfile", ())]
    else:
        values = _ask_paramiko(target, config)
    if via:
        values |= {"proxyjump": [via], "proxycommand": ["none"]}
    return Settings(target, arguments, values)


def _expanded_by_ssh(name: str, target: Target, arguments: list[str]) -> str:
    """What goes into %C depends on ssh's version. `ssh -G` leaves IdentityFile as it is, but expands ControlPath."""
    if not re.search(r"%[^dhikLlnpru]|\$\{", name.replace("%%", "")):
        return name
    return _ask_ssh(target, [*arguments, "-S", name])["controlpath"][0].replace("%", "%%")


def _ask_ssh(target: Target, arguments: list[str]) -> dict[str, list[str]]:
    try:
        done = subprocess.run(
            ["ssh", "-G", "-T", *arguments, "--", target.host],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_RESOLVE_SECONDS,
            start_new_session=True,  # keeps a `Match exec` off our terminal
        )
    except subprocess.TimeoutExpired:
        raise SourceError("`ssh -G` did not finish; check the `Match exec` lines of ssh_config.") from None
    if done.returncode:
        reason = last_line(os.fsdecode(done.stderr).partition("\n")[0])
        raise SourceError(f"ssh rejects the host name or ssh_config ({reason}); `ssh -G HOST` shows more.")
    values: dict[str, list[str]] = {}
    for line in os.fsdecode(done.stdout).splitlines():
        keyword, _, value = line.partition(" ")
        # Interned, as a thousand hosts have nearly the same settings.
        values.setdefault(sys.intern(keyword), []).append(sys.intern(value))
    return values


def _ask_paramiko(target: Target, config: Path | None) -> dict[str, list[str]]:
    from paramiko import SSHConfig, SSHException

    path = config or Path.home() / ".ssh/config"
    try:
        parsed = SSHConfig.from_path(str(path)) if config or path.exists() else SSHConfig()
        found = parsed.lookup(target.host)
    except (OSError, SSHException) as error:
        raise SourceError(f"Cannot read {path} ({error}); correct it, or install OpenSSH's client.") from None
    chosen = {**found, "user": target.user or found.get("user"), "port": target.port or found.get("port")}
    return _DEFAULTS | {key: v if isinstance(v, list) else [str(v)] for key, v in chosen.items() if v}
