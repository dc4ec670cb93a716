"""Shadows and starters that hang, die or hit a fatal error."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.outcome import last_shadow, preemption
from condortop.core.correlate.span import all_of, first_of
from condortop.core.diagnose.cause import Cause, proof, quote, saying, words
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.rule import Rank, attempt_rule
from condortop.parsers.codes import exit_text, shadow_text, signal_text
from condortop.parsers.notes import frames
from condortop.parsers.record import Record

_AFTERMATH = ("shadow-exit", "shadow-exception", "too-many-exceptions", "sent-release", "match-deleted", "marked-idle")
_STARTER_STATUSES = {
    "1": "a general failure",
    "4": "a fatal error",
    "44": "it could not write its log",
    "15": "its disk volume was left behind",
    "16": "a process could not be killed",
    "18": "its cgroup was left behind",
}
_KILLED = (
    "HTCondor logs no sender of a SIGKILL: look for the kernel's OOM killer in `dmesg`, then for a person or script."
)


def sender(crash: Record) -> str:
    """Who sent the signal, if a process did. The kernel's own signals have a positive si_code."""
    code = crash.number("si_code")
    pid, own = crash.get("sender"), crash.get("pid")
    # SI_TKILL is how abort() signals its own process.
    if code is None or code > 0 or pid == own or (code == -6 and not own):
        return ""
    return f"pid {pid} (uid {crash.get('uid')})"


def crash_words(crash: Record) -> str:
    signal, stack = crash.number("signal"), frames(crash.text)
    how = signal_text(signal) if signal else "a crash"
    return f"{how}, sent by {sender(crash)}" if sender(crash) else f"{how} in {stack[0]}" if stack else how


def _aftermath(sched: list[Record]) -> str:
    limit = first_of(sched, "too-many-exceptions")
    steps = [f"that made {limit.get('count')} shadow exceptions on the claim, so it was given up"] if limit else []
    return " and ".join(steps + ["the job was requeued"] * bool(first_of(sched, "marked-idle")))


@attempt_rule("shadow-hung", rank=Rank.FAULT, outranks=("disk_full",))
def shadow_hung(attempt: Attempt) -> Cause | None:
    sched = last_shadow(attempt)[0]
    hung = all_of(sched, "child-hung", "shadow-hung")
    if not hung:
        return None
    return Cause(
        "shadow-hung",
        "The shadow of {job}{where} hung, and the schedd killed it{after}",
        "No keep-alive came within SHADOW_NOT_RESPONDING_TIMEOUT (an hour by default). The shadow's last line shows "
        "what blocked it, often a file system or a name lookup; NOT_RESPONDING_WANT_CORE gives a core file. Old "
        "versions send keep-alives by UDP, so lost packets look the same.",
        proof(*hung, *all_of(sched, "shadow-died", *_AFTERMATH)),
        _aftermath(sched),
        ERROR,
    )


@attempt_rule("shadow-died", rank=Rank.FAULT, outranks=("account",))
def shadow_died(attempt: Attempt) -> Cause | None:
    sched, shadow = last_shadow(attempt)
    died, crash = first_of(sched, "shadow-died"), first_of(shadow, "crash")
    if crash and (crash.get("signal") or not died):
        how = crash_words(crash)
    elif died:
        signal = re.match(r"signal (\d{1,9})", died.get("reason"))
        how = signal_text(int(signal[1])) if signal else quote(died.get("reason"))
    else:
        return None
    advice = _KILLED if "SIGKILL" in how else "Look for a core file in LOG on the access point, and report the stack."
    head = "The shadow of {job}{where} died{after}"
    return Cause("shadow-died", head, advice, proof(crash, died, *all_of(sched, *_AFTERMATH)), how, ERROR)


@attempt_rule("shadow-died", rank=Rank.LAST_RESORT)
def vanished(attempt: Attempt) -> Cause | None:
    """A run that has no end on record, and another after it."""
    if attempt.outcome != "lost" or attempt.ending:
        return None
    return Cause(
        "shadow-died",
        "The shadow of {job}{where} logged no end, and the job was started again",
        "SchedLog says whether the shadow was killed; MasterLog whether the schedd or its machine went down.",
        (attempt.shadow or attempt.events or attempt.sched)[-1:],
        "inferred, it died or was killed",
    )


@attempt_rule("starter-died", rank=Rank.FAULT)
def starter_died(attempt: Attempt) -> Cause | None:
    ended, crash = first_of(attempt.startd, "starter-exit"), first_of(attempt.starter, "crash")
    signal = ended.number("signal") if ended else None
    advice = "Look for a core file in LOG on that machine, and report the stack."
    if hung := first_of(attempt.startd, "child-hung"):
        advice = "The starter's last line shows what blocked it, often a file system. See NOT_RESPONDING_TIMEOUT."
        return _starter(proof(hung, ended), "the startd killed it as hung", advice)
    if crash:
        return _starter(proof(crash, ended), crash_words(crash), advice)
    # A startd that is taking the slot back kills a slow starter itself.
    if signal is None or preemption(attempt) or first_of(attempt.startd, "starter-stuck"):
        return None
    return _starter([*proof(ended)], signal_text(signal), _KILLED if signal == 9 else advice)


@attempt_rule("starter-died", rank=Rank.SYMPTOM)
def starter_failed(attempt: Attempt) -> Cause | None:
    relayed = saying(all_of(attempt.shadow + attempt.events, "fatal", "shadow-exception"), "error from ")
    ended = first_of(attempt.startd, "starter-exit") or first_of(attempt.starter, "exit")
    advice = "The lines before its end in StarterLog show what it was doing; STARTER_DEBUG = D_FULLDEBUG adds to them."
    if fatal := first_of(attempt.starter, "fatal") or relayed:
        return _starter(proof(fatal, relayed, ended), f"fatal error: {quote(words(fatal))}", advice)
    code = ended.get("code") if ended else ""
    if code in ("", "0", "2"):  # 2: it had lost its shadow
        return None
    status = f"status {code} ({_STARTER_STATUSES[code]})" if code in _STARTER_STATUSES else exit_text(int(code))
    return _starter(proof(ended), f"it exited with {status}", advice)


def _starter(evidence: list[Record], how: str, advice: str) -> Cause:
    return Cause("starter-died", "The starter of {job}{where} died{after}", advice, evidence, how, ERROR)


@attempt_rule("shadow-exceptions", rank=Rank.LAST_RESORT, outranks=("unexplained",))
def shadow_exception(attempt: Attempt) -> Cause | None:
    if attempt.outcome != "shadow_exception" or not attempt.ending:
        return None
    sched, shadow = last_shadow(attempt)
    said = first_of(shadow, "fatal") or first_of(attempt.events, "shadow-exception")
    advice = "The shadow's lines before its end show what it was doing; SHADOW_DEBUG = D_FULLDEBUG adds to them."
    if not said:
        detail = f"it exited with {shadow_text(attempt.ending.number('code') or 0)}"
        detail += "" if attempt.shadow else ", and its ShadowLog lines are not here"
    elif saying([said], "can no longer "):
        detail = "it lost its starter and could not reconnect"
        advice = (
            "StarterLog and StartLog on that machine say whether the starter died; if not, suspect the network. With "
            "job_lease_duration set, a shadow reconnects."
        )
    else:
        detail = quote(words(said))
    evidence = proof(said, attempt.ending, *all_of(sched, *_AFTERMATH))
    return Cause("shadow-exceptions", "The shadow of {job}{where} failed{after}", advice, evidence, detail, ERROR)


@attempt_rule("shadow-exceptions", rank=Rank.ASIDE)
def too_many_exceptions(attempt: Attempt) -> Cause | None:
    record = first_of(attempt.sched, "too-many-exceptions")
    if not record:
        return None
    return Cause(
        "shadow-exceptions",
        f"The schedd gave up the claim of {{job}}{{where}} after {record.get('count')} shadow exceptions",
        "The count is the claim's, not the job's (MAX_SHADOW_EXCEPTIONS); the job waits for another match.",
        proof(record, *all_of(attempt.sched, *_AFTERMATH)),
        aside=True,
    )
