"""A finding stays the same finding while it grows, and no two share an identity."""

import pytest

from condortop.core.diagnose.finding import Finding, number_namesakes
from condortop.core.sources.demo import open_demo
from tests.support.logs import read, snapshot_of
from tests.support.runs import Logs


def test_more_jobs_that_fail_alike_are_the_same_finding_and_another_exit_code_is_not(tmp_path):
    logs, found = Logs(), []
    logs.claim(0)
    for proc, code in enumerate((3, 3, 4)):
        logs.run(f"7.{proc}", 500 * proc, 500 * proc + 300 + proc, code=code, shadow=400 + proc, starter=700 + 2 * proc)
        findings = read(tmp_path, logs.files).findings
        found.append({each.identity: each.count for each in findings if each.kind == "job-failed"})
    (first,) = found[0]
    assert found[1] == {first: 2}
    assert found[2].pop(first) == 2 and list(found[2].values()) == [1]


@pytest.mark.slow
def test_the_demo_s_findings_have_identities_of_their_own_that_a_second_reading_gives_too():
    pool = snapshot_of(open_demo())
    identities = {finding.identity for finding in pool.findings}
    assert len(identities) == len(pool.findings) > 10
    assert {finding.identity for finding in snapshot_of(open_demo()).findings} == identities


def test_findings_that_say_nothing_of_what_they_are_about_still_differ():
    findings = [Finding("disk-full", "error", summary, "", host="ep1") for summary in ("a", "b")]
    number_namesakes(findings)
    assert findings[0].identity != findings[1].identity
