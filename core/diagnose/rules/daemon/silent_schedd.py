"""A schedd that was asked and gave no answer."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule

declare_kind(
    "schedd-unresponsive",
    Topic.DAEMON,
    "A schedd [gave no answer](ads.md#limits) when asked for ads",
    "The query's error",
    owner_can_fix=False,
)


@host_rule("schedd-unresponsive")
def silent_schedd(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    silent = {each.host: each.why for each in case.model.replies.unchecked if each.silent == "schedd"}
    for schedd, said in silent.items():
        jobs = [job for job in case.jobs if job.schedd == schedd]
        unfinished = any(job.state not in ("completed", "removed") for job in jobs)
        host = schedd.rpartition("@")[2]
        stop, start = _commands(case, schedd)
        # condor_restart would send its order to the schedd itself. These two go to the master.
        advice = (
            f"It is down or overloaded. If it stays so, run {stop} on {host}, and {start} once it has exited. "
            "Its master kills it after SHUTDOWN_FAST_TIMEOUT, 5 minutes by default."
        )
        if "Can't find address" in said:
            advice = f"It is not running. Run {start} on {host}, or start HTCondor there."
        yield Finding(
            kind="schedd-unresponsive",
            severity=WARNING if unfinished or case.about_pool or not case.jobs else INFO,
            summary=f"The schedd on {schedd} did not answer, so its queue was not read: {quote(said)}.",
            advice=advice,
            host=host,
        )


def _commands(case: Case, schedd: str) -> tuple[Command, Command]:
    """To stop and to start this schedd, and not another on its host."""
    host = case.model.hosts.get(schedd.rpartition("@")[2])
    second = [each for each in host.second_schedds if each.label == schedd] if host else []
    which = ("-daemon", second[0].local_name) if second else ("-schedd",)
    prefix = "condor_ce" if host and host.facts.get("is_ce") else "condor"
    return Command(f"{prefix}_off", "-fast", *which), Command(f"{prefix}_on", *which)
