"""One job's story from OpenSearch: what it costs must not grow with the index."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from functools import cache
from itertools import islice

from benchmarks.logs import MB, ONE_HOST, STAMP, Pool
from benchmarks.measure import Result, require, run
from benchmarks.trace import Traced
from benchmarks.workbench import Workbench
from tests.support import opensearch
from tests.support.relay import Relay

MOST_REQUESTS = 30


@cache
def _milliseconds(stamp: str) -> int:
    return int(time.mktime(time.strptime(stamp, STAMP))) * 1000


def _documents(pool: Pool) -> Iterator[dict[str, object]]:
    """As Filebeat would ship them. Loading them directly is many times quicker."""
    for path in pool.paths():
        offset = 0
        for record in filter(None, re.split(r"(?m)^(?=\d\d/\d\d/\d\d )", path.read_text())):
            yield {
                "@timestamp": _milliseconds(record[:17]),
                "host.name": f"{path.parent.name}.pool.example",
                "log.file.path": f"/var/log/condor/{path.name}",
                "log.offset": offset,
                "message": record.rstrip("\n"),
            }
            offset += len(record.encode())


def _requests_served(server: opensearch.Server) -> int:
    (node,) = server.call("GET", "_nodes/usage")["nodes"].values()
    return sum(count for action, count in node["rest_actions"].items() if action != "nodes_usage_action")


def _trace(bench: Workbench, server: opensearch.Server, megabytes: float) -> tuple[int, int, float]:
    """The requests, the bytes both ways, and the seconds."""
    traced = Traced(bench, ONE_HOST, megabytes)
    index, documents = traced.pool.folder.name.lower().replace("_", "-"), _documents(traced.pool)
    server.create(index)
    while batch := list(islice(documents, 20_000)):
        server.add(index, batch)
    before = _requests_served(server)
    with Relay(server.port) as relay:
        ours = run(traced.condortop(server.source(index, relay.port)), bench.folder)
    requests = _requests_served(server) - before
    traced.check(ours, run(["grep", "-rF", traced.id, traced.pool.folder], bench.folder))
    return requests, relay.bytes_up + relay.bytes_down, ours.seconds


def two_sizes(bench: Workbench) -> Iterator[Result]:
    require(opensearch.available(), "this row needs OpenSearch, which `make test-opensearch` installs")
    with opensearch.running() as server:
        (few, small, _), (many, large, seconds) = (_trace(bench, server, megabytes) for megabytes in (10, 100))
    work, smaller = f"Trace a job in {bench.size(100)} of logs in OpenSearch", f"in {bench.size(10)}"
    goal = f"the same, at most {MOST_REQUESTS}"
    yield Result(work, f"{many} requests, {seconds:.1f} s", f"{smaller}: {few}", goal, few == many <= MOST_REQUESTS)
    sizes = f"{large / MB:.2f} MB", f"{smaller}: {small / MB:.2f} MB"
    yield Result("... over the wire, both ways", *sizes, "within 20%", abs(large - small) <= 0.2 * small)
