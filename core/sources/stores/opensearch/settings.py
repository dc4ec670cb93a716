"""What the user says of a cluster: its URL, the `[opensearch]` table of config.toml, and the environment."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from condortop.parsers.errors import UsageError

_URL = re.compile(
    r"opensearch(?P<plain>\+http)?://(?P<host>\w[\w.-]*|\[[0-9a-fA-F:.]+\])(?::(?P<port>[0-9]{1,5}))?"
    r"(?P<prefix>(?:/\w[\w.-]*)*)/(?P<index>[\w*][\w.*,:+-]*|\.\w[\w.*,:+-]*)/?",
    re.ASCII,
)
_VARIABLES = {
    name: f"CONDORTOP_OPENSEARCH_{name.upper()}"
    for name in ("user", "password", "token", "api_key", "ca_file", "client_cert", "client_key")
}


class Fields(NamedTuple):
    """The names of a record's fields. These are Filebeat's."""

    time: str = "@timestamp"
    host: str = "host.name"
    path: str = "log.file.path"
    offset: str = "log.offset"
    message: str = "message"


@dataclass(frozen=True)
class OpenSearchSettings:
    fields: Fields = field(default_factory=Fields)
    user: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    api_key: str = field(default="", repr=False)
    ca_file: str = ""
    client_cert: str = ""
    client_key: str = ""
    timeout: float = 30

    def with_environment(self) -> OpenSearchSettings:
        given: dict[str, Any] = {name: os.environ.get(variable) for name, variable in _VARIABLES.items()}
        return replace(self, **{name: value for name, value in given.items() if value})


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    prefix: str
    """The path under which a proxy serves the cluster."""
    index: str
    tls: bool


def address(url: str) -> Endpoint:
    if "@" in url:  # the URL is not repeated, as it may hold a password
        raise UsageError(
            "an OpenSearch URL must not hold a user or password, because the process list shows it; "
            f"set {_VARIABLES['user']} and {_VARIABLES['password']}"
        )
    found = _URL.fullmatch(url)
    if not found or int(found["port"] or 9200) not in range(1, 65536):
        raise UsageError(f"{url.partition('?')[0]!r} is not of the form opensearch://HOST[:PORT]/INDEX")
    port = int(found["port"] or 9200)
    return Endpoint(found["host"].strip("[]"), port, found["prefix"], found["index"], tls=not found["plain"])


def from_table(table: object) -> OpenSearchSettings:
    """No message repeats a value, as any may be a secret."""
    if not isinstance(table, dict):
        raise UsageError('opensearch must be a table; write [opensearch], and under it user = "reader"')
    values = dict(table)
    names, timeout = values.pop("fields", {}), values.pop("timeout", OpenSearchSettings.timeout)
    if type(timeout) not in (int, float) or not 0 < timeout <= 3600:
        raise UsageError("opensearch.timeout must be a number of seconds, above 0 and up to 3600")
    if not isinstance(names, dict):
        raise UsageError('opensearch.fields must be a table; write [opensearch.fields], and under it host = "node"')
    _check_texts("opensearch", values, [*_VARIABLES, "timeout", "fields"])
    _check_texts("opensearch.fields", names, list(Fields._fields))
    return OpenSearchSettings(Fields(**names), timeout=timeout, **values)


def _check_texts(table: str, values: Mapping[str, object], keys: list[str]) -> None:
    for key, value in values.items():
        if key not in keys:
            raise UsageError(f"unknown key {key!r} in [{table}]; the keys are {', '.join(keys)}")
        if not (isinstance(value, str) and value):
            raise UsageError(f"{table}.{key} must be text in quotes")
