"""What a bundle keeps of the witnesses that are no logs, and taking it up again."""

from __future__ import annotations

import re

from condortop.core.fetch.errands import Errands
from condortop.core.host import Host
from condortop.parsers.record import AD

_UNQUOTED = re.compile(r"-?[0-9.]+|undefined|true|false")
_EXPRESSIONS = ("Requirements", "MemoryUsage", "RequestCpus", "RequestMemory", "RequestDisk")


def restore_answers(errands: Errands, host: Host) -> list[str]:
    """The labels of the jobs that were asked about. A bundle of format 1 has their ads nowhere else."""
    labels = []
    for answer in host.facts.get("answers", ()):
        label, ad = answer.get("job"), answer.get("ad")
        job_id = re.search(r"#([0-9]{1,12})\.([0-9]{1,9})$", str(label))
        if not job_id or not isinstance(ad, dict):
            continue
        labels.append(str(label))
        if not host.logs_of(AD):
            lines = [f"{name} = {_as_printed(name, str(value))}" for name, value in ad.items()]
            lines += [f"ClusterId = {job_id[1]}", f"ProcId = {job_id[2]}"]
            errands.take_ads(host.name, "\n".join(lines), str(answer.get("source")))
    return labels


def _as_printed(name: str, value: str) -> str:
    if name in _EXPRESSIONS or _UNQUOTED.fullmatch(value):
        return value
    return '"' + value.replace('"', '\\"') + '"'
