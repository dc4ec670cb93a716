"""What `--follow` prints again, and what it does not."""

from dataclasses import replace
from types import SimpleNamespace

from condortop import follow
from condortop.core.diagnose.finding import Finding

NOTE = Finding("job-stalled", "info", "Job 7.0 sleeps.", "", host="ep1", jobs=["ap1#7.0"], about="no CPU")
MORE = replace(NOTE, summary="2 jobs sleep.", count=2, host=None, jobs=["ap1#7.1", "ap1#7.0"])


def printed(monkeypatch, capsys, *steps):
    monkeypatch.setattr(follow, "_SETTLING", 0)
    printer = follow.NewsPrinter(as_json=False)
    for now, findings in steps:
        printer.snapshot(SimpleNamespace(now=now, findings=findings, sources=[], missing="", unchecked=[], jobs=[]))
    return capsys.readouterr().out.count("job-stalled")


def test_a_note_is_printed_once_as_its_jobs_come_and_go(monkeypatch, capsys):
    assert printed(monkeypatch, capsys, (0, [NOTE]), (10, [MORE]), (20, []), (200, [NOTE])) == 1


def test_a_note_that_was_long_gone_is_news(monkeypatch, capsys):
    assert printed(monkeypatch, capsys, (0, [NOTE]), (10, []), (4000, [NOTE])) == 2


def test_a_warning_is_printed_when_it_begins_and_when_it_grows(monkeypatch, capsys):
    warning = replace(NOTE, severity="warning")
    steps = [NOTE], [warning], [warning], [replace(warning, count=2)]
    assert printed(monkeypatch, capsys, *enumerate(steps)) == 3
