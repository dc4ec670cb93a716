"""On made-up pools: a bundle shows what was shown, and holds no secret, stranger or name that it should not."""

import random
import re
from pathlib import Path

import pytest

from condortop.core.export.document import document
from tests.bundle.helpers import Saved, verdict
from tests.support.events import event
from tests.support.logs import write
from tests.support.runs import NOON, Logs, sinful

SECRETS = [
    "Env = DB=SEKRET B='x SEKRET'",
    "About to exec /bin/fit --password two' 'SEKRET DB_PASSWORD_PROD=SEKRET",
    "plugin failed for https://h.example/x?id=SEKRET",
]
UNNAMED = [
    "About to exec /bin/fit ZEBRA 3",
    "Using wrapper /opt/wrap to exec fit --cohort ZEBRA",
    "Attempting to run: /usr/bin/docker create --label=ZEBRA --volume /ZEBRA:/data fit:v9 ./fit ZEBRA",
    "Job hook said ZEBRA",
    "SITE_SETTING = ZEBRA",
    "Arguments: first ZEBRA",
]
"""No pattern could know these for secrets."""
PATHS = ["/data/{}/in.dat", "/data/{}2024/x", "/data/{}Data/x", "/proj/x_{}.v2/y", "D:\\\\work\\\\{}\\\\x"]
OWNERS = ["dmiller", "ada", "mary-ann", "okonkwo", "j.tanaka"]


def ad(job, owner, at, code, **more):
    cluster, proc = job.split(".")
    attributes = {
        "ClusterId": cluster,
        "ProcId": proc,
        "Owner": f'"{owner}"',
        "GlobalJobId": f'"ap1.site.test#{job}#{at}"',
        "QDate": at,
        "JobUniverse": 5,
        "JobStatus": 4,
        "NumShadowStarts": 1,
        "ExitBySignal": "false",
        "JobCurrentStartDate": at,
        "EnteredCurrentStatus": at + 60,
        "CompletionDate": at + 60,
        "ExitCode": code,
        "RequestMemory": 128,
        "MemoryUsage": 100,
        "JobCurrentStartExecutingDate": at,
        **more,
    }
    return "".join(f"{name} = {value}\n" for name, value in attributes.items()) + "\n"


def made_up_pool(folder, chance):
    """Cluster 7 is the first owner's. Cluster 9 is a stranger's, and ran a month before."""
    owner, friend, stranger = chance.sample(OWNERS, 3)
    logs, history, events = Logs(), [], []
    jobs = [("9.0", stranger, -30 * 86400), *((f"7.{n}", owner, 1000 * n) for n in range(4)), ("8.0", friend, 9000)]
    for number, (job, user, at) in enumerate(jobs):
        code, ep, starter = 3 if job == "7.1" else chance.choice([0, 0, 4]), f"ep{1 + number % 2}", 700 + 10 * number
        logs.claim(at - 1, ep=ep, owner=user)
        logs.run(job, at, at + 60, code, ep=ep, shadow=400 + number, starter=starter, owner=user)
        logs.release(at + 61, ep=ep)
        for line in chance.choice(SECRETS), *chance.sample(UNNAMED, 2):
            logs.say(f"{ep}/StarterLog.slot1", at + 1, f"(pid:{starter}) {line}")
        path = chance.choice(PATHS).format(chance.choice([owner, friend]))
        more = {"Iwd": f'"{path}"', "Arguments": '"ZEBRA --token SEKRET"', "JobBatchName": '"ZEBRA"'}
        history.append(ad(job, user, NOON + at, code, LastRemoteHost=f'"slot1@{ep}.site.test"', **more))
        events += [
            event(0, job, at, f"Job submitted from host: {sinful('ap1')}\n    for ZEBRA"),
            event(1, job, at, f"Job executing on host: {sinful(ep)}"),
            event(28, job, at, 'Job ad information event triggered.\nProject = "ZEBRA"\nProc = 0'),
            event(5, job, at + 60, f"Job terminated.\n\t(1) Normal termination (return value {code})"),
        ]
    write(folder, {**logs.files, "ap1/history": "".join(history), "ap1/EventLog": "".join(events)})
    return owner, stranger


def outline(snapshot):
    whole = document(snapshot)
    usage = [attempt["usage"] for job in whole["jobs"] for attempt in job["attempts"]]
    return verdict(snapshot), usage, whole.get("tally", {}).get("counts"), [len(s.lines) for s in snapshot.stories]


VIEWS = [
    {"job": "7.1"},
    {"job": "7"},
    {"job": "7", "terms": "exit:3"},
    {"user": True},
    {"user": True, "terms": "exit:3"},
    {"slot": "slot1@ep1", "since": NOON - 100},
    {"since": NOON - 100},
    {"terms": "exit:3"},
]


@pytest.mark.parametrize("seed", range(2 * len(VIEWS)))
def test_a_bundle_shows_what_was_shown_and_holds_nothing_else(tmp_path, seed):
    owner, stranger = made_up_pool(tmp_path / "logs", random.Random(seed))
    anonymize, view = divmod(seed, len(VIEWS))
    view = {key: owner if value is True else value for key, value in VIEWS[view].items()}
    saved = Saved(tmp_path, tmp_path / "logs", bool(anonymize), **view)
    assert saved.shown.jobs and outline(saved.opened) == outline(saved.shown)
    assert "SEKRET" not in saved.text + str(document(saved.shown))
    assert not re.findall(rf"\b{stranger}\b|\b0*9\.0+\b", saved.text)
    if anonymize:
        assert not re.findall(r"(?i)ZEBRA|dmiller|(?<![a-z])ada|mary|okonkwo|tanaka|\b[ae]p\d|site\.test", saved.text)
    else:
        assert [f.summary for f in saved.opened.findings] == [f.summary for f in saved.shown.findings]


@pytest.mark.parametrize("anonymize", [False, True])
def test_ads_that_are_a_source_of_their_own_are_saved(tmp_path, anonymize):
    write(tmp_path, {"ads.txt": ad("7.0", "ada", NOON, 0, LastRemoteHost='"slot1@ep1.site.test"')})
    saved = Saved(tmp_path, tmp_path / "ads.txt", anonymize, job="7")
    assert outline(saved.opened) == outline(saved.shown) and outline(saved.opened)[1][0]["memory"] == 100 << 20


def test_a_name_that_is_a_word_is_replaced_in_paths_and_reasons(tmp_path):
    reason = '"via condor_hold (by user max): see /data/max_run/x and /data/max"'
    write(tmp_path, {"ads.txt": ad("7.0", "max", NOON, 0, JobStatus=5, HoldReasonCode=1, HoldReason=reason)})
    saved = Saved(tmp_path, tmp_path / "ads.txt", anonymize=True, job="7")
    assert "/data/user1_run/x" in saved.text and not re.findall(r"max(?![a-z])", saved.text)


def test_an_anonymized_dag_has_no_variables_or_script_arguments(tmp_path):
    folder = Path(__file__).parent.parent / "dag/data/25/dag-failed"
    files = {path.name: path.read_text() for path in folder.iterdir()}
    (log,) = [name for name in files if name.endswith(".dagman.out")]
    files["run.dag"] += 'VARS fetch site="ZEBRA"\n'
    said = "12/26/26 08:45:45 Node fetch will use ZEBRA\n"
    files[log] = said + re.sub(r"(PRE Script: \S+)", r"\1 ZEBRA", files[log])
    write(tmp_path / "dag", files)
    saved = Saved(tmp_path, tmp_path / "dag", anonymize=True)
    assert "ZEBRA" in str(document(saved.shown)) and "ZEBRA" not in saved.text
    assert verdict(saved.opened) == verdict(saved.shown)
