from condortop.tui.text import plain
from condortop.tui.widgets.attempts import AttemptBars
from tests.support.logs import read
from tests.support.runs import Logs


def two_attempts(tmp_path):
    logs = Logs()
    logs.run("1.0", 0, 100)
    logs.run("1.0", 300, 400, shadow=401, starter=720)
    snapshot = read(tmp_path, logs.files, job="1.0")
    job, later = snapshot.jobs  # a job that exited does not run again, so the logs tell of two
    job.attempts += later.attempts
    return job, AttemptBars(job, snapshot.clocks), snapshot.now


def test_attempts_lie_on_one_axis_with_the_cursor_at_its_time(tmp_path):
    job, bars, now = two_attempts(tmp_path)
    first, second, caption = map(plain, bars.rows(1, job.attempts[0].start + 200, now, 140, most=3))
    left = first.index("▆")
    quarter = (len(second) - left) / 4
    assert abs(first.count("▆") - quarter) <= 1 and abs(second.index("▆") - left - 3 * quarter) <= 1
    assert first.index("┃") == second.index("┃") and abs(first.index("┃") - left - 2 * quarter) <= 1
    assert "·" not in first and "queued 3m20s" in caption and "run 1m40s" in caption
    assert second.startswith(" ▸ 2")


def test_a_narrow_terminal_keeps_the_attempts_and_drops_the_bars(tmp_path):
    _, bars, now = two_attempts(tmp_path)
    rows = [plain(row) for row in bars.rows(0, None, now, 50, most=1)]
    assert len(rows) == 1 and "1/2" in rows[0] and "▆" not in rows[0]
