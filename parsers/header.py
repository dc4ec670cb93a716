"""The header that dprintf puts before each message (src/condor_utils/dprintf.cpp), and that of an event."""

import re
from functools import cache

from condortop.parsers.labels import JOB_ID
from condortop.parsers.record import GRIDMANAGER, SHADOW, START, STARTER
from condortop.parsers.stamps import FRACTION_AND_ZONE, any_stamp

SLOT = r"[A-Za-z][A-Za-z0-9_.-]{0,40}?\d{1,6}(?:_\d{1,6})?"

EVENT_PREFIX = r"\d{3} \(\d{1,12}\.-?\d{1,9}\.\d+\) "
EVENT_STAMP = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d|\d\d?/\d\d?(?:/\d\d)? \d\d:\d\d:\d\d"
EVENT_HEADER = re.compile(rf"(\d{{3}}) \((\d{{1,12}})\.(-?\d{{1,9}})\.\d+\) ({EVENT_STAMP}){FRACTION_AND_ZONE} *")

_OPTIONS = r"(?:\(fd:\d+\) )?(?:\(pid:(\d{1,10})\) ?)?(?:\((?:tid:|cid:|bt:|D_)[^)\n]{1,80}\) ?)*"
# Each gives the same three groups: job, the shadow's pid, slot.
_DAEMON_IDS = {
    SHADOW: rf"(?:\((?:({JOB_ID})|\?\.\?)\) \((\d{{1,10}})(?:>\d+)?\):)?(){{0}}",
    START: rf"(){{0}}(){{0}}(?:({SLOT})(?:\[[\d.]+\])?:(?=\s))?",
    GRIDMANAGER: rf"(?:\[\d{{1,10}}\] )?(?:\(({JOB_ID})\) )?(){{0}}(){{0}}",
    STARTER: rf"(?:\(({JOB_ID})\) )?(){{0}}(){{0}}",
}


@cache
def header(kind: str = "", own_format: str = "") -> re.Pattern[str]:
    """Groups: stamp, fraction, zone, pid, job, shadow pid, slot. The message starts where the match ends."""
    daemon_id = _DAEMON_IDS.get(kind, "(){0}(){0}(){0}")
    # Through 8.2 a custom format is followed by no space at all.
    return re.compile(rf"({any_stamp(own_format)}){FRACTION_AND_ZONE}(?![\d:]) *{_OPTIONS}{daemon_id}[ \t]*")
