"""Why jobs were held or removed, in a paste: the table of `condor_q -hold`, HTCondor's mail, or a reason alone."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from condortop.parsers.paste.wrapped import whole_line
from condortop.parsers.shapes import reasons
from condortop.parsers.shapes.table import ShapeTable

Fate = Literal["held", "removed"]

JOB = r"(?P<job>\d{1,12}\.\d{1,9})"
SCHEDD_HEADING = re.compile(r"-- (?:Schedd|Submitter): (?P<schedd>\S+) :")
_TABLE_HEADING = re.compile(r"ID\s+OWNER\b.{0,60}\bHOLD_REASON")
# Newer versions have the column CODE/SUB. In condor_q's other tables a run time follows the date.
_ROW = re.compile(
    rf"{JOB}\s+(?P<owner>\S+)\s+(?P<since>\d\d?/\d\d?\s+\d\d:\d\d)(?!\s+\d+\+\d\d:)"
    r"(?:\s+(?P<code>\d{1,4})(?:/(?P<subcode>-?\d{1,10}))?(?=\s|$))?(?:\s+|$)"
)
_WITH_ID = re.compile(rf"(?:[Jj]ob )?{JOB}:?\s+(?:(?P<code>\d{{1,4}})\s+(?:(?P<subcode>-?\d{{1,10}})\s+)?)?")
_NUMBERS = re.compile(r"(?:\d{1,9}\s+){1,3}")
"""Before a reason: the count of `uniq -c`, or the codes of `condor_q -af`."""
_LABEL = re.compile(
    r"[`*\"]{0,2}(?i:(?P<held>hold)|remov(?:e|al))[ _]?(?i:reason)[`*]{0,2}(?::[`*]{0,2}(?:\s+|$)|\s=\s(?=\\?\"))"
)
_CODE = re.compile(r"HoldReason(?P<which>Code|SubCode) = (?P<number>-?\d{1,10})$")
_EVENT_CODES = re.compile(r"Code (?P<code>\d{1,4}) Subcode (?P<subcode>-?\d{1,10})$")
_NAMES_THE_JOB = re.compile(
    rf"(?:(?:HT)?Condor [Jj]ob {JOB}$)|(?P<analysed>\d{{1,12}}\.\d{{3,9}}):\s+(?:Job|Request) is (?:held|removed)"
    r"|.{0,100}?\bcondor_(?:ce_)?(?:q|history) (?:\S{1,60} ){0,8}?(?P<asked>\d{1,12}\.\d{1,9})(?: |$)"
)
_MAIL = re.compile(r"is being (?:(?P<held>put on hold)|removed)\.$")
_OTHER_OUTPUT = re.compile(
    r"Total for |\d+ jobs; |[A-Z]\w+ = \S|Last (?:successful|failed) match|No successful match|This autocluster"
    r"|The Requirements expression|\d+\.\d+:\s|ID\s+OWNER|-- (?:Schedd|Submitter): "
)

_OF_HTCONDOR = ShapeTable([shape for shape in reasons.SHAPES if shape.name])
# Reasons that no rule needs a shape for (src/condor_utils/user_job_policy.cpp, src/condor_schedd.V6).
_OPENING = re.compile(
    r"Error from (?:starter on )?(?:\S*(?:slot|vm|glidein)\S*|\S+@\S+): |The (?:job attribute|system macro) \w+ expr"
    r"|via condor_(?:hold|rm) |The job exceeded allowed |Cannot access initial working directory |Cannot expand \$\$"
    r"|submitted on hold at user|Job (?:in status \d )?(?:put on hold|held|removed) by SYSTEM_PERIODIC_"
    r"|Job has exceeded (?:its )?(?:request_disk|allocated disk)|Job missed deferred execution"
    r"|removed because <OtherJobRemoveRequirements"
)
_OF_A_REMOVAL = re.compile(r"via condor_rm|removed because|Job removed by|The [a-z ]{9,15} \w*(?:Remove|REMOVE)\w* ")
_AFTER_PROSE = re.compile(r"^|: [`\"'“]*|[`\"“]+")
_LONGEST_INTRODUCTION = 200
_CLOSERS = {'"': '"', "`": "`", "“": "”", "'": "'"}


@dataclass
class PastedReason:
    text: str
    fate: Fate
    job: str = ""
    code: str = ""
    subcode: str = ""
    owner: str = ""
    since: str = ""
    """As `7/6  17:01`."""
    schedd: str = ""


def find_reasons(lines: list[str]) -> list[PastedReason]:
    """`lines` have no quote marks."""
    return _Finder(lines).reasons()


def may_hold_reasons(lines: list[str]) -> bool:
    return any(_TABLE_HEADING.match(line) or _begins_a_reason(line) for line in map(str.strip, lines))


def _is_htcondors(text: str) -> bool:
    return bool(_OPENING.match(text) or _OF_HTCONDOR.find(text))


def _begins_a_reason(line: str) -> bool:
    with_id = _ROW.match(line) or _WITH_ID.match(line) or _NUMBERS.match(line)
    return bool(_LABEL.match(line)) or _is_htcondors(line[with_id.end() if with_id else 0 :].lstrip('`"'))


def _begins_another(line: str) -> bool:
    """One reason may quote another, so HTCondor's other wordings do not end it."""
    if _ROW.match(line) or _LABEL.match(line) or _EVENT_CODES.match(line) or _OTHER_OUTPUT.match(line):
        return True
    is_numbered = _WITH_ID.match(line) or _NUMBERS.match(line)
    return bool(_OPENING.match(line) or (is_numbered and _begins_a_reason(line)))


def _fate_by_wording(text: str) -> Fate:
    return "removed" if _OF_A_REMOVAL.match(text) else "held"


class _Finder:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._found: list[PastedReason] = []
        self._schedd = ""
        self._in_table = False
        self._job = ""
        """The one that the next reason without an id is about."""
        self._announced: Fate | None = None
        """What HTCondor's mail says of the reason that follows."""

    def reasons(self) -> list[PastedReason]:
        number = 0
        while number < len(self._lines):
            line = self._lines[number].strip()
            if not line or self._take_context(line) or not self._may_begin_here(line):
                number += 1
                continue
            whole, after = whole_line(self._lines, number, _begins_another)
            reason = self._reason_in(whole, len(line))
            number = after if reason else number + 1
            if reason and reason.text:
                reason.schedd, self._job, self._announced = self._schedd, "", None
                self._found.append(reason)
        return self._found

    def _take_context(self, line: str) -> bool:
        last = self._found[-1] if self._found else None
        if heading := SCHEDD_HEADING.match(line):
            self._schedd = heading["schedd"]
        elif _TABLE_HEADING.match(line):
            self._in_table = True
        elif line.startswith("Total for "):
            self._in_table = False
        elif named := _NAMES_THE_JOB.match(line):
            self._job = named["job"] or named["analysed"] or named["asked"]
        elif mail := _MAIL.match(line):
            self._announced = "held" if mail["held"] else "removed"
        elif last and (code := _CODE.match(line)):
            if code["which"] == "Code":
                last.code = last.code or code["number"]
            else:
                last.subcode = last.subcode or code["number"]
        elif last and not last.code and (codes := _EVENT_CODES.match(line)):
            last.code, last.subcode = codes["code"], codes["subcode"]
        else:
            return False
        return True

    def _may_begin_here(self, line: str) -> bool:
        return bool(self._announced or _ROW.match(line) or _begins_a_reason(line) or _start_in_prose(line) is not None)

    def _reason_in(self, line: str, first_piece: int) -> PastedReason | None:
        if row := _ROW.match(line):
            text = line[row.end() :]
            if not (self._in_table or row["code"] or _is_htcondors(text)):
                return None
            owner = "" if row["owner"].startswith("|") else row["owner"]  # -dag shows the node there
            return PastedReason(text, "held", row["job"], row["code"] or "", row["subcode"] or "", owner, row["since"])
        if label := _LABEL.match(line):
            text = _without_quotes(line, label.end())
            return PastedReason(text, "held" if label["held"] else "removed", self._job)
        if self._announced:
            return PastedReason(line, self._announced, self._job)
        if (with_id := _WITH_ID.match(line)) and _is_htcondors(text := line[with_id.end() :]):
            code, subcode = with_id["code"] or "", with_id["subcode"] or ""
            return PastedReason(text, _fate_by_wording(text), with_id["job"], code, subcode)
        if (numbers := _NUMBERS.match(line)) and _is_htcondors(text := line[numbers.end() :]):
            return PastedReason(text, _fate_by_wording(text), self._job)
        start = _start_in_prose(line)
        if start is None or start >= first_piece:
            return None
        text = _without_quotes(line, start - 1 if line[start - 1 : start] in _CLOSERS and start else start)
        return PastedReason(text, _fate_by_wording(text), self._job)


def _start_in_prose(line: str) -> int | None:
    """Where one of HTCondor's wordings begins: at the start, after a colon, or in quotes. A log's line has none."""
    if re.match(r"\d{1,4}[-/]\d|\d{3} \(|\d{10} ", line):
        return None
    starts = (found.end() for found in _AFTER_PROSE.finditer(line, 0, _LONGEST_INTRODUCTION))
    return next((start for start in starts if _is_htcondors(line[start:])), None)


def _without_quotes(line: str, start: int) -> str:
    text = line[start:].strip()
    if closer := _CLOSERS.get(text[:1]):
        inside, closed, _ = text[1:].rpartition(closer)
        text = (inside if closed else text[1:]).replace('\\"', '"')
    return text.strip("`")
