"""Several daemons of one host that were killed together, as in a power cut or by the OOM killer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.finding import ERROR, Finding
from condortop.core.diagnose.rules.daemon.crash_words import AFTER_RECONFIG
from condortop.core.diagnose.rules.daemon.deaths import Death
from condortop.core.wording import moment, plural

_TOGETHER = 10
_STARTING_UP = 60
"""Seconds that a master may take to start all its daemons."""
_ADVICE = (
    "When daemons end together, the cause is outside HTCondor. "
    "`last -x reboot` on {host} shows whether it went down. If not, "
    "`journalctl -u condor` and `dmesg` show whether systemd or the OOM killer ended them."
)


class Wipeout(NamedTuple):
    host: str
    deaths: dict[str, Death]
    """By daemon."""

    @property
    def time(self) -> float:
        """One that nobody saw die has only the time of its last line."""
        return max(death.time for death in self.deaths.values())

    @property
    def began_with_a_reconfig(self) -> bool:
        return "master" in self.deaths and self.deaths["master"].on_reconfig


def wipeouts(case: Case, found: Mapping[tuple[str, str], list[Death]]) -> Iterator[Wipeout]:
    by_host: dict[str, list[Wipeout]] = defaultdict(list)
    killed = [(key, death) for key, deaths in found.items() for death in deaths if _was_killed(death)]
    for (host, daemon), death in sorted(killed, key=lambda each: _when_back(case, each[1])):
        last = by_host[host][-1] if by_host[host] else None
        if last and daemon not in last.deaths and any(_together(case, death, each) for each in last.deaths.values()):
            last.deaths[daemon] = death
        else:
            by_host[host].append(Wipeout(host, {daemon: death}))
    for host, each_time in by_host.items():
        if not (host in case.excerpts and case.model.names.is_loose(host)):  # a paste may be of several machines
            yield from (each for each in each_time if len(each.deaths) > 1)


def _was_killed(death: Death) -> bool:
    return not death.last_words and (not death.master or death.master[0].number("signal") == 9)


def _when_back(case: Case, death: Death) -> float:
    return case.time(death.banner) if death.banner else death.time


def _together(case: Case, one: Death, other: Death) -> bool:
    if one.master and other.master:
        return abs(one.time - other.time) <= _TOGETHER
    return abs(_when_back(case, one) - _when_back(case, other)) <= _STARTING_UP


def wiped_out(case: Case, times: list[Wipeout]) -> Finding:
    host, last = times[0].host, times[-1]
    deaths = [death for each in reversed(times) for death in each.deaths.values()]
    daemons = listed(sorted({name for each in times for name in each.deaths}, key=lambda name: name != "master"), 8)
    seen = [death.master[0] for death in deaths if death.master]
    how = "were killed together (SIGKILL)" if seen else "ended together, with no exit line"
    when = f"at {moment(last.time, case.now)}" if seen else f"after their last line at {moment(last.time, case.now)}"
    often = f", {plural(len(times), 'time')}, last" if len(times) > 1 else ""
    banners = [case.time(death.banner) for death in last.deaths.values() if death.banner]
    back = f" They were back at {moment(max(banners), case.now)}." if len(banners) == len(last.deaths) else ""
    summary, advice = f"The {daemons}{case.on(host)} {how}{often} {when}.{back}", _ADVICE
    if not seen and all(each.began_with_a_reconfig for each in times):
        when = moment(last.deaths["master"].time, case.now)
        summary = f"The {daemons}{case.on(host)} ended as the master read its configuration again{often} at {when}."
        summary, advice = summary + back, AFTER_RECONFIG
    return Finding(
        "daemon-crash",
        ERROR,
        summary,
        advice.format(host=case.host_name(host) or "the machine"),
        [*seen, *(record for death in deaths for record in (*death.before[-1:], death.banner) if record)],
        len(times),
        host,
        time=last.time,
    )
