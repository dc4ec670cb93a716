"""Getting a node's logs with condor_fetchlog, run on the access point, where there is no login on the node."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from condortop.core.queries.node import FETCH_LOG, FETCH_LOG_BRIEFLY, OWN_SLOTS
from condortop.core.queries.reply import Answered, CutShort, Reply, whatever_came
from condortop.core.sources.runner import Runner
from condortop.parsers.address import is_plain_name
from condortop.parsers.record import START, STARTER

_MOST_SLOTS = 4
_NO_SUCH_LOG = "CONDORTOP_CHECK"

# What the tool prints (src/condor_tools/fetch_log.cpp).
_NOT_IN_THE_COLLECTOR = "Couldn't locate daemon"
_NOT_CONNECTED = ("couldn't connect to daemon", "server did not reply", "permission denied")


def fetch_logs(
    runner: Runner, via: str, machine: str, slots: Iterable[str], then: Callable[[dict[str, str], str], None]
) -> None:
    """`then` gets the texts by file name, and why there are none. One file at a time, as sending blocks the master."""
    wanted = {"STARTD": START}
    for slot in [slot for slot in dict.fromkeys(slots) if is_plain_name(slot)][:_MOST_SLOTS]:
        wanted[f"STARTER.{slot}"] = f"{STARTER}.{slot}"
    waiting = [(log + end, file + end) for log, file in wanted.items() for end in ("", ".old")]
    texts: dict[str, str] = {}

    def fetch_next() -> None:
        if waiting:
            runner.ask(FETCH_LOG.of(machine, waiting[0][0], host=via), fetched)
        else:
            then(texts, "" if texts else "it has no StartLog file; its daemons may log to syslog")

    def fetched(reply: Reply[str]) -> None:
        _, file = waiting.pop(0)
        if output := whatever_came(reply, ""):
            texts[file] = output
        if isinstance(reply, Answered | CutShort):
            fetch_next()
        elif texts:
            then(texts, "")
        else:
            _explain(runner, via, machine, reply.why, lambda why: then({}, why))

    fetch_next()


def try_fetching(runner: Runner, via: str, machine: str, then: Callable[[str], None]) -> None:
    """`then` gets why it would fail, or "". Only a master that allows the request says that it has no such log."""

    def answered(reply: Reply[str]) -> None:
        if isinstance(reply, Answered):
            then("")
        else:
            _explain(runner, via, machine, reply.why, then)

    runner.ask(FETCH_LOG_BRIEFLY.of(machine, _NO_SUCH_LOG, host=via), answered)


def _explain(runner: Runner, via: str, machine: str, error: str, then: Callable[[str], None]) -> None:
    """A refusal reads like a network fault. Anyone may ask a startd for its slots, and that tells the two apart."""

    def probed(reply: Reply[list[str]]) -> None:
        if whatever_came(reply, []):
            then(
                "it was probably refused, as the node answers other queries. It needs ADMINISTRATOR rights, which root "
                "on the access point usually has"
            )
        else:
            then("this is probably a network fault or a stopped node, as it answers no other query either")

    if _NOT_IN_THE_COLLECTOR in error:
        then("the collector does not list its master, so the node is down or was a glidein that has ended")
    elif any(words in error for words in _NOT_CONNECTED):
        runner.ask(OWN_SLOTS.of(machine, host=via, listed=False), probed)
    else:
        then(error.rstrip("."))
