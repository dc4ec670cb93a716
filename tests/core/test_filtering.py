import pytest

from condortop.parsers.user_input.filters import parse_filter
from tests.support.logs import read
from tests.support.runs import Logs


@pytest.mark.parametrize(
    ("text", "jobs", "slots"),
    [
        ("owner:bio", ["2.0", "3.0"], ["slot2@ep1", "slot1@gpu1"]),
        ("exit:!0", ["2.0"], ["slot2@ep1"]),
        ("exit:0,7 host:ep*", ["1.0", "2.0"], ["slot1@ep1", "slot2@ep1"]),
        ("exit:>7", [], []),
        ("host:!ep* state:running", ["3.0"], ["slot1@gpu1"]),
        ("since:30m", ["3.0"], ["slot1@gpu1"]),
        ("kind:job-failed", ["2.0"], ["slot2@ep1"]),
        ("severity:warning", ["2.0"], ["slot2@ep1"]),
        ("severity:error", [], []),
        ("GPU", ["3.0"], ["slot1@gpu1"]),
        ("job:1 attempts:1", ["1.0"], ["slot1@ep1"]),
    ],
)
def test_a_filter_keeps_jobs_and_their_slots(tmp_path, text, jobs, slots):
    logs = Logs()
    logs.run("1.0", 0, 60)
    logs.run("2.0", 0, 90, code=7, slot="slot2", shadow=401, starter=710, owner="bio")
    logs.run("3.0", 7200, ep="gpu1", shadow=402, owner="bio")
    snapshot = read(tmp_path, logs.files, terms=parse_filter(text))
    assert [job.id for job in snapshot.jobs] == jobs
    assert [f"{row.name}@{row.host}" for row in snapshot.slots] == slots
    assert len(snapshot.sources) == 3
