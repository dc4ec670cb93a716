"""`--check`: what works on each source, and what to fix."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from condortop.core.fetch.queries import fetchlog
from condortop.core.host import OK, STANDBY, Host
from condortop.core.queries.pool import ONE_MACHINE
from condortop.core.queries.replies import Replies
from condortop.core.queries.reply import Answered, Reply, whatever_came
from condortop.core.queries.schedd import TOTALS
from condortop.core.session import Session
from condortop.core.sources.runner import Runner
from condortop.core.views.progress import Progress
from condortop.core.wording import clock, harmless, plural
from condortop.meter import meter
from condortop.parsers.address import is_plain_name
from condortop.parsers.record import SCHED, SHADOW, START, STARTER

_BAD_SKEW = 10

Remark = tuple[bool, str]
"""Whether all is well, and the words."""


def check(session: Session) -> bool:
    """True if there is nothing to fix."""
    with meter(lambda: Progress(f"checking {plural(len(session.hosts), 'source')}")):
        tools = _try_hosts(session)
        fetching = _try_fetchlog(session) if session.fetches_logs else {}
    lists, all_is_well = session.process_lists, True
    for name, host in session.hosts.items():
        print(harmless(name))
        remarks = list(_remarks(host, lists[name].processes is not None, tools.get(name, "")))
        if name in fetching:
            remarks.append(fetching[name])
        for good, text in remarks:
            print(harmless(f"  {'ok ' if good else 'FIX'}  {text}"))
        all_is_well &= host.status == OK and all(good for good, _ in remarks)
    return all_is_well


def _try_hosts(session: Session) -> dict[str, str]:
    """By host, why HTCondor's tools gave no answer there."""
    for client in session.clients.values():
        if client.host.status == STANDBY:
            session.dial(client)
    session.run(lambda: session.begun and session.settled)
    live = [name for name, host in session.hosts.items() if host.live and host.status == OK]
    runner, lists = Runner(session, Replies(), follow=False), session.process_lists
    for name in live:
        session.poll_processes(name, 0)
        if session.hosts[name].submits:
            runner.ask(TOTALS.of(host=name))
        else:
            runner.ask(ONE_MACHINE.of(host=name))
    runner.send()
    session.run(lambda: not runner.pending and all(session.hosts[n].status != OK or lists[n].answered for n in live))
    return {each.host: each.why for each in runner.replies.unchecked}


def _try_fetchlog(session: Session) -> dict[str, Remark]:
    """From each access point, on one node of the pool."""
    remarks: dict[str, Remark] = {}

    runner = Runner(session, Replies(), follow=False)

    def on_nodes(name: str, reply: Reply[list[str]]) -> None:
        machine = next(iter(whatever_came(reply, [])), "")
        if is_plain_name(machine):
            fetchlog.try_fetching(runner, name, machine, partial(tried, name, machine))
        else:
            why = "the collector lists no node" if isinstance(reply, Answered) else reply.why
            remarks[name] = False, f"condor_fetchlog was not tried: {why}"

    def tried(name: str, machine: str, why_not: str) -> None:
        if why_not:
            remarks[name] = False, f"condor_fetchlog gets no logs from {machine}: {why_not}"
        else:
            remarks[name] = True, f"condor_fetchlog may read the logs of {machine}"

    asked = [name for name, host in session.hosts.items() if host.live and host.status == OK and host.submits]
    for name in asked:
        runner.ask(ONE_MACHINE.of(host=name), partial(on_nodes, name))
    runner.send()
    session.run(lambda: len(remarks) == len(asked))
    return remarks


def _remarks(host: Host, has_processes: bool, tool_error: str) -> Iterator[Remark]:
    if error := host.facts.get("config_error"):
        yield False, f"HTCondor cannot read its configuration: {error}"
    if host.heard and host.transport != "files":
        reader = host.facts.get("reader")
        yield True, f"reached by {host.transport}" + (f"; read with {reader}" if reader else "")
    elif host.shipped:
        yield True, f"its logs are in {host.transport}, so there are no processes, ads or histories to read"
    yield from _problems(host)
    if host.status == OK:
        yield from _of_logs(host)
    if host.status == OK and host.live:
        yield from _of_machine(host, has_processes, tool_error)


def _problems(host: Host) -> Iterator[Remark]:
    """A host's error names only the first few things that were skipped. Here each gets a line."""
    if host.failure:
        yield False, host.failure
    for remark in host.all_skipped:
        yield False, f"skipped: {remark}"


def _of_logs(host: Host) -> Iterator[Remark]:
    logs = [log for log in host.logs.values() if log.size]
    kinds = [kind for kind in (SCHED, SHADOW, START, STARTER) if host.logs_of(kind)]
    yield True, plural(len(logs), "log") + (f", among them {', '.join(kinds)}" if logs and kinds else "")
    for log in logs:
        if log.origin.kind in (SCHED, START) and not log.last:
            yield False, f"the time stamps of {log.origin.name} are not understood; check DEBUG_TIME_FORMAT"
        elif log.origin.kind in (SCHED, START):
            yield True, f"{log.origin.name} covers {clock(log.first, date=True)} to {clock(log.last, date=True)}"


def _of_machine(host: Host, has_processes: bool, tool_error: str) -> Iterator[Remark]:
    skew = f"its clock is {abs(host.skew):.1f} s from this machine's"
    if abs(host.skew) < _BAD_SKEW:
        yield True, skew
    else:
        yield False, f"{skew}; check NTP on both"
    if not host.zone_known:
        yield False, "its time zone is guessed from the logs; install Python 3.6 or later there"
    for schedd in host.second_schedds:
        yield True, f"a second schedd, {schedd.name or schedd.label}, writes {schedd.log}"
    if folder := host.facts.get("ce_folder"):
        yield True, f"it also runs an HTCondor-CE, which is read as the source {host.name}:{folder}"
    yield has_processes, "processes can be listed" if has_processes else "processes cannot be listed"
    if tool_error:
        yield False, f"{tool_error}; the logs can still be read, but not the queue or the history"
    else:
        yield True, "HTCondor's tools answer"
