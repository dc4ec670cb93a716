"""`podman://NAME`, `docker://NAME` and `kubectl://POD` as sources."""

from __future__ import annotations

import re
from dataclasses import replace
from urllib.parse import parse_qsl

from condortop.parsers.errors import UsageError
from condortop.remote.links.link import Link
from condortop.remote.links.stream_link import StreamLink
from condortop.remote.transports.container import Container

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,252}", re.ASCII)
_URL = re.compile(r"(?P<program>\w+)://(?P<name>[^/?]*)(?P<folder>/[^?]*)?(?:\?(?P<query>.*))?", re.DOTALL)
_KUBECTL_FORM = "kubectl://POD[/log/dir][?namespace=NAME&container=NAME]"


def parse(url: str) -> tuple[Container, str | None]:
    """The container, and its log folder if one is given."""
    found = _URL.fullmatch(url)
    assert found, "the caller has seen the scheme, and the rest matches anything"
    program, pairs = found["program"], parse_qsl(found["query"] or "", keep_blank_values=True)
    options = dict(pairs)
    known = {"namespace", "container"} if program == "kubectl" else set()
    form = _KUBECTL_FORM if program == "kubectl" else f"{program}://NAME[/log/dir]"
    if len(options) < len(pairs) or not options.keys() <= known:
        raise UsageError(f"{url!r} has an unknown or repeated option; write {form}")
    for name in found["name"], *options.values():
        if not _NAME.fullmatch(name):
            raise UsageError(f"{name!r} in {url!r} is not a plain name; write {form}")
    container = Container(program, found["name"], options.get("namespace", ""), options.get("container", ""))
    return container, found["folder"] if found["folder"] != "/" else None


def link(container: Container, folder: str | None, sudo: str | None, reconnect: bool) -> Link:
    """podman and docker can change the user themselves, and few images have sudo."""
    if sudo and container.program != "kubectl":
        container, sudo = replace(container, user=sudo), None
    return StreamLink(container.connect, folder, sudo, reconnect)
