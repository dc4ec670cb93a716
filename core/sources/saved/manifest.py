"""The manifest of a bundle: what its hosts' logs cannot say of themselves."""

from __future__ import annotations

import io
import json
from functools import cache
from typing import IO, Any, Literal, cast, get_type_hints

from condortop.core.host import Facts
from condortop.core.sources.saved.found import Found
from condortop.remote.errors import SourceError
from condortop.remote.links.frame_reader import Check, checker

FORMAT = 2
NAME = "condortop-bundle.json"
REPORT = "report.txt"


def hosts_of(files: list[Found]) -> dict[str, Facts]:
    """Each host's facts by its folder; nothing if the files are no bundle."""
    file = next((file for file in files if file.name == NAME), None)
    if not file:
        return {}
    try:
        document = json.loads(file.read(64 << 20))
        if document["format"] > FORMAT:
            raise SourceError(f"is a bundle of format {document['format']}, from a newer condortop; upgrade to open it")
        return {folder: _sound(facts) for folder, facts in document["hosts"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise SourceError(f"is a bundle whose {NAME} is damaged ({error}); copy it again") from error


@cache
def _checks() -> dict[str, Check]:
    return {key: checker(kind) for key, kind in get_type_hints(Facts, include_extras=True).items()}


def _sound(facts: dict[str, Any]) -> Facts:
    """A bundle comes from a stranger, so only values of the right type are let in."""
    return cast(Facts, {key: value for key, value in facts.items() if key in _checks() and _checks()[key](value)})


def write(
    file: IO[bytes], document: dict[str, Any], texts: dict[str, str], mtime: float, packing: Literal["gz", "xz"] = "gz"
) -> None:
    import tarfile

    mode: Any = f"w:{packing}"
    with tarfile.open(fileobj=file, mode=mode) as archive:
        for name, text in {NAME: json.dumps({"format": FORMAT, **document}), **texts}.items():
            data, member = text.encode("utf-8", "replace"), tarfile.TarInfo(name)
            member.size, member.mtime, member.mode = len(data), int(mtime), 0o600
            archive.addfile(member, io.BytesIO(data))
