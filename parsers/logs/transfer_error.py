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
_VERB = (
    r"(?P<verb>reading from|writing to|write to|sending|receiving|receive|open|stat|create directory|transfer symlink)"
    r"(?: file)? (?!file\(s\)|files |output file |illegal sandbox )'?"
)
# A file's name may hold a colon, so the errno is the surer end of it.
_FILES = (
    re.compile(_VERB + r"(?P<path>[^|]{1,1000}?)'?(?:: (?=\(errno)|, errno = )(?P<problem>[^|;]+)"),
    re.compile(_VERB + r"(?P<path>[^|;]{1,1000}?)'?(?:: | (?=- |which ))(?P<problem>[^|;]+)"),
)
_ERRNO = re.compile(r" ?\(errno:? -?\d+[^)]*\) ?|^ ?\d+: |^- ")
_URL = re.compile(r" ?\( ?URL file = (\S*?) ?\)| \((\w+://[^\s)]*)\)(?=\||$)")
_END = r"(?=\||; (?:SHADOW|STARTER)|$)"
# The innermost layer first. `Details:` holds the whole of the older message if the shadow found no `|Error:` in it.
_LAYERS = (
    re.compile(r"(?:\|Error: |\. Error: )(.+?)" + _END),
    re.compile(r"Details: (?![^|]*FILETRANSFER:\d)(.+?)" + _END),
    re.compile(r"FILETRANSFER:\d+:(?:FILETRANSFER: )?(.+?)" + _END),
    re.compile(r"(?i)(attempt to write to illegal sandbox path[^|;]*?):?" + _END),
)
_BOILERPLATE = re.compile(
    r"\d+ total failures: first failure: |Pelican Client Error: |Attempt #\d+: | ?\(Version: [^)]*\)"
    r"| ?\([\d.hms]+ (?:elapsed|since start)[^)]*\)|Error from \S+: |\\n"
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
    if found := _file_in(text.partition("Details: ")[2] or text):
        problem = _ERRNO.sub("", found["problem"]).strip(" .")
        writing = found["verb"] not in ("reading from", "sending", "stat", "transfer symlink")
        return TransferError(direction, found["path"], problem, writing)
    problem = _innermost(text)
    return TransferError(direction, problem="" if _ONLY_PEERS.match(problem) else problem)


def _file_in(text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(text) for pattern in _FILES)), None)


def _innermost(text: str) -> str:
    found = next(filter(None, (layer.search(text) for layer in _LAYERS)), None)
    return _BOILERPLATE.sub("", found[1] if found else text).strip(" .")


def _direction(text: str) -> Direction:
    return next((direction for pattern, direction in _DIRECTIONS if re.match(pattern, text)), "")


def _of_plugin(text: str, direction: Direction) -> TransferError:
    named = _URL.search(text)
    url = (named[1] or named[2] or "") if named else ""
    problem = _innermost(_URL.sub("", text))
    if not url and (inside := re.search(r"\w+://[^\s|;]*[^\s|;:,.)]", problem)):
        url = inside[0]
    # Old versions name only the file that the download was to become.
    if not url and (local := re.search(r"failed to receive file (\S+): FILETRANSFER", text)):
        url = local[1]
    return TransferError(direction, url, problem, by_plugin=True)
