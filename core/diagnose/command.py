"""Commands in advice, which must work when pasted."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.sentence import JOB_ID, MACHINE, Blank, Phrase, Queue, Subject, is_known, render
from condortop.core.diagnose.shell_names import shell_names

JOB_IDS = Blank(lambda subject: subject.job_id, "JOB")
"""All the jobs, as an argument of one of HTCondor's tools."""


@dataclass(frozen=True, init=False)
class Command(Phrase):
    """Shown in backquotes, with each argument quoted for the shell.

    With `JOB_IDS` it is written once for each schedd, since the same id is another job elsewhere. A command without
    blanks may stand in an f-string.
    """

    tool: str
    arguments: tuple[str | Blank, ...]

    def __init__(self, tool: str, *arguments: str | Blank) -> None:
        object.__setattr__(self, "tool", tool)
        object.__setattr__(self, "arguments", arguments)

    def about(self, subject: Subject) -> str:
        if MACHINE in self.arguments and len(subject.machines) > 1:
            return self._for_machines(subject)
        if JOB_IDS not in self.arguments or not (queues := subject.queues()):
            return f"`{shlex.join([self.tool, *(render(argument, subject) for argument in self.arguments)])}`"
        return listed((self._for_queue(queue, subject) for queue in queues), most=len(queues))

    def _for_queue(self, queue: Queue, subject: Subject) -> str:
        words = _tool_for(self.tool, queue)
        for argument in self.arguments:
            words += queue.jobs if argument is JOB_IDS else [render(argument, subject)]
        return f"`{shlex.join(words)}`{queue.where}"

    def _for_machines(self, subject: Subject) -> str:
        """A loop, as some tools take only one machine."""
        words = ('"$name"' if each is MACHINE else shlex.quote(render(each, subject)) for each in self.arguments)
        return for_each_name(subject.machines, " ".join([self.tool, *words]))

    def is_known(self, subject: Subject) -> bool:
        return all(is_known(argument, subject) for argument in self.arguments)

    def __format__(self, spec: str) -> str:
        return self.about(Subject()) if self.is_known(Subject()) else super().__format__(spec)


@dataclass(frozen=True)
class ToolOfJob(Phrase):
    """The start of a command that a site wrote, pointed at the schedd of `JOB_ID`."""

    tool: str

    def about(self, subject: Subject) -> str:
        queues = subject.queues()
        return shlex.join(_tool_for(self.tool, queues[0])) if queues else self.tool


OPEN_ON_MACHINE = Command("condortop", MACHINE, "--job", JOB_ID)


def for_each_name(names: Sequence[str], command: str) -> str:
    """A shell loop in backquotes. `command` is shell text that uses `$name`."""
    return f"`for name in {shell_names(names)}; do {command}; done`"


def _tool_for(tool: str, queue: Queue) -> list[str]:
    """The words that make one of HTCondor's tools act on this schedd."""
    return [f"condor_ce_{tool.removeprefix('condor_')}" if queue.is_ce else tool, *queue.options]
