"""From a paste to clean logs: which log each record is from, and each record once."""

from __future__ import annotations

from collections import Counter, defaultdict
from itertools import pairwise

from condortop.parsers.header import header
from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.logs.line_kinds import is_about_the_collector, kind_of_line
from condortop.parsers.logs.notes import find_notes
from condortop.parsers.paste.blocks import PastedBlock, PastedRecord, find_blocks
from condortop.parsers.paste.lines import time_of, unquoted
from condortop.parsers.record import DAGMAN, EVENT, GRIDMANAGER, NOTES, ROUTER, START, STARTER
from condortop.parsers.stamps import StampReader

UNKNOWN_LOG = "Log"
_FILE_NAMES = {DAGMAN: "dagman.out"}


def extract(text: str, stamps: StampReader, name: str | None = None) -> dict[str, str]:
    """Clean logs by file name. `name` says which log all of `text` is, where that is known."""
    lines = list(unquoted(text))
    blocks = find_blocks(lines)
    _name_by_own_words(blocks, name)
    _name_by_neighbours(blocks)
    entries: dict[str, list[PastedRecord]] = defaultdict(list)
    for entry in _each_once(blocks, stamps):
        entries[entry.log or UNKNOWN_LOG].append(entry)
    files = {_FILE_NAMES.get(log, log): _as_file(log, own) for log, own in entries.items()}
    if files and (notes := find_notes("\n".join(lines))):
        files[NOTES] = "\n\n".join(notes) + "\n"
    return files


def _name_by_own_words(blocks: list[PastedBlock], known: str | None) -> None:
    for block in blocks:
        kinds = [kind_of_line(entry.text) for entry in block.entries]
        if START in kinds and not {ROUTER, GRIDMANAGER}.isdisjoint(kinds):
            texts = (entry.text for entry in block.entries)
            kinds = [None if is_about_the_collector(text) else kind for text, kind in zip(texts, kinds, strict=True)]
        for entry, kind in zip(block.entries, kinds, strict=True):
            if kind == EVENT:
                entry.log = EVENT
                continue
            if kind == STARTER and block.hint and block.hint.startswith(STARTER):
                kind = block.hint  # it has the slot too
            entry.log = known or entry.log or kind


def _name_by_neighbours(blocks: list[PastedBlock]) -> None:
    """A record that any daemon could have written is from the log of its pid, or else that of the record above."""
    by_pid = {_pid(entry): entry.log for block in blocks for entry in block.entries if entry.log and _pid(entry)}
    previous: str | None = None
    for block in blocks:
        first_named = next((entry.log for entry in block.entries if entry.log not in (None, EVENT)), None)
        block.guessed = not (first_named or block.hint)
        current = first_named or block.hint or previous
        for entry, following in pairwise(block.entries):
            opens_a_banner = entry.text.endswith("*****") and "STARTING UP" in following.text
            if opens_a_banner and not entry.log:
                entry.log = following.log
        for entry in block.entries:
            entry.log = entry.log or by_pid.get(_pid(entry)) or current
            if entry.log != EVENT:
                previous = current = entry.log


def _pid(entry: PastedRecord) -> str:
    found = header().match(entry.text)
    return (found and found[4]) or ""


def _each_once(blocks: list[PastedBlock], stamps: StampReader) -> list[PastedRecord]:
    """Replies quote lines again. A line counts as often as one quotation has it."""
    kept = []
    most_often: Counter[tuple[str | None, str]] = Counter()
    # The longest quotation knows the order best.
    for block in sorted(blocks, key=lambda block: (block.guessed, -len(block.entries))):
        in_block: Counter[tuple[str | None, str]] = Counter()
        time = 0.0
        for entry in block.entries:
            time = entry.time = time_of(entry.text, stamps) or time
            # Two daemons can log the same words in one second, so the log counts too where it is sure.
            words = "".join(entry.text.split())
            in_any_log, in_this_log = (None, words), (kind_by_name(entry.log or ""), words)
            in_block.update({in_any_log, in_this_log})
            key = in_any_log if block.guessed else in_this_log
            if in_block[key] > most_often[key]:
                kept.append(entry)
        for key, count in in_block.items():
            most_often[key] = max(most_often[key], count)
    return kept


def _as_file(log: str, entries: list[PastedRecord]) -> str:
    end = "\n...\n" if log == EVENT else "\n"
    return "".join(entry.text + end for entry in sorted(entries, key=lambda entry: (entry.time, entry.line)))
