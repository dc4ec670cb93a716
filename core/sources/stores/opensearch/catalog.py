"""Which hosts and logs an index holds, and in what zone each host writes its stamps."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from condortop.core.host import OK, Host, LogInfo
from condortop.core.sources.probe_client import kind_of_log, stamp_of
from condortop.core.sources.stores.opensearch.dispatcher import Json, Task
from condortop.core.sources.stores.opensearch.documents import Document
from condortop.core.sources.stores.opensearch.settings import Fields
from condortop.parsers.address import is_ip
from condortop.parsers.header import EVENT_HEADER
from condortop.parsers.record import NEGOTIATOR, Origin
from condortop.parsers.stamps import DAY, HOUR, LocalZone, StampReader, Zone
from condortop.remote.errors import SourceError
from condortop.remote.probe.rotation import family

LONGEST_LAG = 60
"""Seconds by which a record's time may be later than its stamp, where a shipper gives the time of reading."""
_BUCKETS_A_PAGE = 5000
_MOST_RECORDS_READ_WHOLE = 200_000
_RECORD_BYTES = 100
_ZONE_STEP = 900
_ODD_ZONES = {-9.5, -3.5, -2.5, 3.5, 4.5, 5.5, 5.75, 6.5, 8.75, 9.5, 10.5, 12.75, 13.75}
_ZONES = {round(hours * HOUR) for hours in (*range(-12, 15), *_ODD_ZONES)}
"""Every offset from UTC that is in use."""
_SUMMER_TIME = (0, HOUR // 2, HOUR)
_LOG_NAME = re.compile(r"(?!.*\.lock$)\w*Log")
_SORTS = {
    "time": ("a date", ("date", "date_nanos")),
    "host": ("a keyword", ("keyword", "constant_keyword", "wildcard")),
    "path": ("a keyword", ("keyword", "constant_keyword", "wildcard")),
    "offset": ("a number", ("long", "integer", "unsigned_long")),
    "message": ("text", ("text", "match_only_text")),
}


def field_names(fields: Fields) -> list[str]:
    return [*fields, f"{fields.host}.keyword", f"{fields.path}.keyword"]


def usable_fields(fields: Fields, types: Json) -> Fields:
    """An index with no mapping of its own has each text as a keyword too, under the name FIELD.keyword."""
    usable = {}
    for role, name in fields._asdict().items():
        sort, accepted = _SORTS[role]
        fitting = [each for each in (name, f"{name}.keyword") if each in types and set(types[each]) <= set(accepted)]
        if name not in types:
            raise SourceError(f"the index has no field {name}; set {role} under [opensearch.fields] in config.toml")
        wrong = [kind for kind in types[name] if kind not in accepted]
        if 0 < len(wrong) < len(types[name]):
            others = [index for kind in wrong for index in types[name][kind].get("indices", ())]
            raise SourceError(
                f"the field {name} must be {sort}, but is {' and '.join(wrong)} in {', '.join(others[:3])}; "
                "if that is no index of HTCondor's logs, leave it out as in PATTERN,-INDEX"
            )
        if not fitting:
            raise SourceError(f"the field {name} is mapped as {' and '.join(types[name])}; it must be {sort}")
        usable[role] = fitting[0]
    return Fields(**usable)


@dataclass(eq=False)
class ShippedHost:
    host: Host
    name: str
    """As the index has it."""
    lag: int = 0
    """How much later than its stamp a record's time may be."""
    _easts: dict[int, int] = field(default_factory=dict)

    def learn_zone(self, documents: Iterable[Document], time_field: str) -> None:
        """A stamp gives the time on the wall and the index the true time. They differ by the zone."""
        known = len(self._easts)
        for period, group in groupby(documents, lambda document: document.second // _ZONE_STEP * _ZONE_STEP):
            records = list(group)
            # A backlog is shipped within moments, so its two ends differ in their delay.
            if not (self._learn_from(records[0], period) and self._learn_from(records[-1], period)):
                self.host.failure = f"its {time_field} differs from its records' own stamps, so lines may be missed"
                self.host.failure += "; have the shipper take the time from each stamp"
        if len(self._easts) > known:
            changes: list[tuple[float, int]] = []
            for period, east in sorted(self._easts.items()):
                if not changes or changes[-1][1] != east:
                    changes.append((period, east))
            self.host.zone.changes = self.host.facts["zone"] = changes

    def _learn_from(self, document: Document, period: int) -> bool:
        """False if no zone explains the record's two times."""
        stamps = StampReader(Zone(), document.second + 2 * DAY)
        text = document.text[:100].decode(errors="replace")
        wall = stamp_of(text, stamps)
        if not wall:
            return True
        east = 0 if stamps.absolute else round((wall - document.second) / _ZONE_STEP) * _ZONE_STEP
        lag = document.second + east - int(wall)
        if east not in _ZONES or not 0 <= lag <= LONGEST_LAG:
            return False
        if lag:
            self.lag = LONGEST_LAG
        if stamps.absolute:
            return True
        if lag:  # the time is that of shipping, so a delay of whole hours would look like a zone
            if abs(east - next(iter(self._easts.values()), east)) not in _SUMMER_TIME:
                return False
            # A shipper that dates a daemon's records by their stamps may still not know an event's.
            if east != LocalZone().offset(document.second) and not EVENT_HEADER.match(text):
                self.host.zone_in_doubt = True
        self._easts.setdefault(period, east)
        return True


@dataclass(eq=False)
class ShippedLog:
    owner: ShippedHost
    info: LogInfo
    counts: dict[str, int] = field(default_factory=dict)
    """Its records under each path, such as StartLog and StartLog.old."""
    version: int = 0
    """Grows whenever a listing shows that it may have new records."""


class Catalog:
    def __init__(self, fields: Fields, expensive_queries: bool) -> None:
        self.fields, self._expensive_queries = fields, expensive_queries
        self.hosts: dict[str, ShippedHost] = {}
        self.logs: dict[Origin, ShippedLog] = {}
        self.newest = 0.0
        self._domain: str | None = None
        self._recent_only = False
        self._seen: dict[tuple[str, str], tuple[int, float]] = {}

    def update(self, since: int = 0) -> Task[list[ShippedHost]]:
        """Looks at the records from a time on. Returns the hosts that are new."""
        buckets = yield from self._buckets(since)
        buckets = [bucket for bucket in buckets if _LOG_NAME.match(_split(bucket["key"]["path"])[1])]
        for bucket in buckets:
            self._require_fields(bucket)
        names = sorted({bucket["key"]["host"] for bucket in buckets} - self.hosts.keys())
        if self._domain is None:
            self._domain = _shared_domain(names)
            self._recent_only = sum(bucket["doc_count"] for bucket in buckets) > _MOST_RECORDS_READ_WHOLE
        for name in names:
            host = Host(name.removesuffix(self._domain), status=OK, transport="OpenSearch", facts={"names": [name]})
            host.zone, host.zone_known, host.shipped, host.recent_only = Zone(), True, True, self._recent_only
            self.hosts[name] = ShippedHost(host, name)
        for bucket in buckets:
            self._take(bucket)
        new = [self.hosts[name] for name in names]
        for host in (each.host for each in new if not each.host.logs_of(NEGOTIATOR)):
            for matches in host.logs_of("MatchLog"):  # it repeats NegotiatorLog, so it counts only in its absence
                matches.origin.kind = NEGOTIATOR
        return new

    def _buckets(self, since: int) -> Task[list[Json]]:
        fields = self.fields
        filters: list[Json] = [{"wildcard": {fields.path: "*Log*"}}] if self._expensive_queries else []
        if since:
            filters.append({"range": {fields.time: {"gte": since, "format": "epoch_second"}}})
        sources = [
            {"host": {"terms": {"field": fields.host, "missing_bucket": True}}},
            {"path": {"terms": {"field": fields.path}}},
        ]
        figures = {"time": {"stats": {"field": fields.time}}, "offset": {"value_count": {"field": fields.offset}}}
        buckets: list[Json] = []
        page: Json = {"sources": sources, "size": _BUCKETS_A_PAGE}
        while True:
            logs = {"composite": page, "aggs": figures}
            (answer,) = yield [{"size": 0, "query": {"bool": {"filter": filters}}, "aggs": {"logs": logs}}]
            found = answer["aggregations"]["logs"]
            buckets += found["buckets"]
            if len(found["buckets"]) < _BUCKETS_A_PAGE:
                return buckets
            page = {**page, "after": found["after_key"]}

    def _require_fields(self, bucket: Json) -> None:
        total, path = bucket["doc_count"], bucket["key"]["path"]
        having = {
            self.fields.host: 0 if bucket["key"]["host"] is None else total,
            self.fields.time: bucket["time"]["count"],
            self.fields.offset: bucket["offset"]["value"],
        }
        for name, count in having.items():
            if count < total:
                raise SourceError(f"the field {name} is missing in {total - count:,} of the records of {path}")

    def _take(self, bucket: Json) -> None:
        owner, path = self.hosts[bucket["key"]["host"]], bucket["key"]["path"]
        count, first, last = bucket["doc_count"], bucket["time"]["min"] // 1000, bucket["time"]["max"] // 1000
        if self._seen.get((owner.name, path)) == (count, last):
            return
        self._seen[owner.name, path] = count, last
        folder, name = _split(path)
        host, own_path = owner.host, f"{folder}/{name}"
        if own_path not in host.logs:
            origin = Origin(host.name, own_path, kind_of_log(name, ""), name, absolute=True)
            host.logs[own_path] = LogInfo.without_files(origin)
            self.logs[origin] = ShippedLog(owner, host.logs[own_path])
        log = self.logs[host.logs[own_path].origin]
        log.version += 1
        log.counts[path] = max(count, log.counts.get(path, 0))
        log.info.extend(first, last, sum(log.counts.values()) * _RECORD_BYTES)
        self.newest = max(self.newest, last)


def _split(path: str) -> tuple[str, str]:
    """A file's folder, and the name of the log that it is a part of."""
    folder, _, name = path.replace("\\", "/").rpartition("/")
    return folder, family(name)


def _shared_domain(names: list[str]) -> str:
    """With its leading dot, or empty."""
    domains = [name.split(".")[:0:-1] for name in names if not is_ip(name)]
    shared = takewhile(lambda labels: len(set(labels)) == 1, zip(*domains, strict=False))
    return "".join(f".{labels[0]}" for labels in reversed(list(shared)))
