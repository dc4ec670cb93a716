"""What `condor_q -better-analyze` printed, found in a paste and laid out again as today's version prints it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from condortop.parsers.paste.reasons import JOB, SCHEDD_HEADING
from condortop.parsers.paste.wrapped import whole_line
from condortop.parsers.tools.analysis import NOT_MATCHED

# Up to 8.4 the headings say "your job", and the summary comes first.
_HEADING = re.compile(rf"The Requirements expression for (?:job {JOB}|your job) (?P<part>is|reduces)\b")
_OF_A_SLOT = re.compile(r"The Requirements expression for this slot (?:is|reduces)\b")
_DEFINITIONS = re.compile(rf"(?:Job {JOB}|Your job) (?P<part>defines) the following attributes")
_SUMMARY = re.compile(rf"{JOB}:\s+(?P<part>Run analysis summary)")
_STATE = re.compile(rf"{JOB}:\s+(?:Job|Request) (?P<part>is|has) (?P<state>[a-z ]+)")
_STEP = re.compile(r"\[\d{1,9}\]\s+: \S")
_CONDITION = re.compile(r"\[\d{1,9}\]\s+(?:\d{1,12}|never|always)(?:\s|$)")
_OLD_CONDITION = re.compile(r"(?P<step>\d{1,3})\s+(?P<condition>\(.*)")
_OLD_COUNT = re.compile(r"(?P<condition>\(.*\))\s*(?P<count>\d{1,12})(?:\s+(?:REMOVE|MODIFY TO .*))?")
_OLD_COUNT_ALONE = re.compile(r"\d{1,12}(?:\s+(?:REMOVE|MODIFY TO .*))?$")
_COUNT = re.compile(
    r"\d{1,12} (?:slots )?(?:are (?:rejected|able|available)|reject your|match (?:and|but)|would match)"
)
_ATTRIBUTE = re.compile(
    r"(?P<name>(?:Request|GPUsM)[A-Za-z]{1,30}) = (?P<number>\d{1,15}(?:\.\d{1,6})?)(?: \([a-z]{1,5}\))?$"
)
_COLUMNS = re.compile(r"Step\s+(?:Matched|If)|Slots(?:\s|$)|Condition\s+Machines Matched")
_REMARKS = "Reason for last match failure:", NOT_MATCHED
_OTHER = re.compile(r"WARNING:|No (?:successful|machines|resources)|Last (?:failed|successful)|Hold reason|\w+ = \S")
_STATUSES = {"running": 2, "being serviced": 2, "removed": 3, "completed": 4, "held": 5}
_IDLE = 1


@dataclass
class PastedAnalysis:
    job: str = ""
    schedd: str = ""
    status: int = _IDLE
    requests: dict[str, str] = field(default_factory=dict)
    parts: set[str] = field(default_factory=set)
    steps: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    old_conditions: list[str] = field(default_factory=list)
    """The table of suggestions, which up to 8.2 is the only one."""
    summary: list[str] = field(default_factory=list)
    is_of_a_slot: bool = False
    """With -reverse, the conditions are a slot's and the counts are of jobs."""

    @property
    def says_something(self) -> bool:
        return bool(self.conditions or self.old_conditions or any(map(_COUNT.search, self.summary)))

    @property
    def text(self) -> str:
        table = [*self.columns, *self.conditions] if self.conditions else self.old_conditions
        heading = f"The Requirements expression for job {self.job} is"
        return "\n".join([heading, *self.steps, *table, *self.summary, ""])


def may_hold_analyses(lines: list[str]) -> bool:
    return any(_heading(line) or _CONDITION.match(line) or _COUNT.match(line) for line in map(str.strip, lines))


def find_analyses(lines: list[str]) -> list[PastedAnalysis]:
    """`lines` have no quote marks. One whose headings were cut off has no job."""
    found, number = [PastedAnalysis()], 0
    schedd = asked = ""
    while number < len(lines):
        line = lines[number].strip()
        if heading := SCHEDD_HEADING.match(line):
            schedd = heading["schedd"]
        elif "-better" in line or "-anal" in line:
            named = re.search(r"\bcondor_(?:ce_)?q (?:\S{1,60} ){0,8}?(\d{1,12})(\.\d{1,9})?(?: |$)", line[:400])
            asked = f"{named[1]}{named[2] or '.0'}" if named else asked
        if not _is_part(line):
            number += 1
            continue
        line, number = whole_line(lines, number, _begins_another)
        if _OF_A_SLOT.match(line):
            found += [] if found[-1].is_of_a_slot else [PastedAnalysis(is_of_a_slot=True)]
        elif heading := _heading(line):
            job = plain_id(heading["job"] or "")
            part = heading["part"] if heading.re is not _STATE else "state"
            is_another_job = job and found[-1].parts - {part} and found[-1].job not in ("", job)
            if part in found[-1].parts or is_another_job or found[-1].is_of_a_slot:
                found.append(PastedAnalysis())
            found[-1].job = job or found[-1].job
            found[-1].parts.add(part)
        elif _OLD_CONDITION.match(line) and _OLD_COUNT_ALONE.match(
            below := "".join(lines[number : number + 1]).strip()
        ):
            line, number = f"{line} {below}", number + 1  # a long condition has its count on the next line
        found[-1].schedd = schedd
        _take(line, found[-1])
    if len(found) == 1:
        found[0].job = found[0].job or plain_id(asked)
    return [analysis for analysis in found if analysis.says_something or analysis.status != _IDLE]


def plain_id(job: str) -> str:
    """`30.0` for `030.000`."""
    return ".".join(str(int(part)) for part in job.split(".") if part)


def _heading(line: str) -> re.Match[str] | None:
    return _HEADING.match(line) or _DEFINITIONS.match(line) or _SUMMARY.match(line) or _STATE.match(line)


def _is_part(line: str) -> bool:
    patterns = _STEP, _CONDITION, _OLD_CONDITION, _COUNT, _ATTRIBUTE, _COLUMNS, _OF_A_SLOT
    return bool(_heading(line) or line.startswith(_REMARKS)) or any(pattern.match(line) for pattern in patterns)


def _begins_another(line: str) -> bool:
    return _is_part(line) or bool(_OTHER.match(line) or SCHEDD_HEADING.match(line) or _OLD_COUNT_ALONE.match(line))


def _take(line: str, analysis: PastedAnalysis) -> None:
    if state := _STATE.match(line):
        analysis.status = _STATUSES.get(state["state"], analysis.status)
    elif _STEP.match(line):
        analysis.steps.append(f"    {line}")
    elif _CONDITION.match(line):
        # A web page may have lost the spaces that tell a second count from the condition.
        has_two_counts = any("Drained" in column for column in analysis.columns)
        analysis.conditions.append(re.sub(r"^(\S+\s+\d+\s+\d+)\s+", r"\1  ", line) if has_two_counts else line)
    elif _COLUMNS.match(line):
        analysis.columns.append(line)
    elif _COUNT.match(line):
        analysis.summary.append(f"      {line}")
    elif _SUMMARY.match(line) or line.startswith(_REMARKS):
        analysis.summary.append(line)
    elif (request := _ATTRIBUTE.match(line)) and "defines" in analysis.parts:
        analysis.requests[request["name"]] = request["number"]
    elif (row := _OLD_CONDITION.match(line)) and any(column.startswith("Condition") for column in analysis.columns):
        counted = _OLD_COUNT.fullmatch(row["condition"][:1000])
        analysis.old_conditions += [f"[{row['step']}] {counted['count']} {counted['condition']}"] if counted else []
