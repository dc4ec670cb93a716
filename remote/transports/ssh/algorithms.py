"""Which algorithms ssh_config allows."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase

from condortop.remote.transports.ssh.settings import Settings

_OFF_BY_DEFAULT = "*-cbc,hmac-md5*,hmac-sha1-96,diffie-hellman-*-sha1,ssh-rsa,ssh-dss"
"""What OpenSSH leaves out unless it is asked for (myproposal.h)."""
_OLD_NAMES = {"pubkeyacceptedalgorithms": "pubkeyacceptedkeytypes"}
_SIGNATURES = {"ssh-rsa": ("rsa-sha2-512", "rsa-sha2-256", "ssh-rsa")}
_SMALLEST_RSA = 1024


def allowed(settings: Settings, keyword: str, names: Iterable[str]) -> list[str]:
    """`ssh -G` gives the whole list. Without it, the list may be missing, or only a change to the default."""
    listed = settings.get(keyword) or settings.get(_OLD_NAMES.get(keyword, ""), "+")
    change, patterns = listed[0], listed[1:]
    if change in "+^":
        return [name for name in names if _is_in(name, patterns) or not _is_in(name, _OFF_BY_DEFAULT)]
    if change == "-":
        return [name for name in names if not _is_in(name, f"{patterns},{_OFF_BY_DEFAULT}")]
    return [name for name in names if _is_in(name, listed)]


def may_sign_with(settings: Settings, key_type: str) -> bool:
    return bool(allowed(settings, "pubkeyacceptedalgorithms", _SIGNATURES.get(key_type, [key_type])))


def key_type_of(algorithm: str) -> str:
    return "ssh-rsa" if algorithm in _SIGNATURES["ssh-rsa"] else algorithm


def too_short(settings: Settings, key_type: str, bits: int) -> str | None:
    """What is wrong with the size of a user's or a host's key. RHEL 9.0 calls the option RSAMinSize."""
    required = max(int(settings.get("requiredrsasize") or settings.get("rsaminsize", "0")), _SMALLEST_RSA)
    if key_type == "ssh-rsa" and bits < required:
        return f"has {bits} bits, and RequiredRSASize is {required}"
    return None


def _is_in(name: str, patterns: str) -> bool:
    """Most patterns are plain names, and fnmatch would compile each of those too."""
    listed = patterns.split(",")
    return name in listed or any(fnmatchcase(name, pattern) for pattern in listed if "*" in pattern or "?" in pattern)
