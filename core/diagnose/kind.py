"""Kinds of finding. Each is declared once, beside its rules, and docs/findings.md is generated from that."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum


class Topic(Enum):
    """The manual's sections, in order."""

    GETTING_A_SLOT = "Getting a slot"
    STARTING = "Starting"
    RUNNING = "Running"
    ENDING = "Ending"
    LOSING_THE_CLAIM = "Losing the claim"
    SHADOW_AND_STARTER = "Shadow and starter"
    HOST = "A host"
    NO_JOBS = "A node that takes no jobs"
    MANY_JOBS = "A cluster or a DAG"
    HOPS = "A job that is handed on"
    DAEMON = "A daemon"
    SITE = "Your site"


@dataclass(frozen=True)
class Kind:
    name: str
    topic: Topic
    meaning: str
    proof: str
    owner_can_fix: bool


KINDS: dict[str, Kind] = {}


def declare_kind(name: str, topic: Topic, meaning: str, proof: str, *, owner_can_fix: bool) -> str:
    """Returns the name. `meaning` and `proof` are Markdown for the manual.

    The pool's view lists what a job's owner can fix after the pool's own faults.
    """
    if name in KINDS:
        raise ValueError(f"the kind {name} is declared twice")
    KINDS[name] = Kind(name, topic, meaning, proof, owner_can_fix)
    return name


def owner_can_fix(name: str) -> bool:
    return name in KINDS and KINDS[name].owner_can_fix
