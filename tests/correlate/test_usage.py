import json

import pytest

from condortop.core.correlate.usage import usage_of
from tests.saved.helpers import opened
from tests.saved.test_damaged import ad, printed, xml

CLASSIC = """001 (001.000.000) 2025-02-16 17:00:00 Job executing on host: <192.0.2.2:9618>
...
005 (001.000.000) 2025-02-16 18:00:00 Job terminated.
\t(1) Normal termination (return value 0)
\t\tUsr 0 01:00:00, Sys 0 00:01:40  -  Run Remote Usage
\t\tUsr 1 01:00:00, Sys 0 00:01:40  -  Total Remote Usage
\tPartitionable Resources :    Usage  Request Allocated Assigned
\t   Cpus                 :                 4         8
\t   Gpus (Average)       :     0.25        2         2 "GPU-1,GPU-2"
...
"""
JOB = {"Cluster": 1, "Proc": 0, "EventTime": "2025-02-16T17:00:00", "EventTypeNumber": 1}
ASKED = {"RequestCpus": 4, "RequestGpus": 2}
ENDED = {**JOB, **ASKED, "EventTypeNumber": 5, "ReturnValue": 0, "RunRemoteUsage": "Usr 0 01:00:00, Sys 0 00:01:40"}
USED = {"JobCurrentStartExecutingDate": 1739700005, "RemoteUserCpu": 3600.0, "RemoteSysCpu": 100.0}
FILES = {
    "classic": (CLASSIC, 0.25),
    "json": (f"{json.dumps(JOB)}\n{json.dumps({**ENDED, 'GpusUsage': 0.25})}\n", 0.25),
    "xml": (f"{xml(JOB)}\n{xml(ENDED)}\n", None),
    "ad": (printed([ad(1, **ASKED, **USED, GPUsAverageUsage=0.25)], "long"), 0.25),
}


@pytest.mark.parametrize("form", FILES)
def test_cores_and_gpus(tmp_path, form):
    text, gpus = FILES[form]
    (tmp_path / "saved").write_text(text)
    usage = usage_of(opened(tmp_path).jobs[0], 0)
    assert (usage.cpus_requested, usage.cpu_seconds, usage.gpus, usage.gpus_requested) == (4, 3700, gpus, 2)
