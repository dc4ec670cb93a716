"""Asks how a machine is set up. Each function gives the latest reply."""

from __future__ import annotations

from dataclasses import replace

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.subject import full_name
from condortop.core.queries.machines import FREE_SPACE, ONE_SLOT, STARTD_CONFIG
from condortop.core.queries.reply import Answered, CutShort, NotAsked, Refused, Reply
from condortop.parsers.address import is_plain_host, short
from condortop.parsers.tools.classad import Ad

_NO_NAME = NotAsked("its name is not known")


def config_of(case: Case, host: str, listed: bool = True) -> Reply[dict[str, str]]:
    name = full_name(case, host)
    if not is_plain_host(name):
        return _NO_NAME
    return case.ask(replace(STARTD_CONFIG.of(name, subject=short(host), listed=listed), about=short(host)))


def slot_of(case: Case, host: str) -> Reply[Ad]:
    """The ad of one of its static or partitionable slots."""
    name = full_name(case, host)
    if not is_plain_host(name):
        return _NO_NAME
    machine = "Machine" if "." in name else 'split(Machine, ".")[0]'
    question = ONE_SLOT.of(f'{machine} == "{name}" && DynamicSlot =!= true', subject=short(host))
    reply = case.ask(replace(question, about=short(host)))
    if isinstance(reply, Answered):
        return Answered(reply.value[0]) if reply.value else Refused("the collector has no ad of it")
    return Refused(reply.why) if isinstance(reply, CutShort) else reply


def free_under_execute(case: Case, host: str) -> int | None:
    """In bytes, now. Only a machine that is among the sources can tell."""
    source = case.model.hosts.get(host)
    folder = source.knob("EXECUTE") if source else ""
    if not folder.startswith("/"):
        return None
    reply = case.ask(FREE_SPACE.of(folder, host=host, subject="EXECUTE", listed=False))
    return reply.value if isinstance(reply, Answered) else None
