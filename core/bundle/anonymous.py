"""A draft with only what is needed, and with made-up names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from condortop.core.bundle import tables
from condortop.core.bundle.anonymize import Anonymizer
from condortop.core.bundle.draft import Draft, SavedHost, SavedLog
from condortop.core.bundle.keep_list import KeepList
from condortop.core.snapshot import Snapshot
from condortop.parsers.address import host_in
from condortop.parsers.record import GRIDMANAGER

if TYPE_CHECKING:
    from condortop.parsers.user_input.filters import Term

_KEYS_WITH_NAMES = ("", "owner", "host", "schedd", "job")
_NAME_COLLECTORS = ("COLLECTOR_HOST", "FLOCK_TO")
_COLLECTOR = re.compile(r"(?<![^\s,])\w[\w.-]*")


class AnonymousDrafter:
    def __init__(
        self, draft: Draft, snapshot: Snapshot, terms: Sequence[Term], owners: Iterable[str], sources: Iterable[str]
    ) -> None:
        """`owners` and `sources` are all that were read, as what is saved may name those that are not in view."""
        self._draft, self._snapshot, self._terms = draft, snapshot, terms
        # Loose files go by a file's name, which is no host's but may well be a person's.
        loose = [host.facts["name"] for host in draft.hosts if host.facts["loose"]]
        self._files = {name: f"logs{number}" for number, name in enumerate(loose, 1)}
        attempts = [attempt for job in snapshot.jobs for attempt in job.attempts]
        hosts = [name for host in draft.hosts for name in (host.facts["name"], *host.facts["names"])]
        hosts += [host_in(name) for attempt in attempts for name in (attempt.host, attempt.schedd)]
        replies = snapshot.replies.get("replies", [])
        hosts += [*sources, *tables.hosts_in(replies), *(host_in(each.host) for each in snapshot.unchecked)]
        collectors = [host.facts.get("knobs", {}).get(knob, "") for host in draft.hosts for knob in _NAME_COLLECTORS]
        hosts += _COLLECTOR.findall(" ".join([*collectors, snapshot.replies.get("collector", "")]))
        users = [job.owner for job in snapshot.jobs] + [row.owner for row in snapshot.slots] + tables.users_in(replies)
        users += [row[2] for host in draft.hosts for row in host.facts.get("processes", ())]
        logs = [log.name.partition(".") for host in draft.hosts for log in host.logs]
        users += [user for kind, _, user in logs if kind == GRIDMANAGER]  # each user has one
        slots = [attempt.slot for attempt in attempts] + [row.name for row in snapshot.slots]
        texts = [log.text for host in draft.hosts for log in host.logs]
        texts += _texts_in([value for host in draft.hosts for key, value in host.facts.items() if key != "name"])
        self.anonymizer = Anonymizer(
            hosts=[name for name in hosts if name not in self._files],
            users=[*users, *sorted(owners), draft.view.get("user", "")],
            keep=[*slots, *(slot.partition("_")[0] for slot in slots)],
            texts=texts,
        )
        self._keep = KeepList(snapshot, self.anonymizer.name)

    def draft(self) -> Draft:
        view = {key: self._name(value) if isinstance(value, str) else value for key, value in self._draft.view.items()}
        view["filter"] = " ".join(str(self._term(term)) for term in self._terms)
        return Draft([self._host(host) for host in self._draft.hosts], view)

    def _name(self, name: str) -> str:
        source, mark, job = name.rpartition("#") if "#" in name else (name, "", "")
        return self._files[source] + mark + job if source in self._files else self.anonymizer.name(name)

    def _host(self, host: SavedHost) -> SavedHost:
        facts = self._value(self._keep.facts(host.facts))
        facts.update(name=self._name(host.facts["name"]), names=list(map(self._name, host.facts["names"])))
        for row, original in zip(facts.get("processes", ()), host.facts.get("processes", ()), strict=True):
            row[2] = self._name(original[2])
        return SavedHost(facts, list(map(self._log, host.logs)))

    def _log(self, log: SavedLog) -> SavedLog:
        text = "".join(part if isinstance(part, str) else self._keep.record(part) for part in log.parts)
        return replace(log, name=self.anonymizer.text(log.name), parts=[self.anonymizer.text(text)])

    def _value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self._value(each, name) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._value(each) for each in value]
        if not isinstance(value, str):
            return value
        return self._name(value) if key in ("job", "Owner", "name", "host") else self.anonymizer.text(value)

    def _term(self, term: Term) -> Term:
        """A pattern or part of a name would neither fit the new names nor hide the old. The jobs' ids do both."""
        if term.key not in _KEYS_WITH_NAMES:
            return term
        if term.key and all(value.replace("-", "").isalnum() and self.anonymizer.knows(value) for value in term.values):
            return term._replace(values=list(map(self._name, term.values)))
        labels = [self._name(job.label) for job in self._snapshot.jobs]
        return term._replace(key="job", negated=False, values=labels or ["none"])


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from _texts_in(each)
    elif isinstance(value, str):
        yield value
