"""`--job`, `--slot`, `--since` and `--until`."""

from __future__ import annotations

import re
from datetime import datetime, time, timedelta
from typing import NamedTuple

from condortop.parsers.address import is_pilot_name
from condortop.parsers.errors import UsageError
from condortop.parsers.labels import job_label

_ID = r"([0-9]{1,12})(?:\.([0-9]{1,9})(?:\.0+)?)?"
# Through 7.0 a GlobalJobId has the submit time before the id.
_JOB = re.compile(rf"(?:([^#\s]+)#(?:[0-9]{{9,10}}#(?=[0-9]+\.))?)?{_ID}(?(1)(?:#[0-9]+)?)")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


class JobSelector(NamedTuple):
    schedd: str
    cluster: int
    proc: int | None

    def has(self, job_id: str) -> bool:
        return job_id.startswith(f"{self.cluster}.") if self.proc is None else job_id == f"{self.cluster}.{self.proc}"

    def __str__(self) -> str:
        job_id = str(self.cluster) if self.proc is None else f"{self.cluster}.{self.proc}"
        return job_label(self.schedd, job_id)


class SlotSelector(NamedTuple):
    slot: str
    host: str
    """A pilot's has its name in front, as in `glidein_41_7@ep1`."""

    def __str__(self) -> str:
        return f"{self.slot}@{self.host}" if self.host else self.slot


def job_selector(text: str) -> JobSelector:
    found = _JOB.fullmatch(text.strip().strip('()"'))
    if not found:
        raise UsageError(f"{text!r} is not a job id; try 12.0, 12 for a cluster, or ap1#12.0 to name the schedd")
    return JobSelector(found[1] or "", int(found[2]), int(found[3]) if found[3] else None)


def slot_selector(text: str) -> SlotSelector:
    found = re.fullmatch(r"([A-Za-z][\w.-]*\d)(?:@(\S+@)?([^\s@]+))?", text.strip())
    if not found:
        raise UsageError(f"{text!r} is not a slot; try slot1@ep1 or slot1_2@ep1")
    standard = re.fullmatch(r"(?i)(?:slot|vm)[\d_]+", found[1])
    pilot = found[2] if found[2] and is_pilot_name(found[2]) else ""
    return SlotSelector(found[1].lower() if standard else found[1], pilot + (found[3] or ""))


def user_name(text: str) -> str:
    """Without its domain, as a job's Owner has none."""
    found = re.fullmatch(r"(\w[\w.$-]{0,99})(?:@[\w.-]+)?", text.strip())
    if not found:
        raise UsageError(f"{text!r} is not a user's name; give the job owner's login, such as alice")
    return found[1]


def duration(text: str) -> float | None:
    """`90m` or `1h30m` in seconds."""
    if not re.fullmatch(r"(?:[0-9]{1,9}(?:\.[0-9]+)?[smhdw])+", text):
        return None
    return sum(float(number) * _UNITS[unit] for number, unit in re.findall(r"([0-9.]+)(\w)", text))


def moment(text: str, now: float) -> float:
    """A time ago, a date and time, or a time of day that has passed. Without a zone it is local."""
    text = text.strip()
    if (seconds := duration(text.lower())) is not None:
        return max(now - seconds, 1)
    try:
        if re.fullmatch(r"\d\d?/\d\d?/\d\d \d\d:\d\d:\d\d", text):  # as copied from a log
            return datetime.strptime(text, "%m/%d/%y %H:%M:%S").timestamp()
        if re.fullmatch(r"\d?\d:\d\d(?::\d\d)?", text):
            return _last_time_of_day(time.fromisoformat(f"0{text}" if text[1] == ":" else text), now)
        return max(datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp(), 1)
    except (ValueError, OverflowError):
        raise UsageError(f"{text!r} is not a time; try 90m, 2d, 14:30 or 2026-01-05T14:30") from None


def _last_time_of_day(wanted: time, now: float) -> float:
    then = datetime.combine(datetime.fromtimestamp(now), wanted)
    if then.timestamp() > now:
        then -= timedelta(days=1)
    return then.timestamp()
