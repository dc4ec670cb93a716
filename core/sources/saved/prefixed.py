"""Pasted lines behind the prefixes of pdsh, journalctl, `cat -n` and the like."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.paste import lines as pasted
from condortop.remote.probe import prefix


def with_hosts(text: str) -> Iterator[tuple[str, str]]:
    """Each line without its prefix, after the host that the prefix names, if it names one."""
    current: prefix.Prefix | None = None
    hosts = {""}
    for line in pasted.unquoted(text):
        parts = current.split(line) if current else None
        # A line without a stamp goes on with the one above, unless it only looks so, as "Note: ..." does.
        if not parts or not (pasted.shows_record(parts[1]) or parts[0] in hosts):
            current = prefix.of_line(line, pasted.shows_record)
            parts = current.split(line) if current else None
        host, rest = parts or ("", line)
        if kind_by_name(host):  # `StartLog: ...` names the log, as grep does
            host, rest = "", f"{host}:{rest}"
        hosts.add(host)
        yield host, rest


def without_prefixes(text: str) -> str:
    return "\n".join(line for _, line in with_hosts(text))
