"""A long list of similar byte strings, kept compressed."""

from __future__ import annotations

import marshal
import zlib
from functools import lru_cache

_ITEMS_A_BLOCK = 32
"""More compress better, and fewer are quicker to get one item from."""


class Blocks:
    def __init__(self) -> None:
        self._full = bytearray()
        """One buffer for all blocks. A forked process would copy the memory of each small object that it reads."""
        self._starts = [0]
        self._last: list[bytes] = []

    def add(self, item: bytes) -> int:
        """Returns its number."""
        number = (len(self._starts) - 1) * _ITEMS_A_BLOCK + len(self._last)
        self._last.append(item)
        if len(self._last) == _ITEMS_A_BLOCK:
            self._full += zlib.compress(marshal.dumps(self._last), 1)
            self._starts.append(len(self._full))
            self._last = []
        return number

    def __getitem__(self, number: int) -> bytes:
        block, index = divmod(number, _ITEMS_A_BLOCK)
        return (_opened(self, block) if block + 1 < len(self._starts) else self._last)[index]

    def open(self, block: int) -> list[bytes]:
        items: list[bytes] = marshal.loads(zlib.decompress(self._full[self._starts[block] : self._starts[block + 1]]))
        return items


_opened = lru_cache(maxsize=64)(Blocks.open)
