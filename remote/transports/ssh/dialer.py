"""Logs in to hosts as `ssh HOST` would, by paramiko or by the system's ssh."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from condortop.remote.errors import SourceError
from condortop.remote.transports.ssh import carrier, failures
from condortop.remote.transports.ssh.choice import beyond_paramiko, restriction
from condortop.remote.transports.ssh.connection import Prompter, Target
from condortop.remote.transports.ssh.gate import Gate
from condortop.remote.transports.ssh.jumps import Jump
from condortop.remote.transports.ssh.known_hosts import KnownHost
from condortop.remote.transports.ssh.loader import preload_paramiko
from condortop.remote.transports.ssh.login import Desk, Login
from condortop.remote.transports.ssh.settings import Settings, is_plain_name, parse_hop, resolve
from condortop.remote.transports.transport import Connection

if TYPE_CHECKING:
    from paramiko import PKey

    from condortop.remote.transports.ssh.builtin import ParamikoConnection
    from condortop.remote.transports.ssh.system import SystemConnection

    _Open = ParamikoConnection | SystemConnection

TRANSPORTS = ("auto", "paramiko", "ssh")
PER_SERVER = 8
"""sshd's default MaxStartups begins to drop handshakes at 10."""
OVERALL = 24
STALLED_SECONDS = 3
"""After this a handshake no longer keeps other hosts waiting."""
_MAX_HOPS = 8


class Dialer:
    """Thread-safe. `config` is as for `ssh -F`; without a `prompter`, a login that needs an answer fails."""

    def __init__(self, config: Path | None, transport: str = "auto", prompter: Prompter | None = None) -> None:
        if transport not in TRANSPORTS:
            raise ValueError(f"transport must be one of {TRANSPORTS}")
        self._config = config
        self._transport = transport
        self._has_ssh = shutil.which("ssh") is not None
        self._can_defer = transport == "auto" and self._has_ssh
        self._desk = Desk(prompter)
        self._unlocked: dict[Path, PKey] = {}
        self._passphrases: dict[str, str] = {}
        self._needs_ssh: set[Target] = set()
        self._overall = Gate(OVERALL, STALLED_SECONDS)
        self._gates: dict[object, Gate] = {}
        self._hops: dict[str, Settings] = {}
        self._jumps: dict[tuple[str, bool], Jump[_Open]] = {}
        self._connections: list[_Open] = []
        self._resolving_hop = threading.Lock()
        self._lock = threading.Lock()

    def connect(self, target: Target) -> Connection:
        """Returns once logged in. Raises SourceError."""
        if not target.trusted and not is_plain_name(target.host):
            raise SourceError("This is not a plain host name or address, so it is not connected to.")
        if self._transport == "ssh" and not self._has_ssh:
            raise SourceError("There is no ssh program here; install OpenSSH's client, or use --transport paramiko.")
        if self._transport != "ssh" and self._has_ssh:
            preload_paramiko()
        try:
            with self._overall.passage():
                settings = resolve(target, self._config)
            self._check_route(settings)
            return self._dial(settings, self._transport == "ssh", is_jump=False)
        except SourceError as error:
            if not error.retry:
                self._hops.clear()  # the user may now fix ssh_config
            raise
        except OSError as error:
            raise failures.unreachable(error.strerror or error) from None
        except ValueError as error:
            raise SourceError(f"The host name or one of its settings is not valid ({error}); correct it.") from None

    def close(self) -> None:
        """Ends every connection without waiting for any host, and breaks off logins under way."""
        with self._lock:
            self._desk.closed = True
            connections, self._connections = self._connections, []
        for connection in connections:
            connection.close()
        self._unlocked.clear()
        self._passphrases.clear()

    def _hop(self, chain: str) -> Settings:
        """The last host of a ProxyJump."""
        with self._resolving_hop:
            if not (settings := self._hops.get(chain)):
                earlier, _, last = chain.rpartition(",")
                settings = self._hops[chain] = resolve(parse_hop(last), self._config, earlier)
            return settings

    def _check_route(self, settings: Settings) -> None:
        for _ in range(_MAX_HOPS):
            if not (chain := settings.get("proxyjump")):
                return
            settings = self._hop(chain)
        raise SourceError("ProxyJump goes round in a loop; give the jump host `ProxyJump none` in ssh_config.")

    def _dial(self, settings: Settings, by_ssh: bool, is_jump: bool) -> _Open:
        known = KnownHost(settings)
        if not settings.target.trusted and not (known.kinds or known.has_authority):
            raise failures.key_unknown(trusted=False)
        if (by_ssh or self._can_defer) and settings.get("controlpath"):
            from condortop.remote.transports.ssh.system import borrow_master

            if borrowed := borrow_master(settings):
                return self._keep(borrowed)
        restricted = restriction(settings)
        lacking = restricted or known.has_authority or beyond_paramiko(settings)
        if self._can_defer and (lacking or settings.target in self._needs_ssh):
            by_ssh = True
        elif not by_ssh and restricted:
            raise failures.NeedsSystemSsh(restricted)
        elif not by_ssh and known.has_authority and not known.kinds:
            raise failures.NeedsSystemSsh("host certificates")
        try:
            return self._keep(self._follow_route(settings, known, by_ssh, is_jump))
        except failures.NeedsSystemSsh:
            if not self._can_defer:
                raise
            self._needs_ssh.add(settings.target)
            return self._dial(settings, True, is_jump)

    def _follow_route(self, settings: Settings, known: KnownHost, by_ssh: bool, is_jump: bool) -> _Open:
        jump = self._jump(settings, by_ssh)
        try:
            return self._log_in(settings, known, jump, by_ssh, is_jump)
        except SourceError as error:
            if not (error.retry and jump) or jump.alive():
                raise
        return self._log_in(settings, known, self._jump(settings, by_ssh), by_ssh, is_jump)

    def _jump(self, settings: Settings, by_ssh: bool) -> _Open | None:
        """The system's ssh can only go through a jump host that it has logged in to itself."""
        if not (chain := settings.get("proxyjump")):
            return None
        hop = self._hop(chain)
        jump = self._jumps.setdefault((chain, by_ssh), Jump())
        return jump.connection(hop.target.host, lambda: self._dial(hop, by_ssh, is_jump=True))

    def _log_in(self, settings: Settings, known: KnownHost, jump: _Open | None, by_ssh: bool, is_jump: bool) -> _Open:
        login = Login(settings, self._desk)
        with self._admission(settings):
            if self._desk.closed:
                raise failures.cancelled()
            try:
                if by_ssh:
                    from condortop.remote.transports.ssh import system

                    tunnel = jump.tunnel_command(settings) if isinstance(jump, system.SystemConnection) else None
                    return system.log_in(login, self._passphrases, tunnel, is_jump)
                stream = self._carrier(login, jump)
            except OSError as error:
                raise failures.unreachable(error.strerror or error) from None
            from condortop.remote.transports.ssh.builtin import ParamikoConnection

            connection = ParamikoConnection(settings, stream)
            connection.log_in(login, known, self._unlocked, self._can_defer)
            return connection

    def _carrier(self, login: Login, jump: _Open | None) -> carrier.Carrier:
        settings = login.settings
        if jump:
            from condortop.remote.transports.ssh.system import SystemConnection

            if isinstance(jump, SystemConnection):
                return carrier.through_command(jump.tunnel_command(settings), login, self._passphrases)
            return jump.tunnel(settings)
        if command := settings.get("proxycommand"):
            shell = [os.environ.get("SHELL") or "/bin/sh", "-c", f"exec {settings.expand(command)}"]
            return carrier.through_command(shell, login, self._passphrases)
        return carrier.direct(settings)

    @contextmanager
    def _admission(self, settings: Settings) -> Iterator[None]:
        """The narrowest gate comes first, so that those who queue for one server block no other."""
        chain, command = settings.get("proxyjump"), settings.get("proxycommand")
        gates = [self._gates.setdefault((chain, settings.hostname, settings.port), Gate(PER_SERVER))]
        if way := chain or command:
            gates.append(self._gates.setdefault(way, Gate(PER_SERVER, STALLED_SECONDS)))
        with ExitStack() as stack:
            for gate in [*gates, self._overall]:
                stack.enter_context(gate.passage())
            yield

    def _keep(self, connection: _Open) -> _Open:
        with self._lock:
            if not self._desk.closed:
                self._connections = [kept for kept in self._connections if not kept.closed] + [connection]
                return connection
        connection.close()
        raise failures.cancelled()
