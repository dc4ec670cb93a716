"""Peers that a daemon could not authenticate, or would not authorize."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import INFO, WARNING, Finding, Incident
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.needs import lines_near_trouble
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.daemon.deaths import daemon_of
from condortop.core.diagnose.subject import full_name
from condortop.core.evidence.reader import MOST_NOTES, Reader
from condortop.core.wording import plural
from condortop.parsers.address import address
from condortop.parsers.record import Record

declare_kind(
    "authentication-failed",
    Topic.DAEMON,
    "Two sides had no method that worked, or a startd does not know its claims' sessions",
    "`DC_AUTHENTICATE`, `SECMAN`",
    owner_can_fix=False,
)
declare_kind(
    "permission-denied",
    Topic.DAEMON,
    "A peer lacks an access level. The advice names the `ALLOW_` setting",
    "`PERMISSION DENIED`",
    owner_can_fix=False,
)
_EXPIRED = re.compile(r"(?i)token\s+(?:(?:has|is)\s+)?expired|expired\s+token")
_BROKEN_OFF = re.compile(r"handshake failed|failed: AUTHENTICATE:1002:[^|]*$|aborting command RESCHEDULE")
"""A schedd that calls the negotiator just as that calls the schedd waits in vain, and both sides log these."""
_ONE_ATTEMPT = 5
_AFTER_ANY_REFUSAL = 9
"""The rank at which a note never gives the words for an incident that is more than that."""


def _finding(case: Case, reader: Reader, records: list[Record], said: str, advice: str) -> Finding:
    host = reader.origin.host
    summary = f"The {daemon_of(reader)}{case.on(host)} {said}."
    finding = Finding(records[0].kind, WARNING, summary, advice, records[::-1], len(records), host)
    finding.time, finding.incident = case.time(records[-1]), _incident(case, reader, records)
    finding.about = reader.origin
    return finding


def _incident(case: Case, reader: Reader, records: list[Record]) -> Incident | None:
    """Both ends log a refusal, and each daemon of the refused host meets it."""
    daemon, names = daemon_of(reader), case.model.names
    is_denial = records[0].kind == "permission-denied"
    served = [each for each in records if each.get("peer") and (is_denial or each.message.startswith("DC_"))]
    clients = {names.canonical(address(each.get("peer")).host or each.get("peer")) for each in served}
    clients = clients or {reader.origin.host}
    if len(clients) > 1 or names.is_loose(reader.origin.host):
        return None
    # The client knows whom it could not authenticate to. The server knows which access level was lacking.
    rank = 1 + 2 * (bool(served) != is_denial) + (daemon == "master")
    period = case.time(records[0]), case.time(records[-1])
    return Incident(
        "refused", clients.pop(), (period,), rank=rank, witness=f"the {daemon}{case.on(reader.origin.host)}"
    )


def _times(records: list[Record]) -> str:
    if len(records) >= MOST_NOTES:
        return f" (at least {plural(len(records), 'time')})"
    return f" ({plural(len(records), 'time')})" if len(records) > 1 else ""


def _authentication(case: Case, reader: Reader, records: list[Record]) -> Finding:
    peers = listed(quote(peer, 60) for record in records if (peer := record.get("peer"))) or "a peer"
    if records[-1].time - records[0].time <= _ONE_ATTEMPT and all(_BROKEN_OFF.search(r.message) for r in records):
        advice = "A single one does no harm, and can come from a busy daemon. It becomes a warning if it repeats."
        finding = _finding(case, reader, records, f"had one handshake with {peers} break off", advice)
        finding.severity = INFO
        if finding.incident:
            finding.incident = replace(finding.incident, rank=_AFTER_ANY_REFUSAL)
        return finding
    methods = listed(re.findall(r"authenticate\s+using\s+(\w+)", " ".join(record.text for record in records[-20:])), 5)
    incoming = any(record.message.startswith(("DC_", "SCITOKENS")) for record in records)
    said = f"could not authenticate {peers}" if incoming else f"could not authenticate itself to {peers}"
    said += _times(records)
    if methods:
        said += f": {methods} failed"
    # Without a name, condor_ping tries the local schedd, which FS lets in.
    server = full_name(case, reader.origin.host) if incoming and case.host_name(reader.origin.host) else "SERVER"
    ping = Command("condor_ping", "-name", server, "-type", "MASTER", "-verbose", "WRITE")
    advice = (
        "Give both sides a method in common in SEC_DEFAULT_AUTHENTICATION_METHODS, with a valid token, key or "
        f"certificate. FS works only within one machine. On the client, {ping} tests the fix."
    )
    if any(_EXPIRED.search(record.text) for record in records[-20:]):
        said += "; a token had expired" if methods else ": its token had expired"
        advice = "Renew the client's token. If it is new, compare the clocks of the client and this host."
    return _finding(case, reader, records, said, advice)


def _permission(case: Case, reader: Reader, level: str, records: list[Record]) -> Finding:
    if not records[-1].get("peer"):  # the client's side
        said = f"was denied access by another daemon{_times(records)}: {quote(records[-1].message)}"
        advice = (
            "Add this user to the ALLOW_ setting of that daemon. To see which setting, add its host to the sources."
        )
        return _finding(case, reader, records, said, advice)
    who = listed((quote(f"{record.get('user')} from {record.get('peer')}", 80) for record in records), 2)
    commands = listed(found[1] for record in records if (found := re.search(r"\((\w+)\)", record.get("what"))))
    knob = f"ALLOW_{level}" if level else "ALLOW_WRITE (HOSTALLOW_WRITE in old versions)"
    advice = f"If they should get in, add them to {knob} and take them out of any DENY_ setting."
    advice += " Then run `condor_reconfig` on that host."
    if any(re.search("unmapped|unauthenticated", record.get("user")) for record in records):
        advice += " `unmapped` means that authentication was skipped, or that the map file lacks the identity."
    access = f"{level} access" if level else "access"
    said = f"denied {access} to {who}{_times(records)}"
    if commands:
        said += f", for {commands}"
    return _finding(case, reader, records, said, advice)


def _of_one_log(case: Case, reader: Reader, records: list[Record]) -> list[Finding]:
    failures = [record for record in records if record.kind == "authentication-failed"]
    denials: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.kind == "permission-denied":
            level = re.search(r"access level (\w+)", record.get("what"))
            unknown = "" if record.get("peer") else "client"
            denials[level[1] if level else unknown].append(record)
    found = [_permission(case, reader, level, denied) for level, denied in denials.items()]
    return [*found, _authentication(case, reader, failures)] if failures else found


@host_rule(
    "authentication-failed",
    "permission-denied",
    reads=("authentication-failed", "permission-denied"),
    needs=lines_near_trouble,
)
def refused_peers(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader, records in case.noted("authentication-failed", "permission-denied"):
        version = case.model.clocks, records
        yield from case.remembered(("security", reader.origin), version, partial(_of_one_log, case, reader, records))
