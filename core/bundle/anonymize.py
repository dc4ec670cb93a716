"""Made-up names for users, hosts, domains and addresses, the same one each time."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import partial
from ipaddress import IPv4Address

from condortop.core.bundle import name_search

# The address of a connection broker is URL-encoded inside another.
_IPV4 = r"(?:(?<![a-z\d.])|(?<=%[0-9a-f]{2}))(?:\d{1,3}\.){3}\d{1,3}(?!\.?\d)"
# In an address's parameters, the colons of IPv6 are dashes.
_IPV6 = (
    r"(?<=\[)[0-9a-f]{0,4}(?:[:-][0-9a-f]{0,4}){2,7}(?=\])"
    r"|(?<![\w:])(?=[0-9a-f:]{0,39}::|(?:\w{1,4}:){7})[0-9a-f]{1,4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])"
)
_ADDRESS = re.compile(rf"(?i)({_IPV4})|({_IPV6})")
_CERTIFICATE_NAME = re.compile(r"(?<=\bCN=)[^/,\"'\n]{1,100}")
_DOTTED_WORD = re.compile(r"%[0-9a-fA-F]{2}|\w[\w.-]*")
_IN_PATH_OR_QUOTES = re.compile(r"""(?<=[/\\"'])(\w+)(?=[/\\"'])""")
_PATH = re.compile(r"""(?<![\w.-])(?:~|[\w.:-]{0,200}[/\\])[^\s"',;()<>]+""")
_LETTERS = re.compile(r"[A-Za-z]+")
_MOST_PIECES = 12
"""Of a name such as `gpu-01.chtc.wisc.edu`, between its dots, dashes and underscores."""


class Anonymizer:
    def __init__(self, hosts: Iterable[str], users: Iterable[str], keep: Iterable[str], texts: list[str]) -> None:
        """The names that the view knows; the rest are found in `texts`. `keep` has the names of slots and schedds."""
        self.cautious = False
        """Whether every name that might be a word is replaced only where a name stands."""
        self._keep = {name.lower() for name in keep}
        hosts = [*hosts, *(name for text in texts for name in name_search.hosts_in(text))]
        found_users = [name for text in texts for name in name_search.users_in(text) if name.lower() not in self._keep]
        self._host_names = list(
            dict.fromkeys(name.lower() for name in hosts if name and not name_search.is_no_host(name))
        )
        user_names = dict.fromkeys(name.lower() for name in (*users, *found_users) if name)
        self._made_up: dict[str, str] = {}
        self._addresses: dict[str, str] = {}
        self._words: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._taken = {piece for name in (*self._host_names, *user_names) for piece in name.split(".")}
        self._name_hosts(texts)
        self._users: dict[str, str] = {}
        # Each part of `group_physics.ada` gets a name, so that a user is the same with and without the group.
        for part in (part for name in user_names for part in name.split(".")):
            if not name_search.is_nobody(part):
                self._invent(part, "group_{}" if part.startswith("group_") else "user{}")
                if part:
                    self._users[part] = self._made_up[part]
        distinct = sorted((user for user in self._users if len(user) > 2 and not self._is_a_word(user)), key=len)
        self._any_user = re.compile("(?i)" + ("|".join(map(re.escape, reversed(distinct))) or "(?!)"))

    def _name_hosts(self, texts: list[str]) -> None:
        full_names = [name for name in self._host_names if "." in name]
        domains = {name if name.count(".") == 1 else name.partition(".")[2] for name in full_names}
        # In ep1.pool.example and ada@pool.example, the domain is the same. Whatever stands before it is a host.
        shortest = sorted(domain for domain in domains if not _domain_of(domain.partition(".")[2], domains))
        for domain in shortest:
            self._invent(domain, "site{}.example")
        known = set(shortest)
        words = {word.lower().rstrip(".") for text in texts for word in set(_DOTTED_WORD.findall(text))}
        in_a_domain = sorted(word for word in words if _domain_of(word, known))
        for name in (*self._host_names, *in_a_domain):
            domain = _domain_of(name, known)
            if domain or "." not in name:
                for label in name.removesuffix(domain).split("."):
                    self._invent(label, "host{}")

    def _invent(self, name: str, form: str) -> None:
        """Never a name that is in use, which would be replaced a second time."""
        while name and name not in self._made_up:
            self._counts[form] += 1
            if (made_up := form.format(self._counts[form])).partition(".")[0] not in self._taken:
                self._made_up[name] = made_up

    def be_cautious(self) -> None:
        self.cautious = True
        self._words.clear()

    def text(self, text: str) -> str:
        text = _ADDRESS.sub(self._address, text)
        text = _CERTIFICATE_NAME.sub("name", text)
        if any(map(self._is_a_word, self._made_up)):
            for place in name_search.USER_PLACES:
                text = place.sub(partial(self._in_place, name_search.is_nobody), text)
            for place in name_search.HOST_PLACES:
                text = place.sub(partial(self._in_place, name_search.is_no_host), text)
            if not self.cautious:
                text = _IN_PATH_OR_QUOTES.sub(partial(self._in_place, name_search.is_nobody), text)
                text = _PATH.sub(self._path, text)
        return _DOTTED_WORD.sub(self._word, text)

    def name(self, name: str) -> str:
        """For what is known to be a user, a host, or a label such as `slot1@ep1` or `ap1#12.0`."""
        name, mark, job = _ADDRESS.sub(self._address, name).partition("#")
        *daemons, last = name.split("@")
        daemons = [each if each.lower() in self._keep else self._replaced(each, True) for each in daemons]
        return "@".join([*daemons, self._replaced(last, True)]) + mark + job

    def knows(self, name: str) -> bool:
        return self.name(name) != name

    def _in_place(self, is_exempt: Callable[[str], bool], found: re.Match[str]) -> str:
        name = found[1]
        if is_exempt(name) or (name.lower() in self._keep and found.string.startswith("@", found.end(1))):
            return found[0]
        start, end = found.start(1) - found.start(), found.end(1) - found.start()
        return found[0][:start] + self._replaced(name, True) + found[0][end:]

    def _is_a_word(self, name: str) -> bool:
        return name_search.is_common_word(name) or name in self._keep or (self.cautious and name.isalpha())

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        if word not in self._words:
            replaced = self._replaced(word, False)
            self._words[word] = replaced if self.cautious else self._any_user.sub(self._within_a_word, replaced)
        return self._words[word]

    def _within_a_word(self, found: re.Match[str]) -> str:
        """As in `ada2024`, `adaData` and `lovelacelab`, but not in `metadata`."""
        word, start, end = found.string, found.start(), found.end()
        pieces = [piece for piece in name_search.PIECE.finditer(word) if piece.start() < end and piece.end() > start]
        is_whole = pieces and (pieces[0].start(), pieces[-1].end()) == (start, end)
        is_distinct = end - start > 4 and not any(name_search.is_common_word(piece[0].lower()) for piece in pieces)
        is_made_up = re.fullmatch(r"(?:user|host|site)\d+", found[0])
        return self._users.get(found[0].lower(), found[0]) if (is_whole or is_distinct) and not is_made_up else found[0]

    def _path(self, found: re.Match[str]) -> str:
        """In a path, a user's name is replaced even if it is also a word, as in `/data/max_run/x`."""

        def replaced(word: re.Match[str]) -> str:
            name = word[0].lower()
            is_numbered = word.string[word.end() : word.end() + 1].isdigit()  # as slot1 is
            return self._users[name] if name in self._users and self._is_a_word(name) and not is_numbered else word[0]

        return _LETTERS.sub(replaced, found[0])

    def _replaced(self, word: str, is_a_name: bool) -> str:
        """Replaces each name that the word holds between dots, dashes or underscores, as in `ada-jobs.log`."""
        parts = re.split(r"([._-])", word)
        result, start = [], 0
        while start < len(parts):
            end, made_up = self._longest_name(parts, start, is_a_name)
            result += [made_up, *parts[end : end + 1]]
            start = end + 1
        return "".join(result)

    def _longest_name(self, parts: list[str], start: int, is_a_name: bool) -> tuple[int, str]:
        for end in range(min(len(parts), start + 2 * _MOST_PIECES - 1), start, -2):
            name = "".join(parts[start:end]).lower()
            if name not in self._made_up:
                continue
            is_whole_label = {*parts[start - 1 : start], *parts[end : end + 1]} <= {"."}
            if not self._is_a_word(name) or (is_whole_label and (is_a_name or self._has_domain(parts[end + 1 :]))):
                return end, self._made_up[name]
        return start + 1, parts[start]

    def _has_domain(self, parts: list[str]) -> bool:
        rest = "".join(parts[: 2 * _MOST_PIECES]).lower().rstrip(".")
        return bool(_domain_of(rest, self._made_up))

    def _address(self, found: re.Match[str]) -> str:
        if found[1]:
            if found[1].startswith(("127.0.0.", "0.")):
                return found[1]
            return self._addresses.setdefault(found[1], str(IPv4Address("198.18.0.1") + len(self._addresses)))
        made_up = self._addresses.setdefault(found[2].replace("-", ":"), f"2001:db8::{len(self._addresses) + 1:x}")
        return made_up.replace(":", "-") if "-" in found[2] else made_up


def _domain_of(name: str, domains: Container[str]) -> str:
    """The one of these domains that the name is, or is in."""
    labels = name.split(".")[-_MOST_PIECES:]
    endings = (".".join(labels[start:]) for start in range(len(labels) - 1))
    return next((ending for ending in endings if ending in domains), "")
