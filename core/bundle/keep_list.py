"""What an anonymized bundle keeps. No pattern finds every secret, so whatever is not listed here is left out."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from condortop.core.bundle.kept_replies import KeptReplies
from condortop.core.bundle.vocabulary import NUMBER_OR_FLAG, Vocabulary
from condortop.core.snapshot import Snapshot
from condortop.parsers.record import AD, DAG_FILE, EVENT, Record
from condortop.parsers.secrets import DOTS
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import ESSENTIAL, status_of

_FACTS = (
    *("name", "names", "loose", "is_excerpt", "was_live", "now", "latest", "zone", "skew"),
    *("windows", "second_schedds", "is_ce", "error_files", "collector", "queues", "config_changed", "sees_daemons"),
)
_KNOBS = ("DEBUG_TIME_FORMAT", "DAEMON_LIST", "COLLECTOR_HOST", "FLOCK_TO")
"""They are kept word for word. The hosts in them are renamed."""
_ATTRIBUTES = {
    *ESSENTIAL,
    *("Out", "ReleaseReason", "NumHoldsByReason", "NumVacatesByReason", "CondorVersion"),
    *("ShouldTransferFiles", "WhenToTransferOutput", "Scheduler", "AccountingGroup"),
}
_EXPRESSIONS = {"PeriodicHold", "PeriodicRelease", "PeriodicRemove", "OnExitHold", "OnExitRemove"}
_MATCHED_ON = {"Requirements", "ContainerImage", "DockerImage"}
_OF_AN_EVENT = {
    *("MyType", "EventTypeNumber", "EventTime", "SubmitHost", "ExecuteHost", "Host", "SlotName", "StartdName"),
    *("Reason", "Message", "ErrorMsg", "Daemon", "DisconnectReason", "CondorScratchDir", "GLIDEIN_Site"),
    *("StartdAddr", "StarterAddr", "RunRemoteUsage", "RunLocalUsage", "TotalRemoteUsage", "TotalLocalUsage"),
}
_EVENT_ATTRIBUTE = re.compile(
    r'(?m)^[ \t]*(?P<name>\w+) = (?P<value>.*)|"(?P<json>\w+)": ?(?P<string>"(?!DAG Node: )(?:\\.|[^"\\])*")'
    r'|<a n="(?P<xml>\w+)">\s*<[se]>(?P<text>(?!DAG Node: )[^<]*)'
)
_OF_HTCONDOR = ("daemon", "shadow", "starter")


class KeepList:
    def __init__(self, snapshot: Snapshot, rename: Callable[[str], str]) -> None:
        """`rename` gives the made-up name of a user or a host, and leaves any other word as it is."""
        self._vocabulary = Vocabulary(rename)
        evidence = {record for finding in snapshot.findings for record in finding.evidence}
        self._evidence = {_without_digits(record.message) for record in evidence}
        texts = [record.text for record in evidence if not _is_a_whole_ad(record)]
        self._quoted_lines = {line for text in texts for line in text.split("\n")}
        self._replies = KeptReplies(snapshot, self._vocabulary, rename)
        self._own_processes = {(p.host, p.pid) for p in snapshot.processes if p.role in _OF_HTCONDOR}

    def record(self, record: Record) -> str:
        kind = record.origin.kind
        if kind == AD:
            return Ad(self.ad(record.given or {})).lines()
        if kind == DAG_FILE:
            return record.text
        if kind == EVENT:
            return self._event(record)
        header, message = record.text[: record.body], record.text[record.body :]
        if record.is_a("docker-create"):
            return header + _docker_create(message)
        if record.is_a("transform-rule"):
            opening, _, rule = message.partition(" setup as transform rule")
            edits = (f"SET {name} {value}" for name, value in self._replies.edits(record.get("name"), rule))
            return "\n\t".join([f"{header}{opening} setup as transform rule", *edits])
        # A finding holds the evidence of only some of its jobs, and the others' lines differ in their numbers.
        if record.shape or _without_digits(message) in self._evidence:
            return header + self._vocabulary.message(message)
        return header + self._vocabulary.words(message)

    def ad(self, attributes: Mapping[str, str]) -> dict[str, str]:
        waits = status_of(Ad(dict(attributes))) == "idle"
        expressions = _EXPRESSIONS | _MATCHED_ON if waits else _EXPRESSIONS
        return {
            name: self._attribute(name, value)
            for name, value in attributes.items()
            if name in expressions or self._keeps_attribute(name, value)
        }

    def facts(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        vocabulary = self._vocabulary
        kept = {key: value for key, value in facts.items() if key in _FACTS}
        knobs = facts.get("knobs", {}).items()
        kept["knobs"] = {name: value if name in _KNOBS else vocabulary.value(value) for name, value in knobs}
        kept["policy"] = {name: vocabulary.expression(value) for name, value in facts.get("policy", {}).items()}
        kept["analyses"] = [{**each, "text": vocabulary.expression(each["text"])} for each in facts["analyses"]]
        kept["answers"] = list(map(self._answer, facts["answers"]))
        kept["replies"] = list(map(self._replies.reply, facts.get("replies", ())))
        kept["unchecked"] = [{**each, "why": vocabulary.words(each["why"])} for each in facts.get("unchecked", ())]
        if "config_error" in facts:
            kept["config_error"] = vocabulary.value(facts["config_error"])
        if "processes" in facts:
            host, rows = facts["name"], facts["processes"]
            kept["processes"] = [[*row[:-1], self._command(host, row[0], row[-1])] for row in rows]
        return kept

    def _answer(self, answer: Mapping[str, Any]) -> dict[str, Any]:
        analysis, error = self._vocabulary.expression(answer["analysis"]), self._vocabulary.words(answer["error"])
        return {**answer, "ad": self.ad(answer["ad"]), "analysis": analysis, "error": error}

    def _attribute(self, name: str, value: str) -> str:
        is_of_a_known_form = name in _ATTRIBUTES or name in _OF_AN_EVENT
        return self._vocabulary.message(value) if is_of_a_known_form else self._vocabulary.expression(value)

    def _keeps_attribute(self, name: str, value: str) -> bool:
        if name in ("Args", "Arguments"):
            return False
        return name in _ATTRIBUTES or bool(NUMBER_OR_FLAG.fullmatch(value)) or f"{name} = {value}" in self._quoted_lines

    def _event(self, record: Record) -> str:
        """A site can have any attribute of a job written into its events, and a user any note."""

        def attribute(found: re.Match[str]) -> str:
            name, value = (group for group in found.groups() if group is not None)
            if name in _OF_AN_EVENT or self._keeps_attribute(name, value):
                return found[0].removesuffix(value) + self._attribute(name, value)
            return found[0].removesuffix(value) + (DOTS if found["xml"] else f'"{DOTS}"')

        text = _EVENT_ATTRIBUTE.sub(attribute, record.text)
        if not record.body:  # XML or JSON
            return text
        if record.is_a("submitted"):
            first, *notes = text.split("\n")
            return "\n".join(
                [first, *(note if "DAG Node: " in note else self._vocabulary.words(note) for note in notes)]
            )
        if record.shape:
            return self._vocabulary.message(text)
        first, *rest = text[record.body :].split("\n")
        lines = (line if _EVENT_ATTRIBUTE.match(line) else self._vocabulary.words(line) for line in rest)
        return "\n".join([text[: record.body] + self._vocabulary.words(first), *lines])

    def _command(self, host: str, pid: int, command: str) -> str:
        program, _, arguments = command.partition(" ")
        is_htcondors = (host, pid) in self._own_processes and "condor_" in program and "dagman" not in program
        return command if is_htcondors or not arguments else f"{program} {DOTS}"


def _docker_create(message: str) -> str:
    """Only the image and the program, which are the first two words in a row that no option takes."""
    head, mark, arguments = message.partition("docker create ")
    words = re.findall(r"(?:\\.|'[^']*'|\S)+", arguments)
    for at, word in enumerate(words):
        follows_an_option = at and re.fullmatch(r"(?!--init$)-[\w-]+", words[at - 1])
        if not word.startswith("-") and not follows_an_option:
            return f"{head}{mark}{DOTS} {' '.join(words[at : at + 2])} {DOTS}"
    return head + mark + DOTS


def _is_a_whole_ad(record: Record) -> bool:
    return record.origin.kind == AD and "ClusterId = " in record.text


def _without_digits(text: str) -> str:
    return re.sub(r"\d+", "", text)
