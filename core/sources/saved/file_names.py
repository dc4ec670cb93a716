"""Which files of a submit folder a job wrote to: as its ad or submit file says, or else as their names suggest."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Literal

from condortop.core.sources.saved.found import Found
from condortop.parsers import submit_file
from condortop.parsers.labels import cluster_in
from condortop.parsers.submit_file import UNKNOWN, Batch
from condortop.parsers.tools.classad import Ad

Stream = Literal["error", "output"]

_STREAMS: dict[str, Stream] = {
    **dict.fromkeys(("err", "errs", "error", "errors", "stderr"), "error"),
    **dict.fromkeys(("out", "outs", "output", "outputs", "stdout"), "output"),
}
_SAYS_NOTHING = ("log", "logs", "txt")
_TOKEN = re.compile(r"[a-z]+|[0-9]+")
_SUBMIT_FILE = re.compile(r"(?i)(?:.*\.)?(?:sub|submit|jdl|condor|htc|job|cmd|sdf)(?:\.txt)?")
_QUEUES = re.compile(rb"(?im)^[ \t]*queue\b")
_SAYS_WHAT_RUNS = re.compile(rb"(?im)(?:^|\r)(?:\xef\xbb\xbf)?[ \t]*(?:executable|universe|log|error)[ \t]*=")
_LARGEST_TEXT = 4 << 20
_DAG_NODE = re.compile(r"(?im)^[ \t]*(?:JOB|NODE|FINAL|SERVICE)[ \t]+(\S+)[ \t]+(\S+)(?:.*[ \t]DIR[ \t]+(\S+))?")
_DAG_VARS = re.compile(r"(?im)^[ \t]*VARS[ \t]+(\S+)(.*)")
_NO_FILE = ("/dev/null", "NUL")
_MOST_SUBMIT_FILES = 20
"""If more than so many name logs alike, trying each for every job would take long and tell little."""
_TELLING_CLUSTER = 100
"""A smaller number alone in a name is more likely a count than a cluster."""


@dataclass(eq=False)
class LoggedJob:
    """A job that an event log or an ad in the folder tells of. Times are as they were written."""

    id: str
    logs: list[Found] = field(default_factory=list)
    node: str = ""
    ad: Ad | None = None
    began: float = 0.0
    """Its last run, or 0 if it never ran."""
    ended: float = 0.0
    sent_output: bool = False
    """Whether its files came back whole at its end. On a shared file system it writes to them as it runs."""


@dataclass
class Candidates:
    files: list[Found]
    named: str = ""
    """The name that an ad or a submit file gives."""
    is_a_guess: bool = False
    """Whether that name holds a variable whose value is not known, so that the file may be another job's."""
    names_its_log: bool = False
    """Whether the submit file gives the whole path of the job's log, and not only the same name."""


def is_submit_file(file: Found) -> bool:
    sample = file.sample()
    return bool(_SAYS_WHAT_RUNS.search(sample) and (_SUBMIT_FILE.fullmatch(file.name) or _QUEUES.search(sample)))


def stream_by_name(file: Found) -> Stream | None:
    """As in job.err, err.12.0, job.err.log and err/12.0."""
    words = [word for word in _TOKEN.findall(file.name.lower()) if not word.isdigit() and word not in _SAYS_NOTHING]
    if words and words[-1] in _STREAMS:
        return _STREAMS[words[-1]]
    has_a_suffix = re.search(r"\.(?!txt$|log$)[a-z]\w*$", file.name.lower())
    return None if has_a_suffix else _STREAMS.get(words[0] if words else "") or _STREAMS.get(_last_folder(file))


class FileNames:
    def __init__(self, files: list[Found]) -> None:
        self._files = {posixpath.normpath(file.path): file for file in files}
        self._by_name: dict[str, list[Found]] = defaultdict(list)
        self._by_key: dict[tuple[Stream, object], list[Found]] = defaultdict(list)
        for file in files:
            self._by_name[file.name].append(file)
            if stream := stream_by_name(file):
                for key in {_stem(file), *_ids_in(file)}:
                    self._by_key[stream, key].append(file)
        self._matching: dict[str, list[Found]] = {}

    def of(self, job: LoggedJob, stream: Stream) -> Candidates:
        stated = self._by_ad(job, stream) or self._by_submit_files(job, stream)
        if stated and (stated.files or job.ad):
            return stated
        cluster = cluster_in(job.id)
        by_id = self._by_key.get((stream, job.id)) or self._by_key.get((stream, cluster)) or []
        stems = [*map(_stem, job.logs), *(_stem(log, job.node) for log in job.logs if job.node)]
        by_stem = list({id(f): f for stem in stems for f in self._by_key.get((stream, stem), ())}.values())
        if stated and not by_id:  # the submit file may have been edited since, but only an id proves that
            return stated
        return Candidates([file for file in by_id if any(file is each for each in by_stem)] or by_id or by_stem)

    def _by_ad(self, job: LoggedJob, stream: Stream) -> Candidates | None:
        attribute = "Err" if stream == "error" else "Out"
        name = job.ad and (job.ad.text(f"MATCH_EXP_{attribute}") or job.ad.text(attribute))
        if not job.ad or not name:
            return None
        folder = job.ad.text("Iwd")
        whole = posixpath.normpath(posixpath.join(folder, name))
        if whole in self._files:
            return Candidates([self._files[whole]], name)
        # The folder may be a copy, so a path counts from the job's own folder.
        relative = whole.removeprefix(folder.rstrip("/") + "/") if folder else whole
        fitting = [
            file for file in self._by_name.get(posixpath.basename(whole), ()) if file.path.endswith("/" + relative)
        ]
        in_its_folder = [file for file in fitting if file.path.endswith(f"/{posixpath.basename(folder)}/{relative}")]
        return Candidates(in_its_folder or fitting, name)

    def _by_submit_files(self, job: LoggedJob, stream: Stream) -> Candidates | None:
        answers = [self._by_variables(job, stream, *each) for each in self._descriptions(job)]
        stated = [answer for answer in answers if answer]
        stated = [answer for answer in stated if answer.names_its_log] or stated
        if not stated:
            return None
        files = {file.path: file for answer in stated for file in answer.files}
        return Candidates(list(files.values()), stated[0].named, any(answer.is_a_guess for answer in stated))

    def _descriptions(self, job: LoggedJob) -> Iterator[tuple[str, dict[str, str], bool]]:
        """For each submit file that may be the job's: its folder, its variables, and whether it surely is."""
        cluster, proc = job.id.split(".")
        ids = {"cluster": cluster, "clusterid": cluster, "process": proc, "procid": proc}
        nodes = self._nodes.get(job.node, [])
        beside_its_log = [node for node in nodes if any(log.path.startswith(node[0] + ".") for log in job.logs)]
        for _, folder, path, own in beside_its_log or nodes:
            for variables in submit_file.variables_of(self._submit_files.get(path, []), int(proc)):
                yield folder, {**variables, **own, **ids, "job": job.node, "node_name": job.node}, True
        for path in () if nodes else self._submit_files_for(job.logs):
            for variables in submit_file.variables_of(self._submit_files[path], int(proc)):
                yield posixpath.dirname(path), {**variables, **ids}, False

    def _submit_files_for(self, logs: list[Found]) -> list[str]:
        """Those whose `log` begins as one of these does. Of many, those in its folder or the nearest above it."""
        found = []
        for log in logs:
            indexes = [self._by_log.get(log.name[:end], {}) for end in range(len(log.name) + 1)]
            folders = [log.folder, *map(str, PurePosixPath(log.folder).parents)]
            for index in filter(None, indexes):
                is_few = len(index) <= _MOST_SUBMIT_FILES
                near = list(index) if is_few else [folder for folder in folders if folder in index][:1]
                found += [path for folder in near if len(index[folder]) <= _MOST_SUBMIT_FILES for path in index[folder]]
        return list(dict.fromkeys(found))

    @cached_property
    def _by_log(self) -> dict[str, dict[str, list[str]]]:
        """The submit files, by the fixed beginning of their log's name and then by their folder."""
        index: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for path, batches in self._submit_files.items():
            names = {submit_file.expand(batch.variables.get("log", ""), batch.variables) for batch in batches}
            for beginning in {posixpath.basename(name).partition(UNKNOWN)[0] for name in names if name}:
                index[beginning][posixpath.dirname(path)].append(path)
        return index

    def _by_variables(
        self, job: LoggedJob, stream: Stream, folder: str, variables: dict[str, str], is_its_own: bool
    ) -> Candidates | None:
        start = submit_file.expand(variables.get("initialdir", ""), variables)
        name, log_name = (submit_file.expand(variables.get(key, ""), variables) for key in (stream, "log"))
        path, log_path = (posixpath.normpath(posixpath.join(folder, start, each)) for each in (name, log_name))
        log, values = _log_named(job.logs, log_path) if log_name else (None, {})
        if not name or not (log or is_its_own):
            return None
        if name in _NO_FILE:
            return Candidates([], name)
        is_exact = bool(log and _fits(log_path, log.path))
        if log and not is_exact:  # the folder was copied, or the job was submitted from above it
            way = posixpath.relpath(path, posixpath.dirname(log_path))
            path = posixpath.normpath(posixpath.join(log.folder, way))
        for variable, value in values.items():
            path = path.replace(UNKNOWN + variable + UNKNOWN, value)
        shown = re.sub(f"{UNKNOWN}.*?{UNKNOWN}", "*", name)
        if UNKNOWN not in path:
            return Candidates([self._files[path]] if path in self._files else [], shown, names_its_log=is_exact)
        has_its_id = re.search(r"(?i)\$\((?:process|procid)\)", variables[stream])
        return Candidates(self._files_like(path), shown, is_a_guess=not has_its_id, names_its_log=is_exact)

    def _files_like(self, path: str) -> list[Found]:
        if path not in self._matching:
            parts = posixpath.basename(path).split(UNKNOWN)[::2]
            telling = max(parts, key=len)
            self._matching[path] = [file for own, file in self._files.items() if telling in own and _fits(path, own)]
        return self._matching[path]

    @cached_property
    def _submit_files(self) -> dict[str, list[Batch]]:
        def parsed(file: Found) -> list[Batch]:
            def items(name: str) -> str | None:
                listed = self._files.get(posixpath.normpath(posixpath.join(file.folder, name)))
                return _text(listed) if listed else None

            return submit_file.parse(_text(file), items)

        return {path: parsed(file) for path, file in self._files.items() if is_submit_file(file)}

    @cached_property
    def _nodes(self) -> dict[str, list[tuple[str, str, str, dict[str, str]]]]:
        """By a node's name: its DAG's file, the folder that it is submitted from, its submit file and its VARS."""
        nodes = defaultdict(list)
        for path, file in self._files.items():
            text = _text(file) if file.name.endswith(".dag") else ""
            variables: dict[str, dict[str, str]] = defaultdict(dict)
            for node, line in _DAG_VARS.findall(text):
                variables[node].update(
                    (name.lower(), value) for name, value in re.findall(r'(\w+) ?= ?"([^"]*)"', line)
                )
            for node, name, subfolder in _DAG_NODE.findall(text):
                folder = posixpath.normpath(posixpath.join(file.folder, subfolder))
                own = {**variables["ALL_NODES"], **variables[node]}
                nodes[node].append((path, folder, posixpath.normpath(posixpath.join(folder, name)), own))
        return nodes


def _text(file: Found) -> str:
    return file.read(_LARGEST_TEXT).decode("utf-8-sig", "replace")


def _log_named(logs: Iterable[Found], path: str) -> tuple[Found | None, dict[str, str]]:
    """The log that has this path or else this name, and the values that its name gives to unknown variables."""
    for pattern in path, posixpath.basename(path):
        for log in logs:
            if found := _fits(pattern, log.path if "/" in pattern else log.name):
                return log, dict(zip(pattern.split(UNKNOWN)[1::2], found.groups(), strict=False))
    return None, {}


def _fits(pattern: str, path: str) -> re.Match[str] | None:
    parts = pattern.split(UNKNOWN)[::2]
    if len(parts) > 5 or not (path.startswith(parts[0]) and path.endswith(parts[-1])):
        return None  # more unknowns than that fit nearly anything, and slowly
    return re.fullmatch("(.+?)".join(map(re.escape, parts)), path)


def _last_folder(file: Found) -> str:
    return posixpath.basename(file.folder).lower()


def _stem(file: Found, name: str = "") -> tuple[str, ...]:
    """What log/job_3.log and err/job_3.err have in common."""
    words = _TOKEN.findall(f"{file.folder}/{name or file.name}".lower())
    return tuple(word for word in words if word not in _STREAMS and word not in _SAYS_NOTHING)


def _ids_in(file: Found) -> Iterator[str]:
    numbers = [str(int(number)) for number in re.findall("[0-9]{1,12}", file.name)]
    if len(numbers) == 1 and _last_folder(file).isdecimal():
        numbers.insert(0, _last_folder(file))
    yield from (f"{cluster}.{proc}" for cluster, proc in pairwise(numbers))
    if numbers and int(numbers[-1]) >= _TELLING_CLUSTER:
        yield numbers[-1]
