"""Sinful strings, and the names of slots, hosts and users (src/condor_utils/condor_sinful.cpp)."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

SINFUL = re.compile(r"<(\[[0-9a-fA-F:]+\]|[\w.-]+):\d+(?:\?([^<>]*))?>")
_IP = re.compile(r"\d+\.\d+\.\d+\.\d+|[0-9a-fA-F]*:[0-9a-fA-F:.]+")
_PLAIN_NAME = re.compile(r"\w[\w.@-]{0,254}", re.A)


class Address(NamedTuple):
    ip: str = ""
    alias: str = ""

    @property
    def host(self) -> str:
        return self.alias or self.ip


@lru_cache(maxsize=4096)
def address(text: str) -> Address:
    """The first address in `text`, which may also be a bare IP."""
    found = SINFUL.search("".join(text.split()))
    if not found:
        return Address(text if is_ip(text) else "")
    alias = re.search(r"(?:^|[&;])alias=([\w.-]+)", found[2] or "")
    return Address(found[1].strip("[]"), alias[1] if alias else "")


def socket_name(text: str) -> str:
    """The daemon behind a shared port: `schedd2` for `sock=schedd2_1423_a35b`. Old versions give only numbers."""
    found = re.search(r"[?&;]sock=([A-Za-z]\w{0,99}?)_\d+_[0-9a-f]{4}\b", text)
    return found[1].lower() if found else ""


def is_ip(name: str) -> bool:
    return bool(_IP.fullmatch(name))


def is_plain_name(name: str) -> bool:
    """Whether a name from a log or an ad can neither pass for a tool's option nor end a quoted string."""
    return bool(_PLAIN_NAME.fullmatch(name))


def is_plain_host(name: str) -> bool:
    return is_plain_name(name) and "@" not in name


def short(name: str) -> str:
    """A host's name without its domain."""
    return name if is_ip(name) else name.partition(".")[0]


def host_in(name: str) -> str:
    """`ap1` in the name of a schedd or a startd, be it `batch@ap1` or just `ap1`."""
    return name.rpartition("@")[2]


def user_in(name: str) -> str:
    """`alice` in `alice@example.org`."""
    return name.partition("@")[0]


def split_slot(name: str) -> tuple[str, str]:
    """`slot1@glidein@host` to slot and host. A single-slot machine goes by its host name alone."""
    return (name.partition("@")[0], name.rpartition("@")[2]) if "@" in name else ("", name)


def startd_name(slot: str) -> str:
    """`glidein` in `slot1@glidein@host`. Empty for a host's own startd, which goes by the host's name."""
    return slot.partition("@")[2].rpartition("@")[0]


def is_pilot_name(name: str) -> bool:
    return "glide" in name.lower() or "pilot" in name.lower()


def within(slot: str, parent: str) -> bool:
    """Whether `slot` is `parent` or one of its dynamic slots."""
    return slot == parent or slot.rpartition("_")[0] == parent


def is_data_slot(slot: str) -> bool:
    """Whether a slot is named as those are that hold a cluster's common files (src/condor_schedd.V6/cxfer.cpp)."""
    return slot.startswith("data") and bool(re.fullmatch(r"data\d+_\d+", slot))
