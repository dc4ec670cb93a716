"""Tokens, tickets and proxies that a job needs and did not get."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, advice_for, proof, quote, words
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, job_rule, statement_rule
from condortop.core.diagnose.sentence import JOB
from condortop.core.diagnose.statements import Statement
from condortop.core.evidence.span import Role, all_of
from condortop.parsers.record import SCHED, SHADOW, Record

_KIND = declare_kind(
    "credential-failed",
    Topic.STARTING,
    "A token, ticket or proxy was missing or expired, or the schedd could not refresh a proxy",
    "`CONDOR_getcreds`, `updateGSICred`; code 4",
    owner_can_fix=False,
)


_SAME_REQUEST = 2
"""Seconds within which the schedd logs one refresh."""
_ADVICE = {
    r"proxy": "Renew the proxy that `x509userproxy` names, for example with `voms-proxy-init`.",
    r"KRB|SendCredential": "Get a new Kerberos ticket and submit again. The credmon must be running on both hosts.",
}
_OAUTH = (
    "The access point has no token for a service in `use_oauth_services`. Submit again to get a new one, and check "
    "that its credmon is running."
)


@statement_rule(_KIND, rank=Rank.FAULT, reads=("credential-failed",), codes=(4,), outranks=("sandbox_failed",))
def credentials_missing(attempt: Attempt, said: list[Statement]) -> Cause | None:
    # The shadow names the file. A refresh that fails in the schedd does not end the run.
    told = sorted(
        (each for each in said if each.record.origin.kind != SCHED), key=lambda each: each.record.origin.kind != SHADOW
    )
    if not told:
        return None
    text = told[0].text
    return Cause(
        _KIND,
        "The credentials of " + JOB + " were missing or had expired",
        advice_for(" ".join(each.text for each in told), _ADVICE, _OAUTH),
        [each.record for each in told[:3]],
        quote(f"error {text}" if text.startswith("reading") else text),
        ERROR,
        gist="lacked credentials",
    )


@job_rule(_KIND, reads=("credential-failed",))
def proxy_not_refreshed(job: Job, case: Case) -> Iterator[Cause]:
    failures = all_of(job.marks(Role.QUEUE), "credential-failed")
    if not failures:
        return
    last = [record for record in failures if failures[-1].time - record.time <= _SAME_REQUEST]
    delegation = _delegation_error(case, last[0])
    yield Cause(
        _KIND,
        "The schedd could not refresh the proxy of " + JOB,
        "The job keeps its old proxy until that expires. Check the owner and mode of the job's folder in SPOOL.",
        proof(*last, delegation),
        _openssl_words(words(delegation)) if delegation else quote(words(last[0]).rpartition(": ")[2]),
        gist="kept an old proxy",
    )


def _delegation_error(case: Case, failure: Record) -> Record | None:
    """The line with the system's own error comes just before, and names no job."""
    errors = case.model.readers[failure.origin].noted("delegation-failed")
    near = [error for error in errors if error.at < failure.at and failure.time - error.time <= _SAME_REQUEST]
    return near[-1] if near else None


def _openssl_words(text: str) -> str:
    """OpenSSL prints `id:error:code:library:function:reason:source:line:data`."""
    found = re.search(r"error:\w+:[^:]*:[^:]*:([^:]*):[^:]*:\d+:(?:calling fopen\(([^,]*))?", text)
    if not found:
        return quote(text)
    return quote(f"{found[2]}: {found[1]}" if found[2] else found[1])
