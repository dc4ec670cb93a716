"""The arguments that make one of HTCondor's tools act on exactly these jobs of a schedd, in few words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model

_SHORT_LIST = 100
"""Characters. A list of ids is easier to check than a constraint, so it is kept up to this length."""


def selection(model: Model, schedd: str, ids: Iterable[str]) -> tuple[str, ...]:
    procs_by_cluster: dict[int, set[int]] = defaultdict(set)
    for job_id in ids:
        cluster_id, _, proc_id = job_id.partition(".")
        procs_by_cluster[int(cluster_id)].add(int(proc_id))
    names: list[str] = []
    for cluster, procs in sorted(procs_by_cluster.items()):
        if len(procs) > 1 and _is_all_of_the_cluster(model, schedd, cluster, procs):
            names.append(str(cluster))
        else:
            names += (f"{cluster}.{proc}" for proc in sorted(procs))
    length = len(" ".join(names))
    if length > _SHORT_LIST and len(constraint := _constraint(procs_by_cluster)) < length:
        return "-constraint", constraint
    return tuple(names)


def _is_all_of_the_cluster(model: Model, schedd: str, cluster: int, procs: set[int]) -> bool:
    """Whether each of its other jobs is known to have ended. Only the schedd tells how many jobs a cluster has."""

    def job(proc: int) -> Job | None:
        found = [job for job in model.jobs_with_id(f"{cluster}.{proc}") if job.schedd == schedd]
        return found[0] if len(found) == 1 else None

    def has_ended(proc: int) -> bool:
        other = job(proc)
        return other is not None and other.state in ("completed", "removed")

    first = job(min(procs))
    total = first.ad.number("TotalSubmitProcs") if first else None
    total = total or model.cluster_sizes.get(schedd, {}).get(str(cluster))
    return total is not None and total > max(procs) and all(proc in procs or has_ended(proc) for proc in range(total))


def _constraint(procs_by_cluster: dict[int, set[int]]) -> str:
    """Ranges of procs, and of clusters too, as a workflow makes each job a cluster of its own."""
    clusters_by_procs: dict[tuple[int, int], list[int]] = defaultdict(list)
    for cluster, procs in procs_by_cluster.items():
        for proc_range in _ranges(procs):
            clusters_by_procs[proc_range].append(cluster)
    blocks = sorted((each, procs) for procs, clusters in clusters_by_procs.items() for each in _ranges(clusters))
    return " || ".join(f"{_within('ClusterId', *each)} && {_within('ProcId', *procs)}" for each, procs in blocks)


def _ranges(numbers: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The first and last of each unbroken run."""
    present = set(numbers)
    firsts = sorted(number for number in present if number - 1 not in present)
    lasts = sorted(number for number in present if number + 1 not in present)
    return zip(firsts, lasts, strict=True)


def _within(attribute: str, first: int, last: int) -> str:
    return f"{attribute} == {first}" if first == last else f"{attribute} >= {first} && {attribute} <= {last}"
