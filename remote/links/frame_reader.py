"""Reading a probe's frames from a channel. Only what has one of the types in `frames` gets to the model."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, Literal, cast, get_args, get_origin, get_type_hints, is_typeddict

from condortop.remote.errors import NONSENSE, SourceError
from condortop.remote.frames import ProbeFrame
from condortop.remote.probe.protocol import BEAT, LENGTHS
from condortop.remote.transports.transport import Channel

SILENCE = 2 * BEAT + 1
"""A probe that says nothing for this long counts as lost."""
_START_UP = 30.0
_LONGEST_FRAME = 32 << 20
_LONGEST_GREETING = 1 << 20

Check = Callable[[Any], bool]


def checker(kind: Any) -> Check:
    """Tells whether a value decoded from JSON has this type."""
    origin, arguments = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        return _dict_checker(kind)
    if origin is Annotated:
        is_number, (low, high) = checker(arguments[0]), arguments[1]
        return lambda value: is_number(value) and low < value < high
    if origin is Literal:
        return lambda value: value in arguments
    if origin is list:
        is_item = checker(arguments[0])
        return lambda value: type(value) is list and all(map(is_item, value))
    if origin is dict:
        is_value = checker(arguments[1])
        return lambda value: type(value) is dict and all(map(is_value, value.values()))
    if kind is Any:
        return lambda value: True
    if origin is tuple:
        return _tuple_checker([checker(argument) for argument in arguments])
    if kind is float:
        return lambda value: type(value) in (int, float)
    return lambda value: type(value) is kind


def _tuple_checker(checks: list[Check]) -> Check:
    def fits(value: Any) -> bool:
        if type(value) is not list or len(value) != len(checks):
            return False
        return all(check(item) for check, item in zip(checks, value, strict=True))

    return fits


def _dict_checker(kind: Any) -> Check:
    checks = {key: checker(inner) for key, inner in get_type_hints(kind, include_extras=True).items()}

    def fits(value: Any) -> bool:
        if type(value) is not dict or not kind.__required_keys__ <= value.keys() <= checks.keys():
            return False
        return all(checks[key](item) for key, item in value.items())

    return fits


@cache
def _frame_checkers() -> dict[str, Check]:
    return {get_args(kind.__annotations__["type"])[0]: checker(kind) for kind in get_args(ProbeFrame)}


def checked_header(text: bytes) -> ProbeFrame:
    try:
        header = {key: value for key, value in json.loads(text).items() if value is not None}
        # On a log host, any frame may say which host's logs it is about.
        own = {key: value for key, value in header.items() if key != "site"}
        if type(header.get("site", 0)) is int and _frame_checkers()[header["type"]](own):
            return cast(ProbeFrame, header)
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError):
        pass
    raise SourceError(NONSENSE)


class ProbeDidNotStartError(SourceError):
    """The login worked, but no Python answered."""

    def __init__(self, status: int | None, complaint: str) -> None:
        super().__init__(complaint or "the connection closed", retry=status is None)
        self.status = status


class FrameReader:
    """The frames of a probe, which is trusted no further than its host."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._buffer = bytearray()
        self._silence = SILENCE

    def expect_beats(self, seconds: float) -> None:
        """From now on they come so far apart."""
        self._silence = 2 * seconds + 1

    def await_marker(self, marker: bytes) -> None:
        while marker not in self._buffer:
            if len(self._buffer) > _LONGEST_GREETING:
                raise SourceError("its login shell prints without end; make the start-up files quiet for commands")
            if not self._fill(_START_UP):
                raise ProbeDidNotStartError(*self._channel.outcome())
        del self._buffer[: self._buffer.index(marker) + len(marker)]

    def read(self) -> tuple[ProbeFrame, bytes]:
        sizes = LENGTHS.unpack(self._take(LENGTHS.size))
        if sum(sizes) > _LONGEST_FRAME:
            raise SourceError(NONSENSE)
        return checked_header(self._take(sizes[0])), self._take(sizes[1])

    def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            if not self._fill(self._silence):
                status, complaint = self._channel.outcome()
                last = complaint.strip().rpartition("\n")[2]
                what = "the connection was lost" if status in (None, 255) else "the probe ended"
                raise SourceError(f"{what}: {last}" if last else what, retry=True)
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def _fill(self, seconds: float) -> bool:
        try:
            data = self._channel.recv(1 << 18, seconds)
        except TimeoutError:
            raise SourceError(
                f"no answer for {seconds:g} s; the host or the link to it is frozen", retry=True
            ) from None
        self._buffer += data
        return bool(data)
