"""A job's Requirements, taken from its analysis, as a constraint that the collector can test on its slots."""

from __future__ import annotations

import re

STRING = r'"(?:[^"\\]|\\.)*"'
_EXPRESSION = re.compile(r"\A.*\n\s*\n((?:[ \t]+\S.*\n)+)")
_ATTRIBUTES = re.compile(r"defines the following attributes:\s*\n((?:[ \t]+\S.*\n)+)")
_DEFINITION = re.compile(r"(?m)^\s+(\w+) = (.*?)(?: \([kmg]b\))?$")
_TOKEN = re.compile(rf"(?i){STRING}|(?<![\w.])(?:(MY|TARGET)\.)?([a-z_]\w*)\b(?!\s*\()")
_LEFT_TO_THE_STARTD = re.compile(r'versionGE\(split\(TARGET\.CondorVersion\)\[1\],"[\d.]+"\) \|\| (?=\(TARGET\.Disk )')
"""condor_submit skips the test of the disk for a startd that makes it by itself. The job must pass it all the same."""
_NAMES_A_MACHINE = re.compile(
    r'(?i)(?:TARGET\.)?(?:Machine\s*(?:==|=\?=|is)\s*"|Name\s*(?:==|=\?=|is)\s*"slot\w+@)([\w.-]+)"'
)
_ARITHMETIC = re.compile(r"[\w\s.+*/()-]{1,500}")
_A_SLOTS_SIZE = re.compile(r"(?i)(?:Total|TotalSlot|Detected)?(?:Cpus|Memory|Disk|GPUs)")
_RESOURCES = ("cpus", "memory", "disk", "gpus")
_LONGEST = 8000
_MOST_REFERENCES = 100
"""To the job's own attributes, which may refer to each other in a circle."""


def as_constraint(analysis: str, if_empty: bool = False, add_disk_test: bool = True) -> str:
    """With `if_empty`, the parts of a partitionable slot count as having all of their machine. Empty if unreadable."""
    expression, own = _EXPRESSION.match(analysis), _own_attributes(analysis)
    if not expression or len(expression[1]) + sum(map(len, own.values())) > _LONGEST:
        return ""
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

    requirements = " ".join(map(str.strip, expression[1].splitlines()))
    constraint = _TOKEN.sub(written_out, _LEFT_TO_THE_STARTD.sub("", requirements) if add_disk_test else requirements)
    return f"({constraint})" if room >= 0 and len(constraint) <= _LONGEST else ""


def _own_attributes(analysis: str) -> dict[str, str]:
    listed = _ATTRIBUTES.search(analysis)
    return {name.lower(): value for name, value in _DEFINITION.findall(listed[1] if listed else "")}


def undefined_by(analysis: str, attribute: str) -> str:
    """The name that leaves this attribute of the job without a value. Only plain arithmetic is judged."""
    own = _own_attributes(analysis)
    value = own.get(attribute.lower(), "")
    if not _ARITHMETIC.fullmatch(value) or re.search(r"\w\s*\(", value):
        return ""
    names = (name for scope, name in _TOKEN.findall(value) if scope.upper() != "TARGET")
    return next((name for name in names if name.lower() not in own and not _A_SLOTS_SIZE.fullmatch(name)), "")


def as_written(expression: str) -> str:
    """HTCondor prints `X =?= true` as `X is true`, which reads as a statement of the opposite."""
    operators = {"is": "=?=", "isnt": "=!="}
    return re.sub(rf"{STRING}|\b(?:is|isnt)\b", lambda found: operators.get(found[0], found[0]), expression)


def squeezed(expression: str) -> str:
    """As the schedd may print it anew."""
    words = re.sub(r"\bis\b", "=?=", re.sub(r"\bisnt\b", "=!=", expression.lower()))
    return re.sub(r"[\s()]|\btarget\.|\bmy\.", "", words)


def machines_required(expression: str, depth: int = 0) -> list[str]:
    """The machines outside of which it cannot be true. Empty if it names none, or others will do too."""
    expression = expression.strip()
    if depth > 20 or not _NAMES_A_MACHINE.search(expression):
        return []
    if named := _NAMES_A_MACHINE.fullmatch(expression):
        return [named[1]]
    if len(_operands(expression, "?")) > 1:
        return []
    if len(choices := _operands(expression, "||")) > 1:
        named_in_each = [machines_required(choice, depth + 1) for choice in choices]
        return sorted({name for names in named_in_each for name in names}) if all(named_in_each) else []
    if len(parts := _operands(expression, "&&")) > 1:
        return next(filter(None, (machines_required(part, depth + 1) for part in parts)), [])
    is_bracketed = expression.startswith("(") and expression.endswith(")")
    return machines_required(expression[1:-1], depth + 1) if is_bracketed else []


def _operands(expression: str, operator: str) -> list[str]:
    """Split where the operator stands outside all brackets and strings."""
    operands, start, depth = [], 0, 0
    for token in re.finditer(r'"(?:[^"\\]|\\.)*"?|=\?=|&&|\|\||[?()]', expression):
        depth += (token[0] == "(") - (token[0] == ")")
        if token[0] == operator and not depth:
            operands.append(expression[start : token.start()])
            start = token.end()
    return [*operands, expression[start:]]
