"""A saved mail or web page as plain text, and the dates in it."""

from __future__ import annotations

import html
import re
from calendar import timegm
from codecs import BOM_UTF8

from condortop.parsers.logs.splitter import COLOUR
from condortop.parsers.stamps import MONTHS

_MONTH = "|".join(MONTHS)
_SENT = re.compile(rf"Date:[^\n]{{0,12}}?(?P<d>\d\d?) (?P<b>{_MONTH}) (?P<y>(?:19|20)\d\d)")
_BUILT = re.compile(rf"\$CondorVersion: \S{{1,40}} (?P<b>{_MONTH}) +(?P<d>\d\d?) (?P<y>(?:19|20)\d\d)")
_MIME_HEADER = re.compile(r"(?im)^(?:mime-version|content-transfer-encoding|content-type):")
_WEB_PAGE = re.compile(r"(?i)<(?:html|pre)[ >]")
_LINE_BREAK = re.compile(r"(?i)<br ?/?>\n?|</(?:p|div)>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_COLOUR_OR_STRAY = re.compile(f"{COLOUR.pattern}|[\ufeff\0]")


def unescape(text: str) -> str:
    """A character reference with thousands of digits would make `html` raise."""
    return html.unescape(re.sub(r"&#(?=\d{9})", "&amp;#", text))


def plain_text(data: bytes) -> str:
    text = _with_plain_line_ends(data.decode("utf-8-sig", "replace"))
    if _MIME_HEADER.search(text.partition("\n\n")[0]):
        text = _with_plain_line_ends(_body(data.removeprefix(BOM_UTF8)) or text)
    if _WEB_PAGE.search(text, 0, 1 << 16):
        text = unescape(_TAG.sub("", _LINE_BREAK.sub("\n", text)))
    return _COLOUR_OR_STRAY.sub("", text)


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _body(data: bytes) -> str:
    """The date, the text and the attachments. Nothing if it is no sound mail, which is then read as it stands."""
    from email import message_from_bytes, policy

    try:
        message = message_from_bytes(data, policy=policy.default)
        parts = [part for part in message.walk() if not part.is_multipart()]
        without_html = [part for part in parts if part.get_content_type() != "text/html"]
        bodies = [(part.get_payload(decode=True), part.get_content_charset("utf-8")) for part in without_html or parts]
        texts = [body.decode(charset, "replace") for body, charset in bodies if isinstance(body, bytes)]
        return "\n\n".join([f"Date: {message['Date']}", *texts])
    except (LookupError, ValueError, AttributeError, RecursionError):  # an unknown charset, or a broken header
        return ""


def _dates(pattern: re.Pattern[str], text: str) -> list[float]:
    return [timegm((int(f["y"]), MONTHS.index(f["b"]) + 1, int(f["d"]), 0, 0, 0)) for f in pattern.finditer(text)]


def last_sent(text: str) -> float | None:
    return max(_dates(_SENT, text), default=None)


def last_built(text: str) -> float | None:
    return max(_dates(_BUILT, text), default=None)
