"""A job's Requirements, taken from its analysis, as a constraint that the collector can test on its slots."""

from __future__ import annotations

import re

_EXPRESSION = re.compile(r"\A.*\n\s*\n((?:[ \t]+\S.*\n)+)")
_ATTRIBUTES = re.compile(r"defines the following attributes:\s*\n((?:[ \t]+\S.*\n)+)")
_DEFINITION = re.compile(r"(?m)^\s+(\w+) = (.*?)(?: \([kmg]b\))?$")
_TOKEN = re.compile(r'(?i)"(?:\\.|[^"\\])*"|(?<![\w.])(?:(MY|TARGET)\.)?([a-z_]\w*)\b(?!\s*\()')
_STRING = r'"(?:[^"\\]|\\.)*"'
_RESOURCES = ("cpus", "memory", "disk", "gpus")
_LONGEST = 8000
_MOST_REFERENCES = 100
"""To the job's own attributes, which may refer to each other in a circle."""


def as_constraint(analysis: str, if_empty: bool = False) -> str:
    """With `if_empty`, the parts of a partitionable slot count as having all of their machine. Empty if unreadable."""
    expression, listed = _EXPRESSION.match(analysis), _ATTRIBUTES.search(analysis)
    if not expression or len(expression[1]) + len(listed[1] if listed else "") > _LONGEST:
        return ""
    own = {name.lower(): value for name, value in _DEFINITION.findall(listed[1] if listed else "")}

    room = _MOST_REFERENCES

    def written_out(token: re.Match[str]) -> str:
        nonlocal room
        if not token[2]:
            return token[0]
        scope, name = (token[1] or "").upper(), token[2]
        if scope == "MY" or (not scope and name.lower() in own):
            room -= 1
            return f"({_TOKEN.sub(written_out, own.get(name.lower(), 'undefined'))})" if room >= 0 else ""
        if if_empty and name.lower() in _RESOURCES:
            return f'(SlotType =?= "Static" ? {name} : Total{name})'
        return name

    constraint = _TOKEN.sub(written_out, " ".join(map(str.strip, expression[1].splitlines())))
    return f"({constraint})" if room >= 0 and len(constraint) <= _LONGEST else ""


def as_written(expression: str) -> str:
    """HTCondor prints `X =?= true` as `X is true`, which reads as a statement of the opposite."""
    operators = {"is": "=?=", "isnt": "=!="}
    return re.sub(rf"{_STRING}|\b(?:is|isnt)\b", lambda found: operators.get(found[0], found[0]), expression)
