"""Why a job could not be started."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.outcome import told_to_stop
from condortop.core.diagnose.cause import Blame, Cause, advice_for, pattern_of, proof, quote
from condortop.core.diagnose.command import OPEN_ON_MACHINE
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, attempt_rule, statement_rule
from condortop.core.diagnose.rules.job import transfers
from condortop.core.diagnose.sentence import HOST, ITS, JOB, WAS, WHERE, IfKnown, Words
from condortop.core.diagnose.statements import Statement, last_error
from condortop.core.evidence.span import first_of, last_of
from condortop.parsers.codes import exit_text, signal_text
from condortop.parsers.record import SHADOW
from condortop.parsers.shapes.names import shapes

declare_kind(
    "exec-failed",
    Topic.STARTING,
    "The executable, its standard files, the job wrapper, a pre or post script, Java or the sandbox failed",
    "`Create_Process ... failed`, `Failed to start job`, event 002; codes 6 to 10, 43, 44",
    owner_can_fix=True,
)
declare_kind(
    "container-failed",
    Topic.STARTING,
    "Docker or Apptainer did not start the job",
    "The runtime's error, the status of `docker create`; codes 35, 45, 1021",
    owner_can_fix=True,
)
declare_kind(
    "hook-failed",
    Topic.STARTING,
    "A PREPARE_JOB hook on the machine or the access point failed or timed out",
    "`ERROR in HookPrepareJobClient`; codes 19, 48",
    owner_can_fix=False,
)
declare_kind(
    "account-failed",
    Topic.STARTING,
    "There was no account or group to run the job as",
    "`Uid for ... not found`, `LogonUser`; codes 23, 49",
    owner_can_fix=False,
)
declare_kind(
    "user-log-unwritable",
    Topic.STARTING,
    "The job's event log cannot be opened",
    "`Failed to initialize user log`; code 22",
    owner_can_fix=True,
)


_SHADOW_HOOK = 48
_GIVING_UP = shapes("start-failed", "skipped")
_CONTAINER_ADVICE: dict[str, Words] = {
    r"no space left": "Free space where the container runtime on " + HOST + " keeps its images.",
    r"exec: .{0,500}(?:no such file|not found)": "The image lacks that program. Correct `executable`, or add it.",
    r"manifest|not found|no such (?:file|image)|unable to find image|does not exist": (
        "Correct the image's name or tag in the submit file, or put the image where the job expects it."
    ),
    r"denied|unauthorized|credentials": "Make the image public, or give the job credentials for its registry.",
    r"toomanyrequests|rate limit": "The registry limits pulls. Use a local registry or mirror.",
    r"architecture": "Build the image for the machine's architecture, or require a matching `Arch`.",
    r"corrupt|format not recognized": "Build the image again, or copy it again.",
    r"runtime failed|not appear to be configured|hung docker|cannot inspect|namespace": (
        "The container runtime on "
        + HOST
        + " is at fault. Run any container there by hand, as the job's user, to see why."
    ),
}
_EXEC_ADVICE: dict[str, Words] = {
    r"exec format": "A script needs a #! first line. A binary must be built for the machine's architecture.",
    r"no such file|interpreter": (
        "Either the executable is missing on "
        + HOST
        + ", or the interpreter on its #! line is. Windows line ends cause that too, and `dos2unix` fixes them."
    ),
    r"permission denied": (
        "Run `chmod +x` on the executable. If it is executable already, its file system is mounted noexec on "
        + HOST
        + "."
    ),
    r"argument list too long": "Shorten the job's `arguments` or `environment`.",
}
_ACCOUNT_ADVICE: dict[str, Words] = {
    r"primary (?:unix )?group": "Add the owner to that group, or take `primary_unix_group` out of the submit file.",
    r"passwd|determine what user": "Create the owner's account on "
    + HOST
    + ", or set SOFT_UID_DOMAIN or SLOT<n>_USER.",
    r"credential|condor_store_cred": "Store the owner's password with `condor_store_cred add`.",
    r"creation failed|logonuser|update_psid": (
        "Windows on "
        + HOST
        + " refused HTCondor's own account. Check its password policy, and the right to log on as a batch "
        "job. The claim stays Claimed/Idle while the schedd tries again."
    ),
}


def _fault(kind: str, head: Words, advice: Words, said: Statement, gist: Words) -> Cause:
    return Cause(kind, head, advice, [said.record], quote(said.text), ERROR, blame=Blame.JOB_OR_MACHINE, gist=gist)


@statement_rule("user-log-unwritable", rank=Rank.FAULT, reads=("user-log-failed",), codes=(22,))
def user_log(attempt: Attempt, said: list[Statement]) -> Cause | None:
    if attempt.spawned and not any(each.code or each.reason for each in said):
        return None  # one event could not be written, and the run went on
    found = re.search(r'\("(.*)"\) failed - errno \d+ \((.*)\)', said[0].text)
    return Cause(
        "user-log-unwritable",
        "The event log of " + JOB + " could not be written",
        "Its folder must exist on the access point, and the owner must be able to write there and to the file. "
        "Or change `log` in the submit file.",
        [each.record for each in said[:3]],
        quote(f"{found[1]}: {found[2]}" if found else said[0].text),
        ERROR,
        gist="could not write " + ITS + " event log",
    )


@statement_rule("account-failed", rank=Rank.FAULT, reads=("account-failed",), codes=(23, 49))
def account(attempt: Attempt, said: list[Statement]) -> Cause | None:
    told = said[0]
    own_line = told.record.origin.kind == SHADOW and told.code is None and not told.reason
    if own_line and first_of(attempt.shadow, "accepted"):
        return None  # the shadow went on as nobody
    otherwise = "Check UID_DOMAIN, SOFT_UID_DOMAIN and SLOT<n>_USER on " + HOST + "."
    if own_line:
        otherwise = "The access point does not know the job's owner. Create the account, or fix its name service."
    advice = advice_for(told.text, _ACCOUNT_ADVICE, otherwise)
    head = "HTCondor could not use an account to run " + JOB + WHERE
    cause = _fault("account-failed", head, advice, told, "had no account to run as")
    if told.record in attempt.starter or told.relayed:
        cause.blame = Blame.MACHINE
    return cause


@statement_rule("hook-failed", rank=Rank.FAULT, reads=("hook-failed",), codes=(19, _SHADOW_HOOK))
def hook(attempt: Attempt, said: list[Statement]) -> Cause | None:
    told = said[0]
    of_shadow = told.code == _SHADOW_HOOK or re.match(r"\W*(?:SHADOW_|Submit-side|Shadow)", told.text)
    if of_shadow or (told.record.origin.kind == SHADOW and not told.relayed):
        head = "The access point's hook did not let " + JOB + " start"
        advice: Words = "Fix the SHADOW_PREPARE_JOB hook on the access point, or what it reports."
        cause = _fault("hook-failed", head, advice, told, WAS + " stopped by a hook")
        cause.blame = Blame.ELSEWHERE
        return cause
    head = "The machine's hook did not let " + JOB + " start" + WHERE
    advice = "Fix the PREPARE_JOB hook on " + HOST + ", or what it reports."
    return _fault("hook-failed", head, advice, told, WAS + " stopped by a hook")


@statement_rule(
    "container-failed",
    rank=Rank.FAULT,
    reads=("container-failed",),
    codes=(35, 45, 1021),
    after_exit=True,
    outranks=("executable",),
)
def container(attempt: Attempt, said: list[Statement]) -> Cause | None:
    otherwise = (
        "Run the image by hand on " + HOST + " to see the runtime's own error. For Docker, do so as the condor user."
    )
    head = "The container of " + JOB + " did not start" + WHERE
    if said[0].text.startswith("Cannot inspect"):
        head = "Docker lost track of the container of " + JOB + WHERE
    advice = advice_for(said[0].text, _CONTAINER_ADVICE, otherwise)
    return _fault("container-failed", head, advice, said[0], "could not start " + ITS + " container")


@attempt_rule("container-failed", rank=Rank.BREAKDOWN, reads=("reaped",))
def container_not_created(attempt: Attempt) -> Cause | None:
    """The first process of a Docker job is `docker create`. The starter does not log why it failed."""
    reaped = last_of(attempt.starter, "reaped")
    code = reaped.number("code") if reaped else None
    create_failed = attempt.process.in_docker and not attempt.reaped and attempt.outcome != "running"
    if not code or not create_failed or told_to_stop(attempt):
        return None
    return Cause(
        "container-failed",
        "The container of " + JOB + " did not start" + WHERE,
        "Check `docker_image` and the job's Docker options in the submit file.",
        proof(reaped, first_of(attempt.starter, "exec")),
        f"`docker create{_image(attempt)}` exited with {exit_text(code)}",
        ERROR,
        blame=Blame.JOB_OR_MACHINE,
        gist="could not start " + ITS + " container",
    )


def _image(attempt: Attempt) -> str:
    """With a space before it, if it is known. In the arguments of `docker create` it comes just before the command."""
    create, command = first_of(attempt.starter, "docker-create"), last_of(attempt.starter, "exec")
    arguments = create.get("reason").split() if create else []
    program = command.get("reason").removeprefix("docker:").split()[:1] if command else []
    if program and program[0] in arguments[1:]:
        return f" {quote(arguments[arguments.index(program[0], 1) - 1])}"
    return ""


@statement_rule("exec-failed", rank=Rank.FAULT, reads=("exec-failed",), codes=(6,))
def executable(attempt: Attempt, said: list[Statement]) -> Cause | None:
    # Of the starter's two lines, the second has the whole message, as the hold has it.
    told = next((each for each in said if "errno=" in each.text), said[0])
    problem = re.sub(r" ?\(errno=\d+: '(.*)'\)", r": \1", told.text).removeprefix(": ")
    program = transfers.SANDBOX.sub("", told.program)
    advice = advice_for(problem, _EXEC_ADVICE, "Run the executable by hand on " + HOST + ", as the job's user.")
    is_denied = "permission denied" in problem.lower()
    if is_denied and was_transferred(attempt, told.program):
        advice = (
            "HTCondor sets the execute bit of an executable that it transfers, so `chmod` will not help. Either "
            "EXECUTE on "
            + HOST
            + " is mounted noexec, which `findmnt -T $(condor_config_val EXECUTE)` shows there, or the interpreter on "
            "the #! line may not be run."
        )
    if "no such file" in problem.lower() and attempt.ad.text("TransferExecutable") == "false":
        advice = (
            "With `transfer_executable = false`, the program and the interpreter on its #! line must be on "
            + HOST
            + " already. Install it there, or take that line out and submit again."
        )
    head = "The starter could not execute " + JOB + WHERE
    cause = _fault("exec-failed", head, advice, told, "could not be executed")
    cause.detail = quote(f"{program}: {problem}" if program else problem)
    cause.denied = told.program if is_denied else ""
    return cause


def was_transferred(attempt: Attempt, path: str) -> bool:
    """The starter runs chmod on the file in the sandbox that has the name of the job's executable."""
    name = transfers.SANDBOX.sub("", path)
    return name != path and attempt.ad.text("Cmd").rpartition("/")[2] in (name, "")


@statement_rule("exec-failed", rank=Rank.FAULT, reads=("wrapper-failed",))
def wrapper(attempt: Attempt, said: list[Statement]) -> Cause | None:
    head = "The machine's job wrapper could not execute " + JOB + WHERE
    advice = "The fault is the machine's. Fix the script that USER_JOB_WRAPPER names on " + HOST + "."
    cause = _fault("exec-failed", head, advice, said[0], WAS + " stopped by the job wrapper")
    cause.blame = Blame.MACHINE
    return cause


@statement_rule("exec-failed", rank=Rank.FAULT, reads=("stream-failed",), codes=(7, 8, 9, 10))
def standard_files(attempt: Attempt, said: list[Statement]) -> Cause | None:
    head = "The starter could not open a standard file of " + JOB + WHERE
    advice = (
        "Correct `input`, `output` or `error` in the submit file. Without file transfer, that path must exist on "
        + HOST
        + ", and the job's user must have access to it."
    )
    return _fault("exec-failed", head, advice, said[0], "could not open a standard file")


@statement_rule("exec-failed", rank=Rank.FAULT, reads=("script-failed",), codes=(43, 44))
def script(attempt: Attempt, said: list[Statement]) -> Cause | None:
    told = said[0]
    which = "Post" if told.code == 44 or told.text.startswith("Post") else "Pre"
    cause = Cause(
        "exec-failed",
        f"The {which.lower()} script of " + JOB + " failed" + WHERE,
        f"Fix the script that `+{which}Cmd` names in the submit file.",
        [told.record],
        severity=ERROR,
        blame=Blame.JOB_OR_MACHINE,
        gist=f"failed in {which}Cmd",
    )
    before = attempt.starter[: attempt.starter.index(told.record)] if told.record in attempt.starter else []
    if before and before[-1].is_a("reaped"):
        signal, code = before[-1].number("signal"), before[-1].number("code")
        cause.detail = f"it died of {signal_text(signal)}" if signal else f"it exited with {exit_text(code or 0)}"
        cause.evidence.append(before[-1])
    return cause


@statement_rule("exec-failed", rank=Rank.FAULT, reads=("java-failed",))
def java(attempt: Attempt, said: list[Statement]) -> Cause | None:
    head = "Java could not run " + JOB + WHERE
    advice = "Check the job's main class and `jar_files`, then JAVA and JAVA_EXTRA_ARGUMENTS on " + HOST + "."
    return _fault("exec-failed", head, advice, said[0], "could not start Java")


@statement_rule("exec-failed", rank=Rank.FAULT, reads=("setup-failed",))
def sandbox_failed(attempt: Attempt, said: list[Statement]) -> Cause | None:
    told = said[0]
    if told.record not in attempt.starter and last_error(attempt):
        return None  # the access point is told only that the starter failed, and StarterLog says why
    head = "The starter could not set up " + JOB + WHERE
    advice = "The fault is the machine's. Fix EXECUTE on " + HOST + ": its path, owner, mount and any LVM volume group."
    if told.text.startswith("Starter failed to initialize"):
        advice = "Only StarterLog has the error." + IfKnown(
            " If you can log in to " + HOST + ", run " + OPEN_ON_MACHINE + "."
        )
    cause = _fault("exec-failed", head, advice, told, "could not get a sandbox")
    cause.blame, cause.signature = Blame.MACHINE, pattern_of(cause.detail)
    return cause


@statement_rule("exec-failed", rank=Rank.BREAKDOWN, reads=transfers.SHAPES | _GIVING_UP, outranks=("starter_died",))
def gave_up(attempt: Attempt, said: list[Statement]) -> Cause | None:
    """The starter did not start the job, for a reason that no other rule knows."""
    ends = [each for each in said if each.kind not in transfers.SHAPES]
    moved = transfers.failures(attempt, (each for each in said if each.kind in transfers.SHAPES))
    if not ends or (moved and moved[0].error.direction == "input"):
        return None
    head = "The starter could not set up " + JOB + WHERE
    advice = "StarterLog gives no reason. STARTER_DEBUG = D_FULLDEBUG on " + HOST + " logs each step."
    cause = _fault("exec-failed", head, advice, ends[0], "could not be set up")
    if error := last_error(attempt):
        cause.detail, cause.evidence = quote(error.message), proof(error, ends[0].record)
        cause.advice = "This is the last error that the starter logged before it gave up. Fix what it names."
    return cause
