"""A bundle saves what was shown."""

import re
import time

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.bundle.saved_view import saved_view
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.bundle.helpers import Saved, read, verdict
from tests.core.test_live import live
from tests.support.logs import write
from tests.support.runs import NOON, Logs


@pytest.fixture
def pool(tmp_path):
    logs = Logs()
    for number, (owner, code) in enumerate([("ada", 0), ("bio", 3), ("ada", 0), ("bio", 0)]):
        start = 1000 * number
        logs.claim(start, owner=owner)
        logs.run(
            f"{41 + number}.0",
            start + 1,
            start + 90,
            shadow=400 + number,
            starter=700 + 10 * number,
            code=code,
            owner=owner,
        )
    write(tmp_path / "logs", logs.files)
    return tmp_path / "logs"


@pytest.mark.parametrize("anonymize", [False, True])
@pytest.mark.parametrize("terms", ["owner:bio exit:!0", "owner:b* kind:job-failed", "bi exit:3", "job:42"])
def test_a_filtered_view_holds_and_opens_on_its_jobs_alone(tmp_path, pool, terms, anonymize):
    saved = Saved(tmp_path, pool, anonymize, terms)
    assert [job.id for job in saved.opened.jobs] == ["42.0"] and verdict(saved.opened) == verdict(saved.shown)
    assert not re.findall(r"\b4[134]\.0\b|\bada\b", saved.text)
    assert ("bio" in saved.text) != anonymize


def test_a_bundle_keeps_its_window(tmp_path, pool):
    saved = Saved(tmp_path, pool, since=NOON + 900, until=NOON + 2050)
    assert [(job.id, job.state) for job in saved.opened.jobs[-2:]] == [("42.0", "completed"), ("43.0", "running")]
    assert verdict(saved.opened) == verdict(saved.shown) and saved.opened.window == saved.shown.window


def test_jobs_that_a_finding_compares_with_come_along_and_the_user_is_told(tmp_path):
    saved = Saved(tmp_path, terms="kind:black-hole")
    assert "black-hole" in dict(verdict(saved.opened)[1]) and verdict(saved.opened) == verdict(saved.shown)
    assert "also holds jobs that the filter hides" in saved.message


def test_a_live_pool_opens_as_it_stood_when_it_was_saved(tmp_path):
    logs = Logs(int(time.time()))
    logs.run("5.0", -9000, -8900, slot="slot3", shadow=399, starter=600)
    logs.claim(-600)
    logs.run("6.0", -590, -500, code=2)
    write(tmp_path, logs.files)
    bundle = Bundle(str(tmp_path / "bundle.tar.gz"), anonymize=True)
    shown = read(live(tmp_path, "ap1", "ep1"), scope_of(), "", bundle.watch)
    bundle.save(shown)
    sources = open_sources([bundle.path], Ssh())
    opened = read(sources, *saved_view(sources))
    assert [job.id for job in opened.jobs] == ["6.0"] and (opened.now, verdict(opened)) == (shown.now, verdict(shown))
