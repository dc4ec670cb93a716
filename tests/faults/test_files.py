"""What happens to a log's files. The transport plays no part, but who reads them does."""

import os
import threading
import time

import pytest

from condortop.core.host import Host
from condortop.core.sources.source import local_source
from condortop.parsers.logs.splitter import CUT_MARK
from condortop.parsers.stamps import DAY, HOUR
from condortop.remote.probe.disk import Disk
from condortop.remote.probe.follow import Progress
from condortop.remote.probe.log import Log
from condortop.remote.probe.saved import Saved
from tests.faults.rig import NumberedLog
from tests.parsers.helpers import utc
from tests.ssh.helpers import eventually
from tests.support.logs import snapshot_of

READERS = ["local", "paramiko", "paramiko+sftp"]


@pytest.fixture(autouse=True)
def quick_sftp(monkeypatch):
    monkeypatch.setattr("condortop.remote.links.sftp._POLL", 0.1)


@pytest.mark.parametrize("way", READERS)
@pytest.mark.parametrize("how", ["rotate", "copy_and_truncate"])
def test_rotation(watching, way, how):
    _, watch = watching(way)
    for _ in range(3):
        watch.log.write()
        getattr(watch.log, how)()
        watch.log.write()
        assert watch.catch_up() == watch.log.all


@pytest.mark.parametrize("way", READERS[1:])
def test_several_rotations_between_two_polls(watching, way):
    machine, watch = watching(way)
    with machine.paused():
        for _ in range(4):
            watch.log.write()
            watch.log.rotate(keep_all=True)
        watch.log.write()
    assert watch.catch_up() == watch.log.all


@pytest.mark.parametrize("way", READERS[1:])
def test_lines_rotated_away_between_two_polls_leave_a_gap_with_its_span(watching, way):
    machine, watch = watching(way)
    with machine.paused():
        for _ in range(3):
            watch.log.ahead += 60
            watch.log.write()
            watch.log.rotate()
        watch.log.write()
    assert watch.catch_up() == [*range(20), "gap", *range(60, 100)]
    before, gap, after = watch.lines[19:22]
    for line in before, after:
        assert time.strftime("%H:%M:%S", time.localtime(line.time)) in gap.text


@pytest.mark.parametrize("way", READERS)
def test_deletion(watching, way):
    _, watch = watching(way)
    watch.log.path.unlink()
    watch.log.write()
    assert watch.catch_up() == [*range(20), "gap", *range(20, 40)]


def test_a_deleted_log_that_never_comes_back_is_not_a_quiet_one(watching):
    _, watch = watching("local")
    watch.log.path.unlink()
    assert eventually(lambda: "StartLog" in (watch.host.error or ""))
    watch.log.write()
    watch.catch_up()
    assert eventually(lambda: not watch.host.error)


def test_truncation_at_start_up(watching):
    machine, watch = watching("paramiko")
    with machine.paused():
        os.truncate(watch.log.path, 0)
        watch.log.write(50)
    assert watch.catch_up() == [*range(20), "gap", *range(20, 70)]


def test_lines_read_but_missing_from_the_copy_do_not_bring_the_copy_again(watching):
    machine, watch = watching("paramiko")
    watch.log.write(100)
    copy = watch.log.path.read_bytes()
    watch.log.write()
    watch.catch_up()
    with machine.paused():
        watch.log.append(copy, ".1")
        os.truncate(watch.log.path, 0)
        watch.log.write()
    assert watch.catch_up() == watch.log.all


def test_a_daemon_goes_on_writing_to_a_file_renamed_under_it(watching):
    _, watch = watching("local")
    watch.log.rotate()
    watch.log.write()
    watch.catch_up()
    watch.log.append(watch.log.lines(5), ".old")
    assert sorted(watch.catch_up()) == watch.log.all


def test_a_folder_that_is_away_for_a_while(watching):
    _, watch = watching("local")
    folder = watch.log.path.parent
    away = folder.rename(folder.with_name("away"))
    assert eventually(lambda: str(folder) in (watch.host.error or ""))
    away.rename(folder)
    watch.log.write()
    assert watch.catch_up() == watch.log.all
    assert eventually(lambda: not watch.host.error)


@pytest.mark.parametrize("way", READERS)
def test_a_half_written_line_is_shown_once_whole(watching, way):
    _, watch = watching(way)
    data = watch.log.lines(2)
    watch.log.append(data[:-9])
    assert eventually(lambda: watch.seen == watch.log.all[:-1])
    watch.log.append(data[-9:])
    assert watch.catch_up() == watch.log.all


@pytest.mark.parametrize("way", ["paramiko", "ssh"])
@pytest.mark.slow
def test_a_10_mb_line_and_nul_bytes(watching, way):
    _, watch = watching(way)
    watch.log.append(watch.log.lines(1)[:-1] + b"x" * 10_000_000 + b"\n")
    watch.log.write(5)
    watch.log.append(bytes(1_000_000))
    watch.log.write(5)
    seen = watch.catch_up()
    assert seen.pop(20).endswith(CUT_MARK)
    assert seen == [n for n in watch.log.all if n != 20]


def test_the_repeated_hour_in_a_log_too_quiet_to_step_back(watching):
    _, watch = watching("paramiko", TZ="CST6CDT,M3.2.0,M11.1.0")
    november = utc(f"{time.gmtime().tm_year - 1}-11-01")
    sunday = november + (6 - time.gmtime(november).tm_wday) * DAY
    date, instants = time.strftime("%m/%d/%y", time.gmtime(sunday)), [sunday + 6.25 * HOUR, sunday + 7.75 * HOUR]
    for stamp, instant in zip(["01:15:00", "01:45:00"], instants, strict=True):
        line = f"{date} {stamp}".encode() + watch.log.lines(1)[17:]
        newer = watch.log.path.with_name("newer")  # so that the line and the file's time come together
        newer.write_bytes(watch.log.path.read_bytes() + line)
        os.utime(newer, (instant, instant))
        newer.rename(watch.log.path)
        watch.catch_up()
    assert [line.time for line in watch.lines[-2:]] == instants


@pytest.mark.parametrize("step", [-7200, -5, 7200])
def test_a_clock_that_steps_keeps_the_order_of_the_file(watching, step):
    _, watch = watching("paramiko")
    for ahead in step, 0:
        watch.log.ahead = ahead
        watch.log.write()
        assert watch.catch_up() == watch.log.all


def test_lines_added_to_a_rotated_file_while_disconnected(watching):
    machine, watch = watching("paramiko")
    watch.log.rotate()
    watch.log.write()
    watch.catch_up()
    machine.sshd.stop()
    assert watch.reaches("lost")
    watch.log.append(watch.log.lines(5), ".old")
    machine.sshd.start()
    assert sorted(watch.catch_up()) == watch.log.all


@pytest.mark.parametrize(("copied", "has_gap"), [(6000, False), (5000, True)])
def test_unread_lines_that_the_copy_lacks_leave_a_gap(tmp_path, copied, has_gap):
    written, disk = NumberedLog(tmp_path / "StartLog"), Disk()
    written.write(6000)
    log = Log(disk, str(tmp_path), "StartLog")
    log.update(disk.scan(str(tmp_path)))
    progress = Progress(log, 0, live=True)
    progress.next_frame()
    written.append(b"".join(written.path.read_bytes().splitlines(keepends=True)[:copied]), ".1")
    os.truncate(written.path, 0)
    written.write()
    log.update(disk.scan(str(tmp_path)))
    assert [header["type"] for header, _ in iter(progress.next_frame, None)].count("gap") == has_gap


@pytest.mark.slow
def test_a_hung_file_system_under_this_machine_s_logs(watching, monkeypatch):
    monkeypatch.setattr("condortop.remote.probe.scheduler.BEAT", 0.1)
    monkeypatch.setattr("condortop.core.sources.probe_client._STALLED", 0.3)
    monkeypatch.setattr("condortop.remote.links.link._PATIENCE", 0.5)
    _, watch = watching("local")
    folder, listdir, answers = str(watch.log.path.parent), os.listdir, threading.Event()
    monkeypatch.setattr(os, "listdir", lambda path: (path != folder or answers.wait(30)) and listdir(path))
    assert eventually(lambda: "may be hung" in (watch.host.error or ""))
    site = Saved()
    site.folders.append(folder)
    assert "may be hung" in snapshot_of([local_source(Host("ep1"), site)]).hosts[0].error
    watch.log.write()
    answers.set()
    assert watch.catch_up() == watch.log.all
    assert eventually(lambda: not watch.host.error)
