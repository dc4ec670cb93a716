"""One machine against others, in version, free space, configuration and slot attributes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.differences import Comparison, Difference, Values, differences
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.rules.machine import relevance
from condortop.core.diagnose.rules.machine.setup import config_of, free_under_execute, slot_of
from condortop.core.diagnose.subject import full_name
from condortop.core.queries.replies import NOT_ASKED
from condortop.core.queries.reply import Answered, Reply
from condortop.core.wording import natural, size
from condortop.parsers.address import address, short
from condortop.parsers.record import START
from condortop.parsers.tools.classad import Ad

T = TypeVar("T")
MOST_OTHERS = 3
VERSION, SPACE, CONFIG, SLOT = "version", "free space", "configuration", "slot attributes"
_LITTLE_SPACE = 5 << 30


def compare(case: Case, host: str, others: Sequence[str], error: str = "") -> Comparison:
    """`error` is what the failures said. A value that it names is the likeliest to matter."""
    hosts = [host, *others[:MOST_OTHERS]]
    missing: list[str] = []
    pending = False

    def read(area: str, ask: Callable[[Case, str], Reply[T]]) -> dict[str, T]:
        nonlocal pending
        replies = {short(each): ask(case, each) for each in hosts}
        for name, reply in replies.items():
            if reply is NOT_ASKED:
                pending = True
            elif not isinstance(reply, Answered):
                missing.append(f"The {area} of {name}: {reply.why}")
        return {name: reply.value for name, reply in replies.items() if isinstance(reply, Answered)}

    own, configs, ads = short(host), read(CONFIG, config_of), read(SLOT, slot_of)
    free = {short(each): space for each in hosts if (space := free_under_execute(case, each)) is not None}
    space_name = "free space under EXECUTE"
    if own not in free or len(free) < 2:
        free = {name: total << 10 for name, ad in ads.items() if (total := ad.number("TotalDisk")) is not None}
        space_name = "advertised space under EXECUTE"
    names = {short(each): _names_of(full_name(case, each), ads.get(short(each), Ad({}))) for each in hosts}
    areas: dict[str, Mapping[str, Values]] = {
        VERSION: {name: {"HTCondor": version} for name, ad in ads.items() if (version := _version(ad))},
        SPACE: {name: {space_name: size(space)} for name, space in free.items()},
        CONFIG: {name: _without_names(relevance.steady_knobs(knobs), names[name]) for name, knobs in configs.items()},
        SLOT: {name: _without_names(values, names[name]) for name, values in relevance.steady(ads).items()},
    }
    areas = {area: values for area, values in areas.items() if own in values and len(values) > 1}
    found = [
        difference
        for area, values in areas.items()
        for difference in differences(area, values[own], {name: each for name, each in values.items() if name != own})
    ]
    weighed = _weighed(found, configs, _has_little_space(own, free), error)
    asked = list(map(short, hosts[1:]))
    return Comparison(
        own,
        [name for name in asked if any(name in values for values in areas.values())] or asked,
        sorted(weighed, key=lambda each: (-each.weight, list(areas).index(each.area), each.name)),
        list(areas),
        missing,
        pending=pending,
    )


def _version(ad: Ad) -> str:
    found = re.search(r"\d+\.\d+\.\d+", ad.text("CondorVersion"))
    return found[0] if found else ""


def _names_of(machine: str, ad: Ad) -> Values:
    machine = ad.text("Machine") or machine
    return {"FULL_HOSTNAME": machine, "IP_ADDRESS": address(ad.text("MyAddress")).ip, "HOSTNAME": short(machine)}


def _without_names(values: Values, names: Values) -> Values:
    """With the machine's own names and addresses as the macros that stand for them."""
    macros = {name: f"$({knob})" for knob, name in names.items() if name}
    if not macros:
        return values
    pattern = re.compile(rf"(?<![A-Za-z\d])(?:{'|'.join(map(re.escape, macros))})(?![A-Za-z\d])")
    return {name: pattern.sub(lambda found: macros[found[0]], value) for name, value in values.items()}


def _has_little_space(own: str, free: Mapping[str, int]) -> bool:
    others = [space for name, space in free.items() if name != own]
    return own in free and bool(others) and free[own] < min(_LITTLE_SPACE, min(others) / 4)


def _weighed(
    found: list[Difference], configs: Mapping[str, Values], has_little_space: bool, error: str
) -> Iterator[Difference]:
    knobs = {_spelling(each.name) for each in found if each.area == CONFIG}
    for each in found:
        if each.area == SPACE:
            weight = 3 * relevance.SHAPES_JOBS * has_little_space
        elif each.area == VERSION:
            weight = relevance.SHAPES_JOBS
        elif each.area == CONFIG:
            weight = relevance.of_knob(each.name, configs.values())
        else:  # an attribute that only repeats a knob is told once
            weight = 0 if _spelling(each.name) in knobs else relevance.of_attribute(each.name)
        # What the others do not agree on either, such as a serial number, seldom tells them from this one.
        if not each.is_unique or (weight < relevance.SHAPES_JOBS and not each.others_agree):
            weight = 0
        is_named = any(path in error for path in re.findall(r"/[\w./-]{3,}", each.own))
        yield replace(each, weight=weight and 2 * weight + each.others_agree + 10 * is_named)


def _spelling(name: str) -> str:
    return name.replace("_", "").lower()


def compare_with_peers(case: Case, host: str, findings: list[Finding]) -> Comparison:
    """With the machines that a finding has compared it with, or else with those whose names are nearest to its own."""
    for finding in findings:
        if finding.comparison and finding.comparison.compared and finding.comparison.host == short(host):
            return finding.comparison
    names = case.model.names
    machines = {name for name, source in case.model.hosts.items() if source.logs_of(START)}
    machines |= {run.host for run in case.neighbours if run.host and run.slot and not run.in_pilot}
    if case.census:
        machines |= {names.canonical(ad.machine) for ad in case.census.ads if "@" not in ad.machine}
    host = host if host in machines else min((name for name in machines if short(name) == host), default=host)
    if host not in machines:
        return Comparison(short(host), [], missing=[f"{short(host)} is not known to be an execute machine."])
    ordered = sorted(machines, key=natural)
    place = ordered.index(host)
    nearest = [ordered[at] for at in sorted(range(len(ordered)), key=lambda at: abs(at - place))[1:]]
    return compare(case, host, sorted(nearest[:MOST_OTHERS], key=natural)) if nearest else Comparison(short(host), [])
