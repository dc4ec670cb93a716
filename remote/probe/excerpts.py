"""Answering a `read` request: which ranges of a log to send, and in what frames."""

from array import array
from collections import deque
from itertools import islice
from typing import Any, Deque, Dict, Iterable, Iterator, List, Tuple

from .follow import Message, data_frame
from .log import File, Log
from .search import CHUNK, Searcher
from .workers import hits_in_parallel

Range = Tuple[int, int]
_SHORTEST_RECORD = 32


def excerpts(searcher: Searcher, request: Dict[str, Any], workers: int) -> Tuple[List[Range], bool]:
    """The records between two spots; with `texts`, only those within `reach` bytes of one. Also whether it was cut."""
    start, end = searcher.locate(request["start"]), searcher.locate(request["end"])
    texts, most = [text.encode() for text in request["texts"]], request["most"]
    if start >= end:
        return [], False
    if not texts:
        return _both_ends(searcher, searcher.record_start(start), searcher.record_end(end), most)
    if most == 1:
        return list(searcher.around(islice(searcher.hits(texts, start, end), 1), request["reach"])), False
    return _around_hits(searcher, hits_in_parallel(searcher, texts, start, end, workers), request["reach"], most)


def _size(log: Log, start: int, end: int) -> int:
    return sum(high - low for _, low, high in log.between(start, end))


def _both_ends(searcher: Searcher, start: int, end: int, most: int) -> Tuple[List[Range], bool]:
    log = searcher.log
    if _size(log, start, end) <= most:
        return [(start, end)], False
    head_end = searcher.record_end(log.step(start, most // 2 + 1))
    return [(start, head_end), (searcher.record_start(log.step(end, -most // 2)), end)], True


def _around_hits(searcher: Searcher, hits: Iterator[int], reach: int, most: int) -> Tuple[List[Range], bool]:
    """Where there is too much, a third goes to the first hits, and a third to the last, which tell how a job ended.

    The rest goes to the records of the hits in between, without the lines around them.
    """
    log, third = searcher.log, most // 3
    seen = array("Q")

    def noted(hits: Iterator[int]) -> Iterator[int]:
        for hit in hits:
            if reach and len(seen) < most // _SHORTEST_RECORD:
                seen.append(hit)
            yield hit

    ranges = _in_pieces(searcher, searcher.around(noted(hits), reach), min(third, CHUNK))
    head = list(_up_to(log, ranges, third))
    tail: Deque[Range] = deque()
    size, cut = 0, False
    for piece in ranges:
        tail.append(piece)
        size += _size(log, *piece)
        while size > (third if cut else 2 * third) and len(tail) > 1:
            size, cut = size - _size(log, *tail.popleft()), True
    if not cut:
        return head + list(tail), False
    between = (hit for hit in seen if head[-1][1] <= hit < tail[0][0])
    return head + list(_up_to(log, searcher.around(between, 0), third)) + list(tail), True


def _in_pieces(searcher: Searcher, ranges: Iterable[Range], longest: int) -> Iterator[Range]:
    """The same ranges, with the long ones divided between records."""
    for start, end in ranges:
        while end - start > longest:
            middle = searcher.record_end(searcher.log.step(start, longest + 1))
            if middle >= end:
                break
            yield start, middle
            start = middle
        yield start, end


def _up_to(log: Log, ranges: Iterator[Range], size: int) -> Iterator[Range]:
    for piece in ranges:
        yield piece
        size -= _size(log, *piece)
        if size <= 0:
            return


def frames(log: Log, ranges: List[Range]) -> Iterator[Message]:
    for file, parts in _batches(log, ranges):
        data = b"".join(log.read(file, offset, size) for offset, size in parts)
        header = data_frame(log, file, parts[0][0], data, False)[0]
        if len(parts) > 1:
            header["parts"] = [(offset - parts[0][0], size) for offset, size in parts]
        yield header, data


def _batches(log: Log, ranges: List[Range]) -> Iterator[Tuple[File, List[Tuple[int, int]]]]:
    """Offsets and sizes to send as one frame, as a frame for each line would cost more than the search."""
    last, size = None, 0
    parts: List[Tuple[int, int]] = []
    for start, end in ranges:
        for file, low, high in log.between(start, end):
            for offset in range(low, high, CHUNK):
                if last and parts and file is not last:
                    yield last, parts
                    parts, size = [], 0
                last = file
                parts.append((offset, min(CHUNK, high - offset)))
                size += parts[-1][1]
                if size >= CHUNK:
                    yield file, parts
                    parts, size = [], 0
    if last and parts:
        yield last, parts
