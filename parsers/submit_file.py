"""A submit file, as far as it says where each job's event log, error and output go (condor_submit's manual)."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

_ASSIGNMENT = re.compile(r"\s*([+\w.]+)\s*=\s*(.*?)\s*$")
_QUEUE = re.compile(r"(?is)\s*queue\b\s*(\d{1,9}\b|\$\S+)?\s*(?:(.*?)\s*\b(in|from|matching)\b\s*(.*?))?\s*$")
_MACRO = re.compile(r"\$\$\([^()]*\)|\$(\w*)\(([^()]*)\)")
_SAME_AS = {"stderr": "error", "stdout": "output", "userlog": "log", "initial_dir": "initialdir", "iwd": "initialdir"}
_MOST_EXPANSIONS = 20
_LONGEST_VALUE = 4096
UNKNOWN = "\0"
"""Stands on both sides of the name of a variable whose value is not known."""


@dataclass(frozen=True)
class Batch:
    """The jobs of one `queue` statement."""

    variables: Mapping[str, str]
    """By their names in lower case."""
    each: int | None
    """How many jobs an item gets."""
    names: tuple[str, ...] = ()
    items: list[str] | None = None
    """None if they cannot be known."""

    @property
    def size(self) -> int | None:
        return None if self.each is None or self.items is None else self.each * len(self.items)

    def variables_of(self, index: int) -> dict[str, str]:
        """Those that differ from job to job."""
        if not self.each or self.items is None:
            return {}
        row, step = divmod(index, self.each)
        values = re.split(r"\s*[,\s]\s*", self.items[row], maxsplit=len(self.names) - 1)
        own = dict(zip(self.names, values if len(self.names) > 1 else [self.items[row]], strict=False))
        return {"step": str(step), "row": str(row), "itemindex": str(row), **own}


def parse(text: str, read_items: Callable[[str], str | None]) -> list[Batch]:
    """`read_items` gives the text of the file in `queue ... from FILE`. Empty if the text is no submit file."""
    variables: dict[str, str] = {}
    batches = []
    lines = _logical_lines(text)
    for line in lines:
        if found := _ASSIGNMENT.match(line):
            name = _SAME_AS.get(found[1].lower(), found[1].lower())
            if name in variables:  # as in `name = $(name).v2`
                variables[name] = found[2].replace(f"$({found[1]})", variables[name])[:_LONGEST_VALUE]
            else:
                variables[name] = found[2]
        elif found := _QUEUE.match(line):
            count, names, how, source = found.groups("")
            if source.startswith("(") and not source.endswith(")"):
                source += "".join(f"\n{each}" for each in _until_bracket(lines))
            count = expand(count or "1", variables)
            own = tuple(re.findall(r"\w+", names.lower())) or ("item",)
            items = _items(how.lower(), expand(source, variables), read_items)
            shared = {name: value for name, value in variables.items() if not (how and name in own)}
            batches.append(Batch(shared, int(count) if re.fullmatch("[0-9]{1,9}", count) else None, own, items))
    return batches


def variables_of(batches: list[Batch], proc: int) -> list[dict[str, str]]:
    """One set for each `queue` statement that may have made this proc."""
    index = proc
    for number, batch in enumerate(batches):
        if batch.size is None:
            return [dict(each.variables) for each in batches[number:]]
        if index < batch.size:
            return [{**batch.variables, **batch.variables_of(index)}]
        index -= batch.size
    return [dict(batch.variables) for batch in batches]  # the count has been changed since


def expand(value: str, variables: Mapping[str, str]) -> str:
    def replaced(found: re.Match[str]) -> str:
        function, (name, colon, default) = found[1], (found[2] or "").lower().partition(":")
        if function == "" and (name in variables or colon):
            return variables.get(name, found[2][len(name) + 1 :] if default else "")
        return (
            _function(function or "", found[2] or "", variables)
            or UNKNOWN + re.sub(r"\W", "_", found[0].lower()) + UNKNOWN
        )

    for _ in range(_MOST_EXPANSIONS):
        value, count = _MACRO.subn(replaced, value[:_LONGEST_VALUE])
        if not count:
            break
    return value


def _function(function: str, argument: str, variables: Mapping[str, str]) -> str:
    """Only `$INT(Process,%03d)` and `$Fnx(file)`, which are common in file names."""
    name, _, form = argument.partition(",")
    value = variables.get(name.strip().lower(), "")
    if function == "INT" and re.fullmatch("[0-9]{1,18}", value) and re.fullmatch(r"(?:%0?\d?d)?", form.strip()):
        return (form.strip() or "%d") % int(value)
    if function in ("Fn", "Fnx") and "$" not in value:
        base = value.rpartition("/")[2]
        return base if function == "Fnx" else base.rpartition(".")[0] or base
    return ""


def _logical_lines(text: str) -> Iterator[str]:
    lines = (line.strip() for line in text.splitlines())
    joined = "\n".join(line for line in lines if not line.startswith("#")).replace("\\\n", "")
    return iter(filter(None, joined.split("\n")))


def _until_bracket(lines: Iterator[str]) -> Iterator[str]:
    for line in lines:
        yield line
        if line.startswith(")"):
            return


def _items(how: str, source: str, read_items: Callable[[str], str | None]) -> list[str] | None:
    if not how:
        return [""]
    if how == "matching" or source.startswith("[") or source.endswith("|") or UNKNOWN in source:
        return None
    if how == "in":
        return re.findall(r"[^\s,()]+", source)
    text = source[1:].removesuffix(")") if source.startswith("(") else read_items(source)
    return None if text is None else [line.strip() for line in text.splitlines() if line.strip()]
