"""The arguments that condor_submit_dag gives DAGMan (src/condor_utils/dagman_utils.cpp, writeSubmitFile)."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from condortop.parsers.tools.classad import Ad

_QUOTED = r"'((?:[^']|'')*)'"
_ARGUMENT = re.compile(rf"(?:[^\s']|{_QUOTED})+")

_REPEATED_WITH_A_VALUE = (
    "-outfile_dir", "-maxidle", "-maxjobs", "-maxpre", "-maxpost", "-maxhold", "-priority", "-notification", "-debug",
    "-include_env", "-submitmethod",
)  # fmt: skip
_REPEATED_ALONE = {
    option.lower(): option
    for option in (
        "-usedagdir", "-AlwaysRunPost", "-DontAlwaysRunPost", "-AllowVersionMismatch", "-import_env", "-do_recurse",
        "-suppress_notification",
    )
}  # fmt: skip
_OTHERS_WITH_A_VALUE = (
    "-dag", "-dagman", "-lockfile", "-csdversion", "-autorescue", "-dorescuefrom", "-load_save", "-rescuefile",
    "-insert_env", "-l", "-p",
)  # fmt: skip
_USUAL_DAGMAN = re.compile(r"(?:/usr)?/bin/condor_dagman")


@dataclass(frozen=True)
class DagOptions:
    given: tuple[tuple[str, str], ...] = ()
    """Each option in lower case, with its value if it takes one."""

    @classmethod
    def of(cls, arguments: Iterable[str]) -> DagOptions:
        rest, given = iter(arguments), []
        for option in map(str.lower, rest):
            if option.startswith("-"):
                takes_a_value = option in _REPEATED_WITH_A_VALUE or option in _OTHERS_WITH_A_VALUE
                given.append((option, next(rest, "") if takes_a_value else ""))
        return cls(tuple(given))

    @classmethod
    def in_ad(cls, ad: Ad) -> DagOptions:
        """In `Arguments`, single quotes keep white space, and a doubled one stands for itself."""
        quoted = (found[0] for found in _ARGUMENT.finditer(ad.text("Arguments") or ad.text("Args")))
        return cls.of(re.sub(_QUOTED, lambda part: part[1].replace("''", "'"), word) for word in quoted)

    def values(self, option: str) -> list[str]:
        return [value for name, value in self.given if name == option]

    @property
    def files(self) -> list[str]:
        return self.values("-dag")

    @property
    def outfile_dir(self) -> str:
        return "".join(self.values("-outfile_dir")[-1:])

    @property
    def use_dag_dir(self) -> bool:
        return bool(self.values("-usedagdir"))

    def to_resume(self) -> list[str]:
        """Those to give condor_submit_dag again.

        Left out are those that would pass over the newest rescue file (-force, -DoRescueFrom, -load_save,
        -AutoRescue 0), and -insert_env, whose values may be secrets.
        """
        again = []
        for option, value in self.given:
            if option in _REPEATED_ALONE:
                again.append(_REPEATED_ALONE[option])
            elif option in _REPEATED_WITH_A_VALUE or (option == "-dagman" and not _USUAL_DAGMAN.fullmatch(value)):
                again += [option, value]
        return again
