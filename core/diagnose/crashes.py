"""Daemons that crash, or stop on a fatal error."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, pattern_of, proof, quote, saying, words
from condortop.core.diagnose.deaths import LONGEST_BACKOFF, Death, deaths_by_daemon
from condortop.core.diagnose.finding import ERROR, WARNING, Finding
from condortop.core.diagnose.precursor import WINDOW, Precursor, precursors
from condortop.core.diagnose.resources import DISK_ADVICE
from condortop.core.diagnose.rule import Rank, host_rule
from condortop.core.diagnose.shadows import sender
from condortop.core.evidence.leads import DAEMON_ENDS
from condortop.core.evidence.reader import MOST_RESTARTS, DaemonReader
from condortop.core.need import Logs, Moved, Need, Time, at
from condortop.core.wording import lasted, plural
from condortop.parsers.codes import exit_text, signal_text
from condortop.parsers.notes import frames
from condortop.parsers.record import MASTER, SCHED, START, Record

_CUT_SHORT = ("evicted", "lost", "shadow_exception", "unknown")
_SAME_FRAMES = 3
_SEEN_BY_MASTER = ("died due to", "was killed", "exited with")
_FATAL_HINTS = {
    "corrupt log record": "job_queue.log is damaged, often by a full SPOOL: copy it, then cut the bad record out.",
    "no space left": DISK_ADVICE,
    "errno = 28": DISK_ADVICE,
    "bind": "See what holds the port or resource that it names.",
    "config": "Check the knob it names with `condor_config_val -verbose`.",
    "permission denied": "Check the owner and mode of the path it names; HTCondor's files belong to the condor user.",
}


def _hit(case: Case, host: str, daemon: str, deaths: list[Death]) -> list[tuple[Attempt, Death]]:
    """The attempts in view that were under way when the daemon died, each with the first such death."""
    if daemon not in ("schedd", "startd", "master"):
        return []
    times, loose, hit = [death.time for death in deaths], case.model.names.is_loose(host), []
    for run in case.attempts:
        index = bisect_left(times, run.seen)
        if index < len(times) and times[index] <= _until(run, case):
            submits, executes = run.schedd.rpartition("@")[2] == host, run.host == host
            if loose or (submits and daemon != "startd") or (executes and daemon != "schedd"):
                hit.append((run, deaths[index]))
    return hit


def _until(run: Attempt, case: Case) -> float:
    if run.end or run.outcome == "running":
        return (run.end or case.now) + (1 if run.failed else -1)
    return max([run.seen, *(case.time(span.last) for span in run.spans)]) + 60


def _signs_of_death(case: Case) -> Iterator[Need]:
    """On the hosts of the runs: the daemons' ends meanwhile, their last lines, and what the master saw."""
    by_host: dict[str, list[Attempt]] = defaultdict(list)
    loose = [name for name, host in case.model.hosts.items() if host.loose]
    for run in case.attempts:
        for host in {run.host, run.schedd.rpartition("@")[2], *loose} - {""}:
            by_host[host].append(run)
    for host, runs in by_host.items():
        start = Time(min(run.seen for run in runs) // 60 * 60 - 60)
        end = Time(max(_until(run, case) for run in runs) // 60 * 60 + LONGEST_BACKOFF)
        yield Need(Logs(MASTER, host), start, end, (*DAEMON_ENDS, *_SEEN_BY_MASTER), context=True)
        # A run's own lines in these two logs bring the daemon's end with them.
        if not all(run.sched for run in runs):
            yield Need(Logs(SCHED, host), start, end, DAEMON_ENDS, context=True)
        if not all(run.startd for run in runs):
            yield Need(Logs(START, host), start, end, DAEMON_ENDS, context=True)
    for reader in case.model.readers_of(DaemonReader):
        if reader.origin.host in by_host:
            for banner in (at(restart.banner) for restart in reader.restarts if not restart.clean):
                yield Need(reader.origin, Moved(banner, -reader.remembered), Moved(banner, 32))


@host_rule("daemon-crash", "daemon-exception", rank=Rank.FAULT, needs=_signs_of_death)
def daemon_deaths(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    found = deaths_by_daemon(case)
    notes = [record for reader in case.readers for record in reader.noted("backtrace", "obituary")]
    for (host, daemon), deaths in found.items():
        if not case.has_daemon(host, daemon):
            continue
        alike: dict[str, list[Death]] = defaultdict(list)
        for death in deaths:
            if case.covers(death.time):
                alike[pattern_of(_fatal_words(death)) if death.exception else ""].append(death)
        for error, group in alike.items():
            hit = _hit(case, host, daemon, group)
            if case.about_jobs:
                group = [d for d in group if any(run.seen <= d.time <= _until(run, case) for run, _ in hit)]
            if group:
                mailed = [n for n in notes if n.origin.host == host and n.get("daemon") in ("", f"condor_{daemon}")]
                who = f"The {daemon}{_on(case, host, mailed)}"
                finding = _exception(who, group) if error else _crash(case, who, group, mailed)
                finding.host, finding.count, finding.time = host, len(group), group[-1].time
                finding.jobs = list(dict.fromkeys(run.label for run, _ in hit))
                _add_harm(case, finding, [run for run, _ in hit])
                yield finding
    if not found and notes and case.about_pool:
        yield _from_mail(case, notes)


def _on(case: Case, host: str, mailed: list[Record]) -> str:
    return case.on(host) or next((case.on(note.get("host")) for note in mailed if note.kind == "obituary"), "")


def _add_harm(case: Case, finding: Finding, hit: list[Attempt]) -> None:
    lost = sum(run.outcome in _CUT_SHORT for run in hit)
    if case.about_jobs and not lost:
        finding.severity = WARNING
        finding.summary = f"{finding.summary[:-1]}; the run went on."
    elif hit and not case.about_jobs:
        finding.advice += f" It hit {plural(len(hit), 'run')}; {lost or 'none'} ended early."


def _often(deaths: list[Death]) -> str:
    more = "at least " * (len(deaths) >= MOST_RESTARTS)
    return f" {more}{len(deaths):,} times in {lasted(deaths[-1].time - deaths[0].time)}" if len(deaths) > 1 else ""


def _fatal_words(death: Death) -> str:
    if death.last_words:
        return quote(words(death.last_words))
    if death.master[0].get("code") == "44":
        return "it could not write its log (status 44)"
    return "the master saw status 4, and the daemon's own log has the error"


def _exception(who: str, deaths: list[Death]) -> Finding:
    last = deaths[-1]
    hint = next((hint for phrase, hint in _FATAL_HINTS.items() if saying(proof(last.last_words), phrase)), "")
    if "status 44" in _fatal_words(last):
        hint = "See dprintf_failure.* in LOG: a full disk, or wrong permissions."
    return Finding(
        "daemon-exception",
        ERROR,
        f"{who} stopped on a fatal error{_often(deaths)}: {_fatal_words(last)}.",
        f"{hint or 'The lines before the error show what it was doing.'} The master restarts it after ever longer "
        "pauses (MASTER_BACKOFF_CEILING).",
        [record for death in reversed(deaths) for record in death.evidence],
    )


def _how(death: Death) -> str:
    signal = next(filter(None, (r.number("signal") for r in proof(death.last_words, *death.master[:1]))), None)
    if signal:
        return signal_text(signal)
    if death.master:
        code = death.master[0].number("code")
        reason = quote(death.master[0].get("reason")).removeprefix("died due to ")
        return exit_text(code) if code is not None else "the master killed it as hung" if "killed" in reason else reason
    return "a stack dump" if death.last_words else ""


def _stacks(records: list[Record]) -> str:
    stacks = Counter(" < ".join(stack[:_SAME_FRAMES]) for record in records if (stack := frames(record.text)))
    return "; ".join(f"{count} in {quote(stack)}" for stack, count in stacks.most_common(3))


def _figures(found: Precursor) -> str:
    return (
        f'"{quote(found.message, 90)}" came in the last {WINDOW}s before {len(found.records)} of {found.crashes}, '
        f"and in {found.usual} of {found.windows} other such spans"
    )


def _crash(case: Case, who: str, deaths: list[Death], mailed: list[Record]) -> Finding:
    dumps = [death.last_words for death in deaths if death.last_words]
    senders = [sent for dump in dumps if (sent := sender(dump))]
    hows = [how for death in deaths if (how := _how(death))]
    lives = [death.before for death in deaths]
    ranked = case.remembered(("precursors", who), deaths, lambda: precursors(lives, _calm(case, lives)))
    stack = next((stack for dump in reversed(dumps + mailed) if (stack := frames(dump.text))), [])
    advice = ["CREATE_CORE_FILES leaves a core file in LOG; report it with these lines, or try a newer release."]
    if senders:
        some = "" if len(senders) == len(deaths) else f"{len(senders)} of them "
        uids = listed(dump.get("uid") for dump in dumps if sender(dump))
        by = senders[0] if len(set(senders)) == 1 else f"other processes (uid {uids})"
        summary = f"{who} was killed{_often(deaths)} by {listed(_brief(hows))}, {some}sent by {by}"
        advice = [f"Someone sent the signal, so this is no bug in the daemon: find the sender, {listed(senders)}."]
    elif hows:
        summary = f"{who} crashed{_often(deaths)}: {listed(hows if len(set(hows)) == 1 else _brief(hows))}"
        summary += f" in {quote(stack[0], 60)}" if stack and not ranked else ""
        if all("SIGKILL" in how for how in hows):
            advice = ["No log names the sender of a SIGKILL: look for the kernel's OOM killer in `dmesg`."]
        elif all("hung" in how for how in hows):
            advice = ["It sent no keep-alive within NOT_RESPONDING_TIMEOUT; its last line shows what blocked it."]
    elif mailed:
        summary = f"{who} crashed{_often(deaths)}"
    else:
        summary = f"{who} restarted{_often(deaths)} with no exit line"
        summary += "" if ranked else ": a crash, a kill -9 or a power cut"
        advice.insert(0, "MasterLog says how it ended.")
    if ranked:
        summary += f"; {_figures(ranked[0])}"
        advice.insert(0, "That the message comes first does not prove it the cause.")
        advice += [f"Also: {_figures(other)}." for other in ranked[1:]]
    elif sum(map(bool, lives)) > 1 and not senders:
        advice.append(f"No message is commoner in the last {WINDOW}s before the crashes than at other times.")
    if stacks := _stacks(dumps + mailed):
        advice.append(f"Stacks: {stacks}.")
    evidence = proof(*dumps[-1:], *(ranked[0].records if ranked else ()), *mailed)
    evidence += [record for death in reversed(deaths) for record in death.evidence]
    sure = bool(hows or mailed) or len(deaths) > 1
    return Finding("daemon-crash", ERROR if sure else WARNING, summary + ".", " ".join(advice), evidence)


def _brief(hows: list[str]) -> list[str]:
    return [re.sub(r"signal \d+ \((SIG\w+).*", r"\1", how) for how in hows]


def _calm(case: Case, lives: list[list[Record]]) -> list[Record]:
    """The log's lines since the last crash."""
    last = next((life[-1] for life in reversed(lives) if life), None)
    recent: list[Record] = getattr(case.model.readers.get(last.origin), "recent", []) if last else []
    return [record for record in recent if last and record.position > last.position]


def _from_mail(case: Case, notes: list[Record]) -> Finding:
    obituaries = [note for note in notes if note.kind == "obituary"]
    last = obituaries[-1] if obituaries else None
    stack = frames(notes[-1].text)
    summary = f"The mail quotes a backtrace{f' that ends in {quote(stack[0], 60)}' if stack else ''}."
    if last:
        daemon = last.get("daemon").removeprefix("condor_")
        summary = f"The master's mail says that the {daemon}{case.on(last.get('host'))} {quote(last.get('how'))}."
    kind = "daemon-exception" if last and re.search(r"status 44?\b", last.get("how")) else "daemon-crash"
    advice = "The daemon's last lines, and a core file in LOG, show what it was doing."
    stacks = f" Stacks: {_stacks(notes)}." if _stacks(notes) else ""
    host = notes[0].origin.host
    return Finding(kind, ERROR if last else WARNING, summary, advice + stacks, notes, len(obituaries) or 1, host)
