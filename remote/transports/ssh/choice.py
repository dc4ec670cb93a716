"""What paramiko lacks, as far as it shows before connecting."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from condortop.remote.transports.ssh.settings import Settings

_RESTRICTIONS = ("BindAddress", "BindInterface", "KnownHostsCommand", "RevokedHostKeys")
"""ssh may refuse a login because of these, so paramiko must not go ahead without them."""
_OTHER_WAYS_IN = ("CertificateFile", "HostbasedAuthentication", "PKCS11Provider", "ProxyUseFdpass", "VerifyHostKeyDNS")


def restriction(settings: Settings) -> str | None:
    """A setting that could make ssh refuse, and that paramiko cannot apply."""
    for keyword in _RESTRICTIONS:
        if settings.enabled(keyword.lower()):
            return keyword
    if set(re.findall("%(.?)", settings.get("proxycommand"))) - set("%hknpr"):
        return "a %-token in ProxyCommand"
    return None


def beyond_paramiko(settings: Settings) -> str | None:
    for keyword in _OTHER_WAYS_IN:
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
