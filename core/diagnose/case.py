"""All that findings are made from."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, TypeVar, cast

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.model import Model
from condortop.core.correlate.processes import ProcessList, samples_of
from condortop.core.evidence.collector import Census
from condortop.core.evidence.reader import Reader
from condortop.core.process import Process
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Reply
from condortop.core.rows import HostRow, SlotRow
from condortop.core.samples import Samples
from condortop.core.scope import Scope
from condortop.parsers.address import is_ip, short, within
from condortop.parsers.record import MASTER, START, STARTER, Record
from condortop.parsers.shapes.names import ShapeName

T = TypeVar("T")


@dataclass
class Case:
    """The case of the whole pool. `JobsCase` and `SlotCase` narrow what bears on the view."""

    model: Model
    scope: Scope
    jobs: list[Job]
    """Those in view. The model also holds their neighbours."""
    now: float
    """On the common clock. For files, the time of their last line."""
    slots: list[SlotRow] = field(default_factory=list)
    """In the pool's and a slot's view; they include what only the collector knows."""
    processes: list[Process] = field(default_factory=list)
    hosts: list[HostRow] = field(default_factory=list)
    """In the pool's and a slot's view."""
    census: Census | None = None
    process_lists: Mapping[str, ProcessList] = field(default_factory=dict)
    """By host. Rules read them through `samples`."""
    asked: list[Question[Any]] = field(default_factory=list)
    """The questions that came up while it was judged."""

    about_jobs: ClassVar[bool] = False
    """Whether the reader asked about these jobs, and so wants all that befell them and little else."""
    about_pool: ClassVar[bool] = True

    @cached_property
    def attempts(self) -> list[Attempt]:
        return [attempt for job in self.jobs for attempt in job.attempts]

    @cached_property
    def neighbours(self) -> list[Attempt]:
        """Every attempt that was read, in view or not."""
        return self.attempts if self.whole else [attempt for job in self.model.jobs() for attempt in job.attempts]

    def samples(self, run: Attempt) -> Samples | None:
        """What its processes have used. None where they were never seen. Mind the time of the latest."""
        listing = None if self.scope.until else self.process_lists.get(run.host)
        return samples_of(run, listing.samples) if listing else None

    @property
    def user(self) -> str:
        """The user that the reader asked about, who may have no job."""
        return ""

    @property
    def whole(self) -> bool:
        """Whether every job that was read is in view."""
        limited = self.scope.since or self.scope.until
        return self.about_pool and not limited and len(self.jobs) >= len(self.model.spans)

    @cached_property
    def readers(self) -> list[Reader]:
        return self.model.readers_of(Reader)

    @cached_property
    def schedds(self) -> int:
        return len({job.schedd for job in self.jobs})

    @cached_property
    def spans_schedds(self) -> bool:
        """Whether a job in view was handed from one schedd to another."""
        return any(hop.via == "grid" and not hop.batch_system for job in self.jobs for hop in job.hops)

    @cached_property
    def excerpts(self) -> set[str]:
        return set(filter(self.model.names.is_excerpt, self.model.hosts))

    @cached_property
    def puzzling(self) -> bool:
        """Whether a job in view did anything but run well."""
        return any(not job.untroubled or job.state == "unknown" for job in self.jobs)

    def time(self, record: Record) -> float:
        return self.model.clocks.time(record)

    def reply(self, question: Question[T]) -> Reply[T]:
        """To a question that the rule's `asks` has given."""
        return self.model.replies.to(question)

    def ask(self, question: Question[T]) -> Reply[T]:
        """For a host rule that learns what to ask only as it judges. It is judged again when the reply has come."""
        self.asked.append(question)
        return self.reply(question)

    def covers(self, time: float) -> bool:
        return not time or self.scope.covers(time, time)

    def has_slot(self, host: str, slot: str) -> bool:
        return True

    def has_host(self, host: str) -> bool:
        return True

    def has_daemon(self, host: str, daemon: str) -> bool:
        return True

    def has_job(self, label: str) -> bool:
        return True

    def has_attempt(self, attempt: Attempt | None) -> bool:
        """None stands for what befell a job between its attempts."""
        return True

    def bears_on_view(self, record: Record) -> bool:
        """For a line that belongs to no job."""
        return self.covers(self.time(record))

    def noted(self, *kinds: ShapeName) -> list[tuple[Reader, list[Record]]]:
        """Each log's lines of these shapes that bear on the view."""
        found = [(reader, reader.noted(*kinds)) for reader in self.readers if not reader.notes.keys().isdisjoint(kinds)]
        return [(reader, kept) for reader, records in found if (kept := list(filter(self.bears_on_view, records)))]

    def host_name(self, host: str) -> str:
        """Empty where all we have is the name of a file."""
        if not self.model.names.is_loose(host):
            return short(host)
        own = {short(alias) for alias in self.model.names.aliases(host) if not is_ip(alias)}
        return own.pop() if len(own) == 1 and host not in self.excerpts else ""

    def on(self, host: str, slot: str = "") -> str:
        """` on slot1@ep1`, or as much of that as is known."""
        place = "@".join(filter(None, (slot, self.host_name(host))))
        return f" on {place}" if place else ""

    def remembered(self, name: Hashable, version: object, work: Callable[[], T]) -> T:
        """The result of `work`, which is done again only when `version` changes."""
        memo = self.model.memo
        if name not in memo or memo[name][0] != version:
            memo[name] = version, work()
        return cast(T, memo[name][1])


class JobsCase(Case):
    """The case of jobs that were asked for: one, a cluster, a DAG's or a user's."""

    about_jobs = True
    about_pool = False
    near = 10
    """A line of no job bears on an attempt that began or ended badly within so many seconds of it."""

    def has_host(self, host: str) -> bool:
        if self.model.names.is_loose(host):
            return bool(self.attempts)
        return any(host in (attempt.host, attempt.schedd) for attempt in self.attempts)

    def has_job(self, label: str) -> bool:
        return label in self._labels

    def bears_on_view(self, record: Record) -> bool:
        if record.origin.host in self.excerpts and self.puzzling and not record.job:
            return True
        return record in self._own_marks or any(self._is_near(record, attempt) for attempt in self.troubled)

    def _is_near(self, record: Record, attempt: Attempt) -> bool:
        host, time = record.origin.host, self.time(record)
        if attempt.slot_holder != host and not self.model.names.is_loose(host):
            return False
        if record.slot and attempt.slot and not within(record.slot, attempt.slot):
            return False
        distance = min(abs(time - attempt.seen), abs(time - (attempt.end or 0)))
        return record.job in (None, attempt.job) and distance <= self.near

    @cached_property
    def _labels(self) -> set[str]:
        return {label for job in self.jobs for label in job.labels}

    @cached_property
    def troubled(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if not attempt.untroubled and attempt.exit_code is None][-50:]

    @cached_property
    def _own_marks(self) -> set[Record]:
        spans = [span for job in self.jobs for span in job.spans]
        spans += [span for attempt in self.attempts if not attempt.untroubled for span in attempt.spans]
        return {record for span in spans for record in span.marks}


@dataclass(kw_only=True)
class SlotCase(Case):
    """The case of one slot, with its dynamic slots."""

    slot: str
    slot_host: str
    """The source that holds the slot, if that is known."""

    about_pool = False

    @cached_property
    def attempts(self) -> list[Attempt]:
        return [attempt for job in self.jobs for attempt in job.attempts if self.has_attempt(attempt)]

    def has_slot(self, host: str, slot: str) -> bool:
        here = host == self.slot_host or not self.slot_host or self.model.names.is_loose(self.slot_host)
        return here and within(slot, self.slot)

    def has_host(self, host: str) -> bool:
        return host == self.slot_host

    def has_daemon(self, host: str, daemon: str) -> bool:
        return daemon in ("startd", "master") and self.has_slot(host, self.slot)

    def has_attempt(self, attempt: Attempt | None) -> bool:
        return attempt is not None and self.has_slot(attempt.slot_holder, attempt.slot)

    def bears_on_view(self, record: Record) -> bool:
        origin, slot = record.origin, record.slot
        if origin.kind not in (START, STARTER, MASTER):
            return False
        if not slot and origin.kind == STARTER:
            slot = self.model.hosts[origin.host].logs[origin.path].slot
        return self.has_slot(origin.host, slot or self.slot) and super().bears_on_view(record)
