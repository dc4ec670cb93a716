"""Points the commands in a finding's advice at the right schedd.

Run as it stands, `condor_rm 4.0` removes the default schedd's job 4.0, which on some hosts is another job.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping

from condortop.core.diagnose.finding import Finding
from condortop.core.host import Host
from condortop.parsers.labels import split_label

_COMMAND = re.compile(r"`condor_(?P<tool>release|rm|hold|qedit|q|history|vacate_job)\b(?P<rest>[^`]*)`")


def address_advice(finding: Finding, hosts: Mapping[str, Host]) -> None:
    def addressed(command: re.Match[str]) -> str:
        schedd = _schedd_meant(command["rest"].split(), finding.jobs)
        host = hosts.get(schedd.rpartition("@")[2])
        if not host or "-name" in command["rest"] or "-startd" in command["rest"]:
            return command[0]
        tool = f"condor_ce_{command['tool']}" if host.facts.get("is_ce") else f"condor_{command['tool']}"
        return f"`{shlex.join([tool, *host.schedd_options(schedd)])}{command['rest']}`"

    finding.advice = _COMMAND.sub(addressed, finding.advice)


def _schedd_meant(words: list[str], labels: list[str]) -> str:
    """That of the job that the command names, or else of the finding's first job."""
    jobs = [split_label(label) for label in labels]
    named = [schedd for schedd, job_id in jobs if job_id in words]
    return next(iter(named or [schedd for schedd, _ in jobs]), "")
