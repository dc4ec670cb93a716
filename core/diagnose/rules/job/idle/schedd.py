"""The first links: the schedd would start the job, and it reaches the collector and the negotiator."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.rules.job.idle import questions
from condortop.core.diagnose.rules.job.idle.questions import access_point, waiting_jobs
from condortop.core.diagnose.rules.job.idle.share import submitter
from condortop.core.diagnose.rules.job.refusals import is_denied, startd_of, why_unclaimed
from condortop.core.diagnose.sentence import ITS, JOB, WAITS
from condortop.core.need import END_OF_LOG, Logs, Moved, Need
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.wording import moment, plural
from condortop.parsers.address import short, user_in
from condortop.parsers.record import SCHED, Record
from condortop.parsers.shapes.names import ShapeName

_FAILURES = (
    *("required authentication", "no auth method", "PERMISSION DENIED", "SECMAN: FAILED"),
    *("Failed to start non-blocking update", "Failed to send update"),
)
_FAILED_STARTS = ("send REQUEST_CLAIM", "requesting claim", "spawnJobHandlerRaw")
_RECENT_LINES = 5000
_STILL_FAILING = 660
"""Seconds. By default a schedd advertises itself every 300."""
_FIRST_UPDATE = 20
CLAIM_TIMEOUT = 45
"""Seconds for which a schedd tries to reach a startd whose firewall drops its packets."""


def recent_failures(case: Case) -> Iterator[Need]:
    for host in {access_point(job) for job in waiting_jobs(case)}:
        yield Need(Logs(SCHED, host), Moved(END_OF_LOG, -_RECENT_LINES), texts=_FAILURES, most=50)
        yield Need(Logs(SCHED, host), Moved(END_OF_LOG, -_RECENT_LINES), texts=_FAILED_STARTS, most=50)


def missed_its_time(job: Job, now: float) -> Cause | None:
    """condor_submit adds a clause to Requirements that is false from then on, so the job is not even put on hold."""
    start, window = job.ad.number("DeferralTime"), job.ad.number("DeferralWindow")
    if start is None or window is None or not 0 < start < now - window:
        return None
    head = JOB + " can never run, because " + ITS + " `deferral_time` has passed"
    detail = f"it was {moment(start, now)}, with a `deferral_window` of {window:,} s"
    edit = Command("condor_qedit", JOB_IDS, "DeferralWindow", str(int(now - start) // 86400 * 86400 + 2 * 86400))
    advice = "To run it now, widen the window: " + edit + ". Or submit it again with a later time."
    return Cause("never-matched", head, advice, [], detail, gist="missed " + ITS + " start time", signature="")


def at_its_limit(job: Job, case: Case) -> Cause | None:
    for ad in whatever_came(case.reply(questions.schedd_ad(job)), []):
        host = case.host_name(access_point(job))
        if ad.most_shadows is not None and ad.shadows >= ad.most_shadows:
            head = JOB + f" cannot start, because the schedd on {host} has reached MAX_JOBS_RUNNING"
            detail = f"it runs {plural(int(ad.shadows), 'job')}, and the limit is {ad.most_shadows:,.0f}"
            advice = f"Raise MAX_JOBS_RUNNING on {host} and run `condor_reconfig` there"
            advice += ", or wait until other jobs end." if ad.most_shadows else "."
            return Cause("never-matched", head, advice, [], detail, gist=WAITS + " on MAX_JOBS_RUNNING", signature="")
        if ad.is_curbed:
            head = JOB + f" cannot start, because the schedd on {host} takes no matches while CURB_MATCHMAKING is true"
            advice = (
                "By default that means that the schedd is overloaded, or that too many transfers wait in its queue. "
                f"`condor_config_val -schedd CURB_MATCHMAKING` on {host} shows the expression."
            )
            return Cause("never-matched", head, advice, [], gist=WAITS + " on CURB_MATCHMAKING")
    return None


def cannot_start_shadows(job: Job, case: Case, seconds: float) -> Cause | None:
    """By the failures of the last `seconds`. One alone may be a fork that failed by chance."""
    said = [each for each in _logged(job, case, "shadow-not-spawned") if "condor_shadow" in each.message]
    if job.state == "running":
        said = [each for each in said if f" {job.id} " in each.message]
    if len(said) < 2 or case.now - case.time(said[-2]) > seconds:
        return None
    host = case.host_name(access_point(job))
    head = JOB + f" cannot start, because the schedd on {host} fails to start {quote(said[-1].get('program'))}"
    advice = (
        f"If that program does not exist, correct SHADOW on {host} and run `condor_reconfig` there. If it does, check "
        f"that {host} is not out of memory or processes."
    )
    return Cause("never-matched", head, advice, said[-1:], "", ERROR, gist=WAITS + " for a shadow", signature="")


def out_of_reach(job: Job, case: Case) -> Cause | None:
    ads = case.reply(questions.schedd_ad(job))
    if not isinstance(ads, Answered):
        return None
    host, failures = case.host_name(access_point(job)), _failures(job, case)
    updates = [each for each in failures if each.is_a("update-failed") or "collector" in each.get("peer").lower()]
    heard = ads.asked - ads.value[0].silence if ads.value else 0
    is_new = any(case.now - case.time(each) < _FIRST_UPDATE for each in _logged(job, case, "banner"))
    if (updates and case.time(updates[-1]) > heard + 2) or not (ads.value or is_new):
        near = [each for each in failures if updates and abs(each.time - updates[-1].time) <= 1]
        near = [each for each in near if "negotiator" not in each.get("peer")]
        state = f"the collector last heard from it at {moment(heard, case.now)}"
        return _cut_off(host, "collector", near, state if heard else "the collector does not list it")
    said, analysis = [each for each in failures if "negotiat" in each.text.lower()], job.analysis
    # A job that the negotiator has turned down was seen by it, so the failure may be with the user's other schedd.
    if failed_with_the_user(job, case) and (said or not (analysis and analysis.last_rejection)):
        return _cut_off(host, "negotiator", said, "the negotiator reports that it failed to negotiate with it")
    return None


def failed_with_the_user(job: Job, case: Case) -> bool:
    """The negotiator names the submitter, and not the schedd."""
    ads = whatever_came(case.reply(questions.negotiators(job)), [])
    return any(user_in(name) == submitter(job) for ad in ads for name in ad.failed_submitters)


def failing_with_the_negotiator(job: Job, case: Case) -> Cause | None:
    """Only for a job that is passed over. The negotiator may get through although the schedd's own calls do not."""
    said = [each for each in _failures(job, case) if "negotiat" in each.text.lower()]
    return _cut_off(case.host_name(access_point(job)), "negotiator", said, "") if said else None


def cannot_claim(job: Job, case: Case, machines: set[str], seconds: float) -> Cause | None:
    """By the latest requests to these machines. One without an answer may be due to a restart."""
    claimed = {short(attempt.host): attempt.seen for attempt in job.attempts if attempt.host}
    said = [
        each
        for each in _logged(job, case, "claim-unanswered")
        if startd_of(each) in machines and case.now - case.time(each) <= seconds + 2 * CLAIM_TIMEOUT
        if case.time(each) >= claimed.get(startd_of(each), 0)
    ]
    if len(said) < 2 and not any(map(is_denied, said)):
        return None
    trouble, advice = why_unclaimed(said)
    head = JOB + " cannot start, because the schedd fails to claim the free slots that fit"
    detail = f"the schedd on {case.host_name(access_point(job))} {trouble}"
    return Cause("never-matched", head, advice, said[-3:], detail, gist=WAITS + " on failing claims", signature="")


def _logged(job: Job, case: Case, *kinds: ShapeName) -> list[Record]:
    logs = [reader for reader in case.readers if (reader.origin.host, reader.origin.kind) == (access_point(job), SCHED)]
    return [each for log in logs if case.model.names.schedd(log.origin) == job.schedd for each in log.noted(*kinds)]


def _failures(job: Job, case: Case) -> list[Record]:
    said = _logged(job, case, "authentication-failed", "permission-denied", "update-failed")
    return [record for record in said if case.now - case.time(record) < _STILL_FAILING]


def _cut_off(host: str, peer: str, said: list[Record], state: str) -> Cause:
    refusals = [each for each in said if not each.is_a("update-failed")]
    told = next(reversed([each for each in refusals if each.get("peer")] or refusals or said), None)
    trouble = f"does not get through to the {peer}"
    advice = f"Check COLLECTOR_HOST on {host}, ALLOW_ADVERTISE_SCHEDD on the central manager, and the firewall."
    if peer == "negotiator":
        advice = f"Check ALLOW_NEGOTIATOR on {host}, and that the central manager can connect to its port."
    if told and told.is_a("authentication-failed"):
        trouble = f"cannot authenticate with the {peer}"
        advice = (
            f"Give {host} a valid token or the pool's signing key, and a method in SEC_DEFAULT_AUTHENTICATION_METHODS "
            f"that the central manager has too. Then run `condor_reconfig` on {host}."
        )
    head = JOB + f" cannot be matched, because the schedd on {host} {trouble}"
    detail = quote(told.message) if told else state
    gist = WAITS + f" for the schedd to reach the {peer}"
    return Cause("never-matched", head, advice, [told] if told else [], detail, ERROR, gist=gist, signature="")
