"""condortop through real podman, and through Docker's client against podman's socket."""

import json
import subprocess
from contextlib import contextmanager

import pytest

from tests.ssh.helpers import eventually
from tests.support.command import COMMAND, answer, condortop

pytestmark = pytest.mark.containers


@pytest.fixture(params=["podman", "docker"])
def program(request):
    return request.param


@pytest.fixture(scope="module")
def failed_job(podman):
    job = podman.submit("exit 7")
    podman.wait_until(f"condor_history {job} -af ExitCode | grep 7")
    return job


@contextmanager
def following(podman, *arguments):
    """Gives a function that reads on until a log line holds a text, and returns the lines read."""
    command = [COMMAND, *arguments, "--json", "--follow"]
    with subprocess.Popen(command, env=podman.environment, stdout=subprocess.PIPE, text=True) as process:

        def until(wanted):
            texts = []
            for line in process.stdout:
                texts.append(json.loads(line).get("text", ""))
                if wanted in texts[-1]:
                    return texts
            raise AssertionError(f"condortop ended before {wanted!r}")

        try:
            yield until
        finally:
            process.kill()


def probes(podman):
    commands = podman("exec", "mini", "ps", "axww", "-o", "args=").splitlines()
    return [command for command in commands if command.endswith(" condortop")]


def test_a_job_is_traced_through_the_four_logs(podman, program, failed_job):
    document = answer(f"{program}://mini", "--job", failed_job, env=podman.environment)
    (job,) = document["jobs"]
    assert [(a["host"], a["outcome"], a["exit_code"]) for a in job["attempts"]] == [("mini", "exited", 7)]
    assert {line["log"] for line in job["lines"]} >= {"SchedLog", "ShadowLog", "StartLog", "StarterLog"}
    assert [source["name"] for source in document["sources"]] == ["mini"]


@pytest.fixture(scope="module")
def running_job(podman):
    job = podman.submit("exec sleep 601")
    podman.wait_until("pgrep -fx 'sleep 601'")
    return job


def test_a_running_job_has_its_processes(podman, program, running_job):
    document = answer(f"{program}://mini/var/log/condor", "--job", running_job, env=podman.environment)
    roles = {process["role"] for process in document["processes"] if process["job"] == f"mini#{running_job}"}
    assert roles == {"shadow", "starter", "job"}


def test_following_shows_a_later_job_and_leaves_no_probe(podman, program, failed_job):
    with following(podman, f"{program}://mini", "--slot", "slot1@mini") as until:
        until("status=7")
        job = podman.submit("exit 0")
        until(f"job with ID: {job}")
        assert len(probes(podman)) == 1
    assert eventually(lambda: not probes(podman))


def test_following_goes_on_after_a_restart(podman, program):
    name = f"restarted-{program}"
    say = 'echo "$(date "+%m/%d/%y %T") slot1: start number $(($(wc -l < /StartLog) + 1))" >> /StartLog'
    podman.start(name, f"touch /StartLog; {say}; exec sleep 600")
    with following(podman, f"{program}://{name}/.", "--slot", f"slot1@{name}") as until:
        until("start number 1")
        podman("restart", "--time=0", name)
        assert not any("start number 1" in text for text in until("start number 2"))


def test_check(podman, program):
    run = condortop(f"{program}://mini", "--check", "--sudo", env=podman.environment)
    assert run.returncode == 0, run.stdout
    assert f"reached by {program}" in run.stdout and "tools answer" in run.stdout


@pytest.fixture(scope="module")
def lacking(podman):
    podman.start("stopped", "true")
    podman.start("no-python", "rm /usr/bin/python3; exec sleep 600")
    podman.start("no-shell", "rm /usr/bin/sh; exec sleep 600")
    podman("wait", "stopped")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent", "has no container named absent"),
        ("stopped", "The container stopped is not running"),
        ("no-python", "The container has no Python"),
        ("no-shell", "The container has no `sh`"),
    ],
)
def test_each_lack_has_its_own_message(podman, program, lacking, name, message):
    run = condortop(f"{program}://{name}", "--batch", env=podman.environment)
    assert run.returncode == 2 and message in run.stderr, run.stderr


def test_a_docker_engine_that_is_down(podman):
    run = condortop("docker://mini", env=podman.environment | {"DOCKER_HOST": f"unix://{podman.socket}.absent"})
    assert run.returncode == 2 and "docker cannot reach its server" in run.stderr, run.stderr
