"""A real Kubernetes API server on loopback, with no kubelet. KUBERNETES_PREFIX names its conda environment."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.opensearch import free_port, wait_for

USERS = "admin", "ada", "bob", "eve", "kim"
"""Only the first has any right from the start."""


class Cluster:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.programs = Path(os.environ["KUBERNETES_PREFIX"], "bin")
        self.tokens = {user: secrets.token_hex() for user in USERS}

    def config(self, user, port=None):
        """The path of a kubeconfig. The server does not know the token of a user who is not in `USERS`."""
        server = {"server": f"https://127.0.0.1:{port or self.port}"}
        server["certificate-authority"] = str(self.folder / "apiserver.crt")
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": user, "user": {"token": self.tokens.get(user, "expired")}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": user}}],
            "current-context": "test",
        }
        path = self.folder / f"{user}-{port}.json"
        path.write_text(json.dumps(config))
        return str(path)

    def kubectl(self, *words, given=None, check=True):
        command = [self.programs / "kubectl", "--kubeconfig", self.config("admin"), "--cache-dir", self.folder, *words]
        done = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return done.stdout

    def create(self, kind, name, status=None, **spec):
        described = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        self.kubectl("create", "-n", "batch", "-f", "-", given=described)
        if status:
            patch = json.dumps({"status": status})
            self.kubectl("patch", "-n", "batch", kind, name, "--subresource=status", "--type=merge", "-p", patch)


@contextmanager
def running(folder):
    cluster, store, peers = Cluster(folder), f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}"
    rows = (f"{token},{user},{user}{',system:masters' * (user == 'admin')}\n" for user, token in cluster.tokens.items())
    (folder / "tokens").write_text("".join(rows))
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "key").write_bytes(rsa.generate_private_key(65537, 2048).private_bytes(*form))
    etcd = {
        "data-dir": "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peers,
        "initial-advertise-peer-urls": peers,
        "initial-cluster": f"default={peers}",
    }
    server = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",  # the usual one refuses a loopback address
        "secure-port": cluster.port,
        "cert-dir": ".",
        "token-auth-file": "tokens",
        "authorization-mode": "RBAC",
        "service-cluster-ip-range": "192.0.2.0/24",
        "service-account-issuer": "test",
        "service-account-key-file": "key",
        "service-account-signing-key-file": "key",
        "disable-admission-plugins": "ServiceAccount",  # no controller runs that would make the accounts
    }
    with ExitStack() as stack:
        output, processes = stack.enter_context(open(folder / "output", "w")), []
        for name, options in ("etcd", etcd), ("kube-apiserver", server):
            command = [cluster.programs / name, *(f"--{key}={value}" for key, value in options.items())]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env={}, stdout=output, stderr=output))
            stack.callback(process.kill)
            processes.append(process)

        def is_ready():
            assert all(each.poll() is None for each in processes), (folder / "output").read_text()[-3000:]
            return cluster.kubectl("get", "--raw", "/readyz", check=False) == "ok"

        wait_for(is_ready, "the API server to start")
        cluster.kubectl("create", "namespace", "batch")
        yield cluster
