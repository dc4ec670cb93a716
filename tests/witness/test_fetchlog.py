"""A node that cannot be logged in to."""

import pytest

from condortop.core.export.report import report
from condortop.core.host import FAILED, Host
from condortop.core.sources.source import Source

NOT_CONNECTED = 'echo "couldn\'t connect to daemon ep1 at <10.0.0.1:9618>" >&2; exit 1'


@pytest.fixture
def read(ap):
    ap.logs.run("7.0", 10, 20, code=1)
    ap.answer("condor_fetchlogSTARTD", ap.logs.files["ep1/StartLog"])
    ap.answer("condor_fetchlogSTARTER.slot1.old", ap.logs.files["ep1/StarterLog.slot1"])
    ap.behave("condor_fetchlogSTARTD.old", 'echo "Couldn\'t fetch log: server was unable to access it." >&2; exit 1')

    def read(**settings):
        node = Host(
            "ep1", live=True, status=FAILED, failure="denied; add your SSH key", facts={"names": ["ep1.site.test"]}
        )
        return ap.read("7.0", Source(node), from_logs={"ep1"}, **settings)

    return read


def fetches(ap):
    return [call.partition(" ")[2] for call in ap.calls() if call.startswith("condor_fetchlog")]


def test_it_is_mentioned_once_without_advice_and_fetching_is_only_offered(ap, read):
    snapshot = read()
    text = "\n".join(report(snapshot))
    assert text.count("No login on ep1") == 1 and "SSH" not in text
    assert snapshot.can_fetch and fetches(ap) == []


def test_its_logs_are_fetched_once_with_their_old_files(ap, read):
    snapshot = read(fetches_logs=True)
    assert {line.log for line in snapshot.stories[0].lines} == {"SchedLog", "ShadowLog", "StartLog", "StarterLog"}
    assert len(snapshot.jobs[0].attempts) == 1 and not snapshot.can_fetch
    assert fetches(ap) == [f"ep1.site.test {log}{end}" for log in ("STARTD", "STARTER.slot1") for end in ("", ".old")]


@pytest.mark.parametrize(
    ("fault", "other_queries", "words"),
    [
        (NOT_CONNECTED, "echo slot1@ep1", "probably refused"),
        (NOT_CONNECTED, "exit 1", "probably a network fault"),
        ('echo "Couldn\'t locate daemon on ep1" >&2; exit 1', "", "does not list its master"),
    ],
)
def test_a_refusal_is_told_from_a_network_fault(ap, read, fault, other_queries, words):
    ap.behave("condor_fetchlogSTARTD", fault)
    ap.behave("condor_status-direct", other_queries)
    assert any(words in note for note in read(fetches_logs=True).notes)
    assert len(fetches(ap)) == 1
