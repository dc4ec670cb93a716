"""Host lists: one or more sources a line, the output of condor_status, or an Ansible inventory."""

from __future__ import annotations

import re

from condortop.parsers.errors import UsageError

LARGEST_LIST = 4 << 20

_STRAY = re.compile("[\ufeff\ufffd\u200b\0\x1a]")
_COMMENT = re.compile(r"^\s*;.*|(?:^|\s)#.*")
_BETWEEN_COMMAS = re.compile(r"(?:\[[^\[\]]{0,4000}\]|[^,])+")
_QUOTES = "\"'‘’“”"
# What condor_status calls a slot or a second schedd. A glidein adds an @ of its own.
_DAEMON = re.compile(r"(?:(?:slot|vm|backfill)\d+(?:_\d+)?|[A-Za-z]+\d+_\d+|schedd\w*)@(?:[\w.-]+@)*(?=\w[\w.-]*$)")
_SLOT_OF_ANY_NAME = re.compile(r"[A-Za-z]+\d+@(?=\w[\w.-]*$)")
_TABLE_HEADING = re.compile(r"(?:Name|Machine)\s+(?:OpSys|Machine|Platform|State|Version)\b")
_TABLE_END = re.compile(r"(?:Machines|Total\w*)\s+(?:Owner|Total\w+)\b")


def entries(data: bytes) -> list[tuple[int, str]]:
    """Each line of a saved list that names sources, with its number."""
    from condortop.parsers.user_input import inventory

    if len(data) > LARGEST_LIST:
        raise UsageError(f"is larger than {LARGEST_LIST >> 20} MiB; list each host once, or use --pool")
    if b"\0" in data.rstrip(b"\0"):
        raise UsageError("is not UTF-8 text (UTF-16?); save it as UTF-8")
    text = _STRAY.sub("", data.decode("utf-8", "replace"))
    numbered = [(number, _COMMENT.sub("", line).strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in numbered if line]
    if inventory.is_inventory([line for _, line in lines]):
        return inventory.entries(lines)
    if lines and _TABLE_HEADING.match(lines[0][1]):
        return _rows_of_table(lines[1:])
    if any(_DAEMON.match(line.split()[0]) for _, line in lines):
        return [(number, _machine_of_slot(line)) for number, line in lines]
    return [(number, line.strip(_QUOTES)) for number, line in lines]


def _rows_of_table(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """What condor_status prints with no options: rows, and then totals."""
    rows = []
    for number, line in lines:
        if _TABLE_END.match(line):
            break
        rows.append((number, line.split()[0].rpartition("@")[2]))
    return rows


def _machine_of_slot(line: str) -> str:
    """Among slots, gpu1@ep1 is a slot too and not a login. Further columns are other attributes."""
    name = line.split()[0]
    slot = _DAEMON.match(name) or _SLOT_OF_ANY_NAME.match(name)
    return name[slot.end() :] if slot and "," not in line else line


def split(text: str) -> list[str]:
    """`ap1,ep[1,3],slot1@ep7` to `ap1`, `ep[1,3]` and `ep7`. A slot stands for its machine."""
    names = [part.strip().strip(_QUOTES) for part in _BETWEEN_COMMAS.findall(text)]
    return [name[daemon.end() :] if (daemon := _DAEMON.match(name)) else name for name in names if name]
