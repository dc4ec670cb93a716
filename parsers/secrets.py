"""Masking what would let a reader act as someone else."""

import re

# A mail may have wrapped the line anywhere, so a secret can go on after a line break.
_HEX = r"\n?[0-9a-fA-F]+(?:\n[0-9a-fA-F]+\b)*"
_SECRET = re.compile(
    rf"(#\n?\d[\d\n]*#\n?\d[\d\n]*#)\n?(?:\[[^\]]{{0,2000}}\])?{_HEX}"  # a claim id, after its sequence number
    r"|(>\n?#)\d{5,}(?:\n\d+)?(?![\d#]|\n#)"  # a 6.4 capability
    rf'|([Kk]ey ?= ?"?\w+#){_HEX}'  # a file transfer key
    r"|(eyJ)[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}"  # an IDTOKEN or SciToken
    r"|(://[^\s/:@]{1,100}:)[^\s/@]{1,200}(?=@)"  # a password in a URL
    r"|([?&](?i:[\w-]{0,30}(?:signature|token|credential)|authz|sig)=)[^\s&\"'<>)]+"  # a signed URL
)


def may_hold_secret(text: str) -> bool:
    return "#" in text or "eyJ" in text or "://" in text


def mask(text: str) -> str:
    """Secrets become three dots, as in HTCondor's own public claim ids."""
    return _SECRET.sub(lambda found: found[found.lastindex or 0] + "...", text) if may_hold_secret(text) else text
