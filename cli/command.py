"""The command: from arguments to a session, and from its answer to an exit status."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from condortop import arguments, config
from condortop.core import garbage
from condortop.core.sources.opening import Ssh, open_sources, this_machine
from condortop.core.sources.source import Source
from condortop.core.sources.typed import read_host_list
from condortop.interrupts import interrupts_held
from condortop.parsers.errors import UsageError
from condortop.parsers.user_input import selectors
from condortop.prompt import ask_in_terminal

if TYPE_CHECKING:
    from condortop.core.scope import Scope
    from condortop.core.session import Session
    from condortop.parsers.user_input.filters import Term

BAD_USAGE = 2
_SCREEN_CRASHED = 1
"""Textual prints an exception itself, and ends with this status."""


def run_command(argv: Sequence[str] | None) -> int:
    args = arguments.parse(argv)
    try:
        status = _run(args)
        sys.stdout.flush()
    except UsageError as error:
        from condortop.core.wording import harmless

        print(f"condortop: {harmless(str(error))}", file=sys.stderr)
        return BAD_USAGE
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains as it exits
        if isinstance(error, BrokenPipeError):
            return 0
        print(f"condortop: {error}", file=sys.stderr)
        return BAD_USAGE
    garbage.skip_collection_at_exit()
    return status


def _run(args: Namespace) -> int:
    if args.version:
        from importlib.metadata import version

        print(f"condortop {version('condortop')}")
        return 0
    settings, (since, until) = config.load(), _window(args)
    _check_selectors(args)
    printing = args.batch or args.json or args.ids or args.follow or args.check or args.bundle or args.fail_on
    on_screen = sys.stdout.isatty() and not printing
    ssh = Ssh(_ssh_config(args.ssh_config), args.transport, args.sudo_user or ("condor" if args.sudo else None))
    sources = _sources(args, settings, ssh, on_screen)
    on_screen = on_screen and bool(args.pool or any(source.link or source.central for source in sources))
    with closing(ssh):
        with interrupts_held(), garbage.no_collections():
            if not on_screen:
                ssh.prompter = ask_in_terminal if os.isatty(0) else None
            from condortop.core.session import Session

            scope = _scope(args, sources)
            if settings.rules:
                from condortop.core.diagnose.rules.job.configured import teach

                teach(settings.rules)
        scope = replace(scope, since=since or scope.since, until=until or scope.until)
        with closing(Session(sources, ssh, on_screen or args.follow, args.pool)) as session:
            session.logs_only, session.prints_ads = args.no_ask, args.ask
            session.fetches_logs = args.fetchlog
            if on_screen:
                return _show(session, scope, args, settings)
            return _print(session, scope, args)


def _scope(args: Namespace, sources: list[Source]) -> Scope:
    """Unless asked for another, a bundle opens on what it was saved for, and its filter goes into `args`."""
    from condortop.core.bundle.saved_view import saved_view
    from condortop.core.views.choice import scope_of

    scope = scope_of(args.job, args.slot, args.user)
    if scope != scope_of():
        return scope
    saved = saved_view(sources)
    args.filter = args.filter or saved.filter
    _check_selectors(args)
    return saved.scope


def _window(args: Namespace) -> tuple[float | None, float | None]:
    now = time.time()
    since, until = (None if text is None else selectors.moment(text, now) for text in (args.since, args.until))
    if since and until and since > until:
        raise UsageError("--since is later than --until; swap them")
    return since, until


def _check_selectors(args: Namespace) -> None:
    """A mistake in one, or in the filter, is refused before any login."""
    parsers = (selectors.job_selector, args.job), (selectors.slot_selector, args.slot), (selectors.user_name, args.user)
    for parse, text in parsers:
        if text is not None:
            parse(text)
    _terms(args.filter)


def _terms(text: str) -> list[Term]:
    if not text:
        return []
    from condortop.parsers.user_input.filters import parse_filter

    return parse_filter(text)


def _ssh_config(path: str | None) -> Path | None:
    if path and path != "none" and not os.access(path, os.R_OK):
        raise UsageError(f"cannot read the ssh_config {path}; check the path after -F")
    return Path(path) if path else None


def _sources(args: Namespace, settings: config.Config, ssh: Ssh, on_screen: bool) -> list[Source]:
    if args.demo:
        from condortop.core.sources.demo import open_demo

        return open_demo(running=args.follow or (on_screen and not args.job))
    if args.pool is not None and (not args.pool or args.pool.startswith("-")):
        raise UsageError(f"{args.pool!r} is not a collector; try --pool cm.example.org")
    specs = list(args.sources)
    for name in args.lists:
        if name in settings.hosts and not os.path.isfile(name):
            specs += map(os.path.expanduser, settings.hosts[name])
        elif os.path.exists(name) or not settings.path.exists():
            specs += read_host_list(name)
        else:
            raise UsageError(f"{name} is neither a file nor a list under [hosts] in {settings.path}")
    if specs or args.pool:
        return open_sources(specs, ssh, args.follow, settings.opensearch, on_screen)
    if here := this_machine():
        return [here]
    from condortop.core.views.choice import scope_of

    if named_host := scope_of(args.job, args.slot, args.user).named_host:
        return open_sources([f"ssh://{named_host}"], ssh)
    raise UsageError("this machine has no HTCondor logs; name a host or a folder, as in condortop ap1, or try --demo")


def _print(session: Session, scope: Scope, args: Namespace) -> int:
    """The model is loaded while the hosts log in and start their probes."""
    session.begin()
    with interrupts_held(), garbage.no_collections():
        session.let_logins_go_first()
        from condortop.batch import print_answer
        from condortop.core.diagnose.rulebook import rulebook
        from condortop.core.views.view import view_class

        view_class(scope)
        rulebook()
    return print_answer(session, scope, _terms(args.filter), args)


def _show(session: Session, scope: Scope, args: Namespace, settings: config.Config) -> int:
    with interrupts_held():
        from condortop.tui.signals import SignalWatch

    if "-" in args.sources:  # the logs came through standard input, and now the keys must
        os.dup2(os.open("/dev/tty", os.O_RDONLY), 0)
    try:
        with SignalWatch(session.close) as signals:
            with garbage.no_collections():
                from condortop.tui.app import run

            status = run(session, scope, signals, args.filter, args.theme or settings.theme)
    except UsageError as error:
        raise error if args.theme else UsageError(f"{settings.path}: theme: {error}") from None
    if status == _SCREEN_CRASHED:
        raise RuntimeError("the screen ended with the error above")
    return status
