"""A process on a host."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(eq=False, slots=True)
class Process:
    host: str
    pid: int
    ppid: int
    user: str
    state: str
    """As `ps` gives it: R, S, D, T or Z."""
    started: float
    cpu_seconds: float
    memory: int
    """Resident bytes."""
    command: str
    cpu: float = 0.0
    """Percent of a core since the last look."""
    role: str = ""
    """`daemon`, `shadow`, `starter`, `job` or `leaked`."""
    slot: str = ""
    job: str = ""
    """A label such as `ap1#12.0`."""
    depth: int = 0
    """Lists of processes are in tree order."""
    mark: str = ""
    """What is wrong with it, in a few words. For a leak, also how sure that is."""
    doubtful: bool = False
    """Whether a leaked process may be another job's."""
