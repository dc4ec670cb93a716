"""The benchmark's logs, and its check of an answer. Nothing here is timed."""

import json
from dataclasses import replace

import pytest

from benchmarks.logs import ONE_HOST, THREE_HOSTS
from benchmarks.measure import BenchmarkError, run
from benchmarks.trace import Traced
from benchmarks.workbench import Workbench


@pytest.mark.parametrize("hosts", [ONE_HOST, THREE_HOSTS])
def test_only_the_whole_answer_passes(tmp_path, hosts):
    traced = Traced(Workbench(tmp_path, None, 1), hosts, 6)
    answer = run(traced.condortop(traced.pool.folder), tmp_path)
    grep = run(["grep", "-rF", traced.id, traced.pool.folder], tmp_path)
    traced.check(answer, grep)

    def without(key, unwanted):
        document = json.loads(answer.output)
        for job in document["jobs"]:
            job[key] = [item for item in job[key] if not unwanted(item)]
        return replace(answer, output=json.dumps(document).encode())

    for wrong, complaint in [
        (without("attempts", lambda attempt: attempt["outcome"] == "exited"), "has the attempts"),
        (without("lines", lambda line: "Remote job ID" in line["text"]), "lacks lines"),
        (without("lines", lambda line: "Create_Process" in line["text"]), "has other lines"),
    ]:
        with pytest.raises(BenchmarkError, match=complaint):
            traced.check(wrong, grep)
