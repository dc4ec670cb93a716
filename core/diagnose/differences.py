"""What is different? One thing's named values against those of others: a machine's, or a job's."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

Values = Mapping[str, str]
"""What has no value is left out."""
_LONGEST_VALUE = 160


@dataclass(frozen=True)
class Difference:
    area: str
    """Such as "Configuration"."""
    name: str
    own: str
    others: Mapping[str, str]
    """By whose it is."""
    weight: int = 0
    """How likely it is to matter. 0 for not at all."""

    @property
    def is_unique(self) -> bool:
        return self.own not in self.others.values()

    @property
    def others_agree(self) -> bool:
        return len(set(self.others.values())) == 1

    @property
    def holders(self) -> dict[str, list[str]]:
        """The others, by their value."""
        holders = defaultdict(list)
        for whose, value in self.others.items():
            holders[value].append(whose)
        return holders

    @property
    def words(self) -> str:
        """Such as "X is `1`, not `2`"."""
        if not self.others_agree:
            theirs = ", ".join(f"{self.shown(value)} on {' and '.join(whose)}" for value, whose in self.holders.items())
            return f"{self.name} is {self.shown(self.own)} ({theirs})"
        theirs = next(iter(self.holders))
        if not theirs:
            return f"{self.name} is {self.shown(self.own)} (not set on the others)"
        return f"{self.name} is {self.shown(self.own)}, {'not' if self.own else 'but there it is'} {self.shown(theirs)}"

    def shown(self, value: str) -> str:
        """Of a long value, the part in which the difference lies."""
        if len(value) <= _LONGEST_VALUE:
            return f"`{value}`" if value else "not set"
        every = [each for each in (self.own, *self.others.values()) if each]
        same = next((at for at, chars in enumerate(zip(*every, strict=False)) if len(set(chars)) > 1), None)
        same = same if same is not None else min(map(len, every)) if len(every) > 1 else 0
        start = max(min(same - _LONGEST_VALUE // 4, len(value) - _LONGEST_VALUE), 0)
        end = start + _LONGEST_VALUE
        return f"`{'…' * bool(start)}{value[start:end]}{'…' * (end < len(value))}`"


def differences(area: str, own: Values, others: Mapping[str, Values]) -> Iterator[Difference]:
    """Each name for which any of the others has another value."""
    for name in dict.fromkeys(name for values in (own, *others.values()) for name in values):
        theirs = {whose: values.get(name, "") for whose, values in others.items()}
        if set(theirs.values()) - {own.get(name, "")}:
            yield Difference(area, name, own.get(name, ""), theirs)


@dataclass(frozen=True)
class Comparison:
    """Of one machine with some others."""

    host: str
    others: list[str]
    differences: list[Difference] = field(default_factory=list)
    """Those that could matter come first."""
    compared: list[str] = field(default_factory=list)
    """The areas that are known for it and for at least one other."""
    missing: list[str] = field(default_factory=list)
    """What could not be read, and why."""
    pending: bool = False

    @property
    def telling(self) -> list[Difference]:
        return [difference for difference in self.differences if difference.weight]
