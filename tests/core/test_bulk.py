"""A report on the pool is the same whether workers or this process work it out."""

import gzip
import multiprocessing
import os
import signal
import subprocess
import sys
import tarfile
from dataclasses import fields
from pathlib import Path

import psutil
import pytest

from benchmarks.logs import MB, THREE_HOSTS, Pool
from condortop.core.bulk import reading
from condortop.core.bulk.shelved import ShelvedJob
from condortop.core.bulk.workers import in_workers
from condortop.core.correlate.job import Attempt
from condortop.core.evidence.span import Span
from condortop.core.export.document import document
from condortop.core.export.report import report
from condortop.core.sources.demo import RECORDING
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views import pool
from condortop.parsers.record import Record
from condortop.parsers.user_input.filters import parse_filter
from tests.correlate.test_autumn import CHANGES, busy_night, due, timing
from tests.support.command import COMMAND
from tests.support.logs import snapshot_of, write
from tests.support.runs import Logs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are used on Linux only")
RECORDINGS = Path(__file__).parent.parent / "recordings"


@pytest.fixture
def both_ways(monkeypatch):
    def read(path, **options):
        monkeypatch.setattr(pool, "WORTH_WORKERS", 1 << 50)
        alone = snapshot_of(open_sources([str(path)], Ssh()), **options)
        monkeypatch.setattr(pool, "WORTH_WORKERS", 0)
        shared = snapshot_of(open_sources([str(path)], Ssh()), **options)
        assert not any(isinstance(job, ShelvedJob) for job in alone.jobs)
        assert any(isinstance(job, ShelvedJob) for job in shared.jobs)
        return alone, shared

    return read


@pytest.fixture(scope="module")
def rounds(tmp_path_factory):
    return Pool(tmp_path_factory.mktemp("rounds"), THREE_HOSTS).fill(3 * MB)


def assert_same(alone, shared):
    assert document(shared) == document(alone)
    assert list(report(shared)) == list(report(alone))


def test_the_demo_s_hosts_with_their_zones_and_processes(both_ways):
    assert_same(*both_ways(RECORDING))


@pytest.mark.parametrize("name", ["23", "25-debug"])
def test_real_daemons(both_ways, tmp_path, name):
    with tarfile.open(RECORDINGS / f"{name}.tar.xz") as archive:
        write(tmp_path, {member.name: archive.extractfile(member).read() for member in archive})
    assert_same(*both_ways(tmp_path / "logs"))


def test_a_slot_keeps_the_job_after_which_it_went_idle(both_ways, tmp_path):
    logs = Logs()
    logs.claim(0)
    logs.run("1.0", 0, until=50)
    logs.say("ep1/StartLog", 900, "slot2: Changing state: Owner -> Unclaimed")
    write(tmp_path, logs.files)
    alone, shared = both_ways(tmp_path)
    assert "the last job ended" in shared.findings[0].summary
    assert_same(alone, shared)


def test_a_host_whose_clock_alone_moves_to_summer_time(both_ways, tmp_path):
    logs = Logs(ep1=-5 * 3600)
    for number in range(12):
        if number == 7:
            logs.offsets["ep1"] += 3600
        logs.run(f"{number + 1}.0", number * 9000, number * 9000 + 50, shadow=400 + number, starter=700 + 2 * number)
    write(tmp_path, logs.files)
    alone, shared = both_ways(tmp_path)
    assert [run.starter_pid for job in shared.jobs for run in job.attempts] == list(range(700, 724, 2))
    assert_same(alone, shared)


def test_the_hour_that_one_host_repeats(both_ways, tmp_path):
    runs = [(-1810, 1190), (1250, 3250)]
    write(tmp_path, busy_night(CHANGES["America/Chicago"], runs, ap1="UTC", ep1="America/Chicago"))
    alone, shared = both_ways(tmp_path)
    assert timing(shared) == due(runs)
    assert_same(alone, shared)


def test_a_window_and_a_filter(both_ways, rounds):
    alone, shared = both_ways(rounds.folder, since=rounds.began + 700, terms=parse_filter("exit:!0"))
    assert_same(alone, shared)


def test_a_report_leaves_most_jobs_on_the_shelf(both_ways, rounds, monkeypatch):
    monkeypatch.setattr(reading, "_SPANS_AT_ONCE", 10)  # so that spans are packed while their logs are read
    alone, shared = both_ways(rounds.folder)
    assert_same(alone, shared)
    at_hand = [job for job in shared.jobs if "spans" in vars(job)]
    assert len(at_hand) < len(shared.jobs) / 10


def plain(value):
    if isinstance(value, Record):
        return value.origin.path, value.shape, *(getattr(value, field.name) for field in fields(Record)[1:])
    if isinstance(value, Span | Attempt):
        names = [field.name for field in fields(value) if field.name not in ("origin", "_process")]
        return {name: plain(getattr(value, name)) for name in names}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value


def test_a_job_from_the_shelf_has_all_that_any_job_has(both_ways, rounds):
    alone, shared = both_ways(rounds.folder)
    for ours, theirs in zip(shared.jobs, alone.jobs, strict=True):
        assert plain([ours.attempts, ours.spans]) == plain([theirs.attempts, theirs.spans])


def test_a_line_is_one_record_wherever_it_is_met(both_ways, rounds):
    _, shared = both_ways(rounds.folder)
    evidence = {record for finding in shared.findings for record in finding.evidence}
    marks = {record for job in shared.jobs for run in job.attempts for span in run.spans for record in span.marks}
    assert evidence & marks
    assert len({(record.origin, record.position) for record in evidence | marks}) == len(evidence | marks)


def test_a_packed_log_that_was_cut_short_is_still_reported(both_ways, rounds, tmp_path):
    files = {str(path.relative_to(rounds.folder)): path.read_bytes() for path in rounds.paths()}
    whole = files.pop("ap1/ShadowLog")
    # Two gzip files joined state only the second's size, so the truth shows only while a worker reads.
    middle = whole.index(b"\n", len(whole) // 2) + 1
    files["ap1/ShadowLog.1.gz"] = gzip.compress(whole[:middle])[:-3000] + gzip.compress(whole[middle:])
    write(tmp_path, files)
    alone, shared = both_ways(tmp_path)
    assert "ShadowLog.1.gz is damaged" in document(shared)["sources"][0]["error"]
    assert_same(alone, shared)


def test_a_worker_s_error_is_not_taken_for_an_answer(capfd):
    with pytest.raises(RuntimeError, match="a worker process ended with status 1"):
        list(in_workers(lambda number: 1 / number, [2, 1, 0, 4]))
    assert "ZeroDivisionError" in capfd.readouterr().err
    assert not multiprocessing.active_children()


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    return Pool(tmp_path_factory.mktemp("large"), THREE_HOSTS).fill(60 * MB).folder


@pytest.fixture
def at_work(large):
    """The command, once it has workers."""
    with psutil.Popen([COMMAND, large, "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as command:
        while not (workers := command.children()):
            assert command.poll() is None
        yield command, workers
        if command.poll() is None:
            command.kill()


@pytest.mark.slow
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_workers_end_with_the_command(at_work, number, status):
    command, _ = at_work
    command.send_signal(number)
    # Its pipes close only once no worker holds them.
    assert command.communicate(timeout=60) == ("", "")
    assert command.returncode == status


@pytest.mark.slow
def test_a_worker_that_is_killed_gives_an_error_and_no_answer(at_work):
    command, workers = at_work
    os.kill(workers[0].pid, signal.SIGKILL)
    answer, errors = command.communicate(timeout=60)
    assert (command.returncode, answer) == (70, "")
    assert "a worker process was killed, perhaps for lack of memory" in errors
