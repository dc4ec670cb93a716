"""From what the user typed, or wrote in a host list, to paths that exist and URLs."""

from __future__ import annotations

import os
import re

from condortop.core.sources.stores.opensearch import SCHEMES
from condortop.parsers.errors import UsageError
from condortop.parsers.logs.identify import LOG_NAME
from condortop.parsers.user_input import host_list, ranges

_HOST = r"(?:(?P<user>[\w.\\$][\w.\\@$-]*)@)?(?P<host>\w[\w.-]*|\[[0-9a-fA-F:.]+\])"
SSH_URL = re.compile(rf"ssh://{_HOST}(?::(?P<port>[0-9]{{1,5}}))?(?P<folder>/.*)?", re.A)
_PLAIN = re.compile(rf"{_HOST}(?::(?P<folder>(?:/|[A-Za-z]:[/\\]).*))?", re.A)
_ANY_URL = re.compile(r"[a-z+]{3,20}://")
_CONTAINER = ("podman://", "docker://", "kubectl://")
_LIKE_A_PATH = re.compile(r"^[.~]|/|\.(?:log|txt|eml|gz|tgz|xz|tar|zip|old)$", re.I)
_LONGEST = 4096


def is_url(source: str) -> bool:
    return bool(_ANY_URL.match(source))


def resolve(text: str, folder: str = "") -> list[str]:
    """`folder` is that of the host list which holds the text. Relative paths start there."""
    if text == "-" or _is_path(text, folder):
        return [_path(text, folder)]
    if text.startswith(SCHEMES):  # its commas divide indices
        from condortop.core.sources.stores.opensearch.settings import address

        address(text)
        return [text]
    if len(text) > _LONGEST and "," not in text:
        raise UsageError(f"{text[:40]!r}... is too long to be a path or a host")
    sources: list[str] = []
    for part in host_list.split(text) or [text]:
        names = ranges.expand(part)
        # ep[1-9] names hosts, even if a folder here happens to be called ep2.
        if all(_is_path(name, folder) for name in names):
            sources += [_path(name, folder) for name in names]
        else:
            sources += [_url(name) for name in names if not (_looks_like_a_path(name) and _is_path(name, folder))]
        ranges.check_count(len(sources))
    return sources


def _looks_like_a_path(name: str) -> bool:
    return not is_url(name) and bool(_LIKE_A_PATH.search(name.partition(":")[0]) or LOG_NAME.fullmatch(name))


def _path(name: str, folder: str) -> str:
    return name if os.path.lexists(name) and not folder else os.path.join(folder, os.path.expanduser(name))


def _is_path(name: str, folder: str) -> bool:
    """In a host list, a folder that happens to bear a host's name does not make the host a path."""
    if is_url(name) or (folder and not _looks_like_a_path(name)):
        return False
    return os.path.lexists(_path(name, folder))


def _url(name: str) -> str:
    if name.startswith(_CONTAINER):
        from condortop.core.sources import containers

        containers.parse(name)  # so that a mistake is reported with its line of the host list
        return name
    if _looks_like_a_path(name):
        hint = f"for a host of that name, write ssh://{name}" if _PLAIN.fullmatch(name) else "check the path"
        raise UsageError(f"there is no file or folder {name}; {hint}")
    if (url := SSH_URL.fullmatch(name)) and 0 < int(url["port"] or 22) < 65536:
        return name
    plain = None if is_url(name) else _PLAIN.fullmatch(name)
    if not plain:
        raise UsageError(f"{name!r} is not a path or a host; write [user@]host[:/log/dir] or ssh://host:port")
    user = f"{plain['user']}@" if plain["user"] else ""
    logs = (plain["folder"] or "").replace("\\", "/")
    is_on_a_drive = logs[1:2] == ":"
    return f"ssh://{user}{plain['host']}{'/' + logs if is_on_a_drive else logs}"


def read_host_list(path: str) -> list[str]:
    try:
        with open(path, "rb") as file:
            entries = host_list.entries(file.read(host_list.LARGEST_LIST + 1))
    except OSError as error:
        raise UsageError(f"cannot read the host list {path}: {error.strerror}") from None
    except UsageError as error:
        raise UsageError(f"the host list {path} {error}") from None
    sources: dict[str, None] = {}
    for number, entry in entries:
        try:
            sources.update(dict.fromkeys(resolve(entry, os.path.dirname(path) or ".")))
            ranges.check_count(len(sources))
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    if not sources:
        raise UsageError(f"the host list {path} names no host; write one host a line")
    return list(sources)
