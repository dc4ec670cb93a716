"""The frames that a link delivers.

Those that come from a host are checked against these same types, and no other key is let in. So a new field of the
probe's needs one line here. The annotations are read at run time, which is why they are not postponed.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

from condortop.remote.errors import SourceError


class Between(NamedTuple):
    """A number must lie strictly between these."""

    low: float
    high: float


Count = Annotated[int, Between(-1, 1 << 64)]
Seconds = Annotated[float, Between(-1e10, 1e10)]
ZoneChange = tuple[Seconds, Annotated[int, Between(-86401, 86400)]]
"""Since when, and how many seconds east of UTC."""
ProcessRow = tuple[Count, Count, str, str, Seconds, Seconds, Count, str]
"""Pid, parent's pid, user, state, start, CPU seconds, resident bytes, command."""
Request = dict[str, Any]


class Knobs(TypedDict, total=False):
    DEBUG_TIME_FORMAT: str
    MAX_JOBS_RUNNING: str
    JOB_START_DELAY: str
    MEMORY: str
    NUM_CPUS: str
    COLLECTOR_HOST: str
    DAEMON_LIST: str
    EXECUTE: str
    FLOCK_TO: str
    SPOOL: str
    UPDATE_INTERVAL: str


class Policy(TypedDict, total=False):
    """A startd's expressions. They may name users, so a bundle does not keep them."""

    START: str
    RANK: str
    PREEMPT: str
    WANT_HOLD: str


class SecondSchedd(TypedDict):
    """A schedd that runs under a local name, beside a host's default one."""

    name: str
    """In full, as `condor_q -name` needs it."""
    local_name: str
    log: str
    """The name of its log file."""


class Survey(TypedDict, total=False):
    """What a probe says of its host. Files and SFTP say little of it."""

    names: list[str]
    zone: list[ZoneChange]
    windows: bool
    reader: str
    """What reads the logs there, such as `Python 3.9`."""
    only_files: bool
    """Whether nothing can be run there, as over SFTP."""
    knobs: Knobs
    policy: Policy
    tools: bool
    """Whether condor_q can be run there."""
    syslog: list[str]
    """The knobs that send a log to syslog."""
    sees_daemons: bool
    """Whether a daemon that is missing from its process list is really not running."""
    config_error: str
    """The line of its configuration that HTCondor cannot read."""
    config_changed: Seconds
    second_schedds: list[SecondSchedd]
    log_host: bool
    """Whether the folder that was named holds other machines' logs."""
    own_logs: bool
    """Whether a log host's folder also has logs of its own."""
    is_ce: bool
    """Whether the logs are those of an HTCondor-CE, whose tools are condor_ce_q and so on."""
    ce_folder: str
    """The log folder of an HTCondor-CE beside the HTCondor that is read."""


class Hello(Survey):
    type: Literal["hello"]
    now: Seconds
    folders: list[str]
    errors: list[str]


class FileState(TypedDict):
    name: str
    number: Count
    size: Count
    mtime: Seconds
    inode: int
    head: Count
    crc: Count
    """Of its first `head` bytes, by which the file is known after a rotation."""


class LogState(TypedDict):
    """The probe's own record of a log's files, handed back after a reconnection."""

    path: str
    count: Count
    error: str
    deleted: bool
    """Whether the error is that its current file is gone."""
    files: list[FileState]
    skipped: list[str]
    """Each of its files that cannot be read, with the reason."""


class _Edges(TypedDict, total=False):
    first: str
    last: str
    """How its first and last stamped lines begin."""
    whole: Count
    """The end of its last whole line."""


class Listed(LogState, _Edges):
    """A log that is new or has changed."""

    type: Literal["log"]
    role: str
    end: Count


class _DataExtras(TypedDict, total=False):
    after: Count
    """Where the file before this one ends."""
    parts: list[tuple[Count, Count]]
    """For several excerpts in one frame: each one's distance from `at`, and its size."""


class Data(_DataExtras):
    type: Literal["data"]
    id: int
    path: str
    file: str
    at: Count
    more: bool
    mtime: Seconds


class Gap(TypedDict):
    """A file was deleted before all of it was sent."""

    type: Literal["gap"]
    id: int
    path: str


class _Results(TypedDict, total=False):
    error: str
    lost: bool
    """The link went down before the answer was complete."""
    timed_out: bool
    not_run: bool
    """The tool is missing or may not be run, so no daemon was asked."""
    cut: bool
    goes_on: bool
    output: str
    size: Count
    mtime: Seconds
    now: Seconds
    rows: list[ProcessRow]


class Done(_Results):
    type: Literal["done"]
    id: int


class Beat(TypedDict):
    type: Literal["beat"]
    now: Seconds
    clock: Seconds
    """The host's monotonic clock."""
    stalled: Seconds


class Up(TypedDict):
    """The link's own word that requests can be sent."""

    type: Literal["up"]
    transport: str
    send: Callable[[Request], None]
    """Comes with the frame, so that a reader who is behind cannot ask a later probe by mistake."""


class Down(TypedDict):
    type: Literal["down"]
    error: SourceError
    retry_in: float | None


class Hosts(TypedDict):
    """The link's own word that it has found the logs of other hosts."""

    type: Literal["hosts"]
    sources: list[Any]
    instead: bool
    """Whether they take the place of the host that the link led to."""


Reply = Data | Gap | Done
"""Part of the answer to a request."""
ProbeFrame = Hello | Listed | Beat | Reply
Frame = ProbeFrame | Up | Down | Hosts
