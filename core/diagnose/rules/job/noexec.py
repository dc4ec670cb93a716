"""Asks a machine that would not execute a program whether that lay on a file system that is mounted noexec."""

from __future__ import annotations

import posixpath
from dataclasses import replace

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, quote
from condortop.core.diagnose.rules.job.starting import was_transferred
from condortop.core.diagnose.rules.job.transfers import SANDBOX
from condortop.core.diagnose.sentence import HOST, Words
from condortop.core.queries.mounts import IS_NOEXEC
from condortop.core.queries.reply import whatever_came

_CANNOT_EXECUTE = 126
"""A shell's status. Behind a job wrapper or a script, it is all that HTCondor sees."""
_MOST_ASKED = 20


def with_mounts(causes: list[Cause], case: Case) -> list[Cause]:
    replies: dict[tuple[str, str], bool | None] = {}

    def refined(cause: Cause, attempt: Attempt) -> Cause:
        host = case.model.hosts.get(attempt.host)
        if not host or not host.is_or_was_live or attempt.in_pilot:
            return cause
        in_sandbox = not cause.denied or bool(SANDBOX.match(cause.denied))
        folder = host.knob("EXECUTE") if in_sandbox else posixpath.dirname(cause.denied)
        if in_sandbox and cause.denied:  # a slot may have an EXECUTE of its own
            folder = cause.denied.rpartition("/dir_")[0]
        place = host.name, folder
        if folder.startswith("/") and place not in replies and len(replies) < _MOST_ASKED:
            replies[place] = whatever_came(case.ask(IS_NOEXEC.of(folder, host=host.name, listed=False)), None)
        if replies.get(place):
            return _advised(replace(cause, blame=Blame.MACHINE), _remount(folder, in_sandbox), f"noexec {folder}")
        if replies.get(place) is False and cause.denied:
            return _advised(cause, _other_cause(attempt, cause.denied), "not noexec")
        return cause

    return [refined(cause, cause.attempt) if cause.attempt and _was_denied(cause) else cause for cause in causes]


def _was_denied(cause: Cause) -> bool:
    code = cause.attempt.exit_code if cause.attempt and cause.kind == "job-failed" else None
    return bool(cause.denied) or code == _CANNOT_EXECUTE


def _advised(cause: Cause, advice: Words, answer: str) -> Cause:
    """Machines that answer differently need different advice, so their causes are not one."""
    return replace(cause, advice=advice, key=(cause.kind, cause.head, f"{cause.key[2]} {answer}"), in_cluster=None)


def _remount(folder: str, is_execute: bool) -> Words:
    if is_execute:
        return (
            f"EXECUTE ({quote(folder)}) is mounted noexec on "
            + HOST
            + ", so no program in a job's sandbox can run. An admin must mount it with `exec`, or move EXECUTE."
        )
    return f"{quote(folder)} is mounted noexec on " + HOST + ". Move the program, or let HTCondor transfer it."


def _other_cause(attempt: Attempt, program: str) -> Words:
    ruled_out = "The executable's file system on " + HOST + " is not mounted noexec now. "
    if was_transferred(attempt, program):
        return (
            "Most likely the job's user may not run the interpreter on its #! line, such as one in a home folder. Name "
            "one that all can run on " + HOST + ". " + ruled_out + "HTCondor sets the execute bit itself."
        )
    return ruled_out + "Run `chmod +x` on the executable, and let the job's user enter its folder."
