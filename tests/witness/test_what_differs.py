"""What is different: a machine against those where such jobs succeed, and a job against its last success."""

import asyncio
import tarfile

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.sources.opening import Ssh, open_sources
from tests.support.logs import snapshot_of, write
from tests.tui.driver import showing

CONFIG = """# from /etc/condor/condor_config
ANCESTOR_1{number} = 2{number}:1798681632
EXECUTE = /scratch/{host}
STARTD_DEBUG = D_LEVEL{number}
SITE_PROJECT = zebrafish
SITE_PASSWORD = hunter{number} two{number}
STARTER_JOB_ENVIRONMENT = "REFDATA={refdata}"
"""
SLOT = 'Machine = "{host}.site.test"\nState = "Unclaimed"\nLoadAvg = 0.{number}\nCondorVersion = "{version}"\n'


def set_up(ap, failing=("ep3",), refdata="/data/gone", version="25.0.1"):
    """Cluster 7 has four jobs on each of three machines. `refdata` and `version` are ep3's."""
    for proc in range(12):
        host, at = f"ep{1 + proc % 3}", 10 + 60 * (proc // 3)
        ap.logs.run(f"7.{proc}", at, at + 50, 9 * (host in failing), ep=host, shadow=400 + proc, starter=700 + 2 * proc)
    for number in 1, 2, 3:
        own = {"refdata": refdata, "version": version} if number == 3 else {"refdata": "/usr", "version": "25.0.1"}
        own |= {"host": f"ep{number}", "number": number}
        write(ap.folder, {f"config{number}": CONFIG.format(**own), f"slot{number}": SLOT.format(**own)})
    by_machine = 'for n in 1 2 3; do case "$*" in *{}*ep$n*) cat {}$n; exit; esac; done'
    summary = by_machine.format("-summary", ap.folder / "config")
    write(ap.folder, {"bin/condor_config_val": f"#!/bin/sh\n{summary}; exit 1"})
    (ap.folder / "bin/condor_config_val").chmod(0o755)
    ap.behave("condor_status", by_machine.format("-limit", ap.folder / "slot"))


def test_failures_on_one_machine_quote_what_could_matter_and_spare_the_program(ap):
    set_up(ap, version="23.0.4")
    (finding,) = ap.read("7").findings
    assert finding.summary.endswith(
        "ep3 differs from ep1 and ep2: HTCondor is `23.0.4`, not `25.0.1`; "
        'STARTER_JOB_ENVIRONMENT is `"REFDATA=/data/gone"`, not `"REFDATA=/usr"`.'
    )
    assert "Fix the program" not in finding.advice and "-verbose STARTER_JOB_ENVIRONMENT" in finding.advice
    names = [difference.name for difference in finding.comparison.differences]
    assert names == ["HTCondor", "STARTER_JOB_ENVIRONMENT", "STARTD_DEBUG"]


def test_the_command_that_finds_the_setting_covers_every_failing_machine(ap):
    set_up(ap, failing=("ep2", "ep3"))
    for proc in 12, 13:  # with fewer successes it could be chance
        ap.logs.run(f"7.{proc}", 60 * proc, 60 * proc + 50, ep="ep1", shadow=400 + proc, starter=700 + 2 * proc)
    write(ap.folder, {"config2": CONFIG.format(refdata="/data/gone", host="ep2", number=2)})
    (finding,) = ap.read("7").findings
    assert '`for name in ep2 ep3; do condor_config_val -name "$name"' in finding.advice.replace(".site.test", "")


def test_a_machine_that_is_set_up_alike_is_said_to_be(ap):
    set_up(ap, refdata="/usr")
    (finding,) = ap.read("7").findings
    assert "in nothing that is likely to matter" in finding.summary and "Fix the program" not in finding.advice


def test_a_configuration_that_cannot_be_read_is_not_called_alike(ap):
    set_up(ap)
    (ap.folder / "bin/condor_config_val").write_text("#!/bin/sh\nexit 1\n")
    assert ap.read("7").findings[0].summary.endswith("to matter. The configurations could not be compared.")


def test_failures_on_every_machine_are_not_compared(ap):
    set_up(ap, failing=("ep1", "ep2", "ep3"))
    (finding,) = ap.read("7").findings
    assert not finding.comparison and "Fix the program" in finding.advice
    assert not any("-limit 1 " in call for call in ap.calls("condor_status"))


def saved(ap, path, job, anonymize):
    bundle = Bundle(str(path / "b.tgz"), anonymize=anonymize)
    snapshot = ap.read(job, prepare=bundle.watch)
    bundle.save(snapshot)
    with tarfile.open(bundle.path) as archive:
        text = "".join(archive.extractfile(member).read().decode() for member in archive)
    return snapshot, snapshot_of(open_sources([bundle.path], Ssh()), job), text


@pytest.mark.parametrize("anonymize", [False, True])
def test_a_bundle_keeps_the_difference_and_no_secret(ap, tmp_path, anonymize):
    set_up(ap)
    _, again, text = saved(ap, tmp_path, "7", anonymize)
    assert "STARTER_JOB_ENVIRONMENT is" in again.findings[0].summary
    assert "hunter" not in text and "two3" not in text
    assert ["zebrafish" in text, "ep3" in text] == [not anonymize] * 2


@pytest.mark.slow
def test_a_key_shows_the_whole_comparison(ap):
    async def look():
        async with showing(ap.session(follow=True), job="7") as driver:
            await driver.until("differs from")
            await driver.press("D")
            await driver.until("How ep3 differs.*Could make jobs fail.*/data/gone.*Other differences.*D_LEVEL3")

    set_up(ap)
    asyncio.run(look())


def failed_after_a_success(ap, **before):
    usual = {"Cmd": "/home/ada/fit", "Requirements": "true", "RequestMemory": 64, "ExitBySignal": False}
    usual |= {"Arguments": "--fast", "TransferInput": "a.dat,b.dat"}
    ap.logs.run("7.0", 10, 20, 3)
    ap.answer("condor_history", ap.ad("7.0", 4, **usual, ExitCode=3, CompletionDate=ap.began + 20))
    write(ap.folder, {"before": ap.ad("5.0", 4, **usual | {"ExitCode": 0, "CompletionDate": ap.began - 50} | before)})
    ap.behave("condor_history", f"""case "$*" in *'Cmd =?='*) cat {ap.folder}/before; exit; esac""")


def test_what_changed_since_the_last_success_is_a_hint(ap, tmp_path):
    failed_after_a_success(ap, Arguments="--slow", TransferInput="b.dat, c.dat", RequestMemory=128)
    snapshot, again, _ = saved(ap, tmp_path, "7.0", anonymize=False)
    summary = snapshot.findings[0].summary
    assert "A hint, not a cause: this program last succeeded as job 5.0" in summary
    assert summary.endswith(
        "arguments changed from `--slow` to `--fast`; transfer_input_files gained `a.dat` and lost `c.dat`; "
        "request_memory changed from `128` to `64`."
    )
    assert again.findings[0].summary == summary


def test_an_anonymized_bundle_has_nothing_of_the_other_job(ap, tmp_path):
    failed_after_a_success(ap, Arguments="--zebrafish")
    snapshot, _, text = saved(ap, tmp_path, "7.0", anonymize=True)
    assert "zebrafish" in snapshot.findings[0].summary and "zebrafish" not in text


@pytest.mark.parametrize(
    "before",
    [{"Arguments": "-x", **each} for each in ({"ExitCode": 1}, {"Cmd": "/bin/other"})],
    ids=["it failed too", "another program"],
)
def test_no_hint_without_a_success(ap, before):
    failed_after_a_success(ap, **before)
    (finding,) = ap.read("7.0").findings
    assert finding.kind == "job-failed" and "hint" not in finding.summary


def test_with_no_change_since_a_success_it_says_what_was_not_compared(ap):
    failed_after_a_success(ap, TransferInput="b.dat, a.dat")
    assert ap.read("7.0").findings[0].summary.endswith("Its environment and what its files hold are not compared.")


@pytest.mark.parametrize(("code", "is_compared"), [(3, True), (4, False)])
def test_like_failures_of_the_program_in_other_clusters_count(ap, code, is_compared):
    failed_after_a_success(ap)
    usual = {"Cmd": "/home/ada/fit", "JobCurrentStartDate": ap.began, "CompletionDate": ap.began + 9}
    ends = [("ep1", code)] * 4 + [("ep2", 0)] * 8
    ads = [
        ap.ad(f"{8 + n}.0", 4, **usual, ExitCode=end, LastRemoteHost=f"slot1@{ep}.site.test")
        for n, (ep, end) in enumerate(ends)
    ]
    write(ap.folder, {"before": "\n".join(ads)})
    assert ("The failures point to ep1" in ap.read("7.0").findings[0].advice) == is_compared
