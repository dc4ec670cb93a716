"""A folder on a log host, behind a real sshd, against the same folder read here."""

import gzip
import io
import lzma
import os
import queue
import sys
import tarfile
import time

import pytest

from condortop.core.export.document import document
from condortop.core.session import Session
from condortop.core.sources.demo import RECORDING
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.saved.helpers import LOGS, SHADOW
from tests.saved.test_kept import prefixed
from tests.support.command import condortop
from tests.support.logs import write
from tests.support.sshd import Sshd, available

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not available(), reason="no sshd")]


@pytest.fixture
def server(tmp_path):
    python = os.environ.get("CONDORTOP_TEST_PYTHON36", sys.executable)
    with Sshd(tmp_path, PATH=f"{os.path.dirname(python)}:/usr/bin:/bin") as running:
        yield running


@pytest.fixture
def sessions(server):
    made = []

    def make(source, follow=False):
        ssh = Ssh(server.config)
        made.append(Session(open_sources([str(source)], ssh, follow), ssh, follow))
        return made[-1]

    yield make
    for session in made:
        session.close()


def archive_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


HALF = SHADOW.index("\n") + 1
FOLDERS = {
    "plain": LOGS,
    "deep": {name.replace("/", "/var/log/condor/"): text for name, text in LOGS.items()},
    "from rsyslog": {name: prefixed("rsyslog", name, text) for name, text in LOGS.items()},
    "rotated": LOGS | {"ap1/ShadowLog.1.gz": gzip.compress(SHADOW[:HALF].encode()), "ap1/ShadowLog": SHADOW[HALF:]},
    "untidy": {
        "ap1/ticket.txt": "It says\n\n" + "".join(f"> {line}" for line in SHADOW.splitlines(True)),
        "ep1/StartLog": LOGS["ep1/StartLog"],
        "ep1/old.tgz": archive_of({"StarterLog.slot1": LOGS["ep1/StarterLog.slot1"]}),
        "ep1/MasterLog": SHADOW.encode("utf-16"),
        "ep2/StartLog.zst": b"\x28\xb5\x2f\xfd" + bytes(20),
        "README": "Logs of all hosts.\n",
    },
}


@pytest.mark.parametrize("form", FOLDERS)
def test_it_gives_the_answer_of_the_folder_read_here(tmp_path, server, sessions, form):
    write(tmp_path / "logs", FOLDERS[form])
    here, there = (sessions(f"{host}{tmp_path}/logs").read(scope_of("1.0")) for host in ("", "box:"))
    assert there.findings[0].kind == "preempted" and document(there) == document(here)
    assert server.logins() == 1


@pytest.mark.parametrize("scope", [{}, {"job": "ap1#18.0"}, {"job": "ap1#15"}, {"slot": "slot1@ep3"}], ids=str)
def test_each_view_of_a_real_pool_is_the_same(tmp_path, sessions, scope):
    with tarfile.open(RECORDING) as archive:
        write(
            tmp_path / "logs", {each.name: archive.extractfile(each).read() for each in archive if "Log" in each.name}
        )
    here, there = (sessions(f"{host}{tmp_path}/logs").read(scope_of(**scope)) for host in ("", "box:"))
    assert there.jobs and document(there) == document(here)


def test_a_search_brings_little_of_a_large_log(tmp_path, sessions):
    padding = "".join(f"03/04/25 09:00:00 ({n}.1) (9): File transfer completed.\n" for n in range(9, 99_999))
    write(tmp_path / "logs", LOGS | {"ap1/ShadowLog": padding + SHADOW})
    kept = {}
    snapshot = sessions(f"box:{tmp_path}/logs").read(scope_of("1.0"), prepare=lambda view: setattr(view, "kept", kept))
    assert snapshot.findings[0].kind == "preempted" and sum(map(len, kept.values())) < 2000


@pytest.mark.parametrize("is_there", [True, False])
def test_it_is_followed_across_a_lost_connection_into_a_new_folder(tmp_path, server, sessions, monkeypatch, is_there):
    monkeypatch.setattr("condortop.core.sources.new_hosts._LOOKS_AGAIN", 0.1)

    def until(condition):
        deadline = time.monotonic() + 60
        while not condition(snapshot := snapshots.get(timeout=deadline - time.monotonic())):
            pass
        return snapshot

    write(tmp_path / "logs", {"ap1/ShadowLog": SHADOW[:HALF]})
    if is_there:
        (tmp_path / "logs/ep1").mkdir()
    session, snapshots = sessions(f"box:{tmp_path}/logs", follow=True), queue.Queue()
    session.open(scope_of("1.0"), snapshots.put)
    session.start()
    until(lambda snapshot: snapshot.ready)
    server.stop()
    until(lambda snapshot: {host.status for host in snapshot.sources} == {"lost"})
    write(tmp_path / "logs", LOGS)
    server.start()
    due = sum(len(text.splitlines()) for text in LOGS.values())
    last = until(lambda snapshot: snapshot.stories and len(snapshot.stories[0].lines) >= due)
    assert len(last.stories[0].lines) == due and [host.name for host in last.sources] == ["ap1", "ep1"]


def test_its_own_logs_stay_those_of_a_live_host(tmp_path, sessions):
    write(tmp_path / "logs", {name.removeprefix("ap1/"): text for name, text in LOGS.items()})
    snapshot = sessions(f"box:{tmp_path}/logs").read(scope_of())
    assert [(host.name, host.live) for host in snapshot.sources] == [("box", True), ("ep1", False)]


def test_a_live_host_reads_logrotates_files_and_names_what_it_cannot(tmp_path, sessions):
    starter = LOGS["ep1/StarterLog.slot1"].splitlines(True)
    rotated = {
        "StarterLog.slot1-20250303.xz": lzma.compress("".join(starter[:4]).encode()),
        "StarterLog.slot1-20250304.gz": gzip.compress("".join(starter[4:8]).encode()),
        "StarterLog.slot1": "\0" * 5000 + "".join(starter[8:]),
        "StartLog.1.zst": b"\x28\xb5\x2f\xfd" + bytes(20),
    }
    write(tmp_path / "logs", rotated | {"StartLog": LOGS["ep1/StartLog"]})
    snapshot = sessions(f"box:{tmp_path}/logs").read(scope_of("1.0"))
    (host,) = snapshot.sources
    assert host.live and "StartLog.1.zst is packed with zstd" in host.error
    assert [line.text + "\n" for line in snapshot.stories[0].lines if line.log == "StarterLog"] == starter


def test_check_has_each_host_and_what_is_skipped(tmp_path, server):
    write(tmp_path / "logs", FOLDERS["untidy"])
    run = condortop("-F", server.config, f"box:{tmp_path}/logs", "--check")
    assert run.returncode == 3 and [line for line in run.stdout.splitlines() if line[0] != " "] == ["ap1", "ep1", "ep2"]
    assert "to a log host" in run.stdout and "FIX  skipped: ep1/MasterLog is UTF-16" in run.stdout


def test_a_folder_without_logs_says_so(tmp_path, server):
    write(tmp_path / "logs", {"ap1/README": "Nothing yet.\n"})
    run = condortop("-F", server.config, f"box:{tmp_path}/logs", "--json")
    assert run.returncode == 2 and f"box: {tmp_path}/logs has no HTCondor log line" in run.stderr
