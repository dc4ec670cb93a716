"""The replies that are tables. A column says that its cells are names, even where they look like any word."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, takewhile
from typing import NamedTuple

from condortop.core.host import SavedReply
from condortop.core.queries import daemons, idle, machines, pool, running, schedd, start_policy, undefined, users
from condortop.parsers.address import host_in, user_in

_TABLES = (
    *(idle.REFUSING_SLOTS, idle.LIMIT_HOLDERS, idle.A_SLOT_WHERE, undefined.STARTS, undefined.MACHINES_WHERE),
    *(daemons.NEGOTIATORS, idle.SCHEDD_AD, idle.SHARES, idle.FITTING_SLOTS, idle.DISABLED_USERS),
    *(machines.WITHOUT_DISK, pool.SLOTS, running.SLOT_SIZES, running.SLOT_USE, running.EXECUTING),
    *(start_policy.RUNNING_OWNERS, users.OWNERS, users.SUBMITTERS, machines.TOTALS, schedd.REQUIREMENTS),
)
_HOSTS = ("Machine", "ScheddName", "GlobalJobId", "Name")
_USERS = ("Owner", "User", "RemoteOwner", "RemoteUser", "AccountingGroup", "LastNegotiationCycleSubmittersFailed0")
_NAME = re.compile(r"[^\s,]+")


def _columns(command: tuple[str, ...]) -> list[str]:
    _, *rest = dropwhile(lambda word: not word.startswith("-af"), command)
    columns = list(takewhile(lambda word: not word.startswith("-"), rest))
    is_of_users = command in (idle.SHARES.command, users.SUBMITTERS.command)
    return ["User" if is_of_users and column == "Name" else column for column in columns]


_COLUMNS = {" ".join(query.command): _columns(query.command) for query in _TABLES}


class Cell(NamedTuple):
    column: str
    text: str

    @property
    def is_expression(self) -> bool:
        return "(Start)" in self.column or self.column == "unparse(Requirements)"

    @property
    def names(self) -> list[str]:
        is_filled = self.text not in ("undefined", "<none>")
        return _NAME.findall(self.text) if is_filled and self.column in (*_HOSTS, *_USERS) else []


def rows_of(reply: SavedReply) -> list[list[Cell]] | None:
    """None if the reply is no table."""
    if (columns := _COLUMNS.get(reply["question"][1])) is None:
        return None
    rows = (line.split("\t") for line in reply["output"].split("\n"))
    return [[Cell(columns[at] if at < len(columns) else "", text) for at, text in enumerate(row)] for row in rows]


def _names(replies: Iterable[SavedReply], columns: tuple[str, ...]) -> Iterator[str]:
    cells = (cell for reply in replies for row in rows_of(reply) or () for cell in row)
    return (name for cell in cells if cell.column in columns for name in cell.names)


def hosts_in(replies: list[SavedReply]) -> list[str]:
    """Also those that were asked, and the users' domains."""
    names = [*_names(replies, _HOSTS), *(name for name in _names(replies, _USERS) if "@" in name)]
    names += [name for reply in replies for name in (reply["question"][0], reply["host"])]
    return [host_in(name.partition("#")[0]) for name in names]


def users_in(replies: list[SavedReply]) -> list[str]:
    return [user_in(name) for name in _names(replies, _USERS)]
