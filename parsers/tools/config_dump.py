"""What `condor_config_val -dump` or `-summary` prints."""

from __future__ import annotations

import re

from condortop.parsers.secrets import DOTS, mask

_SETTING = re.compile(r"(?m)^([\w.]+) =[ \t]?(.*)")
_OF_SEVERAL_LINES = re.compile(r"(?ms)^([\w.]+) @=(\w+)\n(.*?)^@\2$")


def one_a_line(dump: str) -> str:
    """Each knob on one line. One whose name tells of a secret loses its whole value, where `mask` takes one word."""
    dump = _OF_SEVERAL_LINES.sub(lambda found: f"{found[1]} = {' '.join(found[3].split())}", dump)
    return "".join(f"{name} = {DOTS if _is_secret(name, value) else value}\n" for name, value in _SETTING.findall(dump))


def _is_secret(name: str, value: str) -> bool:
    return mask(f"{name} = {value}").startswith(f"{name} = {DOTS}")


def parse_knobs(dump: str) -> dict[str, str]:
    """By name in capitals. An empty knob is the same as none."""
    return {name.upper(): value.strip() for name, value in _SETTING.findall(dump) if value.strip()}
