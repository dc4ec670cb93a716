"""The transport over the system's ssh: one master process a host, so that it logs in only once."""

from __future__ import annotations

import os
import re
import shlex
import socket
import time
from typing import TYPE_CHECKING
from weakref import WeakSet

from condortop.remote.errors import SourceError, last_line, printable
from condortop.remote.transports.child import Child, ChildChannel
from condortop.remote.transports.ssh import failures
from condortop.remote.transports.ssh.askpass import AskingChild
from condortop.remote.transports.ssh.known_hosts import KnownHost, new_key_policy
from condortop.remote.transports.ssh.login import LOGIN_SECONDS, Login
from condortop.remote.transports.ssh.settings import Settings

if TYPE_CHECKING:
    from paramiko import SFTPClient

_FORCED = {
    "ClearAllForwardings": "yes",
    "ControlMaster": "yes",
    "ControlPersist": "no",
    "ForwardAgent": "no",
    "ForwardX11": "no",
    "LogLevel": "INFO",
    "NoHostAuthenticationForLocalhost": "no",
    "PermitLocalCommand": "no",
    "Tunnel": "no",
}
# An older ssh would reject these, so they are given only if `ssh -G` printed them.
_FORCED_IF_KNOWN = {
    "ForkAfterAuthentication": "no",
    "RemoteCommand": "none",
    # Only this shows the line with which a server turns us away.
    "LogVerbose": "kex.c:kex_exchange_identification():*",
}
_VERBOSE = re.compile(r"^debug\d: .*\n|^[\w-]+\.c:\w+\(\):\d+[^:]*: ", re.MULTILINE)
"""What LogVerbose adds: debug lines, and a place in ssh's source before every other line."""
_HANDSHAKE_BROKE = re.compile(r"^(?:kex_exchange_identification|banner exchange|read:|Connection closed by)", re.M)


class _SftpStream:
    """As much of a paramiko channel as SFTPClient uses."""

    def __init__(self, child: Child) -> None:
        self.recv, self.send, self.settimeout = child.socket.recv, child.socket.send, child.socket.settimeout
        self.close = child.close

    def get_name(self) -> str:
        return "ssh"


class SystemConnection:
    transport = "ssh"

    def __init__(self, settings: Settings, control: str, master: AskingChild | None = None) -> None:
        self._settings = settings
        self._control = control
        self._master = master
        self._children: WeakSet[Child] = WeakSet()
        self.closed = False

    def start(self, command: str) -> ChildChannel:
        return ChildChannel(self._spawn(self._client(command=command)))

    def refusal(self, status: int | None, complaint: str) -> None:
        """A host that let us in but started no Python may still have SFTP."""

    def sftp(self) -> SFTPClient:
        from paramiko import SFTPClient, SFTPError, SSHException

        stream = _SftpStream(self._spawn(self._client("-s", command="sftp")))
        stream.settimeout(self._settings.timeout)
        try:
            return SFTPClient(stream)  # type: ignore[arg-type]
        except (OSError, SFTPError, SSHException) as error:
            stream.close()
            lost = isinstance(error, TimeoutError) or not self.alive()
            raise (failures.link_lost() if lost else failures.no_sftp()) from None

    def tunnel_command(self, settings: Settings) -> list[str]:
        """A command whose input and output reach another host's sshd through this one."""
        return self._client("-W", f"[{settings.hostname}]:{settings.port}")

    def alive(self) -> bool:
        return not self.closed and _listening(self._control)

    def close(self) -> None:
        self.closed = True
        for child in list(self._children):
            child.close()
        if self._master:
            self._master.close()

    def _client(self, *options: str, command: str = "") -> list[str]:
        # No ssh_config, so none of its commands or forwardings. Should the master be gone,
        # the ProxyCommand keeps ssh from making a connection of its own.
        fixed = ["ssh", "-F", os.devnull, "-T", "-S", _escaped(self._control), "-oProxyCommand=false"]
        return [*fixed, *options, "--", self._settings.target.host, *([command] if command else [])]

    def _spawn(self, command: list[str]) -> Child:
        if not self.alive():
            raise failures.link_lost()
        try:
            child = Child(command)
        except OSError as error:
            raise SourceError(f"Cannot run ssh ({error.strerror}); check this machine's limits.", retry=True) from None
        self._children.add(child)
        return child


def borrow_master(settings: Settings) -> SystemConnection | None:
    """The user's own ControlMaster for the host, if one is running."""
    control = settings.get("controlpath")
    return SystemConnection(settings, control) if control and _listening(control) else None


def log_in(login: Login, passphrases: dict[str, str], tunnel: list[str] | None, is_jump: bool) -> SystemConnection:
    settings = login.settings
    master = AskingChild(login, passphrases)
    control = f"{master.folder}/control"
    options = [f"-o{keyword}={value}" for keyword, value in _options(login, tunnel, is_jump).items()]
    try:
        child = master.spawn(
            ["ssh", "-N", "-T", "-S", _escaped(control), *options, *settings.arguments, "--", settings.target.host]
        )
        with login.limit(settings.timeout + LOGIN_SECONDS, child.close):
            # ssh makes its control socket once it is logged in.
            while not os.path.exists(control):
                if not child.running():
                    raise login.failure or _explain(child.outcome()[1], login)
                time.sleep(0.01)
    except BaseException:
        master.close()
        raise
    master.logged_in()
    return SystemConnection(settings, control, master)


def _options(login: Login, tunnel: list[str] | None, is_jump: bool) -> dict[str, str]:
    settings = login.settings
    options = _FORCED | {key: value for key, value in _FORCED_IF_KNOWN.items() if key.lower() in settings.values}
    options["StrictHostKeyChecking"] = new_key_policy(settings)
    # ssh's own clock would run on while a ProxyCommand asks a question.
    options["ConnectTimeout"] = "0" if settings.get("proxycommand") else str(settings.timeout)
    if not login.can_ask:
        options["BatchMode"] = "yes"
    if tunnel:
        options["ProxyCommand"] = _escaped(shlex.join(tunnel))
    if is_jump:  # no probe's heartbeat watches over it
        options |= {"ServerAliveInterval": "2", "ServerAliveCountMax": "2"}
    return options


def _explain(errors: str, login: Login) -> SourceError:
    settings = login.settings
    if refusal := failures.turned_away(errors):
        return refusal
    errors = _VERBOSE.sub("", errors)
    if "Bad server host key: Invalid key length" in errors:
        return failures.host_key_too_short("is shorter than RequiredRSASize")
    if "REVOKED HOST KEY" in errors or "revoked by file" in errors:
        return failures.key_revoked()
    if "HOST IDENTIFICATION HAS CHANGED" in errors:
        return failures.key_changed(KnownHost(settings).name)
    if "Host key verification failed" in errors:
        return failures.key_unknown(settings.target.trusted)
    if denied := re.search(r"Permission denied \((.*)\)", errors):
        if not login.can_ask and re.search("password|keyboard-interactive", denied[1]):
            return failures.cannot_ask("a password or passphrase")
        return failures.refused(settings.user, denied[1], _keys_left_out(errors))
    if offer := re.search("no matching .*", errors):
        return SourceError(f"No algorithm in common ({last_line(offer[0])}); allow one in ssh_config.")
    if login.asked or "Too many authentication failures" in errors:
        return failures.hung_up()
    # A tunnel or ProxyCommand gives its reason first; ssh then only says that the connection closed.
    cause = re.search("open failed: .*", errors)
    return failures.unreachable(cause[0] if cause else _HANDSHAKE_BROKE.split(errors)[0] or errors)


def _keys_left_out(errors: str) -> list[str]:
    too_open = re.findall(r"Permissions \d+ for '(.*)' are too open", errors)
    too_short = dict.fromkeys(re.findall(r'load \w+ "(.*)": Invalid key length', errors))
    sentences = [f"The key {path} is shorter than RequiredRSASize." for path in too_short]
    return [printable(sentence) for sentence in [*map(failures.key_too_open, too_open), *sentences]]


def _escaped(text: str) -> str:
    return text.replace("%", "%%")


def _listening(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as sock:
        sock.settimeout(1)
        return sock.connect_ex(path) == 0
