"""A job's chain from a real OpenSearch is as from the files."""

import uuid

import pytest

from condortop.core.views import tracing
from tests.hops.conftest import cases, files_of
from tests.opensearch.test_cluster import server, shipped, told  # noqa: F401
from tests.support import opensearch
from tests.support.logs import read

pytestmark = pytest.mark.opensearch


@pytest.mark.parametrize("case", ["ce-three-hops-ok", "grid-resource-goes-down", "pilot-killed", "router-copy-refused"])
def test_a_chain_is_as_in_the_files(server, tmp_path, monkeypatch, case):  # noqa: F811
    """Only the log folder is shipped, so the events are those of a global event log, and there are no ads."""
    files = {name.replace("job.log", "EventLog"): text for name, text in files_of(case).items()}
    files = {name: text for name, text in files.items() if "Log" in name}
    job, index = cases()[case][1]["job"], uuid.uuid4().hex
    from_files = read(tmp_path, files, job)
    assert from_files.findings or len(from_files.jobs[0].hops) == 3
    hosts = [(f"{folder.name}.pool.example", folder, "UTC0") for folder in tmp_path.iterdir()]
    with opensearch.shipping(server, index, hosts):
        pass
    monkeypatch.setattr(tracing, "SMALL", 0)
    from_index = shipped(server.source(index), job)
    assert told(from_index)[:2] == told(from_files)[:2]
    # A sentence gives a date only for another day, and the files' day is that of their last line.
    verdicts = [[(each.kind, each.at_fault, each.jobs) for each in one.findings] for one in (from_index, from_files)]
    assert verdicts[0] == verdicts[1]
