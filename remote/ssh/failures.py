"""The words for a failed login, the same on both transports."""

from __future__ import annotations

from condortop.remote.errors import HostKeyUnknown, SourceError


class NeedsSystemSsh(SourceError):
    """paramiko cannot serve this host, but the system's ssh may."""

    def __init__(self, what: str) -> None:
        super().__init__(f"paramiko cannot handle {what}; install OpenSSH's client and use --transport ssh.")


def printable(text: str) -> str:
    """A server's words without the control characters that would drive our terminal."""
    return "".join(c for c in text if c.isprintable() or c == "\n").strip()


def last_line(text: str) -> str:
    return printable(text).rpartition("\n")[2][:200].rstrip(".")


def unreachable(reason: object) -> SourceError:
    said = last_line(str(reason)) or "connection closed"
    return SourceError(f"Cannot connect ({said}); check the name, the network and that sshd is running.", retry=True)


def timed_out() -> SourceError:
    return unreachable("timed out")


def link_lost() -> SourceError:
    return SourceError("The connection was lost; connect again.", retry=True)


def no_sftp() -> SourceError:
    return SourceError("SFTP did not start; enable `Subsystem sftp` there, and keep shell start-up files silent.")


def refused(user: str, methods: str) -> SourceError:
    return SourceError(
        f"Login as {user} was refused (the server takes {printable(methods)}); "
        "check the user name and password, or load the right key with ssh-add."
    )


def hung_up() -> SourceError:
    return SourceError(
        "The server hung up during login; answer sooner, or offer fewer keys with IdentityFile and IdentitiesOnly."
    )


def cancelled() -> SourceError:
    return SourceError("Login was cancelled; connect again to be asked again.")


def cannot_ask(what: str) -> SourceError:
    return SourceError(
        f"Login needs an answer ({last_line(what).rstrip(':')}) and there is no way to ask; "
        "run in a terminal without BatchMode, or load a key with ssh-add."
    )


def key_unknown(trusted: bool) -> SourceError:
    if not trusted:
        return HostKeyUnknown("Its host key is not in known_hosts; connect to it by name to see the key.")
    return SourceError("Its host key is unknown and was not accepted; check the key and add it to known_hosts.")


def key_changed(name: str) -> SourceError:
    return SourceError(
        "Its host key has changed, which may be an attack; "
        f"if the host was reinstalled, remove the old key with `ssh-keygen -R '{name}'`."
    )


def key_revoked() -> SourceError:
    return SourceError("Its host key is revoked; the host needs a new key.")
