"""A saved mail or web page as plain text, and the dates in it."""

from __future__ import annotations

import html
import re
from calendar import timegm

from condortop.parsers.stamps import MONTHS

_MONTH = "|".join(MONTHS)
_SENT = re.compile(rf"Date:[^\n]{{0,12}}?(?P<d>\d\d?) (?P<b>{_MONTH}) (?P<y>(?:19|20)\d\d)")
_BUILT = re.compile(rf"\$CondorVersion: \S+ (?P<b>{_MONTH}) +(?P<d>\d\d?) (?P<y>(?:19|20)\d\d)")


def unescape(text: str) -> str:
    """A character reference with thousands of digits would make `html` raise."""
    return html.unescape(re.sub(r"&#(?=\d{9})", "&amp;#", text))


def plain_text(data: bytes) -> str:
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
    if re.search(r"(?im)^(?:mime-version|content-transfer-encoding):", text.partition("\n\n")[0]):
        from email import message_from_string

        message = message_from_string(text)
        parts = [part for part in message.walk() if not part.is_multipart()]
        plain = [part for part in parts if part.get_content_type() != "text/html"]
        bodies = [part.get_payload(decode=True) for part in plain or parts]
        body = b"\n\n".join(body for body in bodies if isinstance(body, bytes))
        text = f"Date: {message['Date']}\n\n" + body.decode("utf-8", "replace").replace("\r\n", "\n")
    if re.search(r"(?i)<(?:html|pre)[ >]", text[:65536]):
        text = unescape(re.sub(r"</?[A-Za-z][^<>]*>", "", re.sub(r"(?i)<br ?/?>\n?|</(?:p|div)>", "\n", text)))
    return re.sub("\x1b\\[[0-9;]*[mK]|[\ufeff\0]", "", text)  # grep's colours


def _dates(pattern: re.Pattern[str], text: str) -> list[float]:
    return [timegm((int(f["y"]), MONTHS.index(f["b"]) + 1, int(f["d"]), 0, 0, 0)) for f in pattern.finditer(text)]


def last_sent(text: str) -> float | None:
    return max(_dates(_SENT, text), default=None)


def last_built(text: str) -> float | None:
    return max(_dates(_BUILT, text), default=None)
