"""What is said of the kinds of finding outside their rules keeps in step with the rules."""

from pathlib import Path

from condortop.core.diagnose.rulebook import rulebook
from condortop.core.summary.urgency import USERS_OWN

KINDS = {kind for rules in rulebook() for rule in rules for kind in rule.kinds}
NOT_USERS_OWN = """
    account-failed activation-refused authentication-failed black-hole claim-id-mismatch claim-lost claim-refused
    claimed-idle clock-skew config-error credential-failed daemon-crash daemon-exception desktop-heap disconnected
    disk-full evicted hook-failed leaked-process lease-expired node-closed node-draining node-missing permission-denied
    preempted queue-update-failed reconnect-job-not-found requeued schedd-unresponsive shadow-backlog shadow-died
    shadow-exceptions shadow-hung site-rule slot-broken slow-transfer startd-unresponsive starter-died suspended waiting
"""


def test_every_kind_is_either_a_users_own_or_not():
    assert sorted([*USERS_OWN, *NOT_USERS_OWN.split()]) == sorted(KINDS)


def test_the_manual_names_every_kind():
    page = (Path(__file__).parents[2] / "docs/findings.md").read_text()
    assert [kind for kind in KINDS if f"`{kind}`" not in page] == []
