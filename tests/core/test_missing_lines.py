from types import SimpleNamespace

import pytest

from condortop.core.host import OK
from condortop.core.views.missing_lines import of_job_logs


@pytest.mark.parametrize("ready", [False, True])
def test_no_log_is_said_to_lack_the_job_until_all_is_read(ready):
    """A host is idle between two rounds of a search."""
    host = SimpleNamespace(name="ap1", status=OK, loose=False, error="", logs_of=lambda kind: [])
    view = SimpleNamespace(
        ready=ready,
        hosts={"ap1": host},
        feeds={"ap1": SimpleNamespace(busy=False)},
        session=SimpleNamespace(from_logs=()),
    )
    reasons = of_job_logs(SimpleNamespace(attempts=[], hops=[], schedd="ap1", first=0), view)
    assert [reason.startswith("Reading") for reason in reasons.values()] == [not ready] * 4
