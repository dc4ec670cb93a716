"""The ends of a running job's output and error. They lie in its sandbox, unless they are streamed or it has none."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.span import Role
from condortop.core.queries.query import FileEnd, OwnedFile
from condortop.core.queries.reply import Answered, Reply
from condortop.core.queries.running import RUNNING_OUTPUT
from condortop.core.rows import OutputEnd
from condortop.core.sources.runner import Runner
from condortop.parsers.address import host_in, user_in
from condortop.parsers.tools.job_ad import LOCAL_UNIVERSE, SCHEDULER_UNIVERSE

_BYTES = 64 << 10
_STREAMS = {"Output": "Out", "Error": "Err"}
"""As StarterLog and the job's ad call them."""
_ON_ACCESS_POINT = (SCHEDULER_UNIVERSE, LOCAL_UNIVERSE)
_OPENED = re.compile(r"(Output|Error) file: (.+)")
_RUNS_AS = re.compile(r"Running job as user (\S+)")


class RunningOutput:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._read: dict[tuple[str, str], tuple[list[str], str]] = {}
        """By host and path: the lines, or why there are none."""

    def ends(self, job: Job) -> list[OutputEnd]:
        """What has been read so far. It also asks again, when that is due."""
        if not job.attempts or job.attempts[-1].outcome != "running":
            return []
        return [self._end(job, job.attempts[-1], stream) for stream in _STREAMS]

    def _end(self, job: Job, run: Attempt, stream: str) -> OutputEnd:
        opened = next((found[2] for found in _in_starter_log(run, _OPENED) if found[1] == stream), "")
        named = job.ad.text(_STREAMS[stream])
        if "/dev/null" in (opened, named):
            return OutputEnd(stream, problem=f"It is not kept. Add `{stream.lower()} =` to the submit file.")
        if opened.startswith("/"):
            # No job runs as root, so no link in a sandbox may lead to a file of root's.
            accounts = [found[1] for found in _in_starter_log(run, _RUNS_AS) if found[1] != "root"]
            host, path, owner = run.source, opened, accounts[0] if accounts else user_in(run.owner)
        elif named and (
            opened.startswith("streaming") or job.ad.number("JobUniverse") in _ON_ACCESS_POINT or _shares_files(job)
        ):
            host, path = host_in(job.schedd), posixpath.join(job.ad.text("Iwd"), named)
            owner = job.account
        else:
            return OutputEnd(stream, problem=f"No StarterLog that was read names the file. {_tail(job, stream)}")
        question = RUNNING_OUTPUT.of(OwnedFile(path, owner, _BYTES), host=host, listed=False)
        self._runner.ask(question, partial(self._take, host, path))
        if (host, path) not in self._read:
            return OutputEnd(stream, host, path, pending=True)
        lines, why = self._read[host, path]
        return OutputEnd(stream, host, path, lines, why and f"It cannot be read: {why}. {_tail(job, stream)}")

    def _take(self, host: str, path: str, reply: Reply[FileEnd]) -> None:
        from condortop.parsers.logs.error_file import plain_lines

        if isinstance(reply, Answered):
            lines = plain_lines(reply.value.data.decode("utf-8", "replace"))
            is_cut = reply.value.size > len(reply.value.data)
            self._read[host, path] = lines[1:] if is_cut and len(lines) > 1 else lines, ""
        else:
            self._read[host, path] = [], reply.why


def _in_starter_log(run: Attempt, pattern: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """The latest first, as a hook or a PreCmd opens its own files before the job."""
    starter = run.span(Role.STARTER_RUN)
    records = (starter.lines or []) if starter else []
    began = run.spawned.position if run.spawned else 0
    return filter(None, (pattern.match(record.message) for record in reversed(records) if record.position <= began))


def _shares_files(job: Job) -> bool:
    return job.ad.text("ShouldTransferFiles").upper() == "NO"


def _tail(job: Job, stream: str) -> str:
    option = " -no-stdout -stderr" if stream == "Error" else ""
    return f"The job's owner can run `condor_tail{option} {job.id}` on the access point."
