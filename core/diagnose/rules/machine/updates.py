"""A startd that runs, but whose slots the collector does not have."""

from __future__ import annotations

from itertools import pairwise

from condortop.core.diagnose.cause import proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import WARNING, Incident
from condortop.core.diagnose.rules.daemon.hangs import hung_daemons
from condortop.core.diagnose.rules.hops.elsewhere import flocks_to, pool_host
from condortop.core.diagnose.rules.machine.state import Machine, Trouble
from condortop.core.diagnose.sentence import HOST
from condortop.core.evidence.span import last_of
from condortop.core.wording import moment
from condortop.parsers.address import address
from condortop.parsers.record import Record

_UPDATE_SECONDS = 300
"""The default UPDATE_INTERVAL. An update that works is not logged, so failures are over once they stop coming."""
_AD_LIFETIME = 900
_FIRST_UPDATE_SECONDS = 60
_RESTART = "then run `condor_reconfig` on " + HOST + "."


def gone_from_collector(machine: Machine) -> Trouble | None:
    failures = _failures_going_on(machine)
    is_absent = _is_absent(machine)
    if failures and (is_absent or _nothing_gets_through(machine, failures)):
        return _failing(machine, failures)
    hung = ((hang.daemon, hang.host) for hang in hung_daemons(machine.case)) if is_absent else ()
    if not is_absent or ("startd", machine.host.name) in hung:
        return None
    assert machine.case.census
    own, asked = machine.host.knob("COLLECTOR_HOST"), machine.case.census.collector
    trouble = Trouble(
        kind="node-missing",
        state="been missing from the collector",
        gist="not in collector",
        reason="its startd runs and logs no error, so the collector may be dropping its ads"
        if machine.last_line("startd")
        else "its startd runs, and no line of its StartLog was read",
        advice="Check ALLOW_ADVERTISE_STARTD and COLLECTOR_REQUIREMENTS on the central manager.",
    )
    if asked and own != asked:
        if any(host.submits and host.knob("COLLECTOR_HOST") == own for host in machine.case.model.hosts.values()):
            return None  # it belongs to another of the sources' pools
        if any(pool_host(own) in map(pool_host, flocks_to(host)) for host in machine.case.model.hosts.values()):
            return None  # it belongs to a pool that jobs flock to
        trouble.severity = WARNING
        trouble.reason = f"its COLLECTOR_HOST is {own or 'empty'}, and the other hosts' is {asked}"
        trouble.advice = "If it belongs to this pool, correct COLLECTOR_HOST, " + _RESTART
    return trouble


def _is_absent(machine: Machine) -> bool:
    census, started = machine.case.census, machine.last("startd", "banner")
    if not census or machine.ads or "startd" not in (machine.running or ()):
        return False
    return not started or census.asked - machine.case.time(started) > _FIRST_UPDATE_SECONDS


def _failures_going_on(machine: Machine) -> list[Record]:
    """The last unbroken run of failed updates, if it has not ended."""
    failures = machine.of_this_life("startd", "update-failed")
    if failures and not (failures[-1].get("host") or failures[-1].get("peer")):
        # With no collector configured, the startd says so once each time it reads its configuration.
        read = last_of(machine.of_this_life("startd", "reconfig"), "reconfig")
        return failures[-1:] if not read or read.time <= failures[-1].time else []
    run = failures[-1:]
    for earlier in reversed(failures[:-1]):
        if run[0].time - earlier.time > 2.2 * _UPDATE_SECONDS:
            break
        run.insert(0, earlier)
    if not run:
        return []
    pause = max((later.time - earlier.time for earlier, later in pairwise(run)), default=0)
    patience = max(2.2 * pause, 60) if pause > 5 else 2.2 * _UPDATE_SECONDS
    return run if machine.case.now - machine.case.time(run[-1]) <= patience else []


def _nothing_gets_through(machine: Machine, failures: list[Record]) -> bool:
    """Updates to one of two collectors may fail for ever, and harm nobody."""
    began = machine.case.time(failures[0])
    if machine.ads:
        census = machine.case.census
        assert census
        heard = max(ad.heard or 0 for ad in machine.ads)
        return heard <= began + 2 and census.asked > began
    claimed = machine.last("startd", "request-accepted")
    if claimed and machine.case.time(claimed) > began + _AD_LIFETIME:
        return False
    return failures[-1].time > failures[0].time or not failures[-1].get("peer")


def _failing(machine: Machine, failures: list[Record]) -> Trouble:
    last = failures[-1]
    errors = machine.of_this_life("startd", "connect-failed", "permission-denied", "authentication-failed")
    errors = [record for record in errors if 0 <= last.time - record.time <= 1]
    named = next(
        (record.get("peer") for record in errors if record.kind == "connect-failed" and record.get("peer")), ""
    )
    collector = named or _collector(machine, last)
    unreached = next((record for record in errors if record.get("address")), None)
    refusal = last_of(errors, "permission-denied", "authentication-failed")
    token = machine.last("startd", "token-requested")
    if last.get("host"):
        reason = f"its collector's name, {quote(last.get('host'))}, does not resolve"
        advice = "Correct COLLECTOR_HOST or CONDOR_HOST, or the name in DNS, " + _RESTART
    elif not last.get("peer"):
        reason, advice = "no collector is configured", "Set CONDOR_HOST or COLLECTOR_HOST, " + _RESTART
    elif unreached:
        reason = f"it cannot connect to {collector} ({quote(unreached.get('reason').partition(' (connect')[0])})"
        advice = "Check that the collector runs, that COLLECTOR_HOST names it, and that no firewall blocks its port."
    elif refusal and refusal.kind == "permission-denied":
        reason = f"the collector on {collector} denies it permission to advertise ({_identity(refusal)})"
        advice = "Check ALLOW_ADVERTISE_STARTD and DENY_ADVERTISE_STARTD on the central manager."
    elif refusal:
        reason = f"it cannot authenticate to the collector on {collector}"
        advice = "Give it a token or the pool's signing key, and check SEC_DEFAULT_AUTHENTICATION_METHODS on both."
    else:
        reason = f"its updates to {collector or 'the collector'} fail"
        advice = "Check that the collector runs, and the network between the two."
    if token and refusal and token.position > failures[0].position:
        approve = Command("condor_token_request_approve", "-reqid", token.get("what"))
        advice += f" It has asked for a token: {approve} on the central manager grants it."
    began = machine.case.time(failures[0])
    # A cut may have begun up to one update before the first that failed.
    period = began - _UPDATE_SECONDS * bool(unreached), machine.case.now
    incident = Incident("refused" if refusal else "", machine.host.name, (period,), executes=bool(unreached))
    causes = proof(machine.last("startd", "banner"), machine.last("startd", "reconfig"))
    latest = moment(machine.case.time(last), machine.case.now)
    unconfirmed = f"The last failure was at {latest}. Only the collector can tell whether updates get through again."
    return Trouble(
        kind="node-missing",
        state="been unable to report to the collector",
        remark="" if machine.case.census else unconfirmed,
        gist="not in collector",
        reason=reason,
        since=began,
        or_earlier=not any(0 <= began - machine.case.time(record) <= _FIRST_UPDATE_SECONDS for record in causes),
        advice=advice,
        evidence=proof(refusal, last, *errors, failures[0]),
        incident=incident,
    )


def _collector(machine: Machine, failure: Record) -> str:
    peer = failure.get("peer")
    if peer.startswith("<"):
        return machine.case.model.names.canonical(address(peer).host)
    return machine.host.knob("COLLECTOR_HOST") if peer in ("", "unknown") else quote(peer)


def _identity(refusal: Record) -> str:
    user = refusal.message.partition(" for user ")[2].partition(" using ")[0]
    return f"as {quote(user)}" if user else quote(refusal.message)
