"""A site's own messages, which `[[rules]]` in config.toml teach."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, quote
from condortop.core.diagnose.command import ToolOfJob
from condortop.core.diagnose.finding import ERROR, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.needs import lines_near_trouble
from condortop.core.diagnose.registry import Rank, attempt_rule, host_rule
from condortop.core.diagnose.sentence import HOST, JOB, JOB_ID, WHERE, IfKnown, Words
from condortop.core.diagnose.statements import LAST_MOMENTS
from condortop.core.diagnose.subject import say
from condortop.core.evidence.reader import MOST_NOTES, Reader
from condortop.core.need import Need
from condortop.core.wording import plural
from condortop.parsers.record import ERROR_FILE, EVENT, Record
from condortop.parsers.shapes.table import OWN_SHAPES, table_for

KIND = declare_kind(
    "site-rule",
    Topic.SITE,
    "One of [your own rules](#your-sites-own-messages) matched",
    "The line that it matched",
    owner_can_fix=False,
)


LOGS = (*OWN_SHAPES, EVENT, ERROR_FILE)
GROUP = re.compile(r"\{(\w+)\}")
"""In a sentence, a group of the pattern by its name or number."""
_IN_ADVICE = re.compile(
    r"(\{host\}|\{id\}|(?<=`)condor_(?:release|rm|hold|qedit|q|history|vacate_job)\b(?![^`]*-(?:name|startd)))"
)
_BLANKS = {"{host}": HOST, "{id}": JOB_ID}


def site_advice(text: str) -> Words:
    """The site's `advice` as pieces. A sentence with `{id}` is left out for a line of no job, unless all have it."""
    sentences = re.split(r"(?<=\.)(?= [A-Z`])", text)
    can_do_without = not all("{id}" in sentence for sentence in sentences)
    advice: Words = ""
    for sentence in sentences:
        words: Words = ""
        for index, part in enumerate(_IN_ADVICE.split(sentence)):
            words += _BLANKS.get(part, ToolOfJob(part)) if index % 2 else part
        advice += IfKnown(words) if can_do_without else words
    return advice


@dataclass(frozen=True)
class SiteRule:
    log: str
    pattern: re.Pattern[str]
    """Searched for in a message, without its header."""
    sentence: str
    advice: Words
    severity: str = ERROR

    def says(self, record: Record) -> str:
        """The sentence about a record, or nothing if the pattern is not in it."""
        found = self.pattern.search(record.message)
        if not found:
            return ""

        def fill(name: re.Match[str]) -> str:
            return quote(found[int(name[1]) if name[1].isdecimal() else name[1]] or "")

        return GROUP.sub(fill, self.sentence).rstrip(". ")


_RULES: list[SiteRule] = []


def teach(rules: Sequence[SiteRule]) -> None:
    """Make these the site's rules. Call it before any log is read, as it decides which lines are kept."""
    _RULES[:] = rules
    for log in OWN_SHAPES:
        table_for(log).site_patterns = [rule.pattern for rule in rules if rule.log == log]


@attempt_rule(KIND, rank=Rank.SITE, after_exit=True)
def site_message(attempt: Attempt) -> Cause | None:
    for rule in _RULES:
        records = attempt.of(rule.log)
        for record in reversed(records):
            if records[-1].time - record.time > LAST_MOMENTS and attempt.outcome != "running":
                break  # the run went on long after it
            if sentence := rule.says(record):
                head = JOB + " met a known problem" + WHERE if attempt.outcome == "running" else JOB + " failed" + WHERE
                cause = Cause(KIND, head, rule.advice, [record], sentence, rule.severity)
                cause.blame, cause.gist = Blame.JOB_OR_MACHINE, quote(sentence, 60)
                return cause
    return None


def _lines_of_no_job(case: Case) -> Iterator[Need]:
    if _RULES:
        yield from lines_near_trouble(case)


@host_rule(KIND, needs=_lines_of_no_job)
def site_messages(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    """The lines that were not why a run ended, such as those of a daemon or a cron job."""
    if not _RULES:
        return
    told = {record for cause in causes if cause.kind == KIND for record in cause.evidence}
    alike: dict[tuple[str, SiteRule], list[Record]] = defaultdict(list)
    for reader in case.readers:
        for rule, record in _matches(case, reader):
            if record not in told and case.bears_on_view(record):
                alike[reader.origin.host, rule].append(record)
    for (host, rule), records in alike.items():
        records.sort(key=case.time, reverse=True)
        more = "at least " if len(records) >= MOST_NOTES else ""
        times = f" ({more}{plural(len(records), 'time')})" if len(records) > 1 else ""
        yield Finding(
            kind=KIND,
            severity=rule.severity,
            summary=f"{rule.log}{case.on(host)} reports{times}: {rule.says(records[0])}.",
            advice=say(case, rule.advice, host=host).strip(),
            evidence=records,
            count=len(records),
            host=host,
            time=case.time(records[0]),
            about=rule,
        )


def _matches(case: Case, reader: Reader) -> list[tuple[SiteRule, Record]]:
    def search() -> list[tuple[SiteRule, Record]]:
        rules = [rule for rule in _RULES if rule.log == reader.origin.kind]
        if not rules:
            return []
        found = []
        for record in reader.noted(*reader.notes):
            if rule := next((rule for rule in rules if rule.says(record)), None):
                found.append((rule, record))
        return found

    return case.remembered((KIND, reader.origin), reader.counts.total(), search)
