"""Submissions that a schedd turned down at one of its limits. They leave no job to ask about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, quote
from condortop.core.diagnose.finding import MOST_EVIDENCE, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.need import END_OF_LOG, Logs, Moved, Need
from condortop.core.wording import plural
from condortop.parsers.address import user_in
from condortop.parsers.record import SCHED, Record

KIND = declare_kind(
    "submit-refused",
    Topic.GETTING_A_SLOT,
    "The schedd refused a submission at MAX_JOBS_PER_OWNER, MAX_JOBS_PER_SUBMISSION or MAX_JOBS_SUBMITTED",
    "`exceeded, submit failed`",
    owner_can_fix=True,
)
_RECENT_LINES = 5000


def _needs(case: Case) -> Iterator[Need]:
    if case.user:
        yield Need(Logs(SCHED), Moved(END_OF_LOG, -_RECENT_LINES), texts=(f"exceeded for {case.user}",), most=50)


@host_rule(KIND, needs=_needs)
def refused_submits(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    if not (case.about_pool or case.user):
        return
    alike: dict[tuple[str, str, str], list[Record]] = defaultdict(list)
    for reader in case.readers:  # `case.noted` would give a user only the lines near that user's runs
        for record in reader.noted("submit-refused"):
            user = user_in(record.get("owner"))
            if (case.about_pool or user == user_in(case.user)) and case.covers(case.time(record)):
                alike[reader.origin.host, record.get("name"), user].append(record)
    for (host, setting, user), records in alike.items():
        whose, limit = f" of {quote(user)}" if user else "", records[-1].number("count")
        summary = f"The schedd{case.on(host)} refused {plural(len(records), 'submission')}{whose} at {setting}"
        yield Finding(
            KIND,
            WARNING,
            summary + (f", which is {limit:,}." if limit else "."),
            f"Submit fewer jobs at a time, or have an administrator raise {setting}.",
            evidence=records[-MOST_EVIDENCE:],
            count=len(records),
            host=host,
            time=case.time(records[-1]),
            about=(setting, user),
        )
