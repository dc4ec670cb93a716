"""The optional config.toml: named host lists, the theme and a site's rules."""

from __future__ import annotations

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from condortop.parsers.errors import UsageError

if TYPE_CHECKING:
    from condortop.core.diagnose.rules.job.configured import SiteRule
    from condortop.core.sources.stores.opensearch.settings import OpenSearchSettings

_LARGEST = 1 << 20


@dataclass
class Config:
    path: Path
    theme: str | None = None
    hosts: dict[str, list[str]] = field(default_factory=dict)
    rules: list[SiteRule] = field(default_factory=list)
    opensearch: OpenSearchSettings | None = None


def load() -> Config:
    path = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "condortop", "config.toml")
    if not os.path.exists(path):
        return Config(path)
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        if path.stat().st_size > _LARGEST:
            raise UsageError(f"{path} is larger than {_LARGEST >> 20} MiB; keep long host lists in files of their own")
        text = path.read_text(encoding="utf-8-sig")
        settings = tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        at = re.search(r"at line (\d+)", str(error))
        line = f": {text.split(chr(10))[int(at[1]) - 1][:120]!a}" if at else ""  # shows a no-break space for what it is
        if re.search("(?i)pass|token", line):
            line = ""
        raise UsageError(f"{path} is not valid TOML: {error}{line}") from None
    config = Config(path, settings.pop("theme", None), settings.pop("hosts", {}))
    if "opensearch" in settings:
        from condortop.core.sources.stores.opensearch.settings import from_table

        try:
            config.opensearch = from_table(settings.pop("opensearch"))
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from None
    if "rules" in settings:
        from condortop.site_rules import site_rules  # it loads the rules, which a login need not wait for

        config.rules = site_rules(settings.pop("rules"), path)
    for key in settings:
        raise UsageError(f"{path}: unknown key {key!r}; the keys are theme, [hosts], [opensearch] and [[rules]]")
    if not isinstance(config.theme, str | None):
        raise UsageError(f'{path}: theme must be a name in quotes, such as "light"')
    if not isinstance(config.hosts, dict):
        raise UsageError(f'{path}: hosts must be a table; write [hosts], and under it prod = ["ap1", "ep[01-40]"]')
    for name, specs in config.hosts.items():
        if not (specs and isinstance(specs, list) and all(isinstance(spec, str) for spec in specs)):
            raise UsageError(f'{path}: hosts.{name} must be a list of sources, such as ["ap1", "ep[01-40]"]')
    return config
