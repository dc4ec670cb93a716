"""Looks up, checks and saves host keys. paramiko's reader knows neither wildcards nor markers."""

from __future__ import annotations

import hashlib
import hmac
import os
import re
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path

from condortop.remote.transports.ssh import failures
from condortop.remote.transports.ssh.algorithms import key_type_of
from condortop.remote.transports.ssh.login import Login
from condortop.remote.transports.ssh.settings import Settings

_ENTRY = re.compile(r"^[ \t]*(?:(@\S+)[ \t]+)?([^#@\s]\S*)[ \t]+(\S+)[ \t]+(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class KeyLine:
    marker: str
    kind: str
    key: str


class KnownHost:
    """What the known_hosts files say about one host."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bare_name = settings.get("hostkeyalias", settings.hostname).lower()
        plain = settings.port == 22 or settings.get("hostkeyalias")
        self.name = self._bare_name if plain else f"[{self._bare_name}]:{settings.port}"
        self._files = settings.file_list("userknownhostsfile") + settings.file_list("globalknownhostsfile")
        self._read()

    def _read(self) -> None:
        files = self._files
        self._own = _entries(files, self.name)
        self._all = self._own
        # Like ssh, take a key that is listed without the port, but do not hold a different one against the host.
        if self.name != self._bare_name and all(entry.marker for entry in self._own):
            self._all = self._own + _entries(files, self._bare_name)

    @property
    def kinds(self) -> set[str]:
        """The types of its known keys."""
        return {entry.kind for entry in self._all if not entry.marker}

    @property
    def has_authority(self) -> bool:
        return any(entry.marker == "@cert-authority" for entry in self._all)

    def check_address(self, address: str, key: str) -> None:
        """With CheckHostIP, ssh also looks the key up by IP address. If another is listed there, ssh must decide."""
        settings = self._settings
        if not (address and settings.enabled("checkhostip")) or ip_address(address).is_loopback:
            return
        name = address if settings.port == 22 else f"[{address}]:{settings.port}"
        listed = {entry.key for entry in _entries(self._files, name) if not entry.marker}
        if listed and key not in listed:
            raise failures.NeedsSystemSsh(f"a host key that differs from the one known for {address}")

    def verify(self, kind: str, key: str, login: Login) -> None:
        """Raises SourceError unless the key, in base64, is known or now accepted."""
        if self._knows(kind, key):
            return
        policy = new_key_policy(self._settings)
        if policy == "yes" or (policy == "ask" and not login.can_ask):
            raise failures.key_unknown(self._settings.target.trusted)
        if policy == "accept-new":
            self._save(kind, key)
            return
        with login.turn():
            self._read()  # another alias of the host may have been asked about meanwhile
            if self._knows(kind, key):
                return
            fingerprint = b64encode(hashlib.sha256(b64decode(key)).digest()).decode().rstrip("=")
            if not login.confirm(
                f"The authenticity of host '{self.name}' can't be established.\n"
                f"{kind} key fingerprint is SHA256:{fingerprint}.\n"
                "Are you sure you want to continue connecting (yes/no)?"
            ):
                raise failures.key_unknown(trusted=True)
            self._save(kind, key)

    def _knows(self, kind: str, key: str) -> bool:
        markers = {entry.marker for entry in self._all if (key_type_of(entry.kind), entry.key) == (kind, key)}
        if "@revoked" in markers:
            raise failures.key_revoked()
        if "" in markers:
            return True
        if any(not entry.marker for entry in self._own):
            raise failures.key_changed(self.name)
        return False

    def _save(self, kind: str, key: str) -> None:
        name = self.name
        if self._settings.enabled("hashknownhosts"):
            name = _hashed(name, os.urandom(20))
        for path in self._settings.file_list("userknownhostsfile")[:1]:
            # ssh too goes on when the file cannot be written.
            with suppress(OSError):
                path.parent.mkdir(mode=0o700, exist_ok=True)
                unfinished = path.exists() and path.read_bytes()[-1:] not in b"\n"
                with path.open("a") as file:
                    if unfinished:
                        file.write("\n")
                    file.write(f"{name} {kind} {key}\n")


def new_key_policy(settings: Settings) -> str:
    """StrictHostKeyChecking, but never `no`, with which ssh would go on past a changed key."""
    value = settings.get("stricthostkeychecking", "ask").lower()
    if value in ("yes", "true") or not settings.target.trusted:
        return "yes"
    return "accept-new" if value in ("accept-new", "no", "false", "off") else "ask"


class _File:
    """One known_hosts file, sorted so that looking up each of a thousand hosts is quick."""

    def __init__(self, text: str) -> None:
        self._by_name: dict[str, list[KeyLine]] = {}
        self._hashed: list[tuple[bytes, bytes, KeyLine]] = []
        self._patterns: list[tuple[str, KeyLine]] = []
        for marker, hosts, kind, key in _ENTRY.findall(text):
            entry = KeyLine(marker, kind, key)
            if hosts.startswith("|1|"):
                with suppress(ValueError):
                    salt, digest = map(b64decode, hosts.split("|")[2:])
                    self._hashed.append((salt, digest, entry))
            elif re.search(r"[*?!]", hosts):
                self._patterns.append((hosts, entry))
            else:
                for name in hosts.lower().split(","):
                    self._by_name.setdefault(name, []).append(entry)

    def entries(self, name: str) -> list[KeyLine]:
        found = list(self._by_name.get(name, ()))
        found += [entry for hosts, entry in self._patterns if _matches(hosts, name)]
        return found + [entry for salt, digest, entry in self._hashed if _digest(name, salt) == digest]


@lru_cache(maxsize=8)
def _parsed(path: Path, version: tuple[int, int]) -> _File:
    return _File(path.read_text(errors="replace"))


def _entries(files: list[Path], name: str) -> list[KeyLine]:
    found = []
    for path in files:
        with suppress(OSError):
            status = path.stat()
            found += _parsed(path, (status.st_ctime_ns, status.st_size)).entries(name)
    return found


def _matches(hosts: str, name: str) -> bool:
    hits = [pattern for pattern in hosts.lower().split(",") if _fits(pattern.removeprefix("!"), name)]
    return bool(hits) and not any(pattern.startswith("!") for pattern in hits)


def _fits(pattern: str, name: str) -> bool:
    if "*" in pattern or "?" in pattern:
        return fnmatchcase(name, pattern.replace("[", "[[]"))
    return pattern == name


def _digest(name: str, salt: bytes) -> bytes:
    return hmac.digest(salt, name.encode(), "sha1")


def _hashed(name: str, salt: bytes) -> str:
    return f"|1|{b64encode(salt).decode()}|{b64encode(_digest(name, salt)).decode()}"
