"""Answers without the screen."""

from __future__ import annotations

import io
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, get_args

from condortop.core import garbage
from condortop.core.diagnose.finding import SEVERITIES
from condortop.core.fetch.unreached import was_never_read
from condortop.core.host import CONNECTING, FAILED, LOST, OK, STANDBY
from condortop.core.queries.query import Daemon
from condortop.core.scope import Scope
from condortop.core.session import Session
from condortop.core.snapshot import Snapshot
from condortop.core.views.progress import Progress
from condortop.core.views.view import View
from condortop.core.wording import harmless
from condortop.meter import meter

if TYPE_CHECKING:
    from condortop.parsers.user_input.filters import Term

ANSWERED, NOT_FOUND, UNANSWERED, PARTLY, PROBLEM_FOUND = range(5)
_HUNG = ("schedd-unresponsive", "daemon-unresponsive")


def print_answer(session: Session, scope: Scope, terms: Sequence[Term], args: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if args.check:
        from condortop.check import check

        if check(session):
            return ANSWERED
        return PARTLY if _has_lines(session) else UNANSWERED
    if args.follow:
        return _follow(session, scope, terms, args.json)

    def prepare(view: View) -> None:
        view.brief = not args.json

    with garbage.no_collections():
        snapshot = _bundle(session, scope, terms, args) if args.bundle else _read(session, scope, terms, prepare)
        return _print(session, snapshot, args)


def _read(session: Session, scope: Scope, terms: Sequence[Term], prepare: Callable[[View], None]) -> Snapshot:
    views: list[View] = []

    def opened(view: View) -> None:
        prepare(view)
        views.append(view)

    with meter(lambda: views[0].progress() if views else Progress("starting")):
        return session.read(scope, terms, opened)


def _print(session: Session, snapshot: Snapshot, args: Namespace) -> int:
    status = _status(session, snapshot)
    if args.ids:
        _print_ids(snapshot)
    elif args.json and status != UNANSWERED:
        from condortop.core.export.document import document_text

        sys.stdout.writelines(document_text(snapshot))
    elif status in (ANSWERED, PARTLY) and not snapshot.missing and (args.batch or not args.bundle):
        from condortop.core.export.report import report

        print("\n".join(report(snapshot)))
    if args.fail_on and status in (ANSWERED, PARTLY):
        failing = SEVERITIES[: SEVERITIES.index(args.fail_on) + 1]
        if any(finding.severity in failing for finding in snapshot.findings):
            return PROBLEM_FOUND
        if status == ANSWERED and _report_silent_daemons(session, snapshot, get_args(Daemon)):
            return PARTLY
        if _is_live(session) and any(finding.kind in _HUNG for finding in snapshot.findings):
            return PARTLY
    return status


def _print_ids(snapshot: Snapshot) -> None:
    """A bare id means another job on another schedd, so the jobs of several are named with theirs."""
    jobs = sorted(snapshot.jobs, key=lambda job: (job.schedd, job.order))
    names = [snapshot.job_name(job.label) for job in jobs]
    if len({name.rpartition("#")[0] for name in names} - {""}) < 2:
        names = [job.id for job in jobs]
    else:
        _say("these jobs are of several schedds, so each id begins with its own; --filter schedd:NAME gives bare ids")
    sys.stdout.writelines(f"{harmless(name)}\n" for name in dict.fromkeys(names))


def _bundle(session: Session, scope: Scope, terms: Sequence[Term], args: Namespace) -> Snapshot:
    from condortop.core.bundle.save import Bundle

    bundle = Bundle(args.bundle, args.anonymize)
    snapshot = _read(session, scope, terms, bundle.watch)
    if _has_lines(session) and not snapshot.missing:
        session.close()  # saving reads the bundle again, in threads that this session's files share
        with meter(lambda: Progress("saving the bundle")):
            saved = bundle.save(snapshot)
        _say(saved)
    return snapshot


def _follow(session: Session, scope: Scope, terms: Sequence[Term], as_json: bool) -> int:
    from condortop.follow import NewsPrinter

    printer = NewsPrinter(as_json)
    session.open(scope, printer.snapshot, terms, printer.lines)
    session.run(lambda: session.begun and session.settled and _hopeless(session))
    _report_failures(session)
    return UNANSWERED


def _hopeless(session: Session) -> bool:
    return not any(host.status in (OK, LOST, CONNECTING) for host in session.hosts.values())


def _is_live(session: Session) -> bool:
    return any(host.live for host in session.hosts.values())


def _has_lines(session: Session) -> bool:
    return any(log.size for host in session.hosts.values() if host.status != FAILED for log in host.logs.values())


def _report_failures(session: Session) -> bool:
    """True if a source that was asked for failed. A host that only a log named was not asked for."""
    failures = False
    for name, client in session.clients.items():
        is_in_a_note = name in session.from_logs and was_never_read(client.host)
        if client.host.error and client.host.status != STANDBY and not is_in_a_note:
            _say(f"{name}: {client.host.error}")
            failures = failures or name not in session.from_logs
    return failures


def _report_silent_daemons(session: Session, snapshot: Snapshot, daemons: Sequence[str]) -> bool:
    """True if one of these was asked and did not answer. A bundle only tells that one once did not."""
    if not _is_live(session):
        return False
    silent = {(each.silent, each.host): each for each in snapshot.unchecked if each.silent and each.silent in daemons}
    for each in silent.values():
        _say(f"not checked: {each}")
    return bool(silent)


def _status(session: Session, snapshot: Snapshot) -> int:
    failures = _report_failures(session)
    silent = _report_silent_daemons(session, snapshot, ("schedd", "collector"))
    if not _has_lines(session) and not snapshot.jobs and not silent:
        if not failures:
            _say("the logs are empty")
        return UNANSWERED
    if snapshot.missing:
        _say(snapshot.missing)
        if snapshot.ambiguous:
            return UNANSWERED
        return PARTLY if silent else NOT_FOUND
    return PARTLY if failures or silent else ANSWERED


def _say(message: str) -> None:
    print(f"condortop: {harmless(message)}", file=sys.stderr)
