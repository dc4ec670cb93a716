"""The user's keys for paramiko: those of the agent, and files, each decrypted once."""

from __future__ import annotations

import io
import os
import socket
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from paramiko import ECDSAKey, Ed25519Key, PKey, RSAKey, SSHException
from paramiko.agent import AgentKey, AgentSSH

from condortop.remote.errors import SourceError
from condortop.remote.transports.ssh import algorithms, failures
from condortop.remote.transports.ssh.login import LOGIN_SECONDS, Login
from condortop.remote.transports.ssh.settings import Settings

_PASSPHRASE_TRIES = 3
_PLAIN_TYPES = {"ssh-ed25519", "ssh-rsa", "ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521"}


class Keys:
    """The keys for one host. `unlocked` is shared by all hosts."""

    def __init__(self, settings: Settings, agent: tuple[AgentKey, ...], unlocked: dict[Path, PKey]) -> None:
        self._settings, self._unlocked = settings, unlocked
        self.ready: list[PKey] = []
        """Those that need no question, in the order that ssh would offer them."""
        self.locked: list[Path] = []
        self.left_out: list[str] = []
        """A sentence for each key that ssh would not offer either."""
        self.beyond_paramiko = False
        """Whether there are others, which only the system's ssh can use."""
        if not settings.enabled("pubkeyauthentication", default=True):
            return
        held = {key.blob: key for key in agent}
        from_files = []
        for path in settings.files("identityfile"):
            if listed := held.pop(_public_half(path), None):
                self._add_from_agent(listed)
            elif key := unlocked.get(path) or self._read(path):
                held.pop(key.asbytes(), None)
                if self._may_offer_file(key, path):
                    from_files.append(key)
        if not settings.enabled("identitiesonly"):
            for other in held.values():
                self._add_from_agent(other)
        self.ready += from_files

    def unlock(self, path: Path, login: Login) -> PKey | None:
        """None if the user chooses to go on without it."""
        with login.turn():
            for _ in range(_PASSPHRASE_TRIES):
                if path in self._unlocked or not (passphrase := login.ask_passphrase(str(path))):
                    break
                with suppress(ValueError):
                    self._unlocked[path] = _load(path, passphrase.encode())
            else:
                if path not in self._unlocked:
                    raise SourceError(f"The passphrase for {path} was wrong; connect again, or use ssh-add.")
        key = self._unlocked.get(path)
        return key if key and self._may_offer_file(key, path) else None

    def _may_offer_file(self, key: PKey, path: Path) -> bool:
        if _public_half(path) not in (b"", key.asbytes()):
            self.left_out.append(f"The key {path} does not match {path}.pub.")
            return False
        return self._may_offer(key, f"The key {path}")

    def _may_offer(self, key: PKey, subject: str) -> bool:
        fault = algorithms.too_short(self._settings, key.get_name(), key.get_bits())
        if not algorithms.may_sign_with(self._settings, key.get_name()):
            fault = f"is of type {key.get_name()}, which PubkeyAcceptedAlgorithms does not allow"
        if fault:
            self.left_out.append(f"{subject} {fault}.")
        return not fault

    def _add_from_agent(self, key: AgentKey) -> None:
        if key.name not in _PLAIN_TYPES:
            self.beyond_paramiko = True
        elif self._may_offer(key, "A key in the agent"):
            self.ready.append(key)

    def _read(self, path: Path) -> PKey | None:
        try:
            status = path.stat()
            if path.suffix != ".pub" and status.st_uid == os.getuid() and status.st_mode & 0o077:
                self.left_out.append(failures.key_too_open(str(path)))
                return None
            return _load(path, None)
        except TypeError:  # how cryptography says that it is encrypted
            self.locked.append(path)
        except (ValueError, UnsupportedAlgorithm):
            self.beyond_paramiko |= path.suffix != ".pub"
        except OSError:
            pass
        return None


@contextmanager
def agent_keys(settings: Settings) -> Iterator[tuple[AgentKey, ...]]:
    """paramiko's own Agent knows only $SSH_AUTH_SOCK, not IdentityAgent."""
    name = settings.values.get("identityagent", ["SSH_AUTH_SOCK"])[0]
    address = os.environ.get(name, "") if name == "SSH_AUTH_SOCK" else str(settings.path(name))
    agent = AgentSSH()
    with socket.socket(socket.AF_UNIX) as sock:
        sock.settimeout(LOGIN_SECONDS)
        if address and name != "none":
            with suppress(OSError, SSHException):
                sock.connect(address)
                agent._connect(sock)  # type: ignore[attr-defined]
        yield agent.get_keys()


def _public_half(path: Path) -> bytes:
    with suppress(OSError, ValueError, IndexError):
        return b64decode(Path(f"{str(path).removesuffix('.pub')}.pub").read_text().split()[1])
    return b""


def _load(path: Path, passphrase: bytes | None) -> PKey:
    """PKey.from_path decrypts twice, and tests an RSA key's primes twice, which takes longer than the login."""
    data = path.read_bytes()
    load = serialization.load_ssh_private_key if b"BEGIN OPENSSH" in data else serialization.load_pem_private_key
    key = load(data, passphrase, unsafe_skip_rsa_key_validation=True)
    if isinstance(key, rsa.RSAPrivateKey):
        return RSAKey(key=key)
    if isinstance(key, ec.EllipticCurvePrivateKey):
        return ECDSAKey(vals=(key, key.public_key()))
    if isinstance(key, ed25519.Ed25519PrivateKey):
        text = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
        )
        return Ed25519Key(file_obj=io.StringIO(text.decode()))
    raise UnsupportedAlgorithm(type(key).__name__)
