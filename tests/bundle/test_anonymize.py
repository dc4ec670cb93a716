"""Made-up names leave no real one, and change no verdict."""

import random
import re
from pathlib import Path

import pytest

from condortop.core.bundle.anonymize import Anonymizer
from condortop.core.export.document import document
from tests.bundle.helpers import Saved, verdict
from tests.support.logs import write
from tests.support.runs import Logs


def pool_of(folder, host="ep1", owner="ada", also=""):
    logs = Logs()
    logs.claim(0, owner=owner)
    logs.run("7.0", 1, 60, code=3, owner=owner)
    logs.say("ap1/SchedLog", 1, f"(pid:900) {also}")
    write(folder, {name.replace("ep1", host): text.replace("ep1", host) for name, text in logs.files.items()})
    return folder


@pytest.mark.parametrize("host", ["vm042", "condor17", "gpu-07", "Zeus", "host1", "n5"])
def test_no_host_is_left(tmp_path, host):
    saved = Saved(tmp_path, pool_of(tmp_path / "logs", host), anonymize=True, job="7.0")
    assert host.lower() not in saved.text.lower() and "ap1" not in saved.text
    assert verdict(saved.opened) == verdict(saved.shown)


@pytest.mark.parametrize("name", ["job", "shadow", "status", "slot", "pid", "exited", "for", "user", "starter"])
@pytest.mark.parametrize("role", ["owner", "host"])
def test_a_name_that_is_also_a_word_is_replaced_only_where_a_name_stands(tmp_path, role, name):
    saved = Saved(tmp_path, pool_of(tmp_path / "logs", **{role: name}), anonymize=True, job="7.0")
    (job,) = saved.opened.jobs
    assert verdict(saved.opened) == verdict(saved.shown)
    assert re.fullmatch(r"user\d host\d", f"{job.owner} {job.attempts[0].host}")
    assert "Started shadow for job 7.0" in saved.text and f"@{name}" not in saved.text


@pytest.mark.parametrize(
    "line",
    [
        "Finished negotiating for dmiller in local pool: 1 matched, 0 rejected",
        "Negotiating for owner: group_physics.dmiller@elsewhere.test",
        "Finished sending RRL for dmiller",
        "Sent ad to 1 collectors for dmiller Hit=3 Tot=1 Idle=1 Run=0",
        "Match record (slot2@wn9 <10.1.2.3:9618> for dmiller, 8.0) deleted",
        "Owner dmiller has no JobQueueUserRec.  Creating one",
        'QMGMT: UserCheck(dmiller) failed; Owner = "dmiller"',
        "SetEffectiveOwner security violation: setting user to dmiller when active user is root",
        "WriteUserLog::initialize: opened /home/dmiller/dmiller-run.log successfully",
        r"Cannot open C:\Users\dmiller\job.log",
        "Mapped /DC=org/CN=D Miller dmiller/CN=proxy",
        "Cannot write /scratch/dmiller/job.log",
        "<10.9.9.9:9618?CCBID=10.9.9.8:9618%3faddrs%3d10.1.2.3-9618%26alias%3dwn9%26noUDP#7>",
        "FS:1004:Unable to lstat(/tmp/FS_10.1.2.3_9618_XXX9kZ1Pr)",
        "Failed to connect to wn9 after 3 tries",
        "Can't resolve wn9.physics.dmiller.edu",
        "Failed to fetch https://wn9/x; job wn9#8.0#1767614400",
    ],
)
def test_others_in_ordinary_lines_are_replaced_too(line):
    assert not re.findall(r"miller|wn9|physics|10\.1\.2\.3|elsewhere", Anonymizer([], [], [], [line]).text(line), re.I)


def test_the_name_of_a_pasted_file_is_replaced(tmp_path):
    write(tmp_path, {"from-dmiller.txt": "".join(path.read_text() for path in pool_of(tmp_path / "logs").glob("*/*"))})
    saved = Saved(tmp_path, tmp_path / "from-dmiller.txt", anonymize=True, job="7.0")
    assert "dmiller" not in saved.text and verdict(saved.opened) == verdict(saved.shown)


def test_one_name_gets_one_new_name_and_two_get_two():
    line = "ada@pool.example on slot1@ep1.pool.example and ep1, bob@ep2.pool.example /home/ada/ada-x.log"
    line += " user1@pool.example"
    assert Anonymizer([], [], ["slot1"], [line]).text(line) == (
        "user2@site1.example on slot1@host1.site1.example and host1, user3@host2.site1.example "
        "/home/user2/user2-x.log user4@site1.example"
    )


def test_text_without_a_name_stays_as_it_is():
    text = "Bootstrapping... Node tidy ran. Read /etc/condor/condor_config.local and run.sh as user nobody on slot1."
    assert Anonymizer(["ep1.pool.example"], ["ada"], ["slot1"], [text]).text(text) == text


PIECES = [
    "@",
    ".",
    "-",
    "_",
    " for ",
    "/home/",
    "user ",
    '"',
    "<",
    ">",
    ":",
    "::",
    "#1.0",
    "alias=",
    "\n",
    "10.0.0.",
    "é",
]


def test_no_text_crashes_it_or_keeps_a_known_name():
    for seed in range(300):
        chance = random.Random(seed)
        text = "".join(chance.choices([*PIECES, " dmiller ", " wn9.", "job", "a", "7"], k=40))
        result = Anonymizer(["wn9"], ["dmiller", "job"], [], [text]).text(text)
        assert not re.search(r"\b(dmiller|wn9)\b", result) and result.count("\n") == text.count("\n"), seed


@pytest.mark.slow
@pytest.mark.parametrize(
    "view", [{}, {"job": "ap1#15"}, {"slot": "slot1@ep3"}, {"terms": "owner:bio exit:!0"}], ids=str
)
def test_views_of_a_real_pool_open_as_shown_and_name_nobody(tmp_path, view):
    saved = Saved(tmp_path, anonymize=True, **view)
    assert saved.shown.jobs and verdict(saved.opened) == verdict(saved.shown)
    assert not re.findall(r"astro|\bbio\b|\b[ae]p\d|10\.77\.|pool\.example", saved.text)


def test_a_user_s_view_opens_on_the_made_up_user(tmp_path):
    saved = Saved(tmp_path, pool_of(tmp_path / "logs", owner="dmiller"), anonymize=True, user="dmiller")
    assert saved.opened.saved_as() == {"user": "user1"} and "dmiller" not in saved.text
    assert saved.shown.jobs and verdict(saved.opened) == verdict(saved.shown)


@pytest.mark.parametrize("name", ["dag-nested", "dag-aborted"])
def test_a_dag_opens_with_the_same_nodes(tmp_path, name):
    saved = Saved(tmp_path, Path(__file__).parent.parent / "dag/data/25" / name, anonymize=True)
    shown, opened = (document(snapshot) for snapshot in (saved.shown, saved.opened))
    assert opened["tally"]["counts"] == shown["tally"]["counts"] and verdict(saved.opened) == verdict(saved.shown)
    assert not re.findall(r"astro|\b[ae]p\d|pool\.example", saved.text)
