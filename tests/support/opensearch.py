"""A real OpenSearch on loopback, and the rsyslog of docs/rsyslog-condor.conf to load it.

    python -m tests.support.opensearch COMMAND ...

starts a server, runs the command, and stops the server. Its port is in CONDORTOP_TEST_OPENSEARCH, and replaces {port}
in the command. With `--ship RECORDING` first, that recording's hosts are shipped to the index `recording` beforehand.
OPENSEARCH_PREFIX names a conda environment that holds OpenSearch.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

VARIABLE = "CONDORTOP_TEST_OPENSEARCH"
SHIPPER_CONFIG = Path(__file__).parents[2] / "docs" / "rsyslog-condor.conf"
FIELDS = {
    "@timestamp": {"type": "date"},
    "host.name": {"type": "keyword"},
    "log.file.path": {"type": "keyword"},
    "log.offset": {"type": "long"},
    "message": {"type": "text"},
}
_RECORD_START = re.compile(rb"(?m)^(?:\d\d/\d\d/\d\d |\d{3} \()")
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition, what, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.5)


class Server:
    def __init__(self, port):
        self.port = port

    def call(self, method, path, body=None):
        """A list is sent as one JSON object a line."""
        lines = [] if body is None else body if isinstance(body, list) else [body]
        data = "".join(json.dumps(line) + "\n" for line in lines).encode() or None
        url, headers = f"http://127.0.0.1:{self.port}/{path}", {"Content-Type": "application/json"}
        with _DIRECT.open(urllib.request.Request(url, data, headers, method=method)) as reply:
            return json.load(reply)

    def answers(self):
        with suppress(OSError):
            return self.call("GET", "_cluster/health?wait_for_status=yellow")
        return None

    def create(self, index, fields=FIELDS):
        """Two shards, so that an answer has to be merged."""
        settings = {"number_of_shards": 2, "number_of_replicas": 0}
        self.call("PUT", index, {"settings": settings, "mappings": {"properties": fields}})

    def add(self, index, documents):
        reply = self.call(
            "POST", f"{index}/_bulk?refresh", [line for one in documents for line in ({"index": {}}, one)]
        )
        assert not reply["errors"], reply["items"][0]

    def count(self, index):
        self.call("POST", f"{index}/_refresh")
        return self.call("GET", f"{index}/_count")["count"]

    def source(self, index, port=None):
        return f"opensearch+http://127.0.0.1:{port or self.port}/{index}"


def available():
    return bool(os.environ.get(VARIABLE)) or os.path.isdir(os.environ.get("OPENSEARCH_PREFIX", ""))


@contextmanager
def running():
    """The server that the environment names, or else a new one."""
    if os.environ.get(VARIABLE):
        yield Server(int(os.environ[VARIABLE]))
        return
    prefix = Path(os.environ["OPENSEARCH_PREFIX"]).resolve()
    server = Server(free_port())
    with tempfile.TemporaryDirectory(prefix="condortop-opensearch-") as folder:
        process = _start(prefix, Path(folder), server.port)
        try:
            wait_for(lambda: process.poll() is not None or server.answers(), "OpenSearch to start")
            if process.poll() is not None:
                raise RuntimeError(Path(folder, "output").read_text()[-3000:])
            yield server
        finally:
            process.kill()
            process.wait()


def _start(prefix, folder, port):
    home = prefix / "libexec" / "opensearch"
    (home / "plugins").mkdir(exist_ok=True)
    config = shutil.copytree(home / "config", folder / "config")
    options = (config / "jvm.options").read_text().splitlines(keepends=True)
    (config / "jvm.options").write_text("".join(o for o in options if not re.search("Xlog|-Xm|HeapDump|ErrorFile", o)))
    settings = {
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "discovery.type": "single-node",
        "path.data": folder / "data",
        "path.logs": folder / "logs",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
        # Otherwise garbage that is not yet collected counts too, and a bulk load into this small heap can get a 429.
        "indices.breaker.total.use_real_memory": "false",
    }
    (config / "opensearch.yml").write_text("".join(f"{name}: {value}\n" for name, value in settings.items()))
    environment = {
        "PATH": "/usr/bin:/bin",
        "OPENSEARCH_JAVA_HOME": str(prefix / "lib" / "jvm"),
        "OPENSEARCH_PATH_CONF": str(config),
        "OPENSEARCH_TMPDIR": str(folder),
        "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UseG1GC",
    }
    user = None
    if os.getuid() == 0:  # OpenSearch refuses to run as root
        user = "nobody"
        subprocess.run(["chown", "-R", user, folder], check=True)
    with open(folder / "output", "w") as output:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        return subprocess.Popen([home / "bin" / "opensearch"], env=environment, user=user, cwd=folder, **pipes)


@contextmanager
def shipping(server, index, hosts):
    """Runs an rsyslog for each host, given as (full name, folder of logs, zone as in `TZ`), until all is indexed."""
    server.create(index)
    due = sum(len(_RECORD_START.findall(log.read_bytes())) for _, logs, _ in hosts for log in logs.glob("*Log*"))
    with tempfile.TemporaryDirectory() as scratch:
        shippers = [_ship(Path(scratch, name), logs, zone, server.port, index) for name, logs, zone in hosts]
        try:
            wait_for(lambda: server.count(index) >= due, f"rsyslog to ship {due} records")
            yield
        finally:
            for shipper in shippers:
                shipper.kill()
                shipper.wait()


def _ship(state, logs, zone, port, index):
    config = SHIPPER_CONFIG.read_text()
    site = {
        "search.example.org": "127.0.0.1",
        "9200": port,
        "condor-logs": index,
        "/var/log/condor": logs.resolve(),
        "global(": f'global(localHostname="{state.name}" workDirectory="{state}" ',
    }
    for example, own in site.items():
        config = config.replace(example, str(own))
    state.mkdir()
    (state / "rsyslog.conf").write_text(config)
    command = ["rsyslogd", "-n", "-f", state / "rsyslog.conf", "-i", state / "pid"]
    return subprocess.Popen(command, env={"TZ": zone, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"})


def recorded_hosts(recording):
    """Each host of a recording of the test pool, in the zone that it had then."""
    hosts = []
    for path in sorted(Path(recording).glob("*/host.json")):
        about = json.loads(path.read_text())
        west = about["utc_offset"].translate(str.maketrans("+-", "-+"))
        hosts.append((about["hostname"], path.parent, f"POOL{west}"))
    return hosts


def main(arguments):
    with running() as server:
        if arguments[0] == "--ship":
            with shipping(server, "recording", recorded_hosts(arguments[1])):
                arguments = arguments[2:]
        command = [word.replace("{port}", str(server.port)) for word in arguments]
        return subprocess.run(command, env={**os.environ, VARIABLE: str(server.port)}).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
