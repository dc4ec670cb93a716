"""The words that an anonymized bundle keeps of free text, of a setting's value, and of the strings in an expression."""

from __future__ import annotations

import re
from collections.abc import Callable

from condortop.core.bundle import name_search
from condortop.parsers.secrets import DOTS

NUMBER_OR_FLAG = re.compile(r"(?i)-?[\d.]+(?:e[-+]?\d+)?|true|false|undefined")
_ARGUMENTS = tuple(
    map(
        re.compile,
        (
            r"(?s)(?:About to exec|Using wrapper \S+ to exec|(?:PRE|POST|HOLD) Script:) \S+ (.+)",
            r"(?s)Failed to execute '[^']*' with arguments (.+?)(?=: \(errno=|: [^:\n]*$|\"$|$)",
            r"(?s)Create_Process\([^,()]*,(.+?)(?=, \.\.\.\) failed)",
            r"Recursive submit command: <condor_submit_dag (.+) [^\s>]+>",
        ),
    )
)
_COMMAND_LINE = re.compile(
    r"(?is)\b(?:arg(?:ument)?s?|argv\[\d+\]|command(?: line)?(?: was)?|run+(?:ing)?|submitting|executing)"
    r" ?(?::|==?) (.+)"
)
_SETTING = re.compile(r"(\w ?= ?)(?!-?\d+\b(?![\w.-]*[A-Za-z])|\.\.\.)(?:(?<= ).+|\S+)")
_WORD = re.compile(r"""[^\s=,;()<>\[\]&?'"/\\]+""")
_PATH_OR_WORD = re.compile(rf"(?P<path>(?<![\w:/])/[\w./-]+)|{_WORD.pattern}")
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"')
_FIRED_POLICY = re.compile(r"(?<=expression ').*(?=' evaluated to)|(?<=expression &apos;).*(?=&apos; evaluated to)")
_QUOTE_MARK = re.compile(r'\\?"|&quot;')
_PLATFORM = re.compile(
    r"(?i)(?:x86_64(?:-v\d)?|intel|aarch64|ppc64le|macos|osx|redhat|centos|almalinux|rocky|ubuntu|debian|rhel|el|sl"
    r"|v?\d{1,4}(?:\.\d{1,4})*)\d{0,2}"
)
_LONGEST_NUMBER = 10
_WORD_LEFT_OUT = "[...]"
"""Bare dots could turn a line into one of the messages that end in them."""


class Vocabulary:
    def __init__(self, rename: Callable[[str], str]) -> None:
        """`rename` gives the made-up name of a user or a host. Those stay here, and are replaced with all the text."""
        self._rename = rename
        self._known: dict[str, bool] = {}
        self._made_up: dict[str, str] = {}

    def words(self, text: str) -> str:
        """For text of an unknown form: only HTCondor's own words, numbers and names stay."""
        text = _SETTING.sub(rf"\1{DOTS}", _cut(_COMMAND_LINE, without_arguments(text)))
        return _WORD.sub(lambda found: found[0] if self._is_known(found[0]) else _WORD_LEFT_OUT, text)

    def message(self, text: str) -> str:
        """For text of a known form, which may still quote a command line or a site's policy."""
        return _FIRED_POLICY.sub(self._policy, without_arguments(text))

    def value(self, text: str) -> str:
        """Paths stay too. Any other word gets a made-up one, so that values which were equal or differed still do."""
        return _PATH_OR_WORD.sub(self._word_of_a_value, text)

    def expression(self, text: str, already_in: str = "") -> str:
        """The names of attributes stay. A string may be a password, unless it is in a text that is saved anyway."""
        return _STRING.sub(lambda found: found[0] if found[1] in already_in else f'"{self._string(found[1])}"', text)

    def _policy(self, found: re.Match[str]) -> str:
        """Its quotes are escaped as the ad or the event around it needs."""
        mark = _QUOTE_MARK.search(found[0])
        return self.expression(found[0].replace(mark[0], '"')).replace('"', mark[0]) if mark else found[0]

    def _string(self, text: str) -> str:
        is_plain_words = re.fullmatch(r"\w+", text) and len(name_search.PIECE.findall(text)) > 1
        if is_plain_words and self._rename(text) == text and not _PLATFORM.fullmatch(text):
            return self._make_up(text)
        return self.value(text)

    def _word_of_a_value(self, found: re.Match[str]) -> str:
        word = found[0]
        return word if found["path"] or _PLATFORM.fullmatch(word) or self._is_known(word) else self._make_up(word)

    def _make_up(self, word: str) -> str:
        return self._made_up.setdefault(word, f"word{len(self._made_up) + 1}")

    def _is_known(self, word: str) -> bool:
        if word not in self._known:
            renamed = " ".join(map(self._rename, re.split(r"[:@#]", word)))
            rest = re.sub(r"site\d+\.example|2001[:-]db8[\da-f:-]+", "", renamed)
            self._known[word] = all(map(_is_htcondors, name_search.PIECE.findall(rest)))
        return self._known[word]


def without_arguments(text: str) -> str:
    for pattern in _ARGUMENTS:
        text = _cut(pattern, text)
    return text


def _cut(pattern: re.Pattern[str], text: str) -> str:
    found = pattern.search(text)
    return text[: found.start(1)] + DOTS + text[found.end(1) :] if found else text


def _is_htcondors(piece: str) -> bool:
    return len(piece) <= _LONGEST_NUMBER if piece.isdigit() else name_search.is_common_word(piece.lower())
