"""Which source a name or an address in a log stands for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property

from condortop.core.host import Host
from condortop.core.schedd import Schedd
from condortop.parsers.address import Address, address, is_ip, is_pilot_name, short, socket_name
from condortop.parsers.record import Origin

_EXCERPT = 24 << 10
_DEFAULT_SOCKET = "schedd"
_PILOT = re.compile(r"glidein_\d+_\d+")


def pilot_of_source(source: str) -> str:
    """The name of the pilot whose own logs a source holds, going by the source's name; else empty."""
    found, startd = _PILOT.search(source), source.rpartition("@")[0]
    if is_pilot_name(startd):
        return startd
    return found[0] if found else ""


class Names:
    def __init__(self, hosts: Mapping[str, Host], own: Iterable[tuple[str, Address]] = ()) -> None:
        """`own` holds the addresses that each source's daemons logged as theirs."""
        self._hosts = hosts
        self._aliases: dict[str, set[str]] = {
            name: {str(alias).lower() for alias in host.facts.get("names", ())} for name, host in hosts.items()
        }
        for name, logged in own:
            self._aliases[name].update(part.lower() for part in logged if part)
        for name, host in hosts.items():
            if not host.loose and "." in name and "/" not in name:
                self._aliases[name].add(name.lower())
        self.pilots = {name: self._aliases[name] for name in hosts if pilot_of_source(name)}
        """The sources that hold a pilot's logs, each with the names of its machine, which it does not stand for."""
        self._aliases |= {name: set() for name in self.pilots}
        self._by_alias: dict[str, list[str]] = defaultdict(list)
        self._by_short_name: dict[str, list[str]] = defaultdict(list)
        for source, aliases in self._aliases.items():
            for alias in aliases:
                self._by_alias[alias].append(source)
            for name in {short(source.lower()), *map(short, aliases)}:
                self._by_short_name[name].append(source)
        self.copies = self._find_copies()
        """For each source whose daemons have another source's name, that other source."""
        self._resolved: dict[str, str | None] = {}
        self._canonical: dict[tuple[str, ...], str] = {}
        self._schedds: dict[str, list[Schedd]] = {}

    def _find_copies(self) -> dict[str, str]:
        copies: dict[str, str] = {}
        for alias, sources in self._by_alias.items():
            twins = [source for source in sources if not self._hosts[source].loose and "/" not in source]
            if len(twins) > 1 and "." in alias and not is_ip(alias) and not alias.startswith("localhost"):
                named_so = [source for source in twins if short(source.lower()) == short(alias)]
                original = min(named_so or twins)
                copies |= {source: original for source in twins if source != original}
        return copies

    def machine(self, source: str) -> str:
        """The source that stands for all sources with this one's machine."""
        return self.copies.get(source, source)

    def machine_of(self, pilot: str) -> str:
        """Where the pilot of a source ran. Empty if its logs do not say."""
        return self.canonical(*sorted(self.pilots[pilot] - {pilot.lower()}, key=lambda name: (is_ip(name), name)))

    @cached_property
    def loose_sources(self) -> list[str]:
        return [name for name, host in self._hosts.items() if host.loose]

    @cached_property
    def access_points(self) -> list[str]:
        return [name for name, host in self._hosts.items() if host.submits]

    def aliases(self, source: str) -> list[str]:
        return sorted(self._aliases.get(source, ()))

    def source(self, name: str) -> str | None:
        if name not in self._resolved:
            self._resolved[name] = name if name in self._hosts else self._resolve(name.lower())
        return self._resolved[name]

    def _resolve(self, name: str) -> str | None:
        if pilot := pilot_of_source(name):
            return next((source for source in self.pilots if pilot_of_source(source) == pilot), None)
        found = self._by_alias.get(name)
        if not found:
            # A bare name stands for any domain; two full names must agree.
            alike = self._by_short_name.get(short(name), ())
            found = [source for source in alike if "." not in name or not self._has_full_name(source)]
        if len(found) > 1:  # a machine can be a source twice, as `ce1` and as `ce1/var/log/condor-ce`
            found = list({self.machine(source) for source in found if "/" not in source})
        return found[0] if len(found) == 1 and name else None

    def _has_full_name(self, source: str) -> bool:
        return any("." in alias and not is_ip(alias) for alias in self._aliases[source])

    def canonical(self, *names: str) -> str:
        """The source that these names of one machine stand for; else the first of them."""
        if names not in self._canonical:
            self._canonical[names] = self._choose(list(filter(None, names)))
        return self._canonical[names]

    def _choose(self, given: list[str]) -> str:
        # Behind a connection broker, private addresses repeat across sites.
        for name in given:
            source = self.source(name)
            if source and not (is_ip(name) and self.differ(given[0], source) and not is_ip(given[0])):
                return source
        return given[0] if given else ""

    def differ(self, one: str, other: str) -> bool:
        """Whether two canonical names are surely two machines. A name and an address cannot be compared."""
        one, other = (self.machine_of(name) if name in self.pilots else name for name in (one, other))
        if not one or not other or one == other or self.machine(one) == self.machine(other):
            return False
        if any(name in self._hosts and self._hosts[name].loose for name in (one, other)):
            return False
        if one in self._hosts and other in self._hosts:
            return True
        if one not in self._hosts and other not in self._hosts and short(one) == short(other):
            return "." in one and "." in other
        return bool(self._comparable(one) & self._comparable(other))

    def _comparable(self, name: str) -> set[bool]:
        return {is_ip(alias) for alias in self._aliases.get(name, (name,))}

    def is_loose(self, name: str) -> bool:
        return name in self._hosts and self._hosts[name].loose

    def is_excerpt(self, name: str) -> bool:
        """Whether a source is so small that someone chose its lines, as in a mail."""
        host = self._hosts.get(name)
        if host is None or host.live or host.shipped:
            return False
        return host.facts.get("is_excerpt", sum(log.size for log in host.logs.values()) <= _EXCERPT)

    def schedd(self, origin: Origin) -> str:
        """The schedd that writes a SchedLog. A host's second schedd is `name@host`."""
        for schedd in self._second_schedds(origin.host):
            if schedd.log == origin.name:
                return schedd.label
        return origin.host

    def schedd_called(self, name: str) -> str:
        """The label of a schedd that a user or a GlobalJobId names, such as `batch@ap1.example.org`."""
        word, _, machine = name.rpartition("@")
        if not word:
            return self.source(name) or name
        for source in self._with_second_schedds:
            if any(schedd.name.lower() == name.lower() for schedd in self._second_schedds(source)):
                return self._schedd_on(source, word)
        host = self.source(machine)
        return self._schedd_on(host, word) if host else name

    def schedd_at(self, sinful: str) -> str | None:
        """Which of a host's several schedds has this address. None unless the address tells them apart."""
        given, socket = address(sinful), socket_name(sinful)
        host = self.canonical(given.alias, given.ip)
        if not (socket and self._second_schedds(host)):
            return None
        return host if socket == _DEFAULT_SOCKET else self._schedd_on(host, socket)

    def has_second_schedd(self, host: str) -> bool:
        return bool(self._second_schedds(host))

    def _schedd_on(self, host: str, word: str) -> str:
        schedds = self._second_schedds(host)
        fitting = [schedd for schedd in schedds if schedd.goes_by(word)]
        if not fitting:  # logs alone do not tell a schedd's name
            fitting = [schedd for schedd in schedds if not schedd.name]
        if len(fitting) == 1:
            return fitting[0].label
        # A host's only schedd can have a name of its own, as a personal HTCondor's does.
        return f"{word}@{host}" if schedds else host

    def _second_schedds(self, host: str) -> list[Schedd]:
        if host not in self._schedds:
            self._schedds[host] = self._hosts[host].second_schedds if host in self._hosts else []
        return self._schedds[host]

    @cached_property
    def _with_second_schedds(self) -> list[str]:
        return [host for host in self.access_points if self._second_schedds(host)]
