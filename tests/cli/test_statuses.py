"""The exit statuses that scripts rely on, and times of day."""

from datetime import datetime

import pytest

from condortop.core.session import Session
from condortop.main import main
from condortop.parsers.user_input.selectors import moment


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--fail-on", "warning"], 4),
        (["--fail-on", "error"], 0),
        (["--fail-on", "warning", "--filter", "severity:error"], 0),
        (["--fail-on", "warning", "--job", "12.0", "--json"], 4),
        (["--fail-on", "warning", "--job", "12.1"], 0),
        (["--fail-on", "warning", "--job", "99.0"], 1),
        ([], 0),
    ],
)
def test_fail_on_goes_by_the_findings_that_are_shown(folder, arguments, status):
    assert main([str(folder), *arguments]) == status


def test_an_internal_error_has_a_status_of_its_own(folder, monkeypatch, capsys):
    def broken(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(Session, "read", broken)
    assert main([str(folder), "--job", "12.0"]) == 70
    said = capsys.readouterr().err
    assert "can't start new thread" in said and "internal error" in said


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("23:00", datetime(2026, 1, 4, 23, 0)),
        ("2:30", datetime(2026, 1, 5, 2, 30)),
        ("03:00:00", datetime(2026, 1, 5, 3, 0)),
        ("03:00:01", datetime(2026, 1, 4, 3, 0, 1)),
    ],
)
def test_a_time_of_day_is_never_in_the_future(typed, meant):
    assert moment(typed, datetime(2026, 1, 5, 3, 0).timestamp()) == meant.timestamp()
