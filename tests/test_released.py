"""What the first release's docs name must keep working."""

import inspect
from pkgutil import resolve_name

import pytest

from condortop.core.correlate.job import Attempt

NAMES = """
    main.main core.line.Line core.wording.harmless core.session.Session core.snapshot.Snapshot
    core.correlate.span.first_of core.correlate.job.Attempt core.diagnose.cause.Cause core.diagnose.finding.Finding
    parsers.record.Record parsers.shapes.shape.Shape
"""
ATTEMPT_ARGUMENTS = """
    schedd job sched shadow startd starter events spans host slot owner start end shadow_pid starter_pid job_pid
    outcome exit_code signal hold_code ending match seen
"""


@pytest.mark.parametrize("name", NAMES.split())
def test_a_released_name_can_be_imported(name):
    assert callable(resolve_name(f"condortop.{name}"))


def test_an_attempt_takes_its_arguments_in_the_released_order():
    released = ATTEMPT_ARGUMENTS.split()
    assert list(inspect.signature(Attempt).parameters)[: len(released)] == released
