import pytest

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.host import Host
from condortop.core.line import Line
from condortop.core.story import builder as story_module
from condortop.core.story.builder import StoryBuilder
from condortop.core.story.routine import is_routine
from condortop.core.views.pool import PoolScope
from condortop.parsers.record import Origin, Record
from tests.support.logs import read
from tests.support.runs import Logs, sinful

ORIGIN = Origin("ep1", "/log/StartLog", "StartLog", "StartLog")


def record(time, text):
    return Record(ORIGIN, "StartLog", 0, 0, time, text)


def test_banners_and_repeats_are_folded_and_none_is_lost(tmp_path):
    logs = Logs()
    logs.run("1.0", 1, 300)
    for second in range(2, 214):
        logs.say("ap1/ShadowLog", second, "(1.0) (400): Failed to update the job queue")
    (story,) = read(tmp_path, logs.files, job="1.0").stories
    folded = {line.brief: line.repeats for line in story.lines if line.repeats > 1}
    assert folded == {"** start-up banner": 4, "Failed to update the job queue": 212}
    assert sum(line.repeats for line in story.lines) == len(story.lines)


@pytest.mark.parametrize(
    ("text", "brief"),
    [
        (f"run on slot1@ep1.site.test {sinful('ep1')} now", "run on slot1@ep1 now"),
        ("run on slot1@ep1.site.test <10.0.0.9:9618> now", "run on slot1@ep1 10.0.0.9 now"),
        (f"shadow {sinful('ap1')}", "shadow ap1"),
    ],
)
def test_addresses_become_host_names(text, brief):
    assert Line(record(0, text), 0).brief == brief


def test_routine_lines_are_folded_but_no_error_unknown_message_or_claim_event_is(tmp_path):
    logs = Logs()
    logs.run("1.0", 1, 300)
    for message in "LIMIT_DIRECTORY_ACCESS = <unset>", "Something never seen", 'ERROR "Assertion" at line 1 in file a':
        logs.say("ap1/ShadowLog", 100, f"(1.0) (400): {message}")
    (story,) = read(tmp_path, logs.files, job="1.0").stories
    shown = " ".join(line.text for line in story.shown)
    assert "Something never seen" in shown and "Assertion" in shown
    assert "LIMIT_DIRECTORY_ACCESS" not in shown and "Initializing a VANILLA shadow" not in shown
    assert {event.line for event in story.events} <= set(story.shown)


@pytest.mark.parametrize(
    ("message", "routine"),
    [("entering FileTransfer::Upload()", True), ("get_file: wrote 9 bytes", True), ("get_file: write failed", False)],
)
def test_the_tracing_of_fulldebug_is_routine_unless_it_sounds_wrong(message, routine):
    origin = Origin("ep1", "/log/StarterLog", "StarterLog", "StarterLog")
    assert is_routine(Record(origin, "StarterLog", 0, 0, 0, message), in_job_story=True) is routine


def test_a_routine_line_shows_where_it_is_the_only_witness_of_a_claim_event(tmp_path):
    logs = Logs()
    logs.run("1.0", 1, 300)
    (story,) = read(tmp_path, {"ap1/ShadowLog": logs.files["ap1/ShadowLog"]}, job="1.0").stories
    assert any("Initializing a VANILLA shadow" in line.text for line in story.shown)


def test_a_followed_story_keeps_its_newest_lines_in_file_order(monkeypatch):
    monkeypatch.setattr(story_module, "MOST_LINES", 100)
    builder = StoryBuilder(Clocks({"ep1": Host("ep1")}), bounded=True, scope=PoolScope())
    for number in range(1000):
        builder.add(record(5000 + number - 600 * (number > 950), str(number)), "")  # the clock steps back
        builder.settle()
    story = builder.story([], {})
    assert 100 <= len(story.lines) <= 110 and story.dropped + len(story.lines) == story.total == 1000
    assert [int(line.text) for line in story.panes["StartLog"]] == list(range(story.dropped, 1000))


def test_a_partitionable_slot_includes_its_dynamic_slots_and_no_other(tmp_path):
    logs = Logs()
    for number, slot in enumerate(("slot1_1", "slot1_2", "slot10", "slot2"), 1):
        logs.run(f"{number}.0", number, 9, slot=slot, shadow=400 + number, starter=700 + 10 * number)
    snapshot = read(tmp_path, logs.files, slot="slot1@ep1")
    assert sorted(job.id for job in snapshot.jobs) == ["1.0", "2.0"]
    assert {line.divider for line in snapshot.stories[0].lines} == {"", "1.0", "2.0"}
    assert not [line for line in snapshot.stories[0].lines if "slot10" in line.text + line.file]
