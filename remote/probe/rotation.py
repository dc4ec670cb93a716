"""The names that HTCondor and logrotate give to a log's older files."""

import re
from typing import Container, Dict, List, Tuple

_PACKED = re.compile(r"(?i)\.(?:gz|xz|bz2|zstd?|lz4|lzma|lzo|lz|Z)$")
_DATE = r"20\d\d-?[01]\d-?[0-3]\d(?:[-_T.]?\d\d(?:[-:]?\d\d){0,2}|-\d{10})?"
_OWN_SUFFIX = re.compile(r"(?i)\.(old|\d{8}T\d{6})$")
_LOGROTATE_SUFFIX = re.compile(r"[.-](\d{1,3})$")
_DATE_SUFFIX = re.compile(r"[._-](" + _DATE + r"|1\d{9})$")
# STARTER_LOG_NAME_APPEND can name a log after a cluster or a job, as in StarterLog.12 and StarterLog.12.0.
_NAMED_AFTER_JOB = re.compile(r"(?i)starter[a-z]*(?:\.\d+){1,2}$")
_DEFAULT_STAMP = re.compile(rb"(?m)^(\d\d/\d\d)/(\d\d) (\d\d:\d\d:\d\d)")


def _parts(name: str) -> Tuple[str, str, str]:
    """A file's log, HTCondor's suffix and logrotate's. logrotate may have rotated HTCondor's own `.old`."""
    name = _PACKED.sub("", name) or name
    added = None
    if not _OWN_SUFFIX.search(name) and not _NAMED_AFTER_JOB.match(name):
        added = _DATE_SUFFIX.search(name, 1) or _LOGROTATE_SUFFIX.search(name, 1)
    if added:
        name = name[: added.start()]
    own = _OWN_SUFFIX.search(name, 1)
    if own:
        name = name[: own.start()]
    return name, own.group(1).lower() if own else "", added.group(1) if added else ""


def family(name: str) -> str:
    """The log that a file belongs to."""
    return _parts(name)[0]


def is_packed_copy(name: str, names: Container[str]) -> bool:
    unpacked = _PACKED.sub("", name)
    return unpacked != name and unpacked in names and unpacked != family(name)


def _age(name: str) -> Tuple[str, int, bool]:
    """The way the file was rotated, and then its place among the files that were rotated that way."""
    _, own, added = _parts(name)
    suffix, packed = added or own, bool(_PACKED.search(name))
    if suffix == "old":  # beside dated files it is the oldest (src/condor_utils/log_rotate.cpp)
        return "1 old", 0, packed
    if not suffix:
        return "4 packed" if packed else "5 current", 0, packed
    if len(suffix) <= 3:
        way, place = "2 numbered", -int(suffix)
    else:
        way, place = "3 dated", int(re.sub(r"\D", "", suffix).ljust(18, "0"))
    return "0 rotated again" if own and added else way, place, packed


def oldest_first(heads: Dict[str, bytes]) -> List[str]:
    """The names of a log's files, given the first bytes of each."""
    if len(heads) < 2:
        return list(heads)
    names = sorted(heads, key=_age)
    rotated = [name for name in names if name != family(name)]
    stamps = {name: _DEFAULT_STAMP.search(heads[name]) for name in rotated}
    began = {name: found.group(2, 1, 3) for name, found in stamps.items() if found}
    # Where both HTCondor and logrotate rotate a log, only the stamps tell whether `.old` or `.1` is older.
    if len({_age(name)[0] for name in rotated}) > 1 and len(began) == len(rotated):
        return sorted(rotated, key=began.__getitem__) + names[len(rotated) :]
    return names
