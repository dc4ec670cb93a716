"""An Ansible inventory in INI form: its hosts, and how Ansible would log in to each."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass, field

from condortop.parsers.errors import UsageError
from condortop.parsers.user_input import ranges

_SECTION = re.compile(r"\[([A-Za-z_][\w.-]*)(?::(vars|children))?\]")
_HOST_WITH_VARIABLE = re.compile(r"\S+\s+ansible_\w+=")
_PORT = re.compile(r":(\d{1,5})$")
_LOGIN_VARIABLE = re.compile(r"ansible_(?:ssh_)?(host|user|port)")

Login = dict[str, str]
"""Any of `host`, `user` and `port`."""


@dataclass
class _Member:
    line: int
    login: Login = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)


def is_inventory(lines: list[str]) -> bool:
    return any(_SECTION.fullmatch(line) or _HOST_WITH_VARIABLE.match(line) for line in lines)


def entries(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Each host as an ssh:// URL, with the number of the line that first names it."""
    inventory = _Inventory()
    for number, line in lines:
        try:
            inventory.read(number, line)
        except (ValueError, UsageError) as error:
            raise UsageError(f"has a mistake in line {number}: {error}") from None
    return [(member.line, inventory.url(name)) for name, member in inventory.members.items()]


def _login(assignments: list[str]) -> Login:
    pairs = [assignment.partition("=") for assignment in assignments]
    known = [(_LOGIN_VARIABLE.fullmatch(name.strip().lower()), value) for name, _, value in pairs]
    return {found[1]: value.strip().strip("\"'") for found, value in known if found}


class _Inventory:
    def __init__(self) -> None:
        self.members: dict[str, _Member] = {}
        self._logins: dict[str, Login] = defaultdict(dict)
        self._parents: dict[str, list[str]] = defaultdict(list)
        self._group, self._part = "ungrouped", ""

    def read(self, number: int, line: str) -> None:
        if section := _SECTION.fullmatch(line):
            self._group, self._part = section[1], section[2] or ""
        elif self._part == "vars":
            self._logins[self._group].update(_login([line]))
        elif self._part == "children":
            self._parents[line].append(self._group)
        else:
            self._read_hosts(number, line)

    def _read_hosts(self, number: int, line: str) -> None:
        pattern, *assignments = shlex.split(line) or [""]
        if stray := next((word for word in assignments if "=" not in word), None):
            raise UsageError(f"{stray!r} is not of the form name=value; write one host a line")
        login = _login(assignments)
        is_bare_ipv6 = pattern.count(":") > 1 and "[" not in pattern
        if not is_bare_ipv6 and (port := _PORT.search(pattern)):
            pattern, login = pattern[: port.start()], {"port": port[1], **login}
        for name in ranges.expand(pattern):
            member = self.members.setdefault(name, _Member(number))
            member.login.update(login)
            member.groups.append(self._group)
        ranges.check_count(len(self.members))

    def url(self, name: str) -> str:
        """A host's own variables count most, then those of its groups, of their parents, and of `all`."""
        member = self.members[name]
        groups = sorted(set(member.groups), reverse=True)
        for group in groups:
            groups += [parent for parent in self._parents[group] if parent not in groups]
        login: Login = {"host": name}
        for group in "all", *reversed(groups):
            login.update(self._logins[group])
        login.update(member.login)
        host = login["host"]
        if ":" in host and not host.startswith("["):
            host = f"[{host}]"
        user = f"{login['user']}@" if login.get("user") else ""
        port = f":{login['port']}" if login.get("port") else ""
        return f"ssh://{user}{host}{port}"
