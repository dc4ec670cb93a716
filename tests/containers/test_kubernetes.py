"""What the real kubectl says of a real API server is explained."""

import os

import pytest

from condortop.core.sources.opening import Ssh, open_sources
from tests.support import kubernetes
from tests.support.logs import snapshot_of
from tests.support.opensearch import free_port

pytestmark = pytest.mark.kubernetes


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with kubernetes.running(tmp_path_factory.mktemp("kubernetes")) as cluster:
        kubelet = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": free_port()}},
        }
        cluster.create("Node", "node-down", kubelet)
        containers = [{"name": "condor", "image": "none"}]
        cluster.create("Pod", "pending", containers=containers)
        cluster.create("Pod", "finished", {"phase": "Succeeded"}, containers=containers, nodeName="node-down")
        cluster.create("Pod", "cut-off", {"phase": "Running"}, containers=containers, nodeName="node-down")
        cluster.create("Pod", "orphan", {"phase": "Running"}, containers=containers, nodeName="node-gone")
        for user, verb, resource in ("ada", "get", "pods"), ("bob", "get,create", "pods/exec"):
            cluster.kubectl("create", "role", user, "-n", "batch", "--verb", verb, "--resource", resource)
            cluster.kubectl("create", "rolebinding", user, "-n", "batch", "--role", user, "--user", user)
        yield cluster


@pytest.fixture
def error_of(cluster, monkeypatch):
    monkeypatch.setenv("PATH", str(cluster.programs), prepend=os.pathsep)
    monkeypatch.setenv("KUBECACHEDIR", str(cluster.folder))

    def error_of(pod, user="admin", port=None):
        monkeypatch.setenv("KUBECONFIG", cluster.config(user, port))
        (host,) = snapshot_of(open_sources([f"kubectl://{pod}"], Ssh())).hosts
        assert host.status == "failed"
        return host.error

    return error_of


@pytest.mark.parametrize(
    ("pod", "message"),
    [
        ("absent?namespace=batch", "kubectl has no pod named absent; `kubectl get pods -n batch` lists them"),
        ("pending?namespace=bacth", "There is no namespace bacth"),
        ("pending?namespace=batch", "The pod pending is waiting for a node; `kubectl describe pod pending -n batch`"),
        ("finished?namespace=batch", "The pod finished is not running"),
        ("cut-off?namespace=batch&container=other", "The pod cut-off has no container named other"),
        ("cut-off?namespace=batch", "cannot reach the node of the pod cut-off"),
        ("orphan?namespace=batch", "The node of the pod orphan, node-gone, has left the cluster"),
    ],
)
def test_a_pod_that_cannot_be_entered(error_of, pod, message):
    assert message in error_of(pod)


@pytest.mark.parametrize("user", ["ada", "bob", "eve"])
def test_a_user_who_lacks_either_permission_is_told_both(error_of, user):
    assert "ask for `get` on `pods`, and `create` on `pods/exec`" in error_of("cut-off?namespace=batch", user)


def test_the_permissions_that_are_named_are_enough(cluster, error_of):
    for role, verb, resource in ("look", "get", "pods"), ("enter", "create", "pods/exec"):
        cluster.kubectl("create", "role", role, "-n", "batch", "--verb", verb, "--resource", resource)
        cluster.kubectl("create", "rolebinding", role, "-n", "batch", "--role", role, "--user", "kim")
    assert "cannot reach the node" in error_of("cut-off?namespace=batch", "kim")


def test_a_token_that_is_not_accepted(error_of):
    assert "log in again" in error_of("cut-off?namespace=batch", "stranger")


def test_a_server_that_is_down(error_of):
    assert "kubectl cannot reach its server" in error_of("cut-off?namespace=batch", port=free_port())
