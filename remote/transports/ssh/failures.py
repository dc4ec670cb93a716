"""The words for a failed login, the same on both transports."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from condortop.remote.errors import HostKeyUnknown, SourceError, last_line, printable


class NeedsSystemSsh(SourceError):
    """paramiko cannot serve this host, but the system's ssh may."""

    def __init__(self, what: str) -> None:
        super().__init__(f"paramiko cannot handle {what}", "install OpenSSH's client and use --transport ssh.")


def unreachable(reason: object) -> SourceError:
    said = last_line(str(reason)) or "connection closed"
    return SourceError(f"Cannot connect ({said})", "check the name, the network and that sshd is running.", retry=True)


def timed_out() -> SourceError:
    return unreachable("timed out")


def link_lost() -> SourceError:
    return SourceError("The connection was lost", "connect again.", retry=True)


def no_sftp() -> SourceError:
    return SourceError("SFTP did not start", "enable `Subsystem sftp` there, and keep shell start-up files silent.")


def refused(user: str, methods: str, left_out: Sequence[str] = ()) -> SourceError:
    """`left_out` has a sentence for each key that was not offered."""
    refusal = f"Login as {user} was refused (the server takes {printable(methods)})"
    if left_out:
        return SourceError(f"{refusal}. {' '.join(left_out)}")
    return SourceError(refusal, "check the user name and password, or load the right key with ssh-add.")


def key_too_open(path: str) -> str:
    return f"The key {path} is not used, because others can read it; run `chmod 600 {shlex.quote(path)}`."


def turned_away(greeting: str) -> SourceError | None:
    """Explains what sshd sends in place of its version when it drops a connection (drop_connection in sshd.c)."""
    if "Not allowed at this time" in greeting:
        return SourceError(
            "Its sshd is turning this machine away. That is PerSourcePenalties after failed logins from this address, "
            "or MaxStartups. A penalty lasts up to 10 minutes by default; PerSourcePenaltyExemptList prevents it.",
            retry=True,
        )
    if "Exceeded MaxStartups" in greeting:
        return SourceError("Its sshd has too many logins under way", "wait, or raise MaxStartups there.", retry=True)
    return None


def host_key_too_short(fault: str) -> SourceError:
    return SourceError(f"Its RSA host key {fault}", "give the host a longer key.")


def hung_up() -> SourceError:
    return SourceError(
        "The server hung up during login", "answer sooner, or offer fewer keys with IdentityFile and IdentitiesOnly."
    )


def cancelled() -> SourceError:
    return SourceError("Login was cancelled", "connect again to be asked again.")


def cannot_ask(what: str) -> SourceError:
    return SourceError(
        f"Login needs an answer ({last_line(what).rstrip(':')}) and there is no way to ask",
        "run in a terminal without BatchMode, or load a key with ssh-add.",
    )


def key_unknown(trusted: bool) -> SourceError:
    if not trusted:
        return HostKeyUnknown("Its host key is not in known_hosts", "connect to it by name to see the key.")
    return SourceError("Its host key is unknown and was not accepted", "check the key and add it to known_hosts.")


def key_changed(name: str) -> SourceError:
    return SourceError(
        "Its host key has changed, which may be an attack",
        f"if the host was reinstalled, remove the old key with `ssh-keygen -R '{name}'`.",
    )


def key_revoked() -> SourceError:
    return SourceError("Its host key is revoked", "the host needs a new key.")
