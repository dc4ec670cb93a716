"""Why something is not there: an empty pane must not pass for a quiet log."""

from __future__ import annotations

from condortop.core.correlate.job import Job
from condortop.core.fetch.logs.window import RECENT_LINES
from condortop.core.fetch.unreached import was_never_read
from condortop.core.host import CONNECTING, OFFERED, OK, STANDBY, LogInfo
from condortop.core.views.view import View
from condortop.core.wording import clock
from condortop.parsers.address import host_in
from condortop.parsers.record import SCHED, SHADOW, START, STARTER


def window(view: View, recent: str | None) -> str:
    """`recent` is how far back live hosts are read by default."""
    scope = view.scope
    is_incomplete = any(host.error and host.status != STANDBY for host in view.hosts.values())
    everything = "all that could be read" if is_incomplete else "all that the logs hold"
    until = f" until {clock(scope.until, date=True)}" if scope.until else ""
    if scope.since:
        return f"since {clock(scope.since, date=True)}{until}"
    return (recent or everything) + until


def recent(view: View, tail: int = 0) -> str | None:
    if not any(host.reads_recent for host in view.hosts.values()):
        return None
    if tail:
        return f"about the last {tail:,} lines"
    return f"the last hour, up to about {RECENT_LINES:,} lines a log"


def of_job(view: View) -> str:
    logs = [log for host in view.hosts.values() for log in host.logs_of(SCHED, SHADOW) if log.first]
    text = f"Job {view.scope} is in none of the logs"
    if view.scope.since or view.scope.until or view.terms:
        return f"{text} within those limits. Try without --since, --until and --filter."
    if not logs:
        return f"{text}. Add its access point to the sources."
    reach = f"{text}, which go back to {clock(min(_first(log, view) for log in logs), date=True)}"
    if not any(host.reads_recent for host in view.hosts.values()):
        return f"{reach}."
    if view.session.logs_only:
        return f"{reach}. A job that has not run yet may be in no log, so try without --no-ask."
    return f"{reach}. {view.where_ads_were_sought()}".rstrip()


def of_job_logs(job: Job, view: View) -> dict[str, str]:
    last = job.attempts[-1] if job.attempts else None
    schedd = host_in(job.hops[-1].job.schedd if job.hops else job.schedd)
    if job.hops and job.hops[-1].batch_system:
        elsewhere = f"The job went to {schedd}, so it has no shadow and no slot."
        own = of_log(view, host_in(job.schedd), SCHED, job.first)
        return {SCHED: own, **dict.fromkeys((SHADOW, START, STARTER), elsewhere)}
    reasons = {kind: of_log(view, schedd, kind, job.first) for kind in (SCHED, SHADOW)}
    for kind in START, STARTER:
        if last and last.in_pilot and last.source not in view.hosts:
            reasons[kind] = f"It ran in a pilot, which has a {kind} of its own. --fetchlog gets it while it lives."
        elif last:
            reasons[kind] = of_log(view, last.slot_holder if last.in_pilot else last.host, kind, last.seen, last.slot)
        else:
            reasons[kind] = "These logs show no run of the job." if view.ready else "Reading..."
    if last and last.host == schedd and not last.slot and not last.shadow:
        reasons[SHADOW] = reasons[START] = "The job runs on the access point, with no shadow and no slot."
    elif not last:
        reasons[SHADOW] = reasons[START]
    elif last.outcome == "refused":
        reasons[STARTER] = "The activation was refused, so no starter ran."
    return reasons


def of_log(view: View, name: str, kind: str, time: float, slot: str = "") -> str:
    host = view.hosts.get(name) or next((host for host in view.hosts.values() if host.loose), None)
    if not host and not view.ready:
        return "Reading..."  # a line yet to come may name the host, and have it connected to
    if not host:
        return f"{name} is not among the sources. Add it to see its {kind}." if name else "No log names the host."
    feed = view.feeds.get(host.name)
    if host.status in (CONNECTING, STANDBY):
        return f"Connecting to {host.name}..."
    if host.name in view.session.from_logs and was_never_read(host):
        return "Not read, as there is no login on that node."
    if host.status == OFFERED:
        return f"A log names {host.name}, but its host key is not known, so it was not connected to."
    if host.status != OK:
        return f"{host.name}: {host.error}"
    if not feed or feed.busy or not view.ready:
        return f"Reading {host.name}..."
    logs = [log for log in host.logs_of(kind) if not slot or log.slot in ("", slot)]
    if unreadable := next((log for log in logs if log.state["error"]), None):
        return f"Cannot read {unreadable.state['error']}. Try --sudo."
    if not any(log.size for log in logs) and host.error:
        return f"{host.name}: {host.error}"
    if not any(log.first for log in logs):
        which = f"{kind} for {slot}" if slot and kind == STARTER else kind
        return f"The files hold no {which}." if host.loose else f"{host.name} has no {which}."
    first, last = min(_first(log, view) for log in logs if log.first), max(_last(log, view) for log in logs)
    span = f"{clock(first, date=True)} to {clock(last, date=True)}"
    log_name = kind if host.loose else f"{kind} of {host.name}"
    if time and time < first and not host.loose:
        return f"Its lines have been rotated away. The {log_name} now covers {span}."
    return f"The {log_name} covers {span}, and has no line about it."


def _first(log: LogInfo, view: View) -> float:
    return log.first + view.model.clocks.shift(log.origin, log.first)


def _last(log: LogInfo, view: View) -> float:
    return log.last + view.model.clocks.shift(log.origin, log.last)
