"""The command: from arguments to a session, and from its answer to an exit status."""

from __future__ import annotations

import os
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from condortop import arguments, config
from condortop.core import garbage
from condortop.core.bundle.saved_view import saved_view
from condortop.core.diagnose.site import teach
from condortop.core.scope import Scope
from condortop.core.sources.source import Source, Ssh, open_sources, this_machine
from condortop.core.sources.typed import read_host_list
from condortop.core.views.choice import scope_of
from condortop.parsers import selectors
from condortop.parsers.errors import UsageError

if TYPE_CHECKING:
    from condortop.core.session import Session
    from condortop.parsers.filters import Term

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
    settings, scope = config.load(), _scope(args)
    teach(settings.rules)
    terms = _terms(args.filter)
    printing = args.batch or args.json or args.follow or args.check or args.bundle or args.fail_on
    on_screen = sys.stdout.isatty() and not printing
    ssh = Ssh(_ssh_config(args.ssh_config), args.transport, args.sudo_user or ("condor" if args.sudo else None))
    sources = _sources(args, settings, scope, ssh, running=args.follow or (on_screen and not args.job))
    if replace(scope, since=None, until=None) == scope_of():
        # A bundle opens on what it was saved for. Its other lines are only context.
        saved = saved_view(sources)
        scope = replace(saved.scope, since=scope.since or saved.scope.since, until=scope.until or saved.scope.until)
        args.filter = args.filter or saved.filter
        terms = _terms(args.filter)

    from condortop.core.session import Session

    session = Session(sources, ssh, on_screen or args.follow, args.pool)
    session.logs_only, session.prints_ads = args.no_ask, args.ask
    session.fetches_logs = args.fetchlog
    try:
        if on_screen and (args.pool or any(source.link or source.central for source in sources)):
            return _show(session, scope, args, settings)
        from condortop.batch import print_answer

        return print_answer(session, scope, terms, args)
    finally:
        session.close()


def _scope(args: Namespace) -> Scope:
    now = time.time()
    since, until = (None if text is None else selectors.moment(text, now) for text in (args.since, args.until))
    if since and until and since > until:
        raise UsageError("--since is later than --until; swap them")
    return replace(scope_of(args.job, args.slot, args.user), since=since, until=until)


def _terms(text: str) -> list[Term]:
    if not text:
        return []
    from condortop.parsers.filters import parse_filter

    return parse_filter(text)


def _ssh_config(path: str | None) -> Path | None:
    if path and path != "none" and not os.access(path, os.R_OK):
        raise UsageError(f"cannot read the ssh_config {path}; check the path after -F")
    return Path(path) if path else None


def _sources(args: Namespace, settings: config.Config, scope: Scope, ssh: Ssh, running: bool) -> list[Source]:
    if args.demo:
        from condortop.core.sources.demo import open_demo

        return open_demo(running)
    if args.pool is not None and (not args.pool or args.pool.startswith("-")):
        raise UsageError(f"{args.pool!r} is not a collector; try --pool cm.example.org")
    specs = list(args.sources)
    for name in args.lists:
        if name in settings.hosts and not os.path.isfile(name):
            specs += map(os.path.expanduser, settings.hosts[name])
        elif os.path.exists(name) or not settings.path.exists():
            specs += read_host_list(name)
        else:
            raise UsageError(f"{name} is no file, and no list under [hosts] in {settings.path}")
    if specs or args.pool:
        return open_sources(specs, ssh, args.follow, settings.opensearch)
    if here := this_machine():
        return [here]
    if scope.named_host:
        return open_sources([f"ssh://{scope.named_host}"], ssh)
    raise UsageError("this machine has no HTCondor logs; name a host or a folder, as in condortop ap1, or try --demo")


def _show(session: Session, scope: Scope, args: Namespace, settings: config.Config) -> int:
    from condortop.tui.signals import SignalWatch

    if "-" in args.sources:  # the logs came through standard input, and now the keys must
        os.dup2(os.open("/dev/tty", os.O_RDONLY), 0)
    try:
        with SignalWatch(session.close) as signals:
            from condortop.tui.app import run

            status = run(session, scope, signals, args.filter, args.theme or settings.theme)
    except UsageError as error:
        raise error if args.theme else UsageError(f"{settings.path}: theme: {error}") from None
    if status == _SCREEN_CRASHED:
        raise RuntimeError("the screen ended with the error above")
    return status
