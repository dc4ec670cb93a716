"""The rows around a story's panes that follow its cursor."""

from __future__ import annotations

from condortop.core.correlate.job import Job
from condortop.core.snapshot import ClaimEvent
from condortop.core.wording import clock, event_name
from condortop.tui.columns import age, ending, seconds
from condortop.tui.cursor import TimeCursor
from condortop.tui.text import Piece, Row, joined, paragraph, spread, width_of


def attempt_rows(job: Job, current: int | None, now: float, width: int, most: int) -> list[Row]:
    """A row each, or as many as may be around the current one."""
    count = len(job.attempts)
    first = max(min((count if current is None else current) - most // 2, count - most), 0)
    shown = list(enumerate(job.attempts))[first : first + most]
    place_width = max((len(attempt.place) for _, attempt in shown), default=0)
    rows = []
    for index, attempt in shown:
        number = f"{index + 1:>{len(str(count))}}" + (f"/{count}" if count > most else "")
        start, length = clock(attempt.start, date=width >= 100), age(seconds(attempt, now))
        facts = f"{number}  {attempt.place:<{place_width}}  {start:>{19 if width >= 100 else 8}}  {length:>6}  "
        row = [Piece(" ▸ " if index == current else "   ", "bold"), Piece(facts, "bold" * (index == current))]
        row += ending(attempt)
        pids = {"shadow": attempt.shadow_pid, "starter": attempt.starter_pid, "job": attempt.job_pid}
        known = ", ".join(f"{name} {pid}" for name, pid in pids.items() if pid)
        if known and width_of(row) + len(known) + 9 <= width:
            row = spread(row, [Piece(f"pids: {known} ", "muted")], width)
        rows.append([piece._replace(action=f"to_attempt({index})") for piece in row])
    return rows


def event_strip(cursor: TimeCursor, width: int) -> list[Row]:
    """The claim events around the cursor's, as many as fit. Brackets mark the latest that it has reached."""
    events, passed = cursor.events, cursor.events_passed()
    if not events:
        return []
    count = Piece(f" {passed}/{len(events)} ", "muted")
    first = last = max(passed - 1, 0)
    room = width - len(count.text) - 5 - len(_stop(events, first, passed).text)
    grew = True
    while grew:
        grew = False
        for index in last + 1, first - 1:
            if 0 <= index < len(events) and (needed := len(_stop(events, index, passed).text) + 3) <= room:
                room -= needed
                first, last, grew = min(first, index), max(last, index), True
    stops = joined((_stop(events, index, passed) for index in range(first, last + 1)), " › ")
    row = [Piece(" … " if first else " ◆ ", "muted"), *stops]
    if last < len(events) - 1:
        row.append(Piece(" …", "muted"))
    return [spread(row, [count], width)]


def _stop(events: list[ClaimEvent], index: int, passed: int) -> Piece:
    event, action = events[index], f"to_event({index})"
    name, ink = event_name(event.kind), "accent"
    if event.trouble:
        name, ink = f"!{name}", "warning"
    if passed and event.line is events[passed - 1].line:
        return Piece(f"[{name}]", f"{ink} bold cursor", action)
    return Piece(name, ink if index < passed or event.trouble else "muted", action)


def detail(cursor: TimeCursor, width: int, height: int) -> list[Row]:
    """The cursor's line as it is in its file, and why it is shown. Always `height` rows, so the panes stay put."""
    line = cursor.line
    rows = [[Piece("─" * width, "rule")]]
    if line:
        why = "an unrelated line" if line in cursor.unrelated else line.why
        about = [Piece(f"{line.host} {line.file}", "accent"), Piece(why, "muted")]
        title = [Piece("─ ", "rule"), *joined(about, " · "), Piece(" ")]
        when = [Piece(f" {clock(line.time, date=True)} ", "muted"), Piece("─", "rule")]
        rule = spread(title, when if width_of(title + when) <= width else [], width, "─", "rule")
        rows = [rule, *paragraph([Piece(" ")], line.text, "", width - 1, most=height - 1)]
    blank: list[Row] = [[] for _ in range(height - len(rows))]
    return [[piece._replace(action="inspect") for piece in row] for row in rows] + blank
