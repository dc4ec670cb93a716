"""A host's second schedd, which goes by several names."""

from __future__ import annotations

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Schedd:
    host: str
    """The source that it runs on."""
    name: str
    """As in a GlobalJobId, such as `batch@ap1.example.org`. Empty where only its log is at hand."""
    local_name: str
    """Its name in the configuration and in its address, such as `SCHEDD2`."""
    log: str

    @classmethod
    def writing(cls, host: str, log: str) -> Schedd:
        """Going by a log's name alone: `Schedd2Log` by default, or `SchedLog.jobs2` as many sites set it."""
        local_name = re.sub(r"(?i)^schedd?log[._-]?|log$", "", log)
        return cls(host, "", local_name.lower() or log, log)

    @property
    def label(self) -> str:
        """As it is written before a job's id, such as `batch@ap1`."""
        return f"{self.name.rpartition('@')[0] or self.local_name}@{self.host}"

    def goes_by(self, word: str) -> bool:
        """`word` is what stands before the `@` of a name, or the name of a socket."""
        names = self.label.removesuffix(f"@{self.host}"), self.local_name, self.writing(self.host, self.log).local_name
        return _plain(word) in map(_plain, names)


def _plain(name: str) -> str:
    """HTCondor drops the underscores of a local name when it names the log."""
    return name.lower().replace("_", "")
