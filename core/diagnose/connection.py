"""A shadow and its starter, or its startd, out of touch."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.span import all_of, first_of, last_of
from condortop.core.diagnose.cause import Cause, proof, quote, saying
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.rule import Rank, attempt_rule
from condortop.core.wording import lasted, plural
from condortop.parsers.record import Record

_NETWORK = "Check the network, and any firewall or NAT that drops idle connections (TCP_KEEPALIVE_INTERVAL)."
_LOST_TOUCH = "The shadow and starter of {job}{where} lost touch"
_TROUBLES = {
    "no daemon is currently registered": "the startd was no longer registered with its CCB broker",
    "no route to host": "no route to host",
    "connection refused": "connection refused",
    "timed out": "connection timed out",
    "timeout": "connection timed out",
}


def _trouble(attempt: Attempt) -> tuple[Record | None, str]:
    errors = all_of(attempt.shadow, "network-error")
    found = ((saying(errors, phrase), words) for phrase, words in _TROUBLES.items())
    return next((pair for pair in found if pair[0]), (None, ""))


def _loss(attempt: Attempt) -> Record | None:
    return (
        first_of(attempt.shadow, "starter-lost", "reconnecting")
        or first_of(attempt.events, "disconnected")
        or saying(all_of(attempt.shadow, "fatal") + all_of(attempt.events, "shadow-exception"), "can no longer ")
    )


@attempt_rule("lease-expired", rank=Rank.SYMPTOM, outranks=("transfer",))
def lease_expired(attempt: Attempt) -> Cause | None:
    failed = saying(all_of(attempt.shadow + attempt.events, "reconnect-failed"), "disconnected too long", "expired")
    abandoned = first_of(attempt.starter, "lease-over")
    record = failed or abandoned
    if not record:
        return None
    found = re.search(r"(\d{1,9})\s+seconds", failed.message) if failed else None
    lease = f"{lasted(int(found[1]))} lease" if found else "lease"
    error, trouble = _trouble(attempt)
    lost = "the machine" if failed else "the shadow"
    return Cause(
        "lease-expired",
        f"The {lease} of {{job}}{{where}} ran out while {lost} was out of reach",
        f"Was {'the machine' if failed else 'the access point'} down? {_NETWORK} A longer job_lease_duration rides "
        "out longer outages.",
        proof(record, _loss(attempt), error, abandoned, first_of(attempt.starter, "shadow-lost")),
        trouble,
    )


@attempt_rule("lease-expired", rank=Rank.DECISION, outranks=("eviction",))
def lease_given_up(attempt: Attempt) -> Cause | None:
    return lease_expired(attempt) if first_of(attempt.shadow + attempt.events, "reconnect-failed") else None


@attempt_rule("reconnect-job-not-found", rank=Rank.SYMPTOM, outranks=("lease_expired",))
def job_not_found(attempt: Attempt) -> Cause | None:
    record = saying(all_of(attempt.shadow + attempt.events, "reconnect-failed"), "not found")
    if not record:
        return None
    moving = first_of(attempt.shadow, "transfer-error")
    return Cause(
        "reconnect-job-not-found",
        "The startd no longer had {job}{where} when the shadow came to reconnect",
        "The starter had gone. StarterLog and StartLog on that machine say whether it died, was stopped, or the "
        "machine restarted.",
        proof(record, _loss(attempt), moving),
        "the connection broke during a file transfer" if moving else "",
    )


@attempt_rule("startd-unresponsive", rank=Rank.LAST_RESORT, outranks=("activation_refused",))
def unresponsive(attempt: Attempt) -> Cause | None:
    """After an eviction `Could not send command to startd` is routine; after a timeout it is not."""
    error, trouble = _trouble(attempt)
    if not error or _loss(attempt):
        return None
    advice = (
        "See whether the startd runs and is busy (gaps in its StartLog, a hung file system under EXECUTE), and "
        "whether its port can be reached from the access point."
    )
    if not first_of(attempt.shadow, "accepted", "refused") and attempt.outcome == "refused":
        return Cause(
            "startd-unresponsive",
            "The shadow could not reach the startd to start {job}{where}",
            advice,
            [error],
            trouble,
        )
    failures = [record for record in all_of(attempt.shadow, "deactivate-failed") if record.at > error.at]
    if not failures:
        return None
    tries = f" on {len(failures)} tries over {lasted(failures[-1].time - error.time)}" if len(failures) > 1 else ""
    head = "The startd did not answer the shadow's order to stop {job}{where}"
    severity = ERROR if failures[-1].time - error.time > 120 else WARNING
    return Cause(
        "startd-unresponsive", head, advice, proof(failures[0], error, failures[-1]), trouble + tries, severity
    )


def disconnected(attempt: Attempt) -> Cause | None:
    loss = _loss(attempt)
    if not loss and not attempt.submit_side:
        loss = first_of(attempt.starter, "shadow-lost")
    ended = first_of(attempt.startd, "starter-exit")
    if not loss and ended and ended.get("code") == "2" and not attempt.submit_side:
        return Cause("disconnected", _LOST_TOUCH, _NETWORK, [ended], "the starter gave up with status 2 (shadow lost)")
    if not loss:
        return None
    side = next(records for records in (attempt.shadow, attempt.events, attempt.starter) if loss in records)
    backs = all_of(side, "reconnected", "shadow-back")
    last = last_of(side, "starter-lost", "reconnecting", "disconnected", "shadow-lost", "reconnected", "shadow-back")
    error, trouble = _trouble(attempt)
    evidence = proof(loss, error, *backs[:10], last)
    if backs and last is backs[-1]:
        times = f"after {lasted(backs[0].time - loss.time)}" if len(backs) == 1 else plural(len(backs), "time")
        if loss.kind == "reconnecting":
            advice = "A schedd that restarts spawns new shadows, which find the running jobs again."
            head = "A new shadow took over {job}{where} after the schedd restarted"
            return Cause("disconnected", head, advice, evidence, "the run went on", INFO)
        return Cause(
            "disconnected", _LOST_TOUCH, _NETWORK, evidence, f"they reconnected {times}, and the run went on", INFO
        )
    waiting = (
        "the shadow is trying to reconnect" if attempt.outcome == "running" and side is not attempt.starter else ""
    )
    detail = "; ".join(filter(None, (trouble, waiting)))
    if final := first_of(side, "reconnect-failed"):
        evidence, detail = proof(final, *evidence), quote(final.get("reason"))
    return Cause("disconnected", _LOST_TOUCH, _NETWORK, evidence, detail)
