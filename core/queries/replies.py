"""The latest reply to each of a view's questions, and what a bundle keeps of them."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple, TypeVar, cast

from condortop.core.host import Facts, SavedReply, SavedUnchecked
from condortop.core.queries.query import Query, Question
from condortop.core.queries.reply import Answered, CutShort, NotAsked, Refused, Reply, TimedOut

T = TypeVar("T")
NOT_ASKED = NotAsked("it was not asked")
_FAILURES: dict[str, type[Refused | TimedOut]] = {"refused": Refused, "timed out": TimedOut}


class Unchecked(NamedTuple):
    """A query that gave no full reply."""

    what: str
    host: str
    why: str
    silent: str = ""
    """The daemon that was asked and did not answer, if one was."""
    counts_jobs: bool = False

    def __str__(self) -> str:
        return f"{self.what} on {self.host}: {self.why}" if self.host else f"{self.what}: {self.why}"


class Replies:
    def __init__(self) -> None:
        self.of_rules: list[Question[Any]] = []
        """What the rules asked for when they last ran."""
        self._latest: dict[Hashable, Reply[Any]] = {}
        self._outputs: dict[Hashable, str] = {}
        self._unchecked: dict[Hashable, Unchecked] = {}
        self._saved: dict[tuple[str, ...], SavedReply] = {}

    def to(self, question: Question[T]) -> Reply[T]:
        key = question.key
        if key not in self._latest and self._saved and (saved := self._saved.get(_saved_key(question))):
            self._latest[key], self._outputs[key] = _restored(question, saved), saved["output"]
        return self._latest.get(key, NOT_ASKED)

    def put(self, question: Question[T], reply: Reply[T], host: str, output: str = "") -> None:
        """`host` is the source that gave the reply, or could not."""
        key, query = question.key, question.query
        if query.is_kept:
            self._latest[key], self._outputs[key] = reply, output
        if isinstance(reply, Answered) or not question.listed:
            self._unchecked.pop(key, None)
        else:
            silent = query.daemon if isinstance(reply, Refused | TimedOut) else ""
            why = reply.why.partition(" Extra Info:")[0].rstrip(".")  # the tools go on with a page of general advice
            why = f"{question.file.path}: {why}" if question.file else why
            self._unchecked[key] = Unchecked(
                query.what, question.about or question.host or host, why, silent, query.counts_jobs
            )

    def forget(self, question: Question[Any]) -> None:
        for kept in self._latest, self._outputs, self._unchecked:
            kept.pop(question.key, None)

    @property
    def unchecked(self) -> list[Unchecked]:
        """Silent daemons first. Questions that failed alike are listed once."""
        return sorted(set(self._unchecked.values()), key=lambda each: (not each.silent, each))

    def to_save(self, of_scope: Iterable[Question[Any]] = ()) -> Facts:
        """The rules' replies, and these. All else that a scope asked for is in a bundle already, as ads and lines."""
        questions = {question.key: question for question in (*self.of_rules, *of_scope)}.values()
        replies = [self._to_save(question) for question in questions if isinstance(question.query, Query)]
        unchecked = [cast(SavedUnchecked, each._asdict()) for each in self.unchecked]
        return {"replies": [reply for reply in replies if reply["outcome"]], "unchecked": unchecked}

    def _to_save(self, question: Question[Any]) -> SavedReply:
        reply = self.to(question)
        outcome = {Answered: "answered", CutShort: "cut short", Refused: "refused", TimedOut: "timed out"}
        return SavedReply(
            question=list(_saved_key(question)),
            outcome=outcome.get(type(reply), ""),
            output=self._outputs.get(question.key, ""),
            why="" if isinstance(reply, Answered) else reply.why,
            host=reply.host if isinstance(reply, Answered) else "",
            asked=reply.asked if isinstance(reply, Answered) else 0,
        )

    def restore(self, facts: Facts) -> None:
        self._saved.update({tuple(saved["question"]): saved for saved in facts.get("replies", ())})
        for saved in facts.get("unchecked", ()):
            each = Unchecked(saved["what"], saved["host"], saved["why"], saved["silent"], saved["counts_jobs"])
            self._unchecked[each] = each


def _saved_key(question: Question[Any]) -> tuple[str, ...]:
    command = question.query.command if isinstance(question.query, Query) else ()
    return question.host, " ".join(command), *([question.subject] if question.subject else question.arguments)


def _restored(question: Question[T], saved: SavedReply) -> Reply[T]:
    query = question.query
    if saved["outcome"] in _FAILURES:
        return _FAILURES[saved["outcome"]](saved["why"])
    if not isinstance(query, Query):
        return NOT_ASKED
    if saved["outcome"] == "answered":
        return query.reply(saved["output"], saved["host"], saved["asked"])
    return CutShort(query.parse(saved["output"]), saved["why"])
