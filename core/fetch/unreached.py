"""`--fetchlog`: a node that cannot be logged in to becomes a source of saved files."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from functools import partial

from condortop.core.correlate.job import Job
from condortop.core.fetch.queries import fetchlog
from condortop.core.fetch.queries.histories import startd_of
from condortop.core.fetch.queries.intake import Intake
from condortop.core.host import FAILED, LOST, OFFERED, Host
from condortop.core.sources.runner import Runner
from condortop.core.sources.source import Source, local_source
from condortop.parsers.address import host_in, is_plain_name
from condortop.parsers.logs.identify import kind_by_name

MOST_NODES = 8


class Fetcher:
    """It sends whole files, so each node is asked once, and never in order to follow it."""

    def __init__(self, runner: Runner, intake: Intake, replace_host: Callable[[Source], None]) -> None:
        self._runner, self._intake, self._replace_host = runner, intake, replace_host
        self._asked: set[str] = set()

    def candidates(self, jobs: list[Job]) -> list[str]:
        """The nodes that have not been reached or asked, those of failed attempts first."""
        names = [*unreached(jobs, self._intake.model.hosts), *self._live_pilots(jobs)]
        names = [name for name in names if name not in self._asked]
        failed_on = {attempt.slot_holder for job in jobs for attempt in job.attempts if attempt.failed} if names else ()
        return sorted(names, key=lambda name: name not in failed_on)[: MOST_NODES - len(self._asked)]

    def _live_pilots(self, jobs: list[Job]) -> list[str]:
        """A pilot's logs lie in its sandbox, which no login on its host may read."""
        payloads = (attempt for job in jobs for attempt in reversed(job.attempts) if attempt.in_pilot)
        unread = (attempt for attempt in payloads if not attempt.startd and self._runner.client_of(attempt.schedd))
        return list(dict.fromkeys(each.slot_holder for each in unread if not (each.pilot and each.pilot.end)))

    def fetch(self, jobs: list[Job]) -> None:
        for name in self.candidates(jobs):
            self._asked.add(name)
            attempts = [attempt for job in jobs for attempt in reversed(job.attempts) if attempt.slot_holder == name]
            attempts.sort(key=lambda attempt: not attempt.failed)
            machine = next(filter(None, map(startd_of, attempts)), name)
            client = self._runner.client_of(attempts[0].schedd)
            if not client:
                self._failed(name, "HTCondor's tools cannot be run on the access point")
            elif not is_plain_name(machine):
                self._failed(name, "its name is not a plain host name")
            else:
                self._intake.notes["fetchlog", name] = f"Fetching the logs of {name}..."
                slots = [attempt.slot for attempt in attempts]
                fetchlog.fetch_logs(
                    self._runner, client.host.name, machine, slots, partial(self._fetched, name, machine)
                )

    def _failed(self, name: str, why: str) -> None:
        self._intake.notes["fetchlog", name] = f"condor_fetchlog got no logs from {name}: {why}."

    def _fetched(self, name: str, machine: str, texts: dict[str, str], why_none: str) -> None:
        from condortop.remote.probe.saved import Saved

        if not texts:
            self._failed(name, why_none)
            return
        note = f"The logs of {name} were copied once with condor_fetchlog, and are not followed."
        self._intake.notes["fetchlog", name] = note
        known = self._intake.model.hosts.get(name)
        names = [*(known.facts.get("names", ()) if known else ()), host_in(machine)]
        site = Saved({"names": names})
        for file, text in texts.items():
            current = file.removesuffix(".old")
            site.named[f"/{name}/{current}"] = kind_by_name(current) or ""
            site.disk.memory[f"/{name}/{file}"] = text.encode(errors="replace"), time.time() - (file != current)
        self._replace_host(local_source(Host(name, facts={"names": names}), site))


def unreached(jobs: list[Job], hosts: Mapping[str, Host]) -> list[str]:
    """The hosts that ran these jobs and could not be logged in to, the latest first."""
    attempts = (attempt for job in jobs for attempt in reversed(job.attempts))
    names = dict.fromkeys(attempt.host for attempt in attempts if attempt.slot and not attempt.in_pilot)
    return [name for name in names if name in hosts and was_never_read(hosts[name])]


def was_never_read(host: Host) -> bool:
    return host.live and host.status in (FAILED, LOST, OFFERED) and not any(log.size for log in host.logs.values())
