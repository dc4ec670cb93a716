"""Every finding that bears on a view, worst first."""

from __future__ import annotations

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.finding import Finding


def diagnose(case: Case) -> list[Finding]:
    return []
