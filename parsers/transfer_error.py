"""The parts of a failed transfer's message, without the layers that each daemon wraps around them."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

Direction = Literal["input", "output", ""]
_LONGEST = 8000

# The shadow sends input and receives output; the starter does the opposite.
_DIRECTIONS: tuple[tuple[str, Direction], ...] = (
    (r"Transfer input files|Failed to transfer files|Common file transfer|Failed to map files|Shadow for ", "input"),
    (r"Transfer output files", "output"),
    (r"SHADOW at \S+ failed to send|STARTER at \S+ (?:failed|- )(?! to send)", "input"),
    (r"STARTER at \S+ failed to send|SHADOW at \S+ (?:failed|- )", "output"),
    # A failed upload is always wrapped in `failed to send`, so a plugin's bare error is a download's.
    (r"FILETRANSFER:\d|\|?Error: file transfer plugin", "input"),
)
_FILE = re.compile(
    r"(?P<verb>reading from|writing to|write to|sending|receiving|open|stat|create directory|transfer symlink)"
    r"(?: file)? (?!file\(s\)|files |output file )'?(?P<path>(?:[A-Za-z]:)?[^|;:']+?)'?(?::|, errno =| (?=- |which)) ?"
    r"(?P<problem>[^|;]+)"
)
_ERRNO = re.compile(r" ?\(errno:? -?\d+[^)]*\) ?|^ ?\d+: |^- ")
_URL = re.compile(r" ?\( ?URL file = (\S*?) ?\)| \((\w+://[^\s)]*)\)(?=\||$)")
_PLUGIN_SAYS = re.compile(r"(?:\|Error: |\. Error: |Details: )(.*?)(?=\||; (?:SHADOW|STARTER)|$)")
_HTCONDOR_SAYS = re.compile(r"FILETRANSFER:\d+:(?:FILETRANSFER: )?(.*?)(?=\||; (?:SHADOW|STARTER)|$)")
_BOILERPLATE = re.compile(
    r"\d+ total failures: first failure: |Pelican Client Error: |Attempt #\d+: | ?\(Version: [^)]*\)"
    r"| ?\([\d.hms]+ (?:elapsed|since start)[^)]*\)|Error from \S+: "
)
_ONLY_PEERS = re.compile(r"(?:SHADOW|STARTER) at |Failed to transfer files|FileTransfer: Unable")


class TransferError(NamedTuple):
    direction: Direction
    path: str = ""
    """The file or URL at fault, if one is named."""
    problem: str = ""
    """Empty if the message only says that the transfer broke off."""
    writing: bool = False
    """Whether the receiver failed, and not the sender."""
    by_plugin: bool = False


def transfer_error(text: str) -> TransferError:
    text = " ".join(text[:_LONGEST].split())
    direction = _direction(text)
    if re.search(r"FILETRANSFER:\d|URL file = |using protocol |file transfer plugin", text):
        return _of_plugin(text, direction)
    details = text.partition("Details: ")[2]
    if found := _FILE.search(details or text):
        problem = _ERRNO.sub("", found["problem"]).strip(" .")
        writing = found["verb"] not in ("reading from", "sending", "stat", "transfer symlink")
        return TransferError(direction, found["path"], problem, writing)
    said = _PLUGIN_SAYS.search(text)
    problem = _BOILERPLATE.sub("", said[1] if said else text)
    return TransferError(direction, problem="" if _ONLY_PEERS.match(problem) else problem)


def _direction(text: str) -> Direction:
    return next((direction for pattern, direction in _DIRECTIONS if re.match(pattern, text)), "")


def _of_plugin(text: str, direction: Direction) -> TransferError:
    named = _URL.search(text)
    url = (named[1] or named[2] or "") if named else ""
    text = _URL.sub("", text)
    # `Details:` may hold the whole of an older message again, so the innermost layer counts.
    text = text.rpartition("Details: ")[2] if re.search(r"Details: .*(?:FILETRANSFER:\d|\|Error: )", text) else text
    said = _PLUGIN_SAYS.search(text) or _HTCONDOR_SAYS.search(text)
    problem = _BOILERPLATE.sub("", said[1] if said else text).strip(" .")
    if not url and (inside := re.search(r"\w+://[^\s|;]*[^\s|;:,.)]", problem)):
        url = inside[0]
    return TransferError(direction, url, problem, by_plugin=True)
