"""Names the jobs and the machine that advice is about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.selection import selection
from condortop.core.diagnose.sentence import Queue, Subject, Words, render
from condortop.core.wording import plural
from condortop.parsers.address import host_in, is_ip
from condortop.parsers.labels import id_in, split_label


def say(case: Case, words: Words, jobs: Sequence[str] = (), host: str = "") -> str:
    """For a rule that makes its own finding. `jobs` are labels, and `host` is a source."""
    return render(words, subject_of(case, jobs, host))


def subject_of(case: Case, labels: Sequence[str], host: str = "") -> Subject:
    name = case.host_name(host) if host else ""
    return Subject(
        count=len(labels) or 1,
        job=plural(len(labels), "job") if len(labels) > 1 else job_words(labels[0], case) if labels else "",
        where=case.on(host) if host else "",
        host=name,
        machine=name,
        job_id=id_in(labels[0]) if labels else "",
        queues=partial(_queues, case, labels),
    )


def place_name(case: Case, host: str, slot: str = "") -> str:
    """`slot1@ep1`, or as much of that as is known."""
    return "@".join(filter(None, (slot, case.host_name(host))))


def full_name(case: Case, host: str) -> str:
    """As HTCondor's tools want a machine's name. They do not complete a short one after a slot's `@`."""
    source = case.model.hosts.get(host)
    ads = case.census.ads if case.census else []
    advertised = (ad.machine for ad in ads if case.model.names.source(ad.machine) == host)
    names = chain(advertised, source.facts.get("names", []) if source else [], case.model.names.aliases(host), [host])
    name = case.host_name(host)
    return name and next((each for each in names if "." in each and not is_ip(each)), name)


def job_words(label: str, case: Case) -> str:
    """The schedd is named only where it tells jobs apart."""
    schedd, job_id = split_label(label)
    plain = len(case.jobs) == 1 or case.schedds < 2 or case.model.names.is_loose(schedd)
    return f"job {job_id if plain else label}"


def subject_of_cluster(case: Case, schedd: str, cluster: str) -> Subject:
    """For a command that acts on the cluster itself."""
    return Subject(job_id=cluster, queues=lambda: [_queue(case, schedd, (cluster,), _has_several_schedds(case))])


def _has_several_schedds(case: Case) -> bool:
    return case.schedds > 1 or case.spans_schedds or sum(host.submits for host in case.model.hosts.values()) > 1


def _queues(case: Case, labels: Sequence[str]) -> list[Queue]:
    ids_by_schedd: dict[str, list[str]] = defaultdict(list)
    for schedd, job_id in map(split_label, labels):
        ids_by_schedd[schedd].append(job_id)
    several = len(ids_by_schedd) > 1 or _has_several_schedds(case)
    return [_queue(case, schedd, selection(case.model, schedd, ids), several) for schedd, ids in ids_by_schedd.items()]


def _queue(case: Case, schedd: str, jobs: tuple[str, ...], several: bool) -> Queue:
    source = host_in(schedd)
    host = case.model.hosts.get(source)
    options = host.schedd_options(schedd) if host else []
    if source != schedd and not options:  # a second schedd that only its ads tell of
        options = ["-name", schedd]
    return Queue(
        jobs=jobs,
        options=tuple(options),
        is_ce=bool(host and host.facts.get("is_ce")),
        where=case.on(source) if several and not options else "",
    )
