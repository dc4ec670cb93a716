"""A schedd that was asked for ads and gave none."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, quote
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.evidence.ads import AdReader

declare_kind(
    "schedd-unresponsive",
    Topic.DAEMON,
    "A schedd [gave no answer](ads.md#limits) when asked for ads",
    "The query's error",
    owner_can_fix=False,
)


@host_rule("schedd-unresponsive")
def silent_schedd(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader in case.model.readers_of(AdReader):
        for schedd, error in reader.silent_schedds.items():
            jobs = [job for job in case.jobs if job.schedd == schedd]
            matters = any(job.state not in ("completed", "removed") for job in jobs) or not case.jobs
            host = reader.origin.host
            said = error.partition(" Extra Info:")[0]  # condor_q goes on with a page of general advice
            advice = f"It is down or overloaded. If it stays so, run `condor_restart -schedd` on {host}."
            if "Can't find address" in said:
                advice = f"It is not running. Run `condor_on -schedd` on {host}, or start HTCondor there."
            yield Finding(
                kind="schedd-unresponsive",
                severity=WARNING if matters else INFO,
                summary=f"The schedd on {schedd} did not answer, so its queue was not read: {quote(said)}.",
                advice=advice,
                host=host,
            )
