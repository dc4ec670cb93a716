"""What an anonymized bundle keeps of the replies of live hosts. The query tells what form a reply has."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from condortop.core.bundle import tables
from condortop.core.bundle.vocabulary import NUMBER_OR_FLAG, Vocabulary
from condortop.core.host import SavedReply
from condortop.core.queries import history, hops, idle, machines, running, start_policy
from condortop.core.queries.query import Query
from condortop.core.snapshot import Snapshot
from condortop.parsers.address import host_in, is_ip
from condortop.parsers.tools.limits import limits_in
from condortop.parsers.tools.routes import requirements_of_routes
from condortop.parsers.tools.transforms import edits_in, is_matched_on

_Form = Callable[[str], Iterator[str]]
_OF_EXPRESSIONS = (
    *(idle.NEGOTIATOR_CONSTRAINTS, idle.APPENDED_REQUIREMENTS, idle.SUBMIT_REQUIREMENTS, running.STARTD_KNOBS),
    *(start_policy.SCHEDD_KNOB, hops.ROUTES_FITTING, hops.FLOCKED_ANALYSIS),
)
_OF_EVERY_SLOT = {"machine", "state", "condorversion", "totaldisk"}


class KeptReplies:
    def __init__(self, snapshot: Snapshot, vocabulary: Vocabulary, rename: Callable[[str], str]) -> None:
        self._vocabulary, self._rename, findings = vocabulary, rename, snapshot.findings
        reasons = {record.get("reason") for finding in findings for record in finding.evidence}
        self._reasons = "\n".join(map(vocabulary.message, sorted(reasons)))
        self._limits = {limit for job in snapshot.jobs for limit in limits_in(job.ad.text("ConcurrencyLimits"))}
        self._transforms = {name.lower() for finding in findings for name in finding.transforms}
        differing = (each.name for finding in findings if finding.comparison for each in finding.comparison.telling)
        self._settings = {name.lower() for name in (*differing, *(name for each in findings for name in each.settings))}
        forms: dict[Query[Any], _Form] = {
            **dict.fromkeys(_OF_EXPRESSIONS, self._expressions),
            machines.STARTD_CONFIG: self._configuration,
            machines.ONE_SLOT: self._slot_ads,
            machines.CLOSED_SLOTS: self._slot_ads,
            start_policy.SYSTEM_POLICIES: self._policies,
            idle.TRANSFORMS: self._of_transforms,
            hops.ROUTES: self._routes,
            history.SAME_PROGRAM: lambda output: iter(()),  # they differ from the job in view by their arguments
        }
        self._forms = {" ".join(query.command): form for query, form in forms.items()}

    def reply(self, reply: SavedReply) -> SavedReply:
        host, command, *arguments = reply["question"]
        question = [self._name(host), command, *map(self._vocabulary.expression, arguments)]
        if rows := tables.rows_of(reply):
            lines: Iterator[str] = ("\t".join(map(self._cell, row)) for row in rows)
        elif "STARTD_ATTRS" in arguments:  # it is asked for along with a site's own knob, which may hold anything
            lines = self._values(reply["output"])
        else:
            lines = self._forms.get(command, self._values)(reply["output"])
        return {**reply, "question": question, "output": "\n".join(lines), "why": self._vocabulary.words(reply["why"])}

    def edits(self, transform: str, rule: str) -> list[tuple[str, str]]:
        """Of a transform that a finding names, what bears on matching. It may also hand the job a key."""
        edits = edits_in(rule) if transform.lower() in self._transforms else []
        return [(name, self._vocabulary.expression(value)) for name, value in edits if is_matched_on(name)]

    def _cell(self, cell: tables.Cell) -> str:
        if names := cell.names:
            return ",".join(map(self._name, names))
        if cell.column == "ConcurrencyLimits":
            return ",".join(limit for limit in limits_in(cell.text) if limit in self._limits)
        if cell.is_expression:
            return self._vocabulary.expression(cell.text)
        return cell.text if NUMBER_OR_FLAG.fullmatch(cell.text) else self._vocabulary.value(cell.text)

    def _name(self, name: str) -> str:
        """Addresses are replaced later, with all the text, and must not be replaced twice."""
        return name if is_ip(host_in(name.partition("#")[0])) else self._rename(name)

    def _values(self, output: str) -> Iterator[str]:
        yield self._vocabulary.value(output)

    def _expressions(self, output: str) -> Iterator[str]:
        yield self._vocabulary.expression(output)

    def _configuration(self, output: str) -> Iterator[str]:
        for name, _, value in (line.partition(" = ") for line in output.split("\n")):
            if name.lower() in self._settings:
                lists_settings = name.upper().endswith("_JOBLIST")
                yield f"{name} = {value if lists_settings else self._vocabulary.value(value)}"

    def _slot_ads(self, output: str) -> Iterator[str]:
        for line in output.split("\n"):
            name = line.partition(" = ")[0].lower()
            if not name or name in _OF_EVERY_SLOT:
                yield line
            elif name in self._settings:
                yield self._vocabulary.expression(line)

    def _policies(self, output: str) -> Iterator[str]:
        """The policy behind a hold is found by the words of its reason, which the job's own lines hold as well."""
        for line in output.split("\n"):
            is_reason = line.partition(" = ")[0].upper().endswith("_REASON")
            yield self._vocabulary.expression(line, already_in=self._reasons if is_reason else "")

    def _of_transforms(self, output: str) -> Iterator[str]:
        for name, rule in idle.TRANSFORMS.parse(output).items():
            if edits := self.edits(name, rule):
                settings = "; ".join(f"set_{attribute} = {value}" for attribute, value in edits)
                yield f"JOB_TRANSFORM_{name} = [ {settings}; ]"

    def _routes(self, output: str) -> Iterator[str]:
        """Only their requirements, as a route may also hand the job a key."""
        routes = requirements_of_routes(output)
        yield f"JOB_ROUTER_ROUTE_NAMES = {' '.join(routes)}"
        for name, test in routes.items():
            yield f"JOB_ROUTER_ROUTE_{name} @=end\nREQUIREMENTS {self._vocabulary.expression(test)}\n@end"
