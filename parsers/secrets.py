"""Masking what would let a reader act as someone else (docs/bundles.md).

Every text that comes from a host or a file passes `mask` once, before anything is worked out from it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress

from condortop.parsers.digits import tells_digits_apart
from condortop.parsers.record import Record

DOTS = "..."
_PARAMETER = re.compile(r"[\w.;\[\]-]{1,60}=(?!=*$)")


def _dots(_: str) -> str:
    return DOTS


def _dots_in_quotes(value: str) -> str:
    """Keeps the quotes around a value, and the punctuation that closes the text which it stands in."""
    opening = re.match(r"""\\?["']""", value)
    if opening and value.endswith(opening[0]) and len(value) > opening.end():
        return opening[0] + DOTS + opening[0]
    return DOTS + value[len(value.rstrip("\"'`,;)]|")) :][-3:]


def _names_only(variables: str) -> str:
    """`A=1 B='x y'` to `A=... B=...`."""
    words = re.findall(r"(?:'[^']*'?|\\.|[^\s'])+", variables)
    names = [found[1] for word in words if (found := re.match(r"""\\?['"]?([A-Za-z_]\w{0,80})=(?!=*$)""", word))]
    return " ".join(f"{name}={DOTS}" for name in names) or DOTS


def _each_value(assignments: str) -> str:
    return re.sub(rf"({_VARIABLE}){_VALUE}", lambda found: found[1] + _dots_in_quotes(found[2]), assignments)


def _dag_variables(command: str) -> str:
    """Of DAGMan's call to condor_submit, each `NAME=value` but the node's name. A space in it is quoted or escaped."""
    space = r"(?:\\ |' ')?"
    assignment = rf"(?<= )((?!dag_node_name|\+?DAGManJobId|JOB=)'?[+\w.]{{1,80}}{space}={space})(?:'[^']*'|\\.|\S)+"
    return re.sub(assignment, lambda found: found[1] + DOTS, command)


def _query_values(url: str) -> str:
    """A fragment can hold parameters too."""
    place, mark, query = url.partition("#" if "?" not in url and "=" in url.partition("#")[2] else "?")
    parameters = query.rstrip("'`,;:)]")
    if not parameters:
        return url
    names = [found[0] if (found := _PARAMETER.match(each)) else "" for each in parameters.split("&")]
    return place + mark + "&".join(name + DOTS for name in names) + query[len(parameters) :]


@dataclass
class _Secret:
    hints: tuple[str, ...]
    """Lower-case texts without digits. Any match holds one of them, so other lines are spared the pattern."""
    pattern: str
    """Its last group that took part is the secret."""
    hide: Callable[[str], str] = _dots

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern)

    @cached_property
    def minds_digits(self) -> bool:
        return tells_digits_apart(self.pattern)

    def replace(self, found: re.Match[str]) -> str:
        start, end = found.span(found.lastindex or 0)
        text = found.string
        return text[found.start() : start] + self.hide(text[start:end]) + text[end : found.end()]


# A mail may have wrapped the line anywhere, so a secret can go on after a line break.
_HEX = r"\n?[0-9a-fA-F]+(?:\n[0-9a-fA-F]+\b)*"
_QUOTED = r"""\\"(?:(?!\\").){0,4000}\\"|"(?:\\.|[^"\\\n]){0,4000}"(?!\w)|'[^'\n]{0,4000}'(?!\w)"""
# One word, unless the XML or JSON string that it stands in ends first.
_WORD = r"""(?:\\ |'[ \t][ \t']{0,40}'|(?!</|["'],\s?["'])\S)+"""
# The first form is a quoted value that goes on, as in 'it''s' or 'a '\''b c'.
_VALUE = rf"""((?:(?:'[^'\n]{{0,400}}'(?:\\')?){{2,20}}|""[^"\n]{{1,400}}"")(?![^\s"])|{_QUOTED}|{_WORD})"""
_VARIABLE = r"\w[\w.%-]{0,200}="
# Inside one argument, as after `sh -c` or `curl -H`, HTCondor escapes or quotes each space.
_SPACE = r"(?:\\ |' '|[ \t]|%20){1,9}"
_VARIABLES_FOLLOW = rf"""(?=\\?["']{{0,2}}{_VARIABLE})"""
_NEXT_ARGUMENT = rf"""(?:\\?["'], ?b?\\?["']|{_SPACE})"""
"""Also in a list, as Python and JSON print a command."""
_PLAINLY_SECRET = (
    r"token|passw(?:or)?d|passphrase|passcode|secret|credentials?|signature|authz"
    r"|(?:api|access|account|app|auth|encryption|licen[cs]e|master|private|secret|signing) ?key"
)
_TELLING_WORD = (
    rf"(?i:{_PLAINLY_SECRET}|(?<!by)(?<!com)(?<!sur)(?<!band)(?<!high)(?<!low)pass|(?<=[a-z])pwd?"
    r"|[-_.](?:key|pwd?|auth|creds?|jwt|cookie)|_pat)"
)
# DB_PASSWORD_PROD holds a secret. DB_PASSWORD_FILE and SEC_TOKEN_REQUEST_LIMITS only tell about one.
_ABOUT_A_SECRET = (
    r"(?i:file|dir(?:ectory)?|path|name|methods?|type|issuer|subject|scopes?|groups?|count|len(?:gth)?|size|limits?"
    r"|time(?:out)?|interval|delay|expir[a-z]{1,5}|duration|needed|required|enabled?|stdin|producer|monitor)"
)
_SECRET_NAME = (
    rf"{_TELLING_WORD}(?:(?![\w.-]{{0,40}}?{_ABOUT_A_SECRET}(?![\w.-]))(?:[_-]|\d|(?<=[a-z])[A-Z])[\w-]{{0,40}})?"
)
_NAME_HINTS = ("token", "pass", "secret", "cred", "signat", "sig=", "auth", "key", "pw", "_pat", "jwt", "cookie")
_TOKEN = r"[\w.~+/=-]+"
_UP_TO_OPTION = r"""(?:["'],)?(?: \S{1,200}){0,12}?(?: |' ')["']?-"""
_SCHEME = "(?i:basic|token|digest|negotiate|apikey)"
_NO_VALUE = r"""(?!=|[?!]=|\.\.\.&|(?i:true|false|undefined|null|none)(?![^\s,;)\]}"'&|<]))"""

_SECRETS = (
    # HTCondor's own: a claim id after its sequence number, a 6.4 capability, and a file transfer key.
    _Secret(("#",), rf"#\n?\d[\d\n]{{0,20}}#\n?\d[\d\n]{{0,20}}#(\n?(?:\[[^\]#]{{0,2000}}\])?{_HEX})"),
    _Secret(("#",), r">\n?#(\d{5,20}(?:\n\d{1,20})?)(?![\d#]|\n#)"),
    _Secret(("#",), rf"""[Kk]ey ?=? ?["']?\w{{1,20}}#({_HEX})"""),
    _Secret(("/key/",), r"(?:check_creds: .{0,300}/key/|/key/(?=[0-9a-fA-F]{8}))(\w+)"),  # the credd's login link
    _Secret(("generated password",), r"generated password (\S+)"),
    # Environments: in an ad or an event, as the starter logs one, and as docker and shells are given one.
    _Secret(("env",), r'(?i)\benv(?:ironment)?\w{0,5}"? ?[=:] ?"((?:\\.|""|[^"\\\n])+)', _names_only),
    _Secret(("env",), r'n="Env\w{0,12}">\s{0,9}<s>([^<]+)', _names_only),
    _Secret(
        ("env",),
        rf"""(?i)(?<!-)env(?:ironment)?\w{{0,5}}(?: ?[=:] ?| from job )(?!"){_VARIABLES_FOLLOW}((?:'[^']*'|.)+)""",
        _names_only,
    ),
    _Secret(("env",), r"""(?:environ\(|(?i:\benv(?:ironment|iron)?)["']?(?: ?= ?|: ))\{(.+)"""),
    # DAGMan: its own arguments, the ENV and VARS lines that it quotes, and the variables that it submits a node with.
    _Secret(("argv[",), r'argv\[\d+\] == "(?=[ +]{0,9}[\w.]{1,80} ?=)(.+)"', _names_only),
    _Secret(("insert_env",), rf"(?i:-insert_env)(?:{_NEXT_ARGUMENT})((?:(?! -[A-Za-z]|>$|\"$).)+)", _names_only),
    _Secret(
        ("env set", "vars "),
        r"(?i:\bENV SET|\bVARS \S{1,200}(?: (?:PRE|AP)PEND)?) (?=\+?[\w.]{1,80} ?=)(.+)",
        _names_only,
    ),
    _Secret(("the line '",), r"the line '[^\s=]{1,200} ?= ?(.+?)(?:' was unused|$)"),
    _Secret(("queue variable",), r"Queue variable '[^\s=]{1,200} ?= ?(.+?)(?:' was unused|$)"),
    _Secret(("argument added",), r'Argument added, Name="[^"]{1,200}"\s{1,9}Value="(.+)"'),
    _Secret(("already defined",), r"""VAR \S{1,200} is already defined.{0,400}?(?:value|from|to) (["'].+)"""),
    _Secret(("condor_submit",), r"(?:ubmitting:|ubmit command was:) \S{0,200}condor_submit( .+)", _dag_variables),
    _Secret(
        ("-e ", "-env", "-e'", '-e"'),
        rf"""(?:\s-e |--env[ =]|(?:-e|--env)["'], ?)(?:'{_VARIABLE}([^'\n]*)|\\?"{_VARIABLE}([^"\n]*?)\\?(?:"|$))""",
    ),
    # HTCondor escapes the spaces in a value. A process list does not, so there the next option shows its end.
    _Secret(
        ("-e ", "-env"),
        rf"(?:(?<=\s-e )|(?<=--env[ =])){_VARIABLE}"
        rf"((?:{_QUOTED}|\\ |\S)+(?:(?: [^\s-]\S*){{1,30}}(?= -e | --volume ))?)",
        _dots_in_quotes,
    ),
    _Secret(
        ("env ", "env\\", "export", "declare -x"),
        rf"(?<![\w-])(?:env(?: -i)?|export|declare -x){_SPACE}((?: ?{_VARIABLE}(?:{_QUOTED}|{_WORD}))+)",
        _each_value,
    ),
    _Secret(("env_",), rf"(?:APPTAINER|SINGULARITY)ENV_{_VARIABLE}{_VALUE}", _dots_in_quotes),
    # A transform or a route sets an attribute with no equals sign.
    _Secret(
        ("set ", "default "), rf"\b(?:(?:EVAL)?SET|DEFAULT) [\w.]{{0,80}}?{_SECRET_NAME} +({_QUOTED})", _dots_in_quotes
    ),
    # URLs. An image's digest also follows an @, and a password may hold a slash.
    _Secret(("://",), r"://([^\s/]{1,2000}|[^\s/:@]{1,200}:(?!\d{1,5}/|//)[^\s@:]{1,200})@(?!sha\d{3}:)"),
    _Secret(("://",), r"""://((?:(?!,\w{1,20}://|\\")[^\s"<>|])+)""", _query_values),
    _Secret(("?",), r"""/[^\s/?"'<>]{0,200}(\?[\w.\[\]-]{1,60}=(?:(?!,\w{1,20}://|\\")[^\s"<>|])*)""", _query_values),
    _Secret(("@tcp(",), r"\w:([^\s:]{1,200})@tcp\("),
    # HTTP headers, and programs that take a password after one letter.
    _Secret(("bearer",), rf"(?i:bearer){_SPACE}(?!(?i:tokens?|auth\w*|credentials?|realm|scheme)\b)({_TOKEN})"),
    _Secret(
        ("authorization",),
        rf"""(?i:authorization)(?::(?:{_SPACE})?|\\?["'][:,] ?b?\\?["'])"""
        rf"""(?:{_SCHEME}{_SPACE}|(?<=["'])(?!(?i:bearer)\b|{_SCHEME}\b)|(?=[\w-]{{0,20}}\d\w{{6}}))({_TOKEN})""",
    ),
    _Secret(("cookie",), rf"""(?i:cookie)(?::(?:{_SPACE})?|["']: ?["'])([\w.-]{{1,80}}=(?:' '|[^"'\n])+)"""),
    _Secret(
        ("-u",),
        rf"""(?<![\w-])(?:-[uU]|--(?:proxy-)?user)(?:{_NEXT_ARGUMENT}|=)?(?!\d+:\d)"""
        r"""(?:(?<=["'])|["'])[^\s:%"']{1,200}[:%]((?:' '|[^"'\n])+)""",
    ),
    _Secret(
        ("-u",),
        rf"""(?<![\w-])(?:-[uU](?:{_SPACE})?|--(?:proxy-)?user(?:{_SPACE}|=))(?!\d+:\d)[\w.@\\-]{{1,200}}[:%]({_WORD})""",
        _dots_in_quotes,
    ),
    _Secret(("auth",), r"""(?i:auth)=?\(["'][^"'\n]{0,200}["'], ?("[^"\n]*"|'[^'\n]*')""", _dots_in_quotes),
    _Secret(
        ("sshpass", "mysql", "mariadb", "login", "mongo", "redis-cli", "ldap"),
        rf"""\b(?:(?:sshpass|mysql\w{{0,9}}|mariadb|login|mongo\w{{0,9}}){_UP_TO_OPTION}p|redis-cli{_UP_TO_OPTION}a"""
        rf"""|ldap[a-z]{{3,9}}{_UP_TO_OPTION}w)(?:["'], ?|{_SPACE})?{_VALUE}""",
        _dots_in_quotes,
    ),
    # Anything with a telling name: an option, a variable, a key of JSON or YAML, a header.
    # First where the quotes are around both the name and its value.
    _Secret(
        _NAME_HINTS, rf"""(?<![^\s\[(,])'[\w.-]{{0,60}}{_SECRET_NAME}={_NO_VALUE}((?:''|[^'\n]){{1,400}})'(?!\w)"""
    ),
    _Secret(
        _NAME_HINTS, rf"""(?<![^\s\[(,])(?<!= )"[\w.-]{{0,60}}{_SECRET_NAME}={_NO_VALUE}([^"\n]{{1,400}})"(?!\w)"""
    ),
    _Secret(_NAME_HINTS, rf"<[\w.:-]{{0,60}}{_SECRET_NAME}>([^<\n]+)</"),
    _Secret(
        _NAME_HINTS,
        rf"""(?<![\w-])(?=--?[A-Za-z])[\w.-]{{0,60}}{_SECRET_NAME}"""
        rf"""(?:=(?==)|(?:["'], ?|{_SPACE}|\n)(?!["']?(?:--|-\w\b|-\s)|(?<=pwd )/)){_VALUE}""",
        _dots_in_quotes,
    ),
    _Secret(
        _NAME_HINTS,
        rf"""(?:{_SECRET_NAME}|(?<=[?&])(?:sig|key|auth)|(?<=;)(?i:pwd)|\b(?:KEY|PW|AUTH|JWT|pwd?)(?==))"""
        rf"""(?:\\?["'] ?(?::|=>)| {{0,9}}=) ?{_NO_VALUE}{_VALUE}""",
        _dots_in_quotes,
    ),
    # After a bare colon, as in "Failed to read token: No such file", plain words are no secret.
    _Secret(
        _NAME_HINTS,
        rf"(?m)(?:(?<=-)(?i:token|key|secret):(?:{_SPACE})?"
        rf"""|{_SECRET_NAME}: (?=\S{{1,4000}}$|[A-Za-z_-]{{0,80}}\d\w{{5}}))"""
        rf"(?![/<]|[A-Za-z][a-z]{{0,14}}\.?(?:\s|$)|\(null\)){_VALUE}",
        _dots_in_quotes,
    ),
    # In a sentence, as in "invalid API key 'a1b2c3'", only what has both letters and digits.
    _Secret(
        _NAME_HINTS,
        r"""(?i:password|token|api[ _-]?key|secret)(?: is| was| provided)?:? ["']?"""
        r"""((?=[\w+-]{0,80}\d)(?=[\w+-]{0,80}[A-Za-z])[\w+-]{6,})(?![\w+@/=-]|\.\w)""",
    ),
    # Tokens and keys that can be told by their form.
    _Secret(("eyj",), r"(?<![A-Za-z])eyJ([\w-]{10,}(?:\.[\w-]+){0,4})"),  # also where its end was cut off
    _Secret(
        ("hf_", "ghp_", "gho_", "ghs_", "_pat", "glpat-", "xox", "sk-", "akia", "hvs."),
        r"(?<![\w/.-])(?:hf_|gh[pos]_|github_pat_|glpat-|xox[abp]-|sk-|AKIA|hvs\.)((?=[\w-]{0,40}[A-Z])[\w-]{16,})",
    ),
    _Secret(("private key",), r"(?<!END )(?<!END RSA )(?<!END OPENSSH )PRIVATE KEY-----((?:[^-]|-(?!----END))+)"),
)
_HINTS = {hint.encode() for secret in _SECRETS for hint in secret.hints}
_LOWER_CASE = bytes(range(256)).lower()
_LONGEST_REMEMBERED = 1000


def _outline(text: str) -> bytes:
    """In lower case and without digits. Most lines of a log then repeat, and are looked at only once."""
    return text.encode("ascii", "ignore").translate(_LOWER_CASE, b"0123456789")


def _possible(outline: bytes) -> list[_Secret]:
    hints = {hint.decode() for hint in _HINTS if hint in outline}
    return [secret for secret in _SECRETS if not hints.isdisjoint(secret.hints)] if hints else []


_remembered = lru_cache(maxsize=4096)(_possible)


def _masked(text: str, secrets: list[_Secret]) -> str:
    for secret in secrets:
        text = secret.regex.sub(secret.replace, text)
    return text


def mask(text: str) -> str:
    """Secrets become three dots, as in HTCondor's own public claim ids."""
    return _masked(text, _possible(_outline(text)))


def may_hold_a_secret(text: str) -> bool:
    """False only if `mask` changes nothing, whichever digits stand in the place of this text's."""
    return any(secret.minds_digits or secret.regex.search(text) for secret in _possible(_outline(text)))


def mask_records(records: list[Record]) -> None:
    """The same for many at once, which is several times faster. No record holds a NUL."""
    outlines = _outline("\0".join([record.text for record in records])).split(b"\0")
    suspects = {}
    for outline in set(outlines):
        if secrets := _possible(outline) if len(outline) > _LONGEST_REMEMBERED else _remembered(outline):
            suspects[outline] = secrets
    for record, outline in compress(zip(records, outlines, strict=False), map(suspects.__contains__, outlines)):
        record.text = _masked(record.text, suspects[outline])
