"""Container sources without a container. kubectl is a script here, which runs the command on this machine."""

import sys

import pytest

from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.sources.typed import read_host_list
from condortop.parsers.errors import UsageError
from tests.support.logs import snapshot_of, write
from tests.support.runs import Logs

KUBECTL = """#!/bin/sh
echo "$@" > "$0.arguments"
while [ "$1" != -- ]; do shift; done
shift
exec "$@"
"""


@pytest.fixture
def kubectl(tmp_path, monkeypatch):
    script = tmp_path / "bin" / "kubectl"
    write(tmp_path, {"bin/kubectl": KUBECTL})
    script.chmod(0o755)
    (script.parent / "sh").symlink_to("/bin/sh")
    (script.parent / "python3").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(script.parent))
    return script


def test_a_pod_is_read_through_kubectl_exec(kubectl, tmp_path):
    logs = Logs()
    logs.run("1.0", 0, 5, code=3, ap="pod-1", ep="pod-1")
    write(tmp_path, logs.files)
    url = f"kubectl://pod-1{tmp_path}/pod-1?namespace=batch&container=condor"
    snapshot = snapshot_of(open_sources([url], Ssh()), "1.0")
    assert [(a.host, a.job_pid, a.exit_code) for a in snapshot.jobs[0].attempts] == [("pod-1", 701, 3)]
    assert kubectl.with_suffix(".arguments").read_text().startswith("exec -i -n batch -c condor pod-1 -- sh -c ")


@pytest.mark.parametrize(
    ("complaint", "message"),
    [
        ('Error from server (NotFound): pods "pod-1" not found', "no pod named pod-1; `kubectl get pods -n batch`"),
        ("error: cannot exec into a container in a completed pod; current phase is Failed", "is not running"),
        ('error: unable to upgrade connection: container not found ("condor")', "container condor of the pod pod-1 is"),
        ("Error from server (BadRequest): container condor is not valid for pod pod-1", "no container named condor"),
        ('Error from server (Forbidden): pods "pod-1" is forbidden: User "ada" cannot create', "You may not use"),
        ("The connection to the server 192.0.2.1:6443 was refused", "kubectl cannot reach its server"),
        ("error: something \x1b[31mnew", "did not start Python 3.6 or later there (error: something [31mnew)"),
    ],
)
def test_what_kubectl_complains_of_is_explained(kubectl, complaint, message):
    kubectl.write_text(f"#!/bin/sh\necho '{complaint}' >&2\nexit 1\n")
    (host,) = snapshot_of(open_sources(["kubectl://pod-1?namespace=batch&container=condor"], Ssh())).hosts
    assert host.status == "failed" and message in host.error


def test_a_missing_program_is_named(kubectl):
    (host,) = snapshot_of(open_sources(["podman://mini"], Ssh())).hosts
    assert host.error.startswith("There is no podman program")


@pytest.mark.parametrize(
    "url",
    [
        "podman://",
        "podman://--privileged",
        "docker://a;b",
        "docker://mini?namespace=batch",
        "kubectl://pod?namespace=",
        "kubectl://pod?namespace=-A",
        "kubectl://pod?container=a&container=b",
        "kubectl://pod?context=other",
    ],
)
def test_only_plain_names_and_known_options_are_taken(url):
    with pytest.raises(UsageError, match=r"; write \w+://"):
        open_sources([url], Ssh())


def test_ranges_host_lists_and_shared_names(tmp_path):
    write(tmp_path, {"hosts": "podman://ep[1-2]\nkubectl://ap?namespace=a\nkubectl://ap?namespace=b\nep1\n"})
    names = [source.host.name for source in open_sources(read_host_list(str(tmp_path / "hosts")), Ssh())]
    assert names == ["podman://ep1", "ep2", "ap", "kubectl://ap?namespace=b", "ep1"]
