"""Why a job could not be started, or its files not moved."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.span import all_of, first_of
from condortop.core.diagnose.cause import Cause, marks, proof, quote, saying, words
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.rule import Rank, attempt_rule
from condortop.parsers.record import SHADOW, Record

DISK_ADVICE = (
    "Check `df` and `df -i` for EXECUTE, SPOOL and LOG, and the user's quota. RESERVED_DISK keeps room free on an "
    "execute point; request_disk keeps jobs from slots that are too small."
)
_COMPLAINTS = ("hold", "fatal", "remote-error", "shadow-exception", "evicted", "vacate")
_FULL = ("no space left on device", "disk quota exceeded", "not enough space on the disk")
TRANSFER_CODES = (11, 12, 13, 18, 32, 33)
TRANSFER_PHRASES = (
    "failed to send file",
    "failed to receive file",
    "failed to write to file",
    "files failure",
    "to transfer files",
    "file transfer",
    "transfer output",
    "filetransfer:",
)
_EXEC_HINTS = {
    "job wrapper": "The fault is the machine's: run its USER_JOB_WRAPPER by hand there.",
    "user_job_wrapper": "The fault is the machine's: run its USER_JOB_WRAPPER by hand there.",
    "exec format": "A script needs a #! first line; a binary must be built for the machine's architecture.",
    " as standard ": "Check that the job's input, output and error paths exist there, and who may write to them.",
    "no such file": "Either the executable is missing, or the interpreter on its #! line is (DOS line ends do that).",
    "permission denied": "Check the executable's mode, and that EXECUTE is not mounted noexec.",
}


def complaints(attempt: Attempt) -> list[Record]:
    """The records that can carry a reason in free text."""
    return [record for record in all_of(marks(attempt), *_COMPLAINTS) if record.get("reason")]


def _witness(attempt: Attempt, shapes: tuple[str, ...], codes: tuple[int, ...], *phrases: str) -> Record | None:
    """A line of one of these shapes, or a complaint with one of these hold codes or phrases."""
    said = complaints(attempt)
    coded = next((record for record in said if record.number("hold") in codes), None)
    return saying(said, *phrases) or coded or first_of(marks(attempt), *shapes)


@attempt_rule("disk-full", rank=Rank.FAULT, outranks=("user_log",))
def disk_full(attempt: Attempt) -> Cause | None:
    record = saying(marks(attempt), *_FULL)
    if not record:
        return None
    head = "{job} ran into a full disk{where}"
    return Cause("disk-full", head, DISK_ADVICE, [record], _file_error(words(record)) or quote(words(record)), ERROR)


@attempt_rule("user-log-unwritable", rank=Rank.FAULT, outranks=("shadow_died",))
def user_log(attempt: Attempt) -> Cause | None:
    record = _witness(attempt, ("user-log-failed",), (22,), "initialize user log")
    if not record:
        return None
    return Cause(
        "user-log-unwritable",
        "The event log of {job} could not be written",
        "The file that `log` names in the submit file, and its folder, must be writable by the job's owner on the "
        "access point. Mend that, then condor_release.",
        [record],
        _path_and_errno(first_of(attempt.shadow, "user-log-failed") or record),
        ERROR,
    )


def _path_and_errno(record: Record) -> str:
    found = re.search(r'\("(.*)"\) failed - errno \d+ \((.*)\)', words(record))
    return quote(f"{found[1]}: {found[2]}" if found else words(record))


@attempt_rule("account-failed", rank=Rank.FAULT, outranks=("memory",))
def account(attempt: Attempt) -> Cause | None:
    phrases = (
        "valid credential for user",
        "initialize user_priv",
        "initialize user priv",
        "determine what user",
        "logonuser",
        "init_user_ids",
    )
    record = _witness(attempt, ("account-failed",), (23, 49), *phrases)
    if not record or (attempt.spawned and record.kind == "account-failed"):  # a second try at the account worked
        return None
    return Cause(
        "account-failed",
        "The starter could not get an account to run {job}{where}",
        "The claim stays Claimed/Idle while the schedd tries again. On Windows check the password policy, the right to "
        "log on as a batch job, and condor_store_cred; on Unix UID_DOMAIN, SOFT_UID_DOMAIN and SLOT<n>_USER.",
        [record],
        quote(words(record)),
        ERROR,
    )


@attempt_rule("container-failed", rank=Rank.FAULT, outranks=("executable",))
def container(attempt: Attempt) -> Cause | None:
    phrases = ("start container", "launch container", "docker", "singularity", "apptainer", "exited container")
    record = _witness(attempt, ("container-failed",), (35, 45, 1021), *phrases)
    if not record or saying([record], "memory", *TRANSFER_PHRASES):
        return None
    return Cause(
        "container-failed",
        "The container of {job} did not start{where}",
        "Check the image's name, then pull and run it by hand on that machine, as the condor user for Docker. "
        "STARTER_DEBUG = D_FULLDEBUG logs the runtime's whole command line.",
        [record],
        quote(words(record)),
        ERROR,
    )


@attempt_rule("exec-failed", rank=Rank.FAULT, outranks=("starter_died",))
def executable(attempt: Attempt) -> Cause | None:
    phrases = ("failed to execute", "create_process", "job wrapper", " as standard ", "cannot execute")
    record = _witness(attempt, ("exec-failed",), (6,), *phrases)
    if not record:
        return None
    detail = quote(words(record))
    if record.get("program"):
        detail = quote(f"{record.get('program')} {record.get('reason')}")
    detail = re.sub(r":? \(errno=\d+: '(.*)'\)", r": \1", detail)
    detail = re.sub(r"(?i)^(?:the job wrapper )?failed to execute (?:the job: )?", "", detail)
    hint = next((hint for phrase, hint in _EXEC_HINTS.items() if saying([record], phrase)), "")
    who = "The machine's job wrapper" if saying([record], "job wrapper") else "The starter"
    advice = hint or "Run the executable by hand on that machine, as the job's user."
    return Cause("exec-failed", who + " could not execute {job}{where}", advice, [record], detail, ERROR)


@attempt_rule("exec-failed", rank=Rank.SYMPTOM, outranks=("starter_failed",))
def set_up(attempt: Attempt) -> Cause | None:
    """The starter gave up, and no more telling line says why."""
    record = first_of(attempt.starter, "setup-failed") or first_of(attempt.starter, "start-failed", "skipped")
    if not record:
        return None
    advice = "The lines before it in StarterLog may say more; STARTER_DEBUG = D_FULLDEBUG adds to them."
    head = "The starter could not set up {job}{where}"
    return Cause("exec-failed", head, advice, [record], quote(record.message), ERROR)


def _file_error(text: str) -> str:
    """The part of a transfer's long error that names a file and what was wrong with it."""
    text = " ".join(text.split())
    found = re.search(
        r"(?:reading from(?: file)?|(?:writ(?:e|ing) to|open|stat) file) '?([^|;]+?)'?[:,] ([^|;]*)", text
    )
    if found:
        return quote(f"{found[1]}: " + re.sub(r"\(errno:? [^)]*\) ?|errno = \d+: ", "", found[2]))
    found = re.search(r"(?:FILETRANSFER:\d+:|\|Error: |using protocol \S+ Details: )(.*[^|])", text)
    return quote(found[1]) if found else ""


def _transfer_witnesses(attempt: Attempt) -> list[Record]:
    said = [
        record
        for record in complaints(attempt)
        if record.number("hold") in TRANSFER_CODES or saying([record], *TRANSFER_PHRASES)
    ]
    shapes = ("transfer-error", "transfer-detail", "transfer-failed", "output-stuck", "output-lost")
    return said + all_of(attempt.starter + attempt.shadow, *shapes)


def _direction(attempt: Attempt, witnesses: list[Record]) -> str:
    for record in witnesses:
        text = " ".join(record.message.split())
        if found := re.search(r"(?i)transfer ?(input|output)", text):
            return found[1].capitalize()
        if found := re.search(r"(SHADOW|STARTER) (?:at \S+ )?failed to (send|write|receive)", text):
            return "Input" if (found[1] == "SHADOW") == (found[2] == "send") else "Output"
    if attempt.spawned or first_of(attempt.shadow, "output-lost"):
        return "Output"
    return "Input" if saying(witnesses, "failed to transfer files") else "File"


@attempt_rule("file-transfer-failed", rank=Rank.SYMPTOM, outranks=("held_for_a_reason",))
def file_at_fault(attempt: Attempt) -> Cause | None:
    """A transfer that failed on a file, and not because the other side was gone."""
    witnesses = _transfer_witnesses(attempt)
    errors = [(record, error) for record in witnesses if (error := _file_error(words(record)))]
    if not errors:
        return None
    record, detail = errors[0]
    direction = _direction(attempt, witnesses)
    advice = {
        "Input": "Check the file against transfer_input_files, its permissions, and the job's initialdir.",
        "Output": "Check that the job writes every file in transfer_output_files (its error file may say why it did "
        "not), and that the folder they return to is writable.",
    }.get(direction, "Check the file and its permissions.")
    if saying([record], "starter at") and saying([record], "failed to write"):
        advice = "The starter could not write to its own sandbox: check EXECUTE on that machine, and any virus scanner."
    head = direction + " transfer failed for {job}{where}"
    return Cause("file-transfer-failed", head, advice, proof(record, *witnesses[:8]), detail, ERROR)


@attempt_rule("file-transfer-failed", rank=Rank.SYMPTOM, outranks=("set_up",))
def transfer(attempt: Attempt) -> Cause | None:
    witnesses = _transfer_witnesses(attempt)
    if not witnesses:
        return None
    said = next((record for record in witnesses if record.kind == "hold" or record.origin.kind != SHADOW), witnesses[0])
    detail = quote(words(said))
    if (
        len(detail) < 40
        or said.kind in ("output-stuck", "output-lost")
        or re.fullmatch(r"\w+ at \S+ failed to \w+ file\(s\) \w+ \S+", detail)
    ):
        cut = first_of(attempt.shadow, "starter-lost", "network-error")
        detail = "the connection broke, and no file is blamed" if cut else "these logs do not say why"
    return Cause(
        "file-transfer-failed",
        _direction(attempt, witnesses) + " transfer failed for {job}{where}",
        "The other side's log (ShadowLog or StarterLog) may have the reason. Suspect a firewall or NAT between the two "
        "hosts; D_FULLDEBUG in SHADOW_DEBUG and STARTER_DEBUG logs each file.",
        proof(said, *witnesses[:8]),
        detail,
        ERROR,
    )
