"""Getting a node's logs with condor_fetchlog, run on the access point, where there is no login on the node."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from condortop.core.fetch.queries.runner import Answered
from condortop.parsers.record import START, STARTER

Run = Callable[[list[str], float, Answered], None]
"""Runs a tool on the access point, with a time limit."""

_SECONDS, _SECONDS_TO_PROBE = 60, 10
_MOST_SLOTS = 4
_PLAIN = re.compile(r"\w[\w.@-]*", re.A)
_NO_SUCH_LOG = "CONDORTOP_CHECK"

# What the tool prints (src/condor_tools/fetch_log.cpp).
_NOT_IN_THE_COLLECTOR = "Couldn't locate daemon"
_NOT_CONNECTED = ("couldn't connect to daemon", "server did not reply", "permission denied")
_NO_SUCH_KNOB = "no log file by that name"
_NO_SUCH_FILE = "server was unable to access it"


def can_be_asked(machine: str) -> bool:
    """The name came from a log, and must not pass for an option."""
    return bool(_PLAIN.fullmatch(machine))


def fetch_logs(run: Run, machine: str, slots: Iterable[str], then: Callable[[dict[str, str], str], None]) -> None:
    """`then` gets the texts by file name, and why there are none. One file at a time, as sending blocks the master."""
    wanted = {"STARTD": START}
    for slot in [slot for slot in dict.fromkeys(slots) if _PLAIN.fullmatch(slot)][:_MOST_SLOTS]:
        wanted[f"STARTER.{slot}"] = f"{STARTER}.{slot}"
    waiting = [(log + end, file + end) for log, file in wanted.items() for end in ("", ".old")]
    texts: dict[str, str] = {}

    def fetch_next() -> None:
        if waiting:
            run(["condor_fetchlog", machine, waiting[0][0]], _SECONDS, fetched)
        else:
            then(texts, "" if texts else "it has no StartLog file; its daemons may log to syslog")

    def fetched(output: str, error: str) -> None:
        _, file = waiting.pop(0)
        if output:
            texts[file] = output
        if not error or _NO_SUCH_FILE in error or _NO_SUCH_KNOB in error:
            fetch_next()
        elif texts:
            then(texts, "")
        else:
            _explain(run, machine, error, lambda why: then({}, why))

    fetch_next()


def try_fetching(run: Run, machine: str, then: Callable[[str], None]) -> None:
    """`then` gets why it would fail, or "". Only a master that allows the request says that it has no such log."""

    def answered(_: str, error: str) -> None:
        if not error or _NO_SUCH_KNOB in error:
            then("")
        else:
            _explain(run, machine, error, then)

    run(["condor_fetchlog", machine, _NO_SUCH_LOG], _SECONDS_TO_PROBE, answered)


def _explain(run: Run, machine: str, error: str, then: Callable[[str], None]) -> None:
    """A refusal reads like a network fault. Anyone may ask a startd for its slots, and that tells the two apart."""

    def probed(output: str, failure: str) -> None:
        if output.strip() and not failure:
            then(
                "it was probably refused, as the node answers other queries. It needs ADMINISTRATOR rights, which root "
                "on the access point usually has"
            )
        else:
            then("this is probably a network fault or a stopped node, as it answers no other query either")

    if _NOT_IN_THE_COLLECTOR in error:
        then("the collector does not list its master, so the node is down or was a glidein that has ended")
    elif any(words in error for words in _NOT_CONNECTED):
        run(["condor_status", "-direct", machine, "-af", "Name"], _SECONDS_TO_PROBE, probed)
    else:
        then(error.rstrip("."))
