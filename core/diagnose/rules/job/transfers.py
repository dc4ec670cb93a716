"""Files that did not arrive: input, output and checkpoints."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.outcome import told_to_stop
from condortop.core.diagnose.cause import Blame, Cause, advice_for, marks, pattern_of, proof, quote
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, statement_rule
from condortop.core.diagnose.rules.job.error_advice import advice_for_error
from condortop.core.diagnose.same_words import pattern_of_error
from condortop.core.diagnose.sentence import HOST, ITS, JOB, WHERE, Words
from condortop.core.diagnose.statements import Statement, last_error
from condortop.core.evidence.error_file import error_line_of
from condortop.core.evidence.span import first_of
from condortop.parsers.logs.transfer_error import Direction, TransferError, transfer_error
from condortop.parsers.record import STARTER
from condortop.parsers.shapes.names import shapes

KIND = declare_kind(
    "file-transfer-failed",
    Topic.STARTING,
    "Input, output or a checkpoint did not arrive. It names the file or URL, and the errno or HTTP status. Also a "
    "stalled transfer, or a sandbox that disappeared",
    "`DoUpload`, `DoDownload`, `FILETRANSFER`; codes 11 to 13, 18, 32, 33, 36",
    owner_can_fix=True,
)


SHAPES = shapes("transfer-error", "transfer-detail")
_POLICY_HOLDS = (1, 3, 26, 46, 47)
CODES = (11, 12, 13, 18, 32, 33)
_BY_CODE: dict[int, Direction] = {12: "output", 13: "input", 32: "input", 33: "output"}
_TOO_LARGE = (32, 33)
_SCRATCH_DIR_ERROR = 1024
SANDBOX = re.compile(r".*[/\\]dir_\d+[/\\](?:scratch[/\\])?(?=.)")


class TransferFailure(NamedTuple):
    said: Statement
    error: TransferError

    @property
    def name(self) -> str:
        """The file as the submit file names it: without the sandbox's folder."""
        return SANDBOX.sub("", self.error.path)

    @property
    def detail(self) -> str:
        name, problem = self.name, self.error.problem
        # HTCondor hides a URL's query, and the plugin's own words may repeat the rest.
        if not name or (self.error.by_plugin and name.partition("?")[0] in problem):
            return quote(problem)
        return f"{quote(name)}: {quote(problem)}"

    @property
    def too_large(self) -> bool:
        return self.said.code in _TOO_LARGE or "bytes exceeded" in self.error.problem

    @property
    def missing_output(self) -> bool:
        error = self.error
        gone = "no such file" in error.problem.lower()
        return error.direction == "output" and gone and not error.writing and not error.by_plugin


def failures(attempt: Attempt, said: Iterable[Statement]) -> list[TransferFailure]:
    """The attempt's failed transfers: those of input first, and of each those that say most first."""
    found = [TransferFailure(each, _error_in(each)) for each in said]
    stated = [failure.error.direction for failure in found if failure.error.direction]
    usual = stated[0] if stated else _likely_direction(attempt)
    found = [
        TransferFailure(each, error._replace(direction=error.direction or usual))
        for each, error in found
        if error.direction or not stated  # a bare line repeats one that is wrapped
    ]
    if attempt.spawned:  # so a second try at the input worked
        found = [failure for failure in found if failure.error.direction != "input"]
    elif inputs := [failure for failure in found if failure.error.direction == "input"]:
        found = inputs  # the starter went on to send a stdout that never existed
    return sorted(found, key=lambda failure: (not failure.error.problem, not failure.error.path))


def _error_in(said: Statement) -> TransferError:
    if said.code and not said.record.get("reason"):
        return TransferError(_BY_CODE.get(said.code, ""), problem=said.text if said.code in _TOO_LARGE else "")
    error = transfer_error(said.text)
    return error._replace(direction=_BY_CODE[said.code]) if said.code in _TOO_LARGE else error


def _likely_direction(attempt: Attempt) -> Direction:
    if attempt.spawned or first_of(attempt.shadow, "output-lost"):
        return "output"
    return "input" if first_of(attempt.starter, "skipped", "start-failed") else ""


_GAP_IN_A_NAME = re.compile(r"(?:[^\W_][_-]|\w\.)\.\w+$|[^\W_][_-]$")
"""As in `run_.txt`, `run..txt` or `run_`."""


@statement_rule(KIND, rank=Rank.FAULT, reads=SHAPES, codes=CODES)
def input_failed(attempt: Attempt, said: list[Statement]) -> Cause | None:
    found = failures(attempt, said)
    if not found or found[0].error.direction != "input" or not found[0].error.problem:
        return None
    if not found[0].error.by_plugin and _was_cut_short(attempt):
        return None
    advice = _input_advice(found[0])
    if found[0].name and found[0].name == attempt.ad.text("Cmd") and not found[0].error.writing:
        advice = "That is the job's `executable`. Correct its path, or put the file there for its owner to read."
    elif _GAP_IN_A_NAME.search(found[0].name) and "no such file" in found[0].error.problem.lower():
        where = "the node's VARS line in the DAG file" if attempt.ad.text("DAGNodeName") else "its definition"
        advice = (
            f"The name looks as if a `$(macro)` in it was empty, as one that is not defined is. If so, make its "
            f"spelling agree with {where}, and submit again. If not: "
        ) + advice
    return _with_a_higher_limit(_cause("Input", found, advice), attempt, found[0])


def _with_a_higher_limit(cause: Cause, attempt: Attempt, failure: TransferFailure) -> Cause:
    """A change to the submit file does not reach the job in the queue, which a release alone would get held again."""
    if failure.too_large:
        direction = failure.error.direction or "output"
        stated = re.search(r"TransferInputSizeMB \((\d{1,12})\)", failure.error.problem)
        size = int(stated[1]) if stated else direction == "input" and attempt.ad.number("TransferInputSizeMB")
        cause.edit = f"MaxTransfer{direction.title()}MB", str(size + 1) if size else "MEGABYTES"
    return cause


def _was_cut_short(attempt: Attempt) -> bool:
    """Whether a person or a policy had ended the run before the shadow's transfer failed."""
    first = first_of(attempt.shadow, "hold", "aborted", "told-to-stop", "transfer-error")
    if not first or not first_of(attempt.shadow, "transfer-error"):
        return False
    return first.is_a("aborted", "told-to-stop") or (first.is_a("hold") and first.number("hold") in _POLICY_HOLDS)


def _input_advice(failure: TransferFailure) -> Words:
    error, name = failure.error, quote(failure.name)
    if error.by_plugin:
        return _plugin_advice(failure, "`transfer_input_files`")
    if failure.too_large:
        return "Raise `max_transfer_input_mb` in the submit file (or MAX_TRANSFER_INPUT_MB), or send less."
    if error.writing:
        return (
            "The starter could not write to its sandbox. Fix EXECUTE on "
            + HOST
            + ", and keep virus scanners out of it."
        )
    if "illegal sandbox path" in error.problem:
        return "One of the job's input files has no name inside the sandbox. Correct that entry in the submit file."
    if not name:
        return "Check that each of the job's input files exists on the access point, and that its owner can read it."
    if "x509up_" in name:
        return "The access point cannot read the proxy. Renew it, and keep it on a path that the access point shares."
    by_problem = {
        "no such file": f"Add `{name}` or take it out of `transfer_input_files` (TransferInput, for `condor_qedit`).",
        "denied": f"Make `{name}` readable by the job's owner on the access point.",
    }
    return advice_for(error.problem, by_problem, f"Fix `{name}` or take it out of `transfer_input_files`.")


def _plugin_advice(failure: TransferFailure, option: str) -> Words:
    by_problem: dict[str, Words] = {
        r"plugin for type|URL transfers are disabled|not operational|not allowed": (
            "No working plugin on "
            + HOST
            + " handles this kind of URL. Add one to FILETRANSFER_PLUGINS there, or send one with `transfer_plugins`."
        ),
        r"already exists": "The server does not overwrite files. Delete the old one, or give each run's "
        "output a new name.",
        r"\b404\b|not found|no such file": f"Correct the URL in {option}, or create the file that it names.",
        r"\b40[13]\b|denied|forbidden|unauthorized|token": (
            "The server refused the job. Renew the job's token or credential, or give it access to that path."
        ),
        r"\b5\d\d\b|resolve|timed? ?out|refused|unreachable|too slow|reset": (
            "The server was down, or " + HOST + " could not reach it. Try again when it is back."
        ),
    }
    otherwise = (
        f"Check the URL in {option}. If it is right, the fault is the plugin's on " + HOST + ", or the server's."
    )
    said = failure.error.problem.replace(failure.error.path, "")
    return advice_for(said, by_problem, otherwise)


@statement_rule(KIND, rank=Rank.SYMPTOM, reads=SHAPES, codes=CODES, outranks=("starter_failed",))
def output_failed(attempt: Attempt, said: list[Statement]) -> Cause | None:
    found = failures(attempt, said)
    if not found or not found[0].error.problem:
        return None
    what = "Output" if found[0].error.direction == "output" else "File"
    cause = _with_a_higher_limit(_cause(what, found, _output_advice(attempt, found[0])), attempt, found[0])
    # A script exits with its last command's status, so an earlier command may have failed to write the file.
    line = first_of(marks(attempt), "error-line")
    if found[0].missing_output and line and error_line_of(line).is_error:
        cause.detail += f". The job's error file says: {quote(line.get('reason'))}"
        cause.evidence.append(line)
        if error_line_of(line).is_fatal:
            remedy = advice_for_error(line.get("reason"), attempt.ad, "Fix that error first.")
            cause.advice = "The program died before it wrote that file. " + remedy
        # Jobs that say why are told apart from those that do not.
        said_so = f" {pattern_of_error(line.get('reason'))}" if error_line_of(line).is_fatal else " with an error"
        cause.signature = f"{cause.signature}{said_so}"
        cause.in_cluster = cause.in_cluster and cause.in_cluster + said_so
    return cause


def _output_advice(attempt: Attempt, failure: TransferFailure) -> Words:
    error, name = failure.error, quote(failure.name)
    if error.by_plugin:
        return _plugin_advice(failure, "`output_destination` or `transfer_output_remaps`")
    if failure.too_large:
        return "Raise `max_transfer_output_mb` in the submit file (or MAX_TRANSFER_OUTPUT_MB), or write less."
    if error.writing and not re.search(r"(?i)no such file|denied|not a directory|is a directory", error.problem):
        return "The access point could not write the file. Fix the file system that it is on."
    if error.writing:
        return f"The folder of `{name}` must exist on the access point, and the owner must be able to write to it."
    if failure.missing_output and name.startswith("_condor_std"):
        return "HTCondor keeps the job's standard output and error in that file. The job must not delete it."
    if failure.missing_output and told_to_stop(attempt):
        return (
            f"The job was being evicted, and ON_EXIT_OR_EVICT then sends back all its output. Make the job create "
            f"`{name}` when it starts."
        )
    if failure.missing_output:
        listed_in = "`transfer_output_files` (TransferOutput, for `condor_qedit`)"
        return f"Make the job write `{name}`, or take it out of {listed_in}."
    return f"Make the job leave `{name}` as a file that it can read." if name else "Fix what the error names."


@statement_rule(KIND, rank=Rank.FAULT, reads=("checkpoint-failed",), codes=(36,))
def checkpoint_failed(attempt: Attempt, said: list[Statement]) -> Cause | None:
    if attempt.outcome != "held" and attempt.submit_side and attempt.outcome != "running" and told_to_stop(attempt):
        return None  # the job went on without that checkpoint, until something else ended it
    own = [each for each in said if each.record.origin.kind == STARTER]
    others = [Statement(record, record.kind) for record in attempt.shadow if record.is_a("transfer-error")]
    found = [failure for failure in failures(attempt, own + others) if failure.error.problem]
    if not found:
        head = "Checkpoint transfer failed for " + JOB + WHERE
        advice = "Make the job write every file in `transfer_checkpoint_files`, and check `checkpoint_destination`."
        return Cause(KIND, head, advice, [said[0].record], severity=ERROR, gist="could not save a checkpoint")
    advice = "Check that `checkpoint_destination`, or else SPOOL on the access point, can take the checkpoint."
    if found[0].missing_output:
        advice = (
            f"Make the job write `{quote(found[0].name)}` before it exits with its checkpoint code, or take it out of "
            "`transfer_checkpoint_files`."
        )
    return _cause("Checkpoint", found, advice)


def _cause(what: str, found: list[TransferFailure], advice: Words) -> Cause:
    failure = found[0]
    error, name = failure.error, failure.name
    base = re.split(r"[/\\]", name.rstrip("/\\"))[-1]
    at_access_point = not error.by_plugin and error.writing == (error.direction == "output")
    gist = f"{what.lower()} failed: {base or error.problem}"
    if failure.missing_output:
        gist = f"wrote no {base}"
    elif error.direction == "input" and re.search(r"(?i)no such file|\b404\b", error.problem):
        gist = f"lacked {base}"
    # A plugin's words name the cache or server of each try, so an HTTP status stands in for them.
    status = re.search(r"(?<![\w/.:-])[45]\d\d(?![\w/.-])", error.problem) if error.by_plugin and name else None
    signature = f"{pattern_of(name)} {status[0]}" if status else pattern_of(failure.detail)
    # The procs of a cluster often differ in the stem of one file's name.
    stem, dot, suffix = pattern_of(base).partition(".")
    return Cause(
        KIND,
        what + " transfer failed for " + JOB + WHERE,
        advice,
        proof(*(each.said.record for each in found[:8])),
        failure.detail,
        ERROR,
        blame=Blame.ELSEWHERE if at_access_point else Blame.JOB_OR_MACHINE,
        gist=quote(gist, 60),
        signature=signature,
        in_cluster=signature.replace(stem + dot + suffix, f"*.{suffix}") if dot else None,
    )


@statement_rule(KIND, rank=Rank.FAULT, reads=("transfer-stalled",))
def transfer_stalled(attempt: Attempt, said: list[Statement]) -> Cause | None:
    return Cause(
        KIND,
        "Input transfer failed for " + JOB + WHERE,
        "No data came for that long. If the access point's disk or the network is only slow, raise "
        "STARTER_FILE_XFER_STALL_TIMEOUT on " + HOST + ".",
        [said[0].record],
        quote(said[0].text),
        ERROR,
        blame=Blame.CONNECTION,
        gist="stalled in input transfer",
    )


@statement_rule(KIND, rank=Rank.FAULT, reads=("sandbox-gone",), codes=(_SCRATCH_DIR_ERROR,))
def sandbox_gone(attempt: Attempt, said: list[Statement]) -> Cause | None:
    """The starter gives any error the code of a scratch directory once it finds that directory gone."""
    told = [each for each in said if each.kind in ("sandbox-gone", "transfer-error")]
    if not told:
        return None
    return Cause(
        KIND,
        "The sandbox of " + JOB + WHERE + " disappeared during the run, so the output was lost",
        "Something on "
        + HOST
        + " deleted a folder under EXECUTE. Keep cleaners such as tmpwatch and systemd-tmpfiles out of it.",
        [told[0].record],
        severity=ERROR,
        blame=Blame.MACHINE,
        gist="lost " + ITS + " sandbox",
    )


@statement_rule(KIND, rank=Rank.SYMPTOM, reads=SHAPES | {"transfer-failed", "output-stuck", "output-lost"}, codes=CODES)
def transfer_broke(attempt: Attempt, said: list[Statement]) -> Cause | None:
    """A transfer for which no file is to blame."""
    found = failures(attempt, (each for each in said if each.kind in SHAPES or each.code))
    lines = [each.record for each in said]
    if attempt.spawned and not attempt.reaped and not found and not first_of(lines, "output-stuck", "output-lost"):
        return None  # a second try at the input worked
    direction = found[0].error.direction if found else _likely_direction(attempt)
    cut = first_of(attempt.shadow, "starter-lost", "network-error") or first_of(attempt.starter, "shadow-lost")
    error = last_error(attempt)
    if error:
        detail = f"the logs name no file, and the last error in {error.origin.kind} was: {quote(error.message)}"
    elif first_of(attempt.shadow + attempt.events, "reconnected"):
        detail = "the logs name no file, and the shadow had lost its starter and reconnected"
    else:
        detail = "the connection broke, and the logs name no file" if cut else "the logs name no file"
    return Cause(
        KIND,
        (direction.capitalize() or "File") + " transfer failed for " + JOB + WHERE,
        "If this repeats, check for a firewall or NAT that cuts connections between the access point and "
        + HOST
        + ". D_FULLDEBUG in SHADOW_DEBUG and STARTER_DEBUG logs each file.",
        proof(*(failure.said.record for failure in found[:1]), error, *lines[:8], cut),
        detail,
        ERROR,
        blame=Blame.JOB_OR_MACHINE,
        gist="broke off in a transfer",
    )
