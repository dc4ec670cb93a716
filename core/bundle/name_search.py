"""Finding the names of users and hosts in logs."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from condortop.parsers.address import is_ip

PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W_]")
"""One of the words and numbers that a name such as `RequestGPUs2` is made of."""
_NAME = r"(\w(?:[\w.-]{0,200}\w)?)"
_QUOTE = r"""(?:\\?"|')"""
_USER_ATTRIBUTE = r"(?:Owner|User|OsUser|RemoteUser|RemoteOwner|Submitter|Acct\w{0,9}|AccountingGroup|AuthId|Account)"
_HOST_ATTRIBUTE = r"(?:Machine|ClientMachine|\w{0,30}Host(?:Name)?|UidDomain|FileSystemDomain|TrustDomain|ScheddName)"
_COMPARED = rf"(?:{_QUOTE}?:? ?(?:[=!?]{{1,3}}|is|isnt)? ?{_QUOTE}|\"><s>)"
_GRID_RESOURCE = r"""(?:Grid(?:Resource|JobId)(?:[":= \\]{1,6}|"><s>)|executing on host: )condor """

# Where a name stands for certain. Each pattern has one group.
USER_PLACES = tuple(
    map(
        re.compile,
        (
            rf"(?<![\w.-]){_NAME}@[A-Za-z]",
            rf"[/\\](?:home\d?|[Uu]sers|staging|oauth_credentials|afs/[\w.]{{1,40}}/(?:user|work)/\w)[/\\]{{1,2}}{_NAME}",
            rf"(?:/(?:store/user|eos/(?:user|home-\w)(?:/\w)?|ospool/\w{{1,20}}/data)/|(?<![\w~])~(?=[a-z]\w*/)){_NAME}",
            rf"(?:>|#\.\.\.|egotiating|RRL|collectors?|[Ss]ubmitter ad) for {_NAME}(?=[,)]| in | for | Hit|[ ]*\n|$)",
            rf"(?:\b(?:as|by|for) user|owner is|owned by|_priv as) {_QUOTE}?(?!is ){_NAME}(?! log| job)",
            rf"(?i:\b(?:owner|user|submitter))(?: ?={{1,2}} ?{_QUOTE}?|:? {_QUOTE}){_NAME}",
            rf"\b{_USER_ATTRIBUTE}(?:{_COMPARED}|=){_NAME}",
            rf"(?:getpwnam|init_user_ids|SetEffectiveOwner|UserCheck|OwnerCheck|insert_ownerinfo)\({_QUOTE}?{_NAME}",
        ),
    )
)
HOST_PLACES = tuple(
    map(
        re.compile,
        (
            rf"(?<!\n)@{_NAME}(?![\w.-]*@|:[0-9a-f]{{32}})",
            rf"(?:alias(?:=|%3[dD])|PrivNet=|Submitting machine is \"){_NAME}",
            rf"{_GRID_RESOURCE}(?:[\w.-]{{1,200}}@)?{_NAME}",
            rf"{_GRID_RESOURCE}\S{{1,255}} {_NAME}",
            rf"(?:\bresource (?!(?:slurm|pbs|lsf|sge|condor) )(?=\S{{1,255}} is (?:now|still) )|for remote schedd:? "
            rf"|Error connecting to schedd ){_NAME}(?![\w.-]*[@/])",
            rf"access point {_NAME}(?=\. | while|[ ]*\n|$)",
            rf"(?<![\w.-]){_NAME}#\d+\.\d",
            rf"(?:\b(?:https?|davs?|root|pelican|s3|gsiftp|ftp)://(?:\.\.\.@)?|<(?=[\w.-]{{1,200}}:\d)){_NAME}",
            rf"\b{_HOST_ATTRIBUTE}{_COMPARED}{_NAME}(?![\w.-]*@)",
        ),
    )
)
# Where a word is a name unless it is one of HTCondor's own.
_LIKELY_USER = re.compile(
    rf"(?i:\b(?:user|owner|submitter)s?:? (?:to |is |of |for )?|AuthId=|(?<!\w)/scratch/){_NAME}(?=[\s,;:)./]|$)"
)
_LIKELY_HOST = re.compile(rf"(?i:\b(?:host(?:name)?|machine|startd|schedd|collector|on|at|from|to):? {_QUOTE}?){_NAME}")
_LETTERS_THEN_DIGITS = re.compile(r"[a-z][a-z-]{0,40}\d[a-z\d-]*(?:\.[\w.-]+)?")
_TOP_DOMAINS = "edu|gov|org|com|net|mil|int|example|local|localdomain|internal|cluster|lan|cloud"
_COUNTRIES = "at|au|be|br|ca|ch|cn|cz|de|dk|es|eu|fi|fr|gr|hu|il|it|jp|kr|nl|no|nz|pt|ru|se|tw|uk|us|za"
_FULL_NAME = re.compile(
    rf"(?i)(?<![\w.%-])(?:[a-z0-9][a-z0-9-]{{0,62}}\.){{1,8}}(?:{_TOP_DOMAINS}|{_COUNTRIES})(?![\w(-]|\.\w)"
)

_NOBODY = re.compile(
    r"(?:slot|backfill)\d[\d_]*|glidein[\d_]*|condor(?:_pool|-slot\d[\d_]*)?|root|nobody|unauthenticated|unmapped\w*"
    r"|(?:submit|execute|negotiator)-side|undefined|unknown|null|none|true|false|anonymous|\d{1,5}"
    r"|dedicatedscheduler|dir_\d+"
)
_NO_HOST = re.compile(
    r"localhost|family|child|parent|password|matchsession|unmapped\w*|undefined|unknown|sha\d+|glidein[\d_]*|[\d._-]+"
    r"|slot\d[\d_]*|(?:[\w-]+\.)*(?:htcondor\.org|readthedocs\.io|docker\.io|opensciencegrid\.org)"
)


@cache
def _htcondors_words() -> frozenset[str]:
    lines = Path(__file__).with_name("words.txt").read_text("utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("#") for word in line.split())


def is_common_word(name: str) -> bool:
    """Whether logs may hold this word where it names nobody."""
    return len(name) < 3 or name.isdigit() or name in _htcondors_words() or bool(re.fullmatch(r"vm\d\d?", name))


def is_nobody(user: str) -> bool:
    """Accounts that every pool has, and what stands before the @ in a slot's name."""
    return bool(_NOBODY.fullmatch(user.lower()))


def is_no_host(name: str) -> bool:
    return is_ip(name) or bool(_NO_HOST.fullmatch(name.lower()))


def users_in(text: str) -> list[str]:
    sure = [name for place in USER_PLACES for name in place.findall(text)]
    return sure + [name for name in _LIKELY_USER.findall(text) if name.islower() and not _is_jargon(name)]


def hosts_in(text: str) -> list[str]:
    sure = [name for place in HOST_PLACES for name in place.findall(text)]
    likely = [name for name in _LIKELY_HOST.findall(text) if _LETTERS_THEN_DIGITS.fullmatch(name)]
    return sure + _FULL_NAME.findall(text) + [name for name in likely if not _is_jargon(re.sub(r"\d", "", name))]


def _is_jargon(word: str) -> bool:
    """Such as `user_priv`, `ipv4` or `job.ad`. Two letters and a number, as in ep9, is rather a host."""
    return all(part in _htcondors_words() or part in ("", "ipv", "v", "x") for part in re.split(r"[_.-]", word))
