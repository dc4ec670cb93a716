"""A startd that does not know the security sessions of its own claims, and so hangs up on every shadow."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import ERROR, Finding
from condortop.core.diagnose.needs import lines_near_trouble
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.machine.setup import config_of
from condortop.core.queries.reply import Answered
from condortop.core.wording import plural
from condortop.parsers.record import START, Record

_KNOB = "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION"
_NEAR = 3
_FEWEST_STARTS = 2
"""A single one may have met a claim that had just ended."""


@host_rule(
    "authentication-failed",
    rank=Rank.FAULT,
    reads=("unknown-session",),
    replaces=("activation-refused", "startd-unresponsive", "evicted"),
    needs=lines_near_trouble,
)
def unknown_claim_sessions(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader, records in case.noted("unknown-session"):
        host = reader.origin.host
        tried = [attempt for attempt in case.attempts if attempt.host == host and not attempt.starter]
        failed = [attempt for attempt in tried if _failed_at(attempt, records, case)]
        if reader.origin.kind != START or not failed:
            continue
        name, config = case.host_name(host) or "the machine", config_of(case, host, listed=False)
        is_off = isinstance(config, Answered) and config.value.get(_KNOB, "").lower() in ("false", "f", "no", "0")
        if not is_off and len(failed) < _FEWEST_STARTS:
            continue
        why = f"{_KNOB} is off there, so it does not know" if is_off else "it did not know"
        advice = f"Set {_KNOB} to true on {name}, as it is on the access point, and restart the startd there."
        if not is_off:
            advice = (
                f"That happens while {_KNOB} is off on {name} and on at the access point, and also when the startd "
                "restarts or ends a claim just before the job starts."
            )
            advice += " The setting is on there now." if isinstance(config, Answered) else ""
        yield Finding(
            "authentication-failed",
            ERROR,
            f"The startd{case.on(host)} turned away {plural(len(failed), 'job start')}: {why} the claim's security "
            "session, which the shadow uses.",
            advice,
            records[::-1],
            len(failed),
            host,
            jobs=list(dict.fromkeys(attempt.label for attempt in failed)),
            time=case.time(records[-1]),
            gist="claim's session unknown",
            explains=failed,
        )


def _failed_at(attempt: Attempt, records: list[Record], case: Case) -> bool:
    has_failed = attempt.outcome in ("refused", "evicted", "unknown")
    return has_failed and any(abs(case.time(record) - attempt.seen) <= _NEAR for record in records)
