"""The rows around a story's panes that follow its cursor."""

from __future__ import annotations

from condortop.core.snapshot import ClaimEvent
from condortop.core.wording import clock, event_name
from condortop.tui.cursor import TimeCursor
from condortop.tui.text import Piece, Row, joined, paragraph, spread, width_of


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
        rows = [rule]
        if height > 1:
            rows += paragraph([Piece(" ")], line.text, "", width - 1, most=height - 1)
    blank: list[Row] = [[] for _ in range(height - len(rows))]
    return [[piece._replace(action="inspect") for piece in row] for row in rows] + blank
