"""The transport over paramiko."""

from __future__ import annotations

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import paramiko
from paramiko.packet import Packetizer
from paramiko.ssh_exception import IncompatiblePeer

from condortop.remote.errors import SourceError, last_line
from condortop.remote.transports.ssh import failures
from condortop.remote.transports.ssh.algorithms import allowed, key_type_of, too_short
from condortop.remote.transports.ssh.auth import authenticate
from condortop.remote.transports.ssh.carrier import Carrier
from condortop.remote.transports.ssh.channel import BROKEN, ParamikoChannel, close_channel
from condortop.remote.transports.ssh.known_hosts import KnownHost
from condortop.remote.transports.ssh.login import LOGIN_SECONDS, Login
from condortop.remote.transports.ssh.settings import Settings

_IDLE_SECONDS = 60
"""How long an idle connection's thread sleeps. paramiko's own 0.1 s costs 8% of a core at 200 hosts."""
_PING_SECONDS = 5

# Otherwise Python prints paramiko's tracebacks to stderr, over the screen.
logging.getLogger("paramiko").addHandler(logging.NullHandler())
logging.getLogger("paramiko").propagate = False


class _Packetizer(Packetizer):
    greeting = ""
    """The last line that the server sent before any packet: its version, or why it turns us away."""

    def readline(self, timeout: float) -> str:
        self.greeting = super().readline(timeout)
        return self.greeting


class _Transport(paramiko.Transport):
    packetizer: _Packetizer
    dismissed = False
    """Whether the server sent a disconnect message, which paramiko only logs."""

    def run(self) -> None:
        # Closing a tunnel whose jump host has gone raises here, and Python would print that over the screen.
        with suppress(*BROKEN):
            super().run()

    def forget_login(self) -> None:
        """paramiko would keep the user's key, and all else that it logged in with, as long as the connection."""
        self.auth_handler = self.completion_event = None

    def _parse_disconnect(self, message: paramiko.Message) -> None:
        self.dismissed = self.initial_kex_done


class ParamikoConnection:
    transport = "paramiko"

    def __init__(self, settings: Settings, carrier: Carrier) -> None:
        self._timeout = settings.timeout
        self._carrier = carrier
        self.closed = False
        self._session = _Transport(carrier.stream, packetizer_class=_Packetizer)
        self._pinging = threading.Lock()
        self._answered = time.monotonic()
        carrier.stream.settimeout(_IDLE_SECONDS)

    def log_in(self, login: Login, known: KnownHost, unlocked: dict[Path, paramiko.PKey], can_defer: bool) -> None:
        settings, session = login.settings, self._session
        # The login keeps the time, as paramiko's clocks would run on during a question.
        session.banner_timeout = session.handshake_timeout = threading.TIMEOUT_MAX / 2
        session.auth_timeout = math.inf
        try:
            self._choose_algorithms(settings, known)
            with login.limit(self._timeout, self.close):
                session.start_client()
            key = session.get_remote_server_key()
            if fault := too_short(settings, key.get_name(), key.get_bits()):
                raise failures.host_key_too_short(fault)
            known.check_address(self._carrier.address, key.get_base64())
            known.verify(key.get_name(), key.get_base64(), login)
            with login.limit(LOGIN_SECONDS, self.close):
                authenticate(session, login, unlocked, can_defer)
        except (SourceError, *BROKEN) as error:
            self.close()
            raise login.failure or self._explain(error, login) from None
        session.forget_login()

    def _choose_algorithms(self, settings: Settings, known: KnownHost) -> None:
        session = self._session
        options = session.get_security_options()
        options.ciphers = allowed(settings, "ciphers", options.ciphers)
        options.digests = allowed(settings, "macs", options.digests)
        options.kex = allowed(settings, "kexalgorithms", options.kex)
        signatures = allowed(settings, "pubkeyacceptedalgorithms", session.preferred_pubkeys)
        session.disabled_algorithms = {"pubkeys": set(session.preferred_pubkeys) - set(signatures)}
        types = allowed(settings, "hostkeyalgorithms", options.key_types)
        # Ask for a type that is known, or a host with several keys would look changed.
        wanted = [name for name in types if key_type_of(name) in known.kinds]
        options.key_types = wanted + [name for name in types if name not in wanted]

    def _explain(self, error: Exception, login: Login) -> SourceError:
        if isinstance(error, SourceError):
            return error
        if refusal := failures.turned_away(self._session.packetizer.greeting):
            return refusal
        if isinstance(error, IncompatiblePeer) or "Unable to agree" in str(error):
            return failures.NeedsSystemSsh("this server's algorithms")
        if "cannot be used for signing" in str(error):
            return failures.NeedsSystemSsh("an agent that refuses to sign")
        # A server that gives up on a login sends a disconnect message. A broken network sends nothing.
        if login.asked or self._session.dismissed:
            return failures.hung_up()
        complaint = self._carrier.complaint()
        if "Permission denied (" in complaint or "Host key verification failed" in complaint:
            return SourceError(f"The ProxyCommand could not log in ({last_line(complaint)}); try it alone.")
        return failures.unreachable(complaint or error)

    def start(self, command: str) -> ParamikoChannel:
        refusal = SourceError("The server refuses to run a command; check MaxSessions and the account's limits.")
        with self._request(refusal):
            channel = self._session.open_session()
            running = ParamikoChannel(channel)
            channel.exec_command(command)
        return running

    def refusal(self, status: int | None, complaint: str) -> None:
        """A host that let us in but started no Python may still have SFTP."""

    def sftp(self) -> paramiko.SFTPClient:
        with self._request(failures.no_sftp()):
            channel = self._session.open_session()
            channel.settimeout(self._timeout)
            channel.invoke_subsystem("sftp")
            return paramiko.SFTPClient(channel)

    def tunnel(self, settings: Settings) -> Carrier:
        """A stream to another host's sshd through this one."""
        address = settings.hostname, settings.port
        try:
            channel = self._session.open_channel("direct-tcpip", address, ("127.0.0.1", 0), timeout=settings.timeout)
        except BROKEN as error:
            reason = error.text if isinstance(error, paramiko.ChannelException) else error
            raise failures.unreachable(f"the jump host says: {reason}") from None
        return Carrier(channel, lambda: close_channel(channel))

    def alive(self) -> bool:
        """Asks the server, unless it has just answered. A frozen connection is closed."""
        with self._pinging:
            if time.monotonic() - self._answered > 1:
                with suppress(*BROKEN), self._limit(_PING_SECONDS):
                    self._session.global_request("keepalive@openssh.com")
                self._answered = time.monotonic()
        return self._session.is_active()

    def close(self) -> None:
        self.closed = True
        self._carrier.close()
        with suppress(*BROKEN):
            self._session.close()

    @contextmanager
    def _request(self, refusal: SourceError) -> Iterator[None]:
        try:
            with self._limit(self._timeout):
                yield
        except (paramiko.SFTPError, *BROKEN) as error:
            lost = isinstance(error, TimeoutError) or not self._session.is_active()
            raise (failures.link_lost() if lost else refusal) from None

    @contextmanager
    def _limit(self, seconds: float) -> Iterator[None]:
        """paramiko waits for ever for the answer to a request."""
        timer = threading.Timer(seconds, self.close)
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
