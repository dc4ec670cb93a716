"""Which of a starter's processes is the job.

A starter also runs pre and post scripts, `docker create` and ssh-to-job's sshd, and it starts a self-checkpointing
job again after each checkpoint. It logs all of them in the same words.
"""

from __future__ import annotations

from typing import NamedTuple

from condortop.parsers.record import Record

_SCRIPTS = ("Pre script:", "Post script:")
_DOCKER = "docker:"
_DOCKER_FAILED = "125"
"""The status of Docker's client for an error of its own, whatever became of the container."""


class JobProcess(NamedTuple):
    spawned: Record | None = None
    """Where it first began."""
    reaped: Record | None = None
    """Where it last ended. None while it runs, and if its container could not be made."""
    in_docker: bool = False
    """If so, `spawned` is of `docker create`, and no line gives the job's pid."""

    @property
    def result(self) -> Record | None:
        """The record with the job's exit status or signal."""
        dockers_own = self.in_docker and self.reaped and self.reaped.get("code") == _DOCKER_FAILED
        return None if dockers_own else self.reaped


def job_process(starter: list[Record]) -> JobProcess:
    spawned = reaped = None
    command = pid = ""
    in_docker = creating = False
    others: set[str] = set()
    """The pids of processes that are not the job."""
    for record in starter:
        kind = record.kind
        if kind == "exec":
            command = record.get("reason")
        elif kind == "docker-create":
            command = _DOCKER
        elif kind == "spawned":
            is_running = spawned is not None and reaped is None
            if is_running or command.startswith(_SCRIPTS) or in_docker or (reaped and reaped.get("signal")):
                others.add(record.get("pid"))
            else:  # the first start, or a restart after a checkpoint
                spawned, reaped, pid = spawned or record, None, record.get("pid")
                in_docker = creating = command.startswith(_DOCKER)
            command = ""
        elif kind == "reaped" and reaped and spawned is starter[0] and record.get("pid") not in {pid, *others}:
            # The log begins just after `docker create`, as nothing else ends without a line on its start.
            reaped, in_docker = record, True
        elif kind == "reaped" and not (reaped and spawned):  # where the log begins in mid-run, the last to end
            ended = record.get("pid")
            if creating and ended == pid:
                if record.get("code") != "0":
                    break
                creating, pid = False, ""  # the container runs under `docker start`, whose pid is not logged
            elif ended == pid or (not pid and ended not in others):
                reaped = record
    return JobProcess(spawned, reaped, in_docker)
