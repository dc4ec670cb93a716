"""Real daemons of HTCondor 23 and 25, at the default level and at D_FULLDEBUG, meeting tests/pool/production.py."""

import json
import tarfile
from pathlib import Path

import pytest

from condortop.core.export.document import document
from condortop.core.sources.opening import Ssh, open_sources
from tests.support.logs import snapshot_of, write

HEALTHY = ("docker-ok", "apptainer-ok", "hook-ok", "plugin-ok", "checkpoint")
# The verdict's kind, and words that its sentence must hold.
DUE = {
    "docker-exit": ("job-failed", "status 3"),
    "docker-memory": ("memory-limit", "128"),
    "docker-no-image": ("container-failed", "absent:v9"),
    "apptainer-corrupt": ("container-failed", "SIF image is corrupted"),
    "hook-fails": ("hook-failed", "dataset missing is not staged"),
    "plugin-input-404": ("file-transfer-failed", "Input", "absent.fa", "404"),
    "plugin-output-403": ("file-transfer-failed", "Output", "readonly/result.dat", "403"),
    "crash-before-output": ("job-failed", "SIGSEGV"),
    "input-named-oom": ("file-transfer-failed", "Input", "oom.cfg"),
    "max-retries": ("job-failed", "status 4"),
    "runtime-limit": ("held", "allowed execute duration"),
}
COMPARED = ("host", "slot", "starter_pid", "job_pid", "exit_code")


@pytest.fixture(scope="module", params=["23", "23-debug", "25", "25-debug"])
def recording(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recording")
    with tarfile.open(Path(__file__).with_name(f"{request.param}.tar.xz")) as archive:
        write(folder, {member.name: archive.extractfile(member).read() for member in archive})
    return folder / "logs", {job["scenario"]: job for job in json.loads((folder / "truth.json").read_text())}


@pytest.mark.parametrize("scenario", [*HEALTHY, *DUE])
def test_the_attempts_and_the_verdict(recording, scenario):
    logs, truth = recording
    true = truth[scenario]
    told = document(snapshot_of(open_sources([str(logs)], Ssh()), f"{true['schedd']}#{true['job']}"))
    (job,) = told["jobs"]
    attempts = [attempt for attempt in job["attempts"] if attempt["outcome"] != "refused"]
    assert (job["state"], len(attempts)) == (true["final"], len(true["attempts"]))
    for attempt, real in zip(attempts, true["attempts"], strict=True):
        known = [key for key in COMPARED if real[key] is not None]
        assert [attempt[key] for key in known] == [real[key] for key in known]
    assert "hunter2" not in json.dumps(told)
    if scenario in HEALTHY:
        assert [finding["summary"] for finding in told["findings"] if finding["severity"] != "info"] == []
    else:
        kind, *words = DUE[scenario]
        verdict = told["findings"][0]
        assert verdict["kind"] == kind and all(word in verdict["summary"] for word in words), verdict["summary"]
