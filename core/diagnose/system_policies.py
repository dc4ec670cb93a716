"""Which of the schedd's settings acted on a job. The reason leaves the name out of SYSTEM_PERIODIC_HOLD_<name>."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from condortop.core.diagnose.case import Case
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.start_policy import SYSTEM_POLICIES
from condortop.parsers.address import host_in
from condortop.parsers.tools.requirements import squeezed

QUOTED_POLICY = re.compile(r"The system macro (SYSTEM_PERIODIC_[A-Z]+) expression '(.*)' evaluated to (\w+)", re.S)
_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')


def setting_behind(family: str, reason: str, schedd: str, case: Case) -> str:
    """Empty unless the schedd has just one that could have given this reason."""
    if host_in(schedd) not in case.model.hosts:
        return ""
    knobs = whatever_came(case.ask(SYSTEM_POLICIES.of(host=schedd, listed=False)), {})
    names = list(_settings(family, reason, knobs))
    return names[0] if len(names) == 1 else ""


def _settings(family: str, reason: str, knobs: Mapping[str, str]) -> Iterator[str]:
    """Those that could have given this reason, as they are spelled in the `_NAMES` list."""
    quoted = QUOTED_POLICY.search(reason)
    for knob in (family, *(f"{family}_{name}" for name in re.findall(r"\w+", knobs.get(f"{family}_NAMES", "")))):
        if not (expression := knobs.get(knob.upper())):
            continue
        if quoted:
            if squeezed(expression) == squeezed(quoted[2]):
                yield knob
        elif _could_give(knobs.get(f"{knob.upper()}_REASON", ""), reason):
            yield knob


def _could_give(expression: str, reason: str) -> bool:
    """Whether it is that string, or joins strings that are all in the reason."""
    texts = [text.replace('\\"', '"').strip() for text in _STRING.findall(expression)]
    if _STRING.fullmatch(expression):
        return texts == [reason.strip()]
    return any(map(str.isalpha, "".join(texts))) and all(text in reason for text in texts)
