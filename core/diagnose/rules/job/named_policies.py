"""Names the setting in the advice for a job that the schedd's policy held, removed or vacated."""

from __future__ import annotations

from dataclasses import replace

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.rules.job.holds import values_tested
from condortop.core.diagnose.sentence import WAS
from condortop.core.diagnose.system_policies import QUOTED_POLICY, setting_behind
from condortop.parsers.address import host_in
from condortop.parsers.record import Record

_SYSTEM_HOLD, _SYSTEM_VACATE = 26, 1001
_BY_KIND = {
    "held": ("SYSTEM_PERIODIC_HOLD", "held"),
    "removed": ("SYSTEM_PERIODIC_REMOVE", "removed"),
    "evicted": ("SYSTEM_PERIODIC_VACATE", "vacated"),
}


def with_policy_names(causes: list[Cause], case: Case) -> list[Cause]:
    return [_named(cause, case) if cause.kind in _BY_KIND else cause for cause in causes]


def _named(cause: Cause, case: Case) -> Cause:
    schedd, (family, done) = cause.label.rpartition("#")[0], _BY_KIND[cause.kind]
    reason = next((each.get("reason") for each in cause.evidence if _may_be_of(family, each)), "")
    if not reason or not (name := setting_behind(family, reason, schedd, case)):
        return cause
    setting = f"{name} on {case.host_name(host_in(schedd)) or 'the access point'}"
    cause = replace(cause, key=(cause.kind, cause.key[1], f"{cause.key[2]} {name}"), in_cluster=None)
    if cause.sequel:  # the advice is about the job's own failure
        return replace(cause, advice=cause.advice + f" The policy is {setting}.")
    advice = f"{setting} did this. Keep the job within it, or have an admin change it."
    if reason.endswith("evaluated to UNDEFINED"):
        advice = f"{setting} uses an attribute that is not defined. An admin must correct it."
    elif cause.kind == "removed":
        advice = f"{setting} did this. Keep the job within that policy, and submit it again."
    elif cause.attempt:
        advice = values_tested(reason, cause.attempt) + advice
    return replace(cause, advice=advice, gist=WAS + f" {done} by {name}")


def _may_be_of(family: str, record: Record) -> bool:
    """A policy's own `_REASON` takes the place of HTCondor's words, and the schedd logs that with no code."""
    reason, code = record.get("reason"), record.number("hold")
    if quoted := QUOTED_POLICY.match(reason):
        return quoted[1] == family
    if not reason or reason.startswith(("The job attribute ", "via condor_")) or "(by user " in reason:
        return False
    return code in (_SYSTEM_HOLD, _SYSTEM_VACATE) or (not code and record.is_a("hold", "aborted"))
