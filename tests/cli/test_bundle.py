import io
import json
import os
import re
import tarfile
from datetime import datetime
from pathlib import Path

import pytest

from tests.support.command import answer, condortop
from tests.support.logs import write
from tests.support.runs import NOON, Logs


def contents(path):
    with tarfile.open(path) as archive:
        return {member.name: archive.extractfile(member).read().decode() for member in archive}


def gist(document):
    findings = [(f["kind"], f["severity"], f["count"], f["summary"]) for f in document["findings"]]
    return [(job["job"], job["state"], job["attempts"], job.get("events")) for job in document["jobs"]], findings


@pytest.mark.slow
@pytest.mark.parametrize(
    "view", ["--job=ap1#18.0", "--job=ap1#15.13", "--job=ap1#17.0", "--job=1.0", "--slot=slot1@ep3"]
)
def test_a_bundle_opens_with_the_same_attempts_and_findings(tmp_path, view):
    saved = answer("--demo", view, "--bundle", tmp_path / "b.tgz")
    assert saved["jobs"] and gist(answer(tmp_path / "b.tgz")) == gist(saved)


@pytest.mark.slow
def test_another_schedd_s_job_with_the_same_id_stays_out(tmp_path):
    condortop("--demo", "--job", "ap1#8.0", "--bundle", tmp_path / "b.tgz")
    assert [job["schedd"] for job in answer(tmp_path / "b.tgz", "--job", "8.0")["jobs"]] == ["ap1"]


def test_a_fitted_clock_is_saved_and_holds_in_another_zone(tmp_path):
    logs = Logs(ep1=-6 * 3600 + 40)
    for number in range(5):
        logs.run(f"{number}.0", 100 * number, 100 * number + 50, starter=700 + 10 * number)
    write(tmp_path / "logs", logs.files)
    saved = answer(tmp_path / "logs", "--job", "3.0", "--bundle", tmp_path / "b.tgz")
    opened = answer(tmp_path / "b.tgz", env={**os.environ, "TZ": "Asia/Tokyo"})
    for document in saved, opened:
        times = {datetime.fromisoformat(line["time"]).timestamp() for line in document["jobs"][0]["lines"]}
        assert times == {NOON + 300, NOON + 350} and [f["kind"] for f in document["findings"]] == ["clock-skew"]


def test_it_holds_a_report_but_no_secret_or_environment_and_is_private(folder, tmp_path):
    saved = answer(folder, "--job", "12.0", "--bundle", tmp_path / "b.tgz")
    files = contents(tmp_path / "b.tgz")
    assert "exited with status 3" in files["report.txt"] and (tmp_path / "b.tgz").stat().st_mode & 0o777 == 0o600
    assert not re.search("abcdef|hunter2", "".join(files.values()))
    assert gist(answer(tmp_path / "b.tgz")) == gist(saved)


@pytest.mark.slow
def test_anonymizing_leaves_no_known_name_and_keeps_the_story(tmp_path):
    run = condortop("--demo", "--job", "ap1#18.0", "--bundle", tmp_path / "b.tgz", "--anonymize")
    files = contents(tmp_path / "b.tgz")
    assert "read it before you send it" in run.stderr
    assert not re.findall(r"astro|\bbio\b|\b[ae]p\d|10\.77\.|pool\.example", "".join([*files, *files.values()]))
    document = answer(tmp_path / "b.tgz")
    assert [attempt["outcome"] for attempt in document["jobs"][0]["attempts"]] == ["lost", "exited"]
    assert document["findings"][0]["kind"] == "lease-expired"


def test_anonymizing_covers_file_names_and_ipv6(folder, tmp_path):
    event = "000 (012.000.000) 2026-01-05 11:59:00 Job submitted from host: "
    event += "<[fd00::7]:9618?addrs=[fd00--7]-9618>\n...\n"
    write(folder, {"ap1/ada-jobs.log": event})
    condortop(folder, "--job", "12.0", "--bundle", tmp_path / "b.tgz", "--anonymize")
    files = contents(tmp_path / "b.tgz")
    whole = "".join([*files, *files.values()])
    assert "Job submitted" in whole and not re.findall(r"\bada\b|fd00", whole)


def test_anonymizing_covers_any_host_in_a_known_domain_and_urls_lose_their_secrets(folder, tmp_path):
    url = "https://ada:hunter2@store.hidden.site.test/f?X-Amz-Signature=abcdef&size=1"
    log = folder / "ap1/ShadowLog"
    log.write_text(log.read_text().replace("Job 12.1 terminated", f"Failed to fetch {url}\nJob 12.1 terminated"))
    saved = condortop(folder, "--job", "12.1", "--json", "--bundle", tmp_path / "b.tgz", "--anonymize").stdout
    assert "https://...@store.hidden.site.test/f?X-Amz-Signature=...&size=..." in saved
    assert not re.findall("store|hidden|site.test", "".join(contents(tmp_path / "b.tgz").values()))


def test_no_file_is_overwritten_and_none_is_left_half_written(folder, tmp_path):
    (tmp_path / "mine").write_text("keep")
    assert condortop(folder, "--bundle", tmp_path / "mine").returncode == 2
    assert "cannot save" in condortop(folder, "--bundle", tmp_path / "absent" / "b.tgz").stderr
    assert (tmp_path / "mine").read_text() == "keep" and sorted(os.listdir(tmp_path)) == ["logs", "mine"]


def test_a_bundle_of_format_1_opens():
    document = answer(Path(__file__).with_name("format-1.tar.gz"), env={**os.environ, "TZ": "Asia/Tokyo"})
    (job,) = document["jobs"]
    assert [(a["host"], a["start"], a["outcome"]) for a in job["attempts"]] == [
        ("ep3", "2026-12-26T01:31:18+09:00", "lost"),
        ("ep1", "2026-12-26T01:32:53+09:00", "exited"),
    ]
    assert document["findings"][0]["kind"] == "lease-expired"


def test_a_bundle_of_format_2_opens_with_its_window_filter_and_ads():
    document = answer(Path(__file__).with_name("format-2.tar.gz"), env={**os.environ, "TZ": "Asia/Tokyo"})
    assert document["window"] == "since 2026-12-26 17:00:00"
    assert [(job["job"], job["state"], len(job["attempts"])) for job in document["jobs"]] == [
        ("6.0", "held", 1),
        ("14.0", "completed", 4),
    ]
    assert document["jobs"][0]["attempts"][0]["usage"]["memory_requested"] == 128 << 20
    assert [finding["kind"] for finding in document["findings"]] == ["exec-failed"] * 2


def test_a_bundle_of_a_later_format_says_to_upgrade(tmp_path):
    data, member = json.dumps({"format": 99}).encode(), tarfile.TarInfo("condortop-bundle.json")
    member.size = len(data)
    with tarfile.open(tmp_path / "b.tgz", "w:gz") as archive:
        archive.addfile(member, io.BytesIO(data))
    run = condortop(tmp_path / "b.tgz")
    assert run.returncode == 2 and "upgrade" in run.stderr
