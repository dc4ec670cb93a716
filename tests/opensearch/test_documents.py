"""Records from a store go back into the order of their files."""

import random

import pytest

from condortop.core.sources.stores.opensearch import words
from condortop.core.sources.stores.opensearch.documents import Chunker, Document, in_file_order


def written(chance, like_rsyslog):
    """A log that rotates now and then in mid-second, and whose stamps sometimes step back."""
    documents, second, offset = [], 1000, 0
    for number in range(300):
        second += chance.choice([0, 0, 0, 1, 7])
        if number % 100 == 50:
            offset = 0
        early = offset > 6000 and chance.random() < 0.05
        lines = [b"line %d %s" % (number, b"x" * chance.randrange(200))] + [b"more"] * chance.choice([0, 0, 3])
        after_a_pause = not offset or (second - documents[-1].second > 2)
        shipped_offset = offset + len(lines[0]) + 1 if like_rsyslog and not after_a_pause else offset
        documents.append(Document(second - early, shipped_offset, b"\n".join(lines), "ShadowLog"))
        offset += len(documents[-1].text) + 1
    return documents


@pytest.mark.parametrize("like_rsyslog", [False, True])
def test_order_holds_across_rotations_and_a_record_shipped_twice_comes_once(like_rsyslog):
    for seed in range(20):
        chance = random.Random(seed)
        due = written(chance, like_rsyslog)
        shipped = due + chance.sample(due, 40)
        chance.shuffle(shipped)
        ordered = in_file_order(shipped, min(document.second for document in due[:5]) + 1)
        assert ordered == due, seed
        chunker = Chunker()
        positions = [chunker.chunk(document, []).position for document in ordered]
        assert positions == sorted(positions)


def test_chunks_adjoin_only_where_nothing_can_lie_between():
    records = [Document(5, 100, b"a" * 49, ""), Document(6, 150, b"b", ""), Document(7, 900, b"c", "")]
    records.append(Document(8, 0, b"d", ""))
    for unbroken, due in ([], [False, True, False, False]), ([range(7, 9)], [False, True, False, True]):
        chunker = Chunker()
        assert [chunker.chunk(record, unbroken).adjoins for record in records] == due


@pytest.mark.parametrize(
    ("text", "line", "due"),
    [
        ("12.0", "Job 12.0.", True),
        ("12.0", "Job 112.0 and 12.05 at 10.12.0.7", False),
        ("12.", "(12.345)", True),
        (" slot1: ", "10:00:00 slot1_1: Changing", False),
        ('ERROR "', "error in", False),
    ],
)
def test_hits_are_checked_again(text, line, due):
    assert bool(words.holds((text,))(line)) == due
