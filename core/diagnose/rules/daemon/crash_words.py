"""The sentence and the advice for a daemon's deaths."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import advice_for, listed, proof, quote, words
from condortop.core.diagnose.finding import ERROR, WARNING, Finding
from condortop.core.diagnose.rules.daemon.deaths import Death
from condortop.core.diagnose.rules.daemon.precursor import WINDOW, Precursor, precursors
from condortop.core.diagnose.rules.job.resources import DISK_ADVICE
from condortop.core.diagnose.rules.job.shadows import KILLED, sender
from condortop.core.diagnose.sentence import Words
from condortop.core.evidence.reader import MOST_RESTARTS, DaemonReader
from condortop.core.wording import lasted
from condortop.parsers.codes import exit_text, signal_name, signal_text
from condortop.parsers.logs.notes import frames
from condortop.parsers.record import Record

_SAME_FRAMES = 3
_LOG_UNWRITABLE, _SIGKILL = 44, 9
_FATAL_ADVICE = {
    r"corrupt log record": "job_queue.log is damaged, often by a full SPOOL. Copy it, then cut the bad record out.",
    r"no space left|errno = 28\b": DISK_ADVICE,
    r"\bbind": "Free the port or resource that the error names.",
    r"config": "Correct the setting that the error names.",
    r"permission denied|chmod exec path": (
        "Correct the owner and mode of that path. HTCondor's files belong to the condor user."
    ),
}
AFTER_RECONFIG = (
    "That usually means a syntax error, on which a master exits without a word in its log and its daemons follow. Run "
    "`condor_config_val LOG` there before the next `condor_reconfig`: it names the file and line of such an error."
)
REPORT = "A crash is a bug in HTCondor. Try a newer release, or report it with these lines and any core file in LOG."


class _Manner(NamedTuple):
    """How one death came about."""

    words: str
    signal: int | None = None
    hung: bool = False

    @property
    def brief(self) -> str:
        return signal_name(self.signal) if self.signal else self.words


def _manner(death: Death) -> _Manner | None:
    for record in proof(death.last_words, *death.master[:1]):
        if signal := record.number("signal"):
            return _Manner(signal_text(signal), signal)
    if not death.master:
        return _Manner("a stack dump") if death.last_words else None
    code, reason = death.master[0].number("code"), death.master[0].get("reason")
    if code is not None:
        return _Manner(exit_text(code))
    if reason.startswith("was killed because"):
        return _Manner("the master killed it as hung", hung=True)
    return _Manner(quote(reason).removeprefix("died due to "))


def _often(deaths: list[Death]) -> str:
    if len(deaths) == 1:
        return ""
    count = f"at least {len(deaths):,}" if len(deaths) >= MOST_RESTARTS else f"{len(deaths):,}"
    return f" {count} times in {lasted(deaths[-1].time - deaths[0].time)}"


def fatal_words(death: Death) -> str:
    if death.last_words:
        return quote(words(death.last_words))
    if death.master[0].number("code") == _LOG_UNWRITABLE:
        return "it could not write its log (status 44)"
    return "the master saw status 4, and the daemon's own lines are not here"


def fatal_advice(error: Record) -> Words:
    return advice_for(words(error), _FATAL_ADVICE, "Fix what the error names.")


def exception(who: str, deaths: list[Death]) -> Finding:
    last = deaths[-1]
    if last.last_words:
        advice = fatal_advice(last.last_words)
    elif last.master[0].number("code") == _LOG_UNWRITABLE:
        advice = "Free space in LOG, and let the condor user write there."
    else:
        advice = "Add the daemon's own log to the sources to see the error."
    return Finding(
        kind="daemon-exception",
        severity=ERROR,
        summary=f"{who} stopped on a fatal error{_often(deaths)}: {fatal_words(last)}.",
        advice=f"{advice} The master restarts it after ever longer pauses, up to MASTER_BACKOFF_CEILING.",
        evidence=[record for death in reversed(deaths) for record in death.evidence],
    )


def crash(case: Case, who: str, deaths: list[Death], mailed: list[Record]) -> Finding:
    dumps = [death.last_words for death in deaths if death.last_words]
    manners = list(filter(None, map(_manner, deaths)))
    lives = [death.before for death in deaths]
    ranked = case.remembered(("precursors", who), deaths, lambda: precursors(lives, _calm(case, lives)))
    sent = [dump for dump in dumps if sender(dump)]
    if sent:
        summary, advice = _killed(who, deaths, manners, sent)
    elif manners:
        summary, advice = _crashed(who, deaths, manners)
        stack = next(filter(None, (frames(dump.text) for dump in reversed(dumps + mailed))), [])
        summary += f" in {quote(stack[0], 60)}" if stack and not ranked else ""
    elif mailed:
        summary, advice = f"{who} crashed{_often(deaths)}", REPORT
    elif all(death.on_reconfig for death in deaths):
        summary, advice, ranked = f"{who} ended{_often(deaths)} as it read its configuration again", AFTER_RECONFIG, []
    else:
        summary = f"{who} restarted{_often(deaths)} with no exit line"
        summary += "" if ranked else ": a crash, a kill -9 or a power cut"
        advice = f"No MasterLog line that was read says how it ended. {REPORT}"
    sentences = [advice]
    if ranked:
        summary += f". {_figures(ranked[0])}"
        sentences.insert(0, "The message comes before the crashes, but it may not be their cause.")
        sentences += [f"{_figures(other)}." for other in ranked[1:]]
    elif sum(map(bool, lives)) > 1 and not sent:
        sentences.append(f"No message is more common in the last {WINDOW}s before the crashes than at other times.")
    if counted := stacks(dumps + mailed):
        sentences.append(counted)
    evidence = proof(*dumps[-1:], *(ranked[0].records if ranked else ()), *mailed)
    evidence += [record for death in reversed(deaths) for record in death.evidence]
    sure = bool(manners or mailed) or len(deaths) > 1
    return Finding("daemon-crash", ERROR if sure else WARNING, summary + ".", " ".join(sentences), evidence)


def _killed(who: str, deaths: list[Death], manners: list[_Manner], sent: list[Record]) -> tuple[str, str]:
    senders = list(dict.fromkeys(map(sender, sent)))
    by = senders[0] if len(senders) == 1 else f"other processes (uid {listed(dump.get('uid') for dump in sent)})"
    some = "" if len(sent) == len(deaths) else f"{len(sent)} of them "
    summary = f"{who} was killed{_often(deaths)} by {listed(manner.brief for manner in manners)}, {some}sent by {by}"
    return summary, f"Someone sent the signal, so this is not a bug in the daemon. It came from {listed(senders)}."


def _crashed(who: str, deaths: list[Death], manners: list[_Manner]) -> tuple[str, str]:
    how = manners[0].words if len(set(manners)) == 1 else listed(manner.brief for manner in manners)
    advice = REPORT
    if all(manner.signal == _SIGKILL for manner in manners):
        advice = KILLED
    elif all(manner.hung for manner in manners):
        advice = "It sent no keep-alive within NOT_RESPONDING_TIMEOUT. A file system that hangs is the usual cause."
    return f"{who} crashed{_often(deaths)}: {how}", advice


def stacks(records: list[Record]) -> str:
    """A sentence that counts the stack dumps by their top frames, or nothing if there are none."""
    tops = Counter(" < ".join(stack[:_SAME_FRAMES]) for record in records if (stack := frames(record.text)))
    counted = "; ".join(f"{count} in {quote(top)}" for top, count in tops.most_common(3))
    return f"Stacks: {counted}." if counted else ""


def _figures(found: Precursor) -> str:
    return (
        f'The message "{quote(found.message, 90)}" came in the last {WINDOW}s before {len(found.records)} of '
        f"{found.crashes} crashes, and in {found.usual} of {found.windows} other periods of that length"
    )


def _calm(case: Case, lives: list[list[Record]]) -> list[Record]:
    """The log's lines since the last crash."""
    last = next((life[-1] for life in reversed(lives) if life), None)
    reader = case.model.readers.get(last.origin) if last else None
    if not last or not isinstance(reader, DaemonReader):
        return []
    return [record for record in reader.recent if record.position > last.position]
