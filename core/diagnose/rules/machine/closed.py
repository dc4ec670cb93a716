"""A machine whose START is false for every job, with the values that make it so."""

from __future__ import annotations

import re
from collections.abc import Mapping

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed, opening, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import WARNING
from condortop.core.diagnose.rules.machine.setup import config_of
from condortop.core.diagnose.rules.machine.state import Machine, Trouble
from condortop.core.diagnose.sentence import MACHINE, Words
from condortop.core.queries.machines import CLOSED_SLOTS
from condortop.core.queries.reply import whatever_came
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.requirements import STRING, as_written

_REFERENCE = re.compile(rf"{STRING}|(?i:TARGET\.)\w+|([A-Za-z_]\w*)\b(?![(.])")
_A_REASON = re.compile(r"(?i)reason|error|message|msg|problem|why|detail|fail|(?:health|check).*(?:status|state|info)")
_HTCONDORS_REASON = re.compile(r"Drain|SlotBroken|Broken|Offline")
_MOST_VALUES = 5
_CRON_JOBS = "STARTD_CRON_JOBLIST"
_RECONFIG = Command("condor_reconfig", "-name", MACHINE)


def false_start(machine: Machine) -> Trouble | None:
    ads = [ad for ad in machine.ads if not ad.dynamic]
    free = [ad for ad in ads if ad.state in ("Owner", "Unclaimed")]
    if not free and all(ad.false_start.lower() == "false" for ad in ads):
        free = ads  # no policy that only minds a full machine is a plain `false`
    if not free or any(ad.draining for ad in ads) or not all(ad.false_start for ad in free):
        return None
    trouble = Trouble(
        kind="node-closed",
        severity=WARNING,
        state="been refusing every job",
        gist="START is false",
        reason="START is false",
        or_earlier=True,
        advice=_change("START"),
    )
    expression = free[0].false_start
    if expression.lower() == "false":
        reconfig = machine.last("startd", "reconfig")
        trouble.since, trouble.evidence = machine.case.time(reconfig) if reconfig else None, proof(reconfig)
        return trouble
    ad = _closed_slots(machine.case).get(machine.host.name, Ad({}))
    values, steps = _values_behind(expression, ad)
    switches = [name for name, value in values.items() if value in ("true", "false") or value.startswith('"')]
    reasons = _reasons(ad, values) if switches else []
    is_checked = bool(reasons) or any("health" in name.lower() for name in switches if values[name] == "false")
    if not is_checked and any(each.state == "Claimed" for each in machine.ads):
        return None  # many policies are false once the machine is full
    trouble.reason = f"START is false for any job ({quote(as_written(expression))})"
    if values:
        told = listed((f"{name} is {quote(value, 80)}" for name, value in values.items()), _MOST_VALUES)
        said = "".join(f'. {name} says "{opening(ad.text(name), 300)}"' for name in reasons)
        trouble.reason = f"{told}{said}. So START (`{quote(as_written(expression))}`) is false for any job"
    config = _config_for(machine, expression) if switches else {}
    if switches:
        trouble.advice = _advice(config, switches, is_checked)
    trouble.settings = frozenset([*steps, *reasons, _CRON_JOBS, *_script_knobs(config)])
    return trouble


def _closed_slots(case: Case) -> dict[str | None, Ad]:
    ads = whatever_came(case.ask(CLOSED_SLOTS.of()), [])
    names = case.model.names
    return case.remembered("closed", id(ads), lambda: ({names.source(ad.text("Machine")): ad for ad in ads}, ads))[0]


def _config_for(machine: Machine, expression: str) -> Mapping[str, str]:
    """Of the first machine with this START, as a thousand may be closed at once."""
    case = machine.case
    closed = (ad.machine for ad in (case.census.ads if case.census else ()) if ad.false_start == expression)
    first = next(filter(None, map(case.model.names.source, closed)), machine.host.name)
    return whatever_came(config_of(case, first, listed=False), {})


def _values_behind(expression: str, ad: Ad) -> tuple[dict[str, str], set[str]]:
    """The machine's own attributes that it comes down to, false ones first, and the names of all on the way there."""
    spelled = {name.lower(): name for name in ad.attributes}
    seen, values, pending = {"start"}, {}, [expression]
    while pending:
        for word in _REFERENCE.findall(pending.pop(0)):
            if word.lower() in spelled and word.lower() not in seen:
                seen.add(word.lower())
                value = ad.attributes[spelled[word.lower()]]
                if any(inner.lower() in spelled for inner in _REFERENCE.findall(value)):
                    pending.append(value)
                else:
                    values[spelled[word.lower()]] = value
    return dict(sorted(values.items(), key=lambda each: each[1] != "false")), seen


def _reasons(ad: Ad, values: Mapping[str, str]) -> list[str]:
    """A check has no fixed place for its reason. Of the likely attributes, those named most like what failed."""
    likely = [
        name
        for name, value in ad.attributes.items()
        if value.startswith('"') and ad.text(name).strip() and name not in values
        if _A_REASON.search(name) and not _HTCONDORS_REASON.match(name)
    ]
    failed = {word for name, value in values.items() if value != "true" for word in _words_in(name)}
    shared = {name: len(failed & _words_in(name)) for name in likely}
    return [name for name in likely if shared[name] == max(shared.values())][:2]


def _words_in(name: str) -> set[str]:
    """Their beginnings, so that HEALTHY meets Health."""
    return {word.lower()[:5] for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)}


def _advice(config: Mapping[str, str], switches: list[str], is_checked: bool) -> Words:
    if switches[0].upper() in config:
        return _change(switches[0])
    scripts = [config[knob] for knob in _script_knobs(config) if knob in config]
    if not scripts and not is_checked:
        return _change("START")
    advice = "Fix what the machine's check has found, and leave START as it is. Jobs start again once the check passes."
    return f"{advice} Its STARTD_CRON runs {listed(f'`{quote(each)}`' for each in scripts)}." if scripts else advice


def _script_knobs(config: Mapping[str, str]) -> list[str]:
    return [f"STARTD_CRON_{job}_EXECUTABLE" for job in re.findall(r"\w+", config.get(_CRON_JOBS, "").upper())]


def _change(knob: str) -> Words:
    where = Command("condor_config_val", "-name", MACHINE, "-startd", "-verbose", knob)
    return f"To let jobs start, change {knob} and run " + _RECONFIG + ". " + where + " shows the file that sets it."
