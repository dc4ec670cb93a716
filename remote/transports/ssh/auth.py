"""Authentication over paramiko: keys, then questions, for as many steps as the server demands."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from paramiko import AuthenticationException, BadAuthenticationType, PKey, Transport

from condortop.remote.transports.ssh import failures
from condortop.remote.transports.ssh.algorithms import key_type_of
from condortop.remote.transports.ssh.choice import has_kerberos_ticket
from condortop.remote.transports.ssh.keys import Keys, agent_keys
from condortop.remote.transports.ssh.login import Login

_Try = Callable[[], list[str]]
_METHODS = "publickey,keyboard-interactive,password"
_FEW_KEYS = 3


def authenticate(transport: Transport, login: Login, unlocked: dict[Path, PKey], can_defer: bool) -> None:
    """With `can_defer`, raises NeedsSystemSsh rather than ask a question that ssh might not need to."""
    with agent_keys(login.settings) as agent:
        _Authentication(transport, login, Keys(login.settings, agent, unlocked), can_defer).run()


class _Authentication:
    def __init__(self, transport: Transport, login: Login, keys: Keys, can_defer: bool) -> None:
        self._transport = transport
        self._login = login
        self._settings = login.settings
        self._user = login.settings.user
        self._keys = keys
        self._can_defer = can_defer
        self._has_tried = False
        self._offered: list[str] | None = None
        """The methods that the server will go on with, once it has said."""

    def run(self) -> None:
        tries = {
            "publickey": self._by_key(),
            "keyboard-interactive": self._by_dialogue(),
            "password": self._by_password(),
        }
        order = [name for name in self._settings.get("preferredauthentications", _METHODS).split(",") if name in tries]
        # Asking for the methods costs two round trips, so first try the keys at hand. With many keys
        # ask first, for asking later counts against the server's MaxAuthTries.
        if order[:1] == ["publickey"] and len(self._keys.ready) <= _FEW_KEYS:
            while self._keys.ready and self._offered is None and not self._transport.is_authenticated():
                self._try(next(tries["publickey"]))
        if self._offered is None and not self._transport.is_authenticated():
            self._try(partial(self._transport.auth_none, self._user))
        while not self._transport.is_authenticated():
            self._require_openssh()
            offered = self._offered or []
            if not self._keys.ready or "publickey" not in offered or "publickey" not in order:
                self._defer_if_ssh_knows_more(offered)
            step = next((step for name in order if name in offered for step in tries[name]), None)
            if step is None:
                raise failures.refused(self._user, ",".join(offered), self._keys.left_out)
            self._try(step)

    def _try(self, step: _Try) -> None:
        if self._has_tried:
            self._require_openssh()
        self._has_tried = True
        try:
            self._offered = step()
        except BadAuthenticationType as error:
            self._offered = error.allowed_types
        except AuthenticationException:
            if not self._transport.is_active():
                raise

    def _require_openssh(self) -> None:
        """paramiko asks for the authentication service again before each try, and other servers may hang up at that."""
        if "OpenSSH" not in self._transport.remote_version:
            raise failures.NeedsSystemSsh("a login of several steps to a server that is not OpenSSH")

    def _defer_if_ssh_knows_more(self, offered: list[str]) -> None:
        if not self._can_defer:
            return
        if "publickey" in offered and self._keys.beyond_paramiko:
            raise failures.NeedsSystemSsh("one of your keys")
        if "gssapi-with-mic" in offered and self._settings.enabled("gssapiauthentication") and has_kerberos_ticket():
            raise failures.NeedsSystemSsh("Kerberos")
        self._can_defer = False

    def _by_key(self) -> Iterator[_Try]:
        while self._keys.ready:
            yield partial(self._sign_with, self._keys.ready.pop(0))
        for path in self._keys.locked:
            try:
                key = self._keys.unlock(path, self._login)
            except UnsupportedAlgorithm:
                raise failures.NeedsSystemSsh(f"the key {path}") from None
            if key:
                yield partial(self._sign_with, key)

    def _sign_with(self, key: PKey) -> list[str]:
        if key.get_name() not in map(key_type_of, self._transport.preferred_pubkeys):
            raise failures.NeedsSystemSsh("SHA-1 signatures")
        try:
            return self._transport.auth_publickey(self._user, key)
        except AuthenticationException:
            signatures = self._transport.server_extensions.get("server-sig-algs", b"")  # type: ignore[attr-defined]
            if key.get_name() == "ssh-rsa" and b"rsa-sha2" not in signatures:
                self._keys.beyond_paramiko = True  # the server may want SHA-1
            raise

    def _by_dialogue(self) -> Iterator[_Try]:
        questions = 0

        def answer(title: str, instructions: str, prompts: list[tuple[str, bool]]) -> list[str]:
            nonlocal questions
            questions += len(prompts)
            # Labelled as ssh does, so that a server cannot pass its question off as ours.
            label = f"({self._user}@{self._settings.target.host}) "
            return [
                self._login.ask(label + "\n".join(filter(None, [title, instructions, prompt])), secret=not echo)
                for prompt, echo in prompts
            ]

        for _ in self._rounds("kbdinteractiveauthentication"):
            yield partial(self._transport.auth_interactive, self._user, answer)
            if not questions:
                return

    def _by_password(self) -> Iterator[_Try]:
        for _ in self._rounds("passwordauthentication"):
            password = self._login.ask(f"{self._user}@{self._settings.target.host}'s password:", secret=True)
            yield partial(self._send_password, password)

    def _send_password(self, password: str) -> list[str]:
        try:
            return self._transport.auth_password(self._user, password, fallback=False)
        finally:
            if handler := self._transport.auth_handler:
                handler.password = None  # paramiko would keep it as long as the connection

    def _rounds(self, keyword: str) -> range:
        allowed = self._settings.enabled(keyword, default=True)
        return range(int(self._settings.get("numberofpasswordprompts", "3")) if allowed else 0)
