"""Logs as people keep them: rotated by logrotate, behind other programs' prefixes, or not readable at all."""

import bz2
import gzip
import lzma
import os
import random
import re

import pytest

from condortop.core.export.report import report
from condortop.remote.probe import contents
from condortop.remote.probe.disk import Disk
from condortop.remote.probe.log import Log
from condortop.remote.probe.rotation import family, oldest_first
from tests.saved.helpers import LOGS, SHADOW, STORY, opened, story
from tests.support.logs import read, write

PREFIXES = {
    "cat -n": "{n:6}\t",
    "less -N": "{n:7} ",
    "pdsh": "{host}: ",
    "kubectl": "2025-03-04T10:00:00.123456789Z ",
    "kubectl --prefix": "[pod/{host}/condor] 2025-03-04T10:00:00.123456789Z ",
    "docker compose": "{host}  | ",
    "docker compose in colour": "\x1b[36m{host}  |\x1b[0m 2025-03-04T10:00:00.123456789Z ",
    "journalctl": "Mar 04 10:00:00 {host} condor_master[812]: ",
    "journalctl -o short-iso": "2025-03-04T10:00:00+0100 {host} condor_master[812]: ",
    "rsyslog": "Mar  4 10:00:00 {host} condor: ",
    "rsyslog's file format": "2025-03-04T10:00:00.123456+01:00 {host} condor ",
    "RFC 5424": "<30>1 2025-03-04T10:00:00Z {host} condor 812 - - ",
    "pdsh of cat -n": "{host}: {n:6}\t",
}


def prefixed(form, name, text):
    lines = enumerate(text.splitlines(True), 1)
    return "".join(PREFIXES[form].format(n=n, host=name.partition("/")[0]) + line for n, line in lines)


@pytest.mark.parametrize("form", PREFIXES)
def test_prefixed_lines_read_as_the_clean_log_does(tmp_path, form):
    write(tmp_path / "logs", {name: prefixed(form, name, text) for name, text in LOGS.items()})
    write(tmp_path, {"all.txt": "".join(prefixed(form, name, text) for name, text in LOGS.items())})
    assert story(tmp_path / "logs") == STORY
    assert story(tmp_path / "all.txt") == STORY


def test_a_prefix_that_names_hosts_keeps_them_apart(tmp_path):
    write(tmp_path, {"all.txt": "".join(prefixed("pdsh", name, text) for name, text in LOGS.items())})
    assert [host.name for host in opened(tmp_path / "all.txt").hosts] == ["ap1", "ep1"]


def test_the_journals_own_remarks_are_left_out(tmp_path):
    remarks = "-- Boot 0a1b --\nMar 04 10:00:00 ap1 systemd[1]: Started condor.service.\n"
    write(tmp_path, {name: remarks + prefixed("journalctl", name, text) + remarks for name, text in LOGS.items()})
    assert story(tmp_path) == STORY


def test_a_log_that_quotes_a_line_is_no_paste(tmp_path):
    write(tmp_path, {"ap1/ShadowLog": SHADOW + "\t> 03/04/25 09:00:00 a starter's line\n"})
    assert [log.path for log in opened(tmp_path).hosts[0].logs] == [f"{tmp_path}/ap1/ShadowLog"]


@pytest.mark.parametrize("nuls", [3, 100_000, 3_000_000])
def test_a_log_may_open_with_nuls(tmp_path, nuls):
    write(tmp_path, {name: "\0" * nuls + text for name, text in LOGS.items()})
    assert story(tmp_path) == STORY


PACKERS = {".gz": gzip.compress, ".xz": lzma.compress, "bz2": bz2.compress}


def packed(name, text):
    return PACKERS.get(name[-3:], bytes)(text.encode())


@pytest.mark.parametrize(
    "suffixes",
    [
        (".2", ".1"),
        (".10.gz", ".9.xz"),
        ("-20250303.bz2", "-20250304"),
        ("-2025-03-03.gz", "-2025-03-04.gz"),
        ("-2025030409", "-2025030410"),
        (".old.1.gz", ".old"),
    ],
)
def test_logrotates_files_are_one_log(tmp_path, suffixes):
    for name, text in LOGS.items():
        lines = text.splitlines(True)
        thirds = [lines[len(lines) * n // 3 : len(lines) * (n + 1) // 3] for n in range(3)]
        for suffix, third in zip([*suffixes, ""], thirds, strict=True):
            write(tmp_path, {name + suffix: packed(suffix, "".join(third))})
    assert story(tmp_path) == STORY


@pytest.mark.parametrize("name", ["StarterLog.12", "StarterLog.12.1", "StarterLog.slot1_1", "Schedd2Log", "job.log"])
def test_what_only_looks_rotated_is_a_log_of_its_own(name):
    assert (family(name), family(name + ".old"), family(name + "-20250304.gz")) == (name, name, name)


def test_stamps_order_files_that_two_programs_rotated():
    heads = {"L.old": b"01/02/26 00:00:00 b", "L.1": b"12/30/25 00:00:00 a", "L": b"01/03/26 00:00:00 c"}
    assert oldest_first(heads) == ["L.1", "L.old", "L"]


def bytes_of(log):
    log.update(Disk().scan(log.folder))
    return b"".join(log.read(file, 0, file.size) for file in log.files)


def test_a_live_log_keeps_its_positions_while_logrotate_packs_it(tmp_path):
    old = "".join(f"03/04/25 10:00:00 line {n}\n" for n in range(20_000)).encode()
    log = Log(Disk(), str(tmp_path), "StarterLog.slot1")
    write(tmp_path, {"StarterLog.slot1.1": old, "StarterLog.slot1": SHADOW})
    whole, starts = bytes_of(log), [file.start for file in log.files]
    write(tmp_path, {"StarterLog.slot1.1.gz": gzip.compress(old)[:3000]})
    assert (bytes_of(log), log.skipped) == (whole, [])
    write(tmp_path, {"StarterLog.slot1.1.gz": gzip.compress(old)})
    os.remove(tmp_path / "StarterLog.slot1.1")
    assert (bytes_of(log), [file.start for file in log.files]) == (old + SHADOW.encode(), starts)


@pytest.mark.parametrize("seed", range(5))
def test_a_prefixed_file_is_followed_however_it_grows(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(contents, "_BLOCK", 2048)
    chance, clean = random.Random(seed), "".join(f"03/04/25 10:00:00 line {n}\n" for n in range(500))
    data, log = prefixed("journalctl", "ap1/", clean).encode(), Log(Disk(), str(tmp_path), "ShadowLog")
    for size in [*sorted(chance.sample(range(200, len(data)), 30)), len(data)]:
        write(tmp_path, {"ShadowLog": data[:size]})
        seen = bytes_of(log)
        assert clean.encode().startswith(seen) and log.count == 1
    assert seen == clean.encode()


BIG = "".join(f"03/03/25 10:00:00 line {random.Random(n).random()}\n" for n in range(9000))
UNREADABLE = {
    "ep1/MasterLog": (SHADOW.encode("utf-16"), "UTF-16"),
    "ep1/ticket.txt": (SHADOW.encode("utf-16-be"), "UTF-16"),
    "ep1/StartLog.1.zst": (b"\x28\xb5\x2f\xfd" + bytes(40), "zstd"),
    "ep2/logs.7z": (b"7z\xbc\xaf\x27\x1c" + bytes(40), "7-Zip"),
    "ep1/StartLog.2.gz": (b"\x1f\x8b" + bytes(40), "damaged"),
    "ep1/StartLog.3.gz": (gzip.compress(BIG.encode())[:-9000], "cut short"),
    "ep1/MasterLog.old": (b"day 3, ten o'clock: started\n", "time stamp"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_what_is_skipped_is_named_and_the_rest_is_read(tmp_path, name):
    data, cause = UNREADABLE[name]
    write(tmp_path, LOGS | {name: data})
    snapshot = opened(tmp_path)
    (error,) = [host.error for host in snapshot.sources if host.error]
    assert name.partition("/")[2] in error and cause in error
    assert snapshot.window == "all that could be read" and error in "\n".join(report(snapshot))
    assert story(tmp_path) == STORY


def test_the_pane_of_a_skipped_log_says_why_it_is_empty(tmp_path):
    write(tmp_path, LOGS | {"ep1/StartLog": LOGS["ep1/StartLog"].encode("utf-16")})
    assert "StartLog is UTF-16" in opened(tmp_path).stories[0].empty["StartLog"]


def test_a_folder_that_cannot_be_read_is_named(tmp_path, monkeypatch):
    def listdir(path, real=os.listdir):
        if str(path).endswith("/ep2/"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    write(tmp_path, LOGS | {"ep2/StartLog": ""})
    monkeypatch.setattr(os, "listdir", listdir)
    (failure,) = [host for host in opened(tmp_path).sources if host.error]
    assert (failure.name, failure.status) == ("ep2", "failed") and "Permission denied" in failure.error


def test_a_host_folder_may_be_a_link_and_is_read_once(tmp_path):
    write(tmp_path / "real", LOGS)
    (tmp_path / "logs").mkdir()
    for name, target in {"ap1": "../real/ap1", "ep1": "../real/ep1", "latest": "ep1", "up": ".."}.items():
        (tmp_path / "logs" / name).symlink_to(target)
    assert story(tmp_path / "logs") == STORY
    assert [host.name for host in opened(tmp_path / "logs").sources] == ["ap1", "ep1"]


def journal_of(logs):
    """As the daemons would have sent their lines to syslog."""
    writers = {"ShadowLog": "shadow[410]", "StartLog": "startd[9]", "StarterLog.slot1": "starter[77]"}
    lines = []
    for path, text in logs.items():
        host, name = path.split("/")
        for line in text.splitlines():
            message = re.sub(r"^(?:\(pid:\d+\) |\([\d.]+\) \(\d+\): )", "", line[18:])
            lines.append(f"2025-03-04T{line[9:17]} {host} condor_{writers[name]}: {message}\n")
    return "-- Boot 0a1b --\n2025-03-04T09:00:00 ap1 sshd[5]: Accepted\n" + "".join(sorted(lines, key=lambda x: x[:19]))


def test_lines_that_went_to_syslog_get_their_header_back(tmp_path):
    takes_job = "03/04/25 10:00:00 Initializing a VANILLA shadow for job 1.0\n"
    socket = "03/04/25 10:00:00 SharedPortEndpoint: waiting for connections to named socket slot1_9_8aa8_1\n"
    logs = LOGS | {"ap1/ShadowLog": takes_job + SHADOW, "ep1/StarterLog.slot1": LOGS["ep1/StarterLog.slot1"] + socket}
    write(tmp_path, {"journal.txt": journal_of(logs)})
    assert story(tmp_path / "journal.txt")[:2] == STORY[:2]
    assert {line.file for line in opened(tmp_path / "journal.txt").stories[0].lines} == {
        name.partition("/")[2] for name in LOGS
    }


@pytest.mark.parametrize("transfer_fails", [False, True])
def test_a_shadow_that_began_before_the_journal(tmp_path, transfer_fails):
    said = [(410, "File transfer completed successfully.")]
    said += [(411, "DoUpload: SHADOW at 192.0.2.1 failed to send file(s) to <192.0.2.2:9618>")] * transfer_fails
    said += [(410, "Job 1.0 going into Hold state (code 13,2): Transfer input files failure")]
    lines = [f"2025-03-04T10:00:00 ap1 condor_shadow[{pid}]: {message}\n" for pid, message in said]
    snapshot = read(tmp_path, {"journal.txt": "".join(lines)}, "1.0")
    assert [line.record.message for line in snapshot.stories[0].lines] == [said[0][1], said[-1][1]]
    assert any("names no job" in note for note in snapshot.notes) == transfer_fails
