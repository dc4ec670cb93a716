"""The rules, the declared kinds and the manual keep in step."""

from condortop.core.diagnose.kind import KINDS
from condortop.core.diagnose.rulebook import rulebook
from docs.generate import PAGE, current_page


def test_every_kind_of_a_rule_is_declared():
    used = {kind for rules in rulebook() for rule in rules for kind in (*rule.kinds, *rule.replaces)}
    assert used - KINDS.keys() == set()


def test_the_manual_is_current():
    assert PAGE.read_text(encoding="utf-8") == current_page(), "run `python -m docs.generate`"
