"""The benchmark's logs, and its check of an answer. Nothing here is timed."""

import json
from dataclasses import replace

import pytest

from benchmarks.hosts import stand_in_server
from benchmarks.logs import ONE_HOST, THREE_HOSTS
from benchmarks.measure import CONDORTOP, BenchmarkError, run
from benchmarks.trace import Traced
from benchmarks.workbench import Workbench
from tests.support.sshd import Sshd, available

pytestmark = pytest.mark.slow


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


@pytest.mark.skipif(not available(), reason="needs sshd")
def test_the_stand_in_server_understands_how_a_probe_is_started(tmp_path):
    bench = Workbench(tmp_path, Sshd(tmp_path), 1)
    folder = bench.pool(THREE_HOSTS, 0.1).folder / "ep1"
    with stand_in_server(bench) as config:
        answer = run([CONDORTOP, "-F", config, f"ep1:{folder}", "--batch", "--no-ask"], tmp_path)
    assert b"Read 1 source." in answer.output and b"slot1" in answer.output
