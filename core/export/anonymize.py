"""Made-up names for the users, hosts and addresses that a view knows, the same one each time."""

from __future__ import annotations

import re
from collections.abc import Iterable
from ipaddress import IPv4Address

from condortop.core.snapshot import Snapshot
from condortop.core.views.view import View
from condortop.parsers.address import is_ip
from condortop.parsers.record import Origin, Record

_IPV4 = r"(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)"
# In an address's parameters, the colons of IPv6 are dashes.
_IPV6 = (
    r"(?<=\[)[0-9a-f]{0,4}(?:[:-][0-9a-f]{0,4}){2,7}(?=\])"
    r"|(?<![\w:])(?=[0-9a-f:]*::|(?:\w+:){7})[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])"
)
_HOSTS = re.compile(
    r'(?:alias=|@|Submitting machine is "|PrivNet=|Global job ID is )([A-Za-z][\w-]*(?:\.[A-Za-z0-9][\w-]*)*)'
)
_USERS = re.compile(
    r"(?<![\w.-])([A-Za-z][\w.-]*)@[A-Za-z]|/home/([\w.-]+)|(?:as user|owner is|Owner =|by user) \"?([\w.-]+)"
)
_NO_ONES = re.compile(
    r"(?i)(?:slot|vm)\d.*|condor\w*|root|nobody|unauthenticated|unmapped\w*|localhost"
    r"|family|child|parent|password|matchsession|(?:submit|execute|negotiator)-side"
)


class Anonymizer:
    def __init__(self, view: View, snapshot: Snapshot, kept: dict[Origin, list[Record]]) -> None:
        texts = ["\n".join(record.text for record in records) for records in kept.values()]
        texts += [str(answer) for answer in snapshot.answers.values()] + [p.command for p in snapshot.processes]
        hosts = [name for source in view.hosts for name in (source, *view.model.names.aliases(source))]
        hosts += [name for job in snapshot.jobs for a in job.attempts for name in (a.host, a.schedd)]
        hosts = [name for name in hosts if not view.model.names.is_loose(name)]  # the name of a file
        hosts += [name for text in texts for name in _HOSTS.findall(text)]
        users = [*(job.owner for job in snapshot.jobs), *(process.user for process in snapshot.processes)]
        users += ["".join(groups) for text in texts for groups in _USERS.findall(text)]
        self._names: dict[str, str] = {}
        self._addresses: dict[str, str] = {}
        full = [name.lower() for name in dict.fromkeys(hosts) if not is_ip(name)]
        domains = {name.partition(".")[2] for name in full}
        domains = {domain for domain in domains if not any(domain.endswith("." + top) for top in domains if "." in top)}
        # Whatever stands before a known domain is a host, known or not.
        endings = "|".join(re.escape(domain) for domain in sorted(domains) if "." in domain) or "(?!)"
        before = re.compile(rf"(?i)(?<![\w.-])([\w.-]{{1,200}})\.(?:{endings})(?![\w-])")
        full += [
            label for text in (*full, *texts) for name in before.findall(text) for label in name.lower().split(".")
        ]
        self._invent(sorted(domains), "site{}.example")
        self._invent((name.partition(".")[0] for name in full if name not in domains and not name.isdigit()), "host{}")
        self._invent((user.lower() for user in users if user.lower() not in full), "user{}")
        known = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True))) or "(?!)"
        self._pattern = re.compile(rf"(?i)({_IPV4})|({_IPV6})|(?<![a-z0-9])(?:{known})(?![a-z0-9])")

    def _invent(self, names: Iterable[str], pattern: str) -> None:
        new = [name for name in dict.fromkeys(names) if name and name not in self._names]
        for number, name in enumerate((name for name in new if not _NO_ONES.fullmatch(name)), 1):
            self._names[name] = pattern.format(number)

    def __call__(self, text: str) -> str:
        return self._pattern.sub(self._replace, text)

    def _replace(self, found: re.Match[str]) -> str:
        if found[1] and not found[1].startswith(("127.", "0.")):
            return self._addresses.setdefault(found[1], str(IPv4Address("198.18.0.1") + len(self._addresses)))
        if found[2]:
            made = self._addresses.setdefault(found[2].replace("-", ":"), f"2001:db8::{len(self._addresses) + 1:x}")
            return made.replace(":", "-") if "-" in found[2] else made
        return self._names.get(found[0].lower(), found[0])
