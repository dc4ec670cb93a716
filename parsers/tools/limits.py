"""Concurrency limits: what a job asks for, and the negotiator's knobs that set them (Accountant::GetLimitMax)."""

from __future__ import annotations

import re
from typing import NamedTuple

_ASKED = re.compile(r"([\w.]+)(?::(\d+(?:\.\d+)?))?")
_KNOB = re.compile(r"^([\w.]+_LIMIT|CONCURRENCY_LIMIT_DEFAULT[\w.]*) = (\d+(?:\.\d+)?) *$", re.M | re.I)


class Knob(NamedTuple):
    name: str
    value: str

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"


def limits_in(text: str) -> dict[str, float]:
    """How much of each limit a list such as `matlab, db:4` takes."""
    return {name.lower(): float(amount or 0) or 1 for name, amount in _ASKED.findall(text)}


def knob_of(limit: str, config: str) -> Knob | None:
    """The one that sets this limit, among lines as condor_config_val prints them."""
    knobs = {name.upper(): Knob(name, value) for name, value in _KNOB.findall(config)}
    group = limit.rpartition(".")[0]
    names = f"{limit}_LIMIT", f"CONCURRENCY_LIMIT_DEFAULT_{group}", "CONCURRENCY_LIMIT_DEFAULT"
    return next((knobs[name.upper()] for name in names if name.upper() in knobs), None)
