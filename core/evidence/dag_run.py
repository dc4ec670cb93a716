"""One run of DAGMan, and where each of its nodes stands, as its log tells line by line."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from condortop.parsers.record import Origin, Record

NodeState = Literal["done", "running", "failed", "waiting", "never-run"]
UNNAMED = "(not named)"
"""Stands for the node whose submission an excerpt begins in. No real name has a space."""
_MOST_ERRORS = 20
_MOST_ARGUMENTS = 1000
_EXIT_RESTART = 3
_RETRIES = re.compile(r"\(after (\d{1,9}) node retries")


class Counts(NamedTuple):
    """A row of the table in which DAGMan counts its nodes. It leaves out service nodes."""

    done: int
    pre: int
    queued: int
    post: int
    ready: int
    unready: int
    failed: int


@dataclass(eq=False, slots=True)
class NodeRun:
    """A node runs its PRE script, then its jobs, then its POST script. The last of these decides whether it failed."""

    name: str
    state: NodeState = "waiting"
    jobs: list[str] = field(default_factory=list)
    """The ids of its jobs, of every try."""
    queued: dict[str, None] = field(default_factory=dict)
    """Those that have not left the queue."""
    retries: int = 0
    script: Record | None = None
    """Where the script began that is running now."""
    failed_script: Record | None = None
    unstarted_script: Record | None = None
    """Why its last script could not be started. DAGMan then reports an exit status that the script never gave."""
    failed_job: Record | None = None
    """Where the first job of this try failed or was removed."""
    failed_id: str = ""
    successes: int = 0
    """How many jobs of this try are known to have succeeded."""
    submit_errors: list[Record] = field(default_factory=list)
    listed_error: Record | None = None
    """What DAGMan says of it in the list of failed nodes."""
    commands: dict[str, str] = field(default_factory=dict)
    """Of its PRE and POST scripts, if that list gives them."""
    sub_dag: str = ""
    """The input file of the DAG that it runs."""
    role: Literal["", "service", "provisioner"] = ""
    last: Record | None = None

    @property
    def job_succeeded(self) -> bool:
        """Whether the log says so. It need not, if it is an excerpt or the node has no job."""
        listed_as_success = self.listed_error and self.listed_error.number("subcode") == 0
        return bool(self.jobs and not self.failed_job and (self.successes or listed_as_success))

    @property
    def only_a_job_failed(self) -> bool:
        """That need not fail the node: it may tolerate some, or its POST script may be yet to run."""
        return bool(self.failed_job and not (self.failed_script or self.submit_errors or self.listed_error))

    def submitted(self, job: str) -> None:
        if job not in self.queued and job not in self.jobs[-1:]:
            self.jobs.append(job)
        self.queued[job] = None
        self.state, self.submit_errors = "running", []

    def mention(self, job: str) -> None:
        """An excerpt may tell of a job without its submission."""
        if job not in self.queued and job not in self.jobs:
            self.submitted(job)

    def job_ended(self, job: str, failure: Record | None) -> None:
        self.mention(job)
        self.queued.pop(job, None)
        self.successes += not failure
        if failure and not self.failed_job:
            self.failed_job, self.failed_id = failure, job
        if self.failed_job:
            self.state = "failed"
        elif not self.queued:
            self.state = "done"

    def script_ended(self, record: Record) -> None:
        self.script = None
        if record.is_a("node-script-failed"):
            self.state, self.failed_script = "failed", record
        elif record.get("which") == "POST":
            self.state, self.failed_script, self.failed_job = "done", None, None

    def retry(self, number: int) -> None:
        self.state, self.retries, self.successes = "running", number, 0
        self.failed_job = self.failed_script = None
        self.queued.clear()

    def listed_with(self, error: Record) -> None:
        """In an excerpt, this may be all that tells of the node's job and its retries."""
        self.listed_error = error
        if retries := _RETRIES.search(error.get("reason")):
            self.retries = int(retries[1])


@dataclass(eq=False)
class DagRun:
    origin: Origin
    first: Record
    last: Record
    job: str = ""
    """The id of its DAGMan job. The log of a sub-DAG on HTCondor 25 gives it only if the sub-DAG fails."""
    files: list[str] = field(default_factory=list)
    """Its input files, as they were given to it."""
    arguments: list[str] = field(default_factory=list)
    config_file: str = ""
    batch_name: str = ""
    size: int | None = None
    done: int = 0
    """How many nodes are done by DAGMan's own count, which takes in those of earlier runs."""
    failed: int = 0
    """How many have failed, by the same count."""
    ready: int = 0
    """How many could be submitted now, by the same count."""
    deferrals: dict[str, Record] = field(default_factory=dict)
    """By throttle, its latest note of having put nodes off."""
    listed_failures: bool = False
    """Whether it has listed the failed nodes, as it does when no other can run."""
    nodes: dict[str, NodeRun] = field(default_factory=dict)
    rescue_used: str = ""
    rescue_written: Record | None = None
    halted: Record | None = None
    removed: Record | None = None
    aborted: Record | None = None
    aborted_by: str = ""
    errors: list[Record] = field(default_factory=list)
    exit: Record | None = None

    def __post_init__(self) -> None:
        self._batch = ""
        self._next_sub_dag = ""
        self._current: NodeRun | None = None
        """The node of lines that do not name theirs."""
        self._listing: set[NodeRun] | None = None
        """The nodes in the list of failed ones that is being read."""
        self._provisioner_is_next = False
        self._counted: set[NodeRun] = set()
        """Failed nodes that DAGMan's count bears out."""
        self._uncounted: dict[NodeRun, None] = {}
        """Those in which something failed, and which its count does not bear out yet."""

    @property
    def is_over(self) -> bool:
        """A DAGMan that is held, or whose schedd shuts down, exits only to be started again."""
        return bool(self.removed or (self.exit and self.exit.number("code") != _EXIT_RESTART))

    @property
    def is_whole(self) -> bool:
        """Whether its log was read from the start."""
        return self.first.is_a("banner")

    def take(self, record: Record) -> NodeRun | None:
        """Read the next line of a known shape. Returns the node that it is about."""
        self.last = record
        if self._take_own(record) or self._is_in_a_list_of_all(record):
            return None
        if record.is_a("node-submitting", "node-listed"):  # DAGMan names it when it tries again, or gives up
            self.nodes.pop(UNNAMED, None)
        if name := record.get("node") or (record.get("name") if record.is_a("node-unsubmitted") else ""):
            self._current = self.nodes.get(name) or self.nodes.setdefault(name, NodeRun(name))
        elif not self._current and record.is_a("node-submit-error"):
            self._current = self.nodes[UNNAMED] = NodeRun(UNNAMED, "running")
        if node := self._current:
            node.last = record
            self._take_of_node(record, node)
            if node.state != "failed":
                self._counted.discard(node)
                self._uncounted.pop(node, None)
            elif node not in self._counted and node.role != "service":
                self._uncounted[node] = None
        return node

    @property
    def cycle(self) -> Record | None:
        """Where DAGMan says that its nodes wait for each other."""
        return next((error for error in self.errors if "a cycle exists" in error.message), None)

    def _is_in_a_list_of_all(self, record: Record) -> bool:
        """When no node can run, or at a high debug level, DAGMan lists every node as it lists the failed ones."""
        is_listed = record.is_a("node-listed", "node-listed-error", "node-listed-job", "node-listed-script")
        return is_listed and self._listing is None and (self.is_whole or bool(self.cycle))

    def _hold_against(self, counts: Counts) -> None:
        """DAGMan's own count says how many nodes have failed. Its list, at the end, says which."""
        more_are_done, self.done, self.failed = counts.done > self.done, counts.done, counts.failed
        self.ready = counts.ready
        if self.aborted or self.removed:  # it counts no further
            return
        for node in sorted(self._uncounted, key=_least_likely_to_be_tolerated):
            if node.state == "failed" and len(self._counted) < counts.failed:
                self._counted.add(node)
                del self._uncounted[node]
            elif node.only_a_job_failed and more_are_done and not (node.queued or counts.post):
                node.state = "done"
                del self._uncounted[node]
            elif node.only_a_job_failed:
                node.state = "running"

    def _end_list(self, listed: set[NodeRun]) -> None:
        for node in self.nodes.values():
            if node not in listed and not node.role and node.state in ("failed", "running"):
                node.state = "done"
        self._counted, self._uncounted, self._listing = listed, {}, None

    def _take_own(self, record: Record) -> bool:
        match record.kind:
            case "banner":
                self.job = record.get("job")
            case "exit":
                self.job, self.exit = record.get("job") or self.job, record
            case "dag-batch":
                self._batch = record.get("job")
            case "dag-outermost":  # a sub-DAG has the batch id of the outermost DAG
                self.job = self.job or self._batch
            case "dag-cleanup":
                self.job = f"{record.get('cluster')}.0"
            case "dag-input":
                self.files = list(dict.fromkeys([*self.files, record.get("name")]))
            case "dag-argument":
                self.arguments += [record.get("what")][: _MOST_ARGUMENTS - len(self.arguments)]
            case "dag-config":
                self.config_file = record.get("name")
            case "dag-batch-name":
                self.batch_name = record.get("name")
            case "dag-provisioning":
                self._provisioner_is_next = True
            case "dag-counts":
                self._hold_against(Counts(*map(int, record.get("what").split()[: len(Counts._fields)])))
            case "dag-deferrals":
                self.deferrals[record.get("reason")] = record
            case "dag-size":
                self.size = record.number("count")
            case "dag-progress":
                self.done = record.number("count") or 0
            case "rescue-used":
                self.rescue_used = record.get("name")
            case "rescue-written":
                self.rescue_written = record
            case "dag-halted" | "dag-unhalted":
                self.halted = (self.halted or record) if record.is_a("dag-halted") else None
            case "dag-removed":
                self.removed = record
            case "dag-aborted":
                self.aborted, self.aborted_by = record, self._current.name if self._current else ""
            case "dag-error":
                self.errors = [*self.errors[-_MOST_ERRORS:], record]
            case "node-list":
                self._listing, self.listed_failures = set(), True
            case "node-list-end":
                # A list that is shorter than the count has lost lines.
                if self._listing is not None and len(self._listing) >= self.failed:
                    self._end_list(self._listing)
            case "node-sub-dag" if not record.get("node"):  # it comes just before the node is named
                self._next_sub_dag = record.get("name")
            case _:
                return False
        return True

    def _take_of_node(self, record: Record, node: NodeRun) -> None:
        match record.kind:
            case "node-service":
                node.role = "service"
            case "node-noop":
                node.state = "done"
            case "node-submitting":
                if self._provisioner_is_next and not node.role:
                    node.role, self._provisioner_is_next = "provisioner", False
                node.state, node.submit_errors = "running", []
                node.sub_dag, self._next_sub_dag = self._next_sub_dag or node.sub_dag, ""
            case "node-sub-dag":
                node.sub_dag = record.get("name")
            case "node-assigned" | "submitted":
                node.submitted(record.get("job"))
            case "executing" | "evicted" | "released" | "node-event":
                node.mention(record.get("job"))
            case "terminated":
                failed = record.number("code") or record.get("signal")
                node.job_ended(record.get("job"), record if failed else None)
            case "aborted":
                node.job_ended(record.get("job"), record)
            case "node-script-started":
                node.state, node.script, node.unstarted_script = "running", record, None
            case "node-script-unstarted":
                node.unstarted_script = record
            case "node-script-done" | "node-script-failed":
                node.script_ended(record)
            case "node-skipped":
                node.state, node.script, node.failed_script = "done", None, None
            case "node-retry":
                node.retry(record.number("count") or 0)
            case "node-submit-error":
                node.submit_errors.append(record)
            case "node-submit-output":
                if node.submit_errors and node.submit_errors[-1].get("reason").rstrip().endswith(":"):
                    node.submit_errors.append(record)
            case "node-unsubmitted":
                node.state, node.submit_errors = "failed", node.submit_errors or [record]
            case "node-listed" if self._listing is not None:
                node.state = "failed"
                self._listing.add(node)
            case "node-listed-error" if self._listing is not None:
                node.listed_with(record)
            case "node-listed-job" if not node.jobs:
                node.jobs.append(record.get("job"))
            case "node-listed-script":
                node.commands[record.get("which")] = record.get("command")


def _least_likely_to_be_tolerated(node: NodeRun) -> tuple[bool, bool, int]:
    return node.only_a_job_failed, bool(node.queued), node.successes
