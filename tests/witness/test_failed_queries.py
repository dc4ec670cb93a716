"""An answer whose query failed claims nothing that the whole answer would not."""

import random
import re

import pytest

from condortop.core.queries.query import Query
from condortop.core.queries.reply import CutShort, NotAsked, Refused, TimedOut
from tests.witness.test_idle_chain import pool  # noqa: F401
from tests.witness.worlds import WORLDS

pytestmark = pytest.mark.slow

SWEEPING = re.compile(r"(?i)\b(?:never|nothing|no|none|all|only|every|cannot|did not|checked|must wait its turn)\b")
TRUE_WITHOUT_IT = re.compile(
    r"Not checked|If none does|a parallel job starts only once|The negotiator sees only|A machine whose config"
    r"|no slot meets the requirement|Job 7\.0 cannot run on the slots as they are now|This analysis counts only"
)
"""Said in place of a fuller sentence, from the replies that did come."""


def claims(snapshot):
    findings = [each for each in snapshot.findings if not each.kind.endswith("-unresponsive")]
    clauses = {clause for each in findings for clause in re.split(r"[.;:] ", f"{each.summary} {each.advice} ")}
    return {clause for clause in clauses if SWEEPING.search(clause) and not TRUE_WITHOUT_IT.match(clause)}


@pytest.mark.parametrize("world", WORLDS)
def test_each_query_fails_in_turn(pool, monkeypatch, world):  # noqa: F811
    ap, chance, answer = pool(**WORLDS[world]), random.Random(world), Query.reply
    asked, failures = set(), {}

    def reply(query, *details):
        asked.add(query)
        return failures.get(query) or answer(query, *details)

    monkeypatch.setattr(Query, "reply", reply)
    whole = ap.read("7.0")
    assert whole.findings
    for query in sorted(asked, key=lambda each: each.command):
        cut_short = [CutShort(query.parse(""), "cut")] if query.most else []
        failures = {query: chance.choice([Refused("denied"), TimedOut("slow"), NotAsked("lost"), *cut_short])}
        assert claims(ap.read("7.0")) <= claims(whole), (query.what, failures[query])
