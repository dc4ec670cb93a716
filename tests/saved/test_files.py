"""Folders, archives, renamed and untidy files, and event logs in each form."""

import gzip
import json
import shutil
import zipfile
from contextlib import closing

import pytest

from condortop.core.export.report import report
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.sources.saved import archives, open_paths
from condortop.core.views.choice import scope_of
from tests.diagnose.helpers import EP, event, log, stamp
from tests.saved.helpers import LOGS, SHADOW, STORY, opened, refusal, story
from tests.ssh.helpers import eventually
from tests.support.logs import read, snapshot_of, write
from tests.support.runs import Logs

TWO_WORKERS = [
    *((*name.split("/"), text) for name, text in LOGS.items()),
    ("ep2", "StartLog", LOGS["ep1/StartLog"].replace("1.0", "2.0").replace("77", "78")),
]
FORMS = {
    "clean": LOGS,
    "bom and crlf": {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in LOGS.items()},
    "blank lines": {name: "\n" + text.replace("\n", "\n\n") for name, text in LOGS.items()},
    "carriage returns alone": {name: text.replace("\n", "\r") for name, text in LOGS.items()},
    "grep's colours": {name: text.replace("1.0", "\x1b[01;31m\x1b[K1.0\x1b[m\x1b[K") for name, text in LOGS.items()},
    "coloured lines": {name: "\x1b[32m" + text.replace("\n", "\x1b[0m\n\x1b[32m") for name, text in LOGS.items()},
    "no-break spaces": {name: text.replace(" job ", "\xa0job\xa0") for name, text in LOGS.items()},
    "no last newline": {name: text.rstrip() for name, text in LOGS.items()},
    "stray bytes": {
        name: b"\xff" + text.encode().replace(b"\n", b"\n\0\0\0", 2) + b"\x1a" for name, text in LOGS.items()
    },
    "gzip": {f"{name}.gz": gzip.compress(text.encode()) for name, text in LOGS.items()},
    "other names": {f"{name[:3]}/part{n}.txt": text for n, (name, text) in enumerate(LOGS.items())},
    "host before the name": {f"{host}-{name}": text for host, name, text in TWO_WORKERS},
    "host after the name": {f"{name}.{host}.txt": text for host, name, text in TWO_WORKERS},
    "whole paths": {name.replace("/", "/var/log/condor/"): text for name, text in LOGS.items()},
    "beside other files": LOGS | {"ep1/core.77": b"\x7fELF\0\0\0", "README": "Logs of Tuesday.\n"},
}


@pytest.mark.parametrize("form", FORMS)
def test_files_give_one_story_however_they_were_saved(tmp_path, form):
    write(tmp_path, FORMS[form])
    assert story(tmp_path) == STORY


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "bztar", "xztar"])
def test_an_archive_is_read_without_unpacking(tmp_path, form):
    write(tmp_path / "logs", LOGS)
    archive = shutil.make_archive(tmp_path / "out" / "logs", form, tmp_path, "logs")
    assert story(archive) == STORY
    assert len(list((tmp_path / "out").iterdir())) == 1


@pytest.mark.parametrize("given", ["logs/*", "logs/*/*", "packed/*", "packed", "flat"])
def test_hosts_are_kept_apart_however_their_logs_are_handed_over(tmp_path, given):
    write(tmp_path / "logs", LOGS | {"ap1/MasterLog": log("0 Started")})
    write(tmp_path / "flat", FORMS["host after the name"] | {"MasterLog.ap1.txt": log("0 Started")})
    for host in "ap1", "ep1":
        shutil.make_archive(tmp_path / "packed" / host, "gztar", tmp_path / "logs" / host)
    snapshot = snapshot_of(open_sources(sorted(map(str, tmp_path.glob(given))), Ssh()), "1.0")
    assert "slot1@ep1" in snapshot.findings[0].summary and snapshot.jobs[0].label == "ap1#1.0"


@pytest.mark.parametrize("form", ["zip", "gztar", "gz"])
def test_an_archive_that_unpacks_too_large_is_refused(tmp_path, monkeypatch, form):
    monkeypatch.setattr(archives, "MOST_UNPACKED", 1 << 20)
    write(tmp_path, {"logs/ShadowLog": SHADOW * 4000, "big.gz": gzip.compress(SHADOW.encode() * 4000)})
    archive = tmp_path / "big.gz" if form == "gz" else shutil.make_archive(tmp_path / "big", form, tmp_path, "logs")
    assert "unpacks to more than 1 MiB" in refusal(archive)


@pytest.mark.parametrize("form", ["zip", "gztar", "xztar"])
def test_a_cut_archive_gets_a_clear_error(tmp_path, form):
    write(tmp_path / "logs", LOGS)
    with open(shutil.make_archive(tmp_path / "cut", form, tmp_path, "logs"), "r+b") as archive:
        archive.truncate(300)
    assert "damaged" in refusal(archive.name)


def test_a_member_cannot_name_a_place_outside_its_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr("../../ap1/ShadowLog", SHADOW)
    assert opened(tmp_path / "logs.zip").jobs[0].label == "ap1#1.0"


def test_an_overlong_line_is_cut_with_a_mark(tmp_path):
    write(tmp_path, {"ap1/ShadowLog": SHADOW.replace("is being evicted", "is being evicted " + "x" * 200_000)})
    longest = max((line.text for line in opened(tmp_path).stories[0].lines), key=len)
    assert len(longest) < 70_000 and longest.endswith("[... cut: longer than 64 KiB]")


def test_utf_16_is_named(tmp_path):
    write(tmp_path, {"ShadowLog": SHADOW.encode("utf-16")})
    assert "UTF-16" in refusal(tmp_path / "ShadowLog")


REASON = "Error from slot1@ep1: Job has gone over memory limit of 1 & 2 megabytes."
ADS = [
    {"EventTypeNumber": number, "EventTime": stamp(at, "%Y-%m-%dT%H:%M:%S"), "Cluster": 1, "Proc": 0, **rest}
    for number, at, rest in (
        (1, 0, {"ExecuteHost": EP, "SlotName": "slot1@ep1"}),
        (12, 9, {"HoldReason": REASON, "HoldReasonCode": 34, "HoldReasonSubCode": 102}),
    )
]
CLASSIC = event(1, 0, f"Job executing on host: {EP}\nSlotName: slot1@ep1") + event(
    12, 9, f"Job was held.\n{REASON}\nCode 34 Subcode 102"
)


def xml(ad):
    def value(v):
        return f"<i>{v}</i>" if isinstance(v, int) else f"<s>{v.replace('&', '&amp;').replace('<', '&lt;')}</s>"

    return "<c>\n" + "".join(f'    <a n="{name}">{value(v)}</a>\n' for name, v in ad.items()) + "</c>\n"


EVENT_LOGS = {
    "iso dates": CLASSIC,
    "old dates": CLASSIC.replace("2025-03-04", "03/04"),
    "crlf": "\ufeff" + CLASSIC.replace("\n", "\r\n"),
    "xml": "".join(map(xml, ADS)),
    "xml with a header": '<?xml version="1.0"?>\n<classads>\n' + "".join(map(xml, ADS)),
    "json": "".join(json.dumps(ad, indent=2) + "\n" for ad in ADS),
    "json lines": "".join(json.dumps(ad) + "\n" for ad in ADS),
}


@pytest.mark.parametrize("form", EVENT_LOGS)
def test_an_event_log_in_any_form(tmp_path, form):
    write(tmp_path, {"job.log": EVENT_LOGS[form]})
    snapshot = opened(tmp_path / "job.log")
    assert [(a.slot, a.outcome, a.hold_code, a.seconds) for a in snapshot.jobs[0].attempts] == [
        ("slot1", "held", 34, 9)
    ]
    assert snapshot.findings[0].summary.endswith("after 9s: Job has gone over memory limit of 1 & 2 megabytes.")


def test_a_starters_last_words_after_its_exit_line_are_not_the_next_jobs(tmp_path):
    earlier = "0 **** condor_starter (condor_STARTER) pid 76 EXITING WITH STATUS 0\n0 Deleting the StarterHookMgr"
    opening = log(earlier, "0 Closing down", "0 Reading condor configuration from 'condor_config'", "0 " + "*" * 54)
    write(tmp_path, {"ep1/StarterLog.slot1": opening + LOGS["ep1/StarterLog.slot1"]})
    assert "Reading condor configuration" in opened(tmp_path).stories[0].lines[0].text


@pytest.mark.parametrize(("follow", "due"), [(True, ["ap1", "ep1", "ep2"]), (False, ["ap1", "ep1"])])
def test_an_empty_subfolder_is_a_host_only_to_one_who_waits_for_its_logs(tmp_path, follow, due):
    write(tmp_path, LOGS)
    (tmp_path / "ep2").mkdir()
    assert [source.host.name for source in open_paths([str(tmp_path)], follow)] == due


def test_a_subfolder_that_is_made_while_following_is_a_new_host(tmp_path, monkeypatch):
    monkeypatch.setattr("condortop.core.sources.new_hosts._LOOKS_AGAIN", 0.05)
    write(tmp_path, {"ap1/ShadowLog": SHADOW})
    snapshots = []
    with closing(Session(open_sources([str(tmp_path)], Ssh(), follow=True), Ssh(), follow=True)) as session:
        session.open(scope_of("1.0"), snapshots.append)
        session.start()
        assert eventually(lambda: snapshots and snapshots[-1].ready)
        write(tmp_path / ".coming", LOGS)
        (tmp_path / ".coming/ep1").rename(tmp_path / "ep1")
        assert eventually(lambda: snapshots[-1].jobs[0].attempts[0].starter)


@pytest.mark.parametrize(("folder", "is_whole"), [("", True), ("ep1", False)])
def test_a_node_alone_is_not_given_the_all_clear(tmp_path, folder, is_whole):
    logs = Logs()
    logs.run("1.0", 10, 20)
    write(tmp_path, logs.files)
    headline = next(iter(report(read(tmp_path / folder, {}))))
    assert headline.endswith("No problem was found.") == is_whole
    assert ("No access point was read." in headline) != is_whole
