"""What paramiko lacks, as far as it shows before connecting."""

from __future__ import annotations

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from condortop.remote.ssh.settings import Settings

_ONLY_IN_SSH = (
    "BindAddress",
    "BindInterface",
    "CertificateFile",
    "HostbasedAuthentication",
    "KnownHostsCommand",
    "PKCS11Provider",
    "ProxyUseFdpass",
    "RevokedHostKeys",
    "VerifyHostKeyDNS",
)


def beyond_paramiko(settings: Settings) -> str | None:
    for keyword in _ONLY_IN_SSH:
        if settings.enabled(keyword.lower()):
            return keyword
    for path in settings.files("identityfile"):
        if os.path.exists(f"{path}-cert.pub"):
            return "user certificates"
        with suppress(OSError):
            if Path(f"{path}.pub").read_bytes().startswith(b"sk-"):
                return "security keys"
    for keyword in "pubkeyacceptedalgorithms", "pubkeyacceptedkeytypes":  # its new name and its old
        if settings.get(keyword).startswith("ssh-rsa"):
            return "SHA-1 signatures"
    if settings.enabled("gssapikeyexchange") and has_kerberos_ticket():
        return "Kerberos"
    return None


def has_kerberos_ticket() -> bool:
    if not shutil.which("klist"):
        return False
    with suppress(subprocess.TimeoutExpired):
        return not subprocess.run(["klist", "-s"], stdin=subprocess.DEVNULL, capture_output=True, timeout=5).returncode
    return False
