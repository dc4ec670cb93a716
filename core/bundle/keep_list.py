"""What an anonymized bundle keeps. No pattern finds every secret, so whatever is not listed here is left out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from condortop.core.bundle import name_search, tables
from condortop.core.host import SavedReply
from condortop.core.queries.history import SAME_PROGRAM
from condortop.core.queries.idle import TRANSFORMS
from condortop.core.queries.machines import CLOSED_SLOTS, ONE_SLOT, STARTD_CONFIG
from condortop.core.snapshot import Snapshot
from condortop.parsers.address import host_in, is_ip
from condortop.parsers.record import AD, DAG_FILE, EVENT, Record
from condortop.parsers.secrets import DOTS
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import ESSENTIAL, status_of
from condortop.parsers.tools.transforms import edits_in, is_matched_on

_FACTS = (
    *("name", "names", "loose", "is_excerpt", "was_live", "now", "latest", "zone", "skew"),
    *("windows", "second_schedds", "is_ce", "error_files", "analyses", "collector", "queues"),
)
_KNOBS = ("DEBUG_TIME_FORMAT", "DAEMON_LIST", "COLLECTOR_HOST")
"""The logs and the collector's slots cannot be read without them."""
_ATTRIBUTES = {
    *ESSENTIAL,
    *("Out", "ReleaseReason", "NumHoldsByReason", "NumVacatesByReason", "CondorVersion"),
    *("ShouldTransferFiles", "WhenToTransferOutput"),
}
_WHOLE_SETUPS = {" ".join(query.command) for query in (STARTD_CONFIG, ONE_SLOT, CLOSED_SLOTS)}
_OF_A_SLOT = ("Machine", "State", "CondorVersion", "TotalDisk")
_OTHER_JOBS = " ".join(SAME_PROGRAM.command)
_TRANSFORMS = " ".join(TRANSFORMS.command)
_SUBJECT = re.compile(r"[a-z]+(?: [a-z]+)+")
"""Of a question, in condortop's own words. Its reply is found by it."""
_STRING = re.compile(r'"(?:[^"\\]|\\.)+"')
_NUMBER_OR_FLAG = re.compile(r"(?i)-?[\d.]+(?:e[-+]?\d+)?|true|false|undefined")
_OF_AN_EVENT = {
    *("MyType", "EventTypeNumber", "EventTime", "SubmitHost", "ExecuteHost", "Host", "SlotName", "StartdName"),
    *("Reason", "Message", "ErrorMsg", "Daemon", "DisconnectReason", "CondorScratchDir", "GLIDEIN_Site"),
    *("StartdAddr", "StarterAddr", "RunRemoteUsage", "RunLocalUsage", "TotalRemoteUsage", "TotalLocalUsage"),
}
_EVENT_ATTRIBUTE = re.compile(
    r'(?m)^[ \t]*(?P<name>\w+) = (?P<value>.*)|"(?P<json>\w+)": ?(?P<string>"(?!DAG Node: )(?:\\.|[^"\\])*")'
    r'|<a n="(?P<xml>\w+)">\s*<[se]>(?P<text>(?!DAG Node: )[^<]*)'
)

_ARGUMENTS = tuple(
    map(
        re.compile,
        (
            r"(?s)(?:About to exec|Using wrapper \S+ to exec|(?:PRE|POST|HOLD) Script:) \S+ (.+)",
            r"(?s)Failed to execute '[^']*' with arguments (.+?)(?=: \(errno=|: [^:\n]*$|\"$|$)",
            r"(?s)Create_Process\([^,()]*,(.+?)(?=, \.\.\.\) failed)",
            r"Recursive submit command: <condor_submit_dag (.+) [^\s>]+>",
        ),
    )
)
_COMMAND_LINE = re.compile(
    r"(?is)\b(?:arg(?:ument)?s?|argv\[\d+\]|command(?: line)?(?: was)?|run+(?:ing)?|submitting|executing)"
    r" ?(?::|==?) (.+)"
)
_SETTING = re.compile(r"(\w ?= ?)(?!-?\d+\b(?![\w.-]*[A-Za-z])|\.\.\.)(?:(?<= ).+|\S+)")
_WORD = re.compile(r"""[^\s=,;()<>\[\]&?'"/\\]+""")
_LONGEST_NUMBER = 10
_WORD_LEFT_OUT = "[...]"
"""Bare dots could turn a line into one of the messages that end in them."""
_OF_HTCONDOR = ("daemon", "shadow", "starter")


class KeepList:
    def __init__(self, snapshot: Snapshot, rename: Callable[[str], str]) -> None:
        """`rename` gives the made-up name of a user or a host, and leaves any other word as it is."""
        self._rename = rename
        evidence = {record for finding in snapshot.findings for record in finding.evidence}
        self._evidence = {_without_digits(record.message) for record in evidence}
        self._sentences = "\n".join(f"{finding.summary} {finding.advice}" for finding in snapshot.findings)
        self._transforms = {name.lower() for finding in snapshot.findings for name in finding.transforms}
        parts_of_ads = (record.text for record in evidence if not _is_a_whole_ad(record))
        self._quoted_lines = {line for text in parts_of_ads for line in text.split("\n")}
        self._own_processes = {(p.host, p.pid) for p in snapshot.processes if p.role in _OF_HTCONDOR}
        self._words: dict[str, str] = {}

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
            edits = (f"SET {name} {value}" for name, value in self._edits(record.get("name"), rule))
            return "\n\t".join([f"{header}{opening} setup as transform rule", *edits])
        # A finding holds the evidence of only some of its jobs, and the others' lines differ in their numbers.
        if record.shape or _without_digits(message) in self._evidence:
            return header + without_arguments(message)
        return header + self.words(message)

    def ad(self, attributes: Mapping[str, str]) -> dict[str, str]:
        waits = status_of(Ad(dict(attributes))) == "idle"
        return {
            name: without_arguments(value)
            for name, value in attributes.items()
            if self._keeps_attribute(name, value) or (waits and name == "Requirements")
        }

    def facts(self, facts: Mapping[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in facts.items() if key in _FACTS}
        kept["knobs"] = {name: value for name, value in facts.get("knobs", {}).items() if self._keeps_knob(name, value)}
        kept["answers"] = [{**answer, "ad": self.ad(answer["ad"])} for answer in facts["answers"]]
        kept["replies"] = list(map(self._reply, facts.get("replies", ())))
        kept["unchecked"] = [{**each, "why": self._if_quoted(each["why"])} for each in facts.get("unchecked", ())]
        if "processes" in facts:
            host, rows = facts["name"], facts["processes"]
            kept["processes"] = [[*row[:-1], self._command(host, row[0], row[-1])] for row in rows]
        return kept

    def _reply(self, reply: SavedReply) -> SavedReply:
        host, command, *arguments = reply["question"]
        question = [self._name(host), command, *map(self._argument, arguments)]
        output = "\n".join(self._lines_of(reply))
        return {**reply, "question": question, "output": output, "why": self._if_quoted(reply["why"])}

    def _argument(self, text: str) -> str:
        return text if _SUBJECT.fullmatch(text) else self._if_quoted(text)

    def _lines_of(self, reply: SavedReply) -> Iterator[str]:
        command, lines = reply["question"][1], reply["output"].split("\n")
        if rows := tables.rows_of(reply):
            yield from ("\t".join(map(self._cell, row)) for row in rows)
        elif command in _WHOLE_SETUPS:
            yield from self._quoted_settings(lines)
        elif command == _TRANSFORMS:
            for name, rule in TRANSFORMS.parse(reply["output"]).items():
                if edits := self._edits(name, rule):
                    # On one line, as the `@end` of the longer form would pass for a host.
                    settings = "; ".join(f"set_{attribute} = {value}" for attribute, value in edits)
                    yield f"JOB_TRANSFORM_{name} = [ {settings}; ]"
        elif command != _OTHER_JOBS:
            yield from map(self._value, lines)

    def _cell(self, cell: tables.Cell) -> str:
        if names := cell.names:
            return ",".join(map(self._name, names))
        return cell.text if _NUMBER_OR_FLAG.fullmatch(cell.text) else self._value(cell.text)

    def _name(self, name: str) -> str:
        """Addresses are replaced later, with all the text, and must not be replaced twice."""
        return name if is_ip(host_in(name.partition("#")[0])) else self._rename(name)

    def _value(self, text: str) -> str:
        """A string in a setting may be a password, even if it is made of plain words."""
        return text if self._is_quoted(text) else self.words(_STRING.sub(f'"{DOTS}"', text))

    def _edits(self, transform: str, rule: str) -> list[tuple[str, str]]:
        """Of a transform that a finding names, what bears on matching. It may also hand the job a key."""
        if transform.lower() not in self._transforms:
            return []
        return [(attribute, value) for attribute, value in edits_in(rule) if is_matched_on(attribute)]

    def _quoted_settings(self, lines: list[str]) -> Iterator[str]:
        """Of all that a machine is set up with, only what a finding names."""
        named = set(re.findall(r"[\w.]*\w", self._sentences.lower()))
        for line in lines:
            name, _, value = line.partition(" = ")
            if not name or name in _OF_A_SLOT:
                yield line
            elif name.lower() in named:
                yield line if value.strip('" ') in self._sentences else f"{name} = {DOTS}"

    def _if_quoted(self, text: str) -> str:
        return text if self._is_quoted(text) else self.words(text)

    def words(self, text: str) -> str:
        """For text of an unknown form: only HTCondor's own words, numbers and names stay."""
        text = _SETTING.sub(rf"\1{DOTS}", _cut(_COMMAND_LINE, without_arguments(text)))
        return _WORD.sub(self._word, text)

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        if word not in self._words:
            parts = (part for part in re.split(r"[:@#]", word) if self._rename(part) == part)
            is_known = all(_is_htcondors(piece) for part in parts for piece in name_search.PIECE.findall(part))
            self._words[word] = word if is_known else _WORD_LEFT_OUT
        return self._words[word]

    def _keeps_attribute(self, name: str, value: str) -> bool:
        if name in ("Args", "Arguments"):
            return False
        return (
            name in _ATTRIBUTES
            or bool(_NUMBER_OR_FLAG.fullmatch(value))
            or f"{name} = {value}" in self._quoted_lines
            or self._is_quoted(value)
        )

    def _keeps_knob(self, name: str, value: str) -> bool:
        return name in _KNOBS or name in self._sentences or self._is_quoted(value)

    def _is_quoted(self, value: str) -> bool:
        value = value.strip('" ')
        as_written = value.replace(" is ", " =?= ").replace(" isnt ", " =!= ")
        return len(value) > 3 and (value in self._sentences or as_written in self._sentences)

    def _event(self, record: Record) -> str:
        """A site can have any attribute of a job written into its events, and a user any note."""

        def attribute(found: re.Match[str]) -> str:
            name, value = (group for group in found.groups() if group is not None)
            if name in _OF_AN_EVENT or self._keeps_attribute(name, value):
                return found[0].removesuffix(value) + without_arguments(value)
            return found[0].removesuffix(value) + (DOTS if found["xml"] else f'"{DOTS}"')

        text = _EVENT_ATTRIBUTE.sub(attribute, record.text)
        if not record.body:  # XML or JSON
            return text
        if record.is_a("submitted"):
            first, *notes = text.split("\n")
            return "\n".join([first, *(note if "DAG Node: " in note else self.words(note) for note in notes)])
        if record.shape:
            return without_arguments(text)
        first, *rest = text[record.body :].split("\n")
        lines = (line if _EVENT_ATTRIBUTE.match(line) else self.words(line) for line in rest)
        return "\n".join([text[: record.body] + self.words(first), *lines])

    def _command(self, host: str, pid: int, command: str) -> str:
        program, _, arguments = command.partition(" ")
        is_htcondors = (host, pid) in self._own_processes and "condor_" in program and "dagman" not in program
        return command if is_htcondors or not arguments else f"{program} {DOTS}"


def without_arguments(text: str) -> str:
    for pattern in _ARGUMENTS:
        text = _cut(pattern, text)
    return text


def _cut(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return text[: found.start(1)] + DOTS + text[found.end(1) :] if found else text


def _docker_create(message: str) -> str:
    """Only the image and the program, which are the first two words in a row that no option takes."""
    head, mark, arguments = message.partition("docker create ")
    words = re.findall(r"(?:\\.|'[^']*'|\S)+", arguments)
    for at, word in enumerate(words):
        follows_an_option = at and re.fullmatch(r"(?!--init$)-[\w-]+", words[at - 1])
        if not word.startswith("-") and not follows_an_option:
            return f"{head}{mark}{DOTS} {' '.join(words[at : at + 2])} {DOTS}"
    return head + mark + DOTS


def _is_htcondors(piece: str) -> bool:
    return len(piece) <= _LONGEST_NUMBER if piece.isdigit() else name_search.is_common_word(piece.lower())


def _is_a_whole_ad(record: Record) -> bool:
    return record.origin.kind == AD and "ClusterId = " in record.text


def _without_digits(text: str) -> str:
    return re.sub(r"\d+", "", text)
