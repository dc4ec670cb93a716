"""`--completion SHELL`: a script that makes the shell complete condortop's options."""

from __future__ import annotations

import argparse
from typing import Any

SHELLS = ("bash", "zsh", "tcsh", "fish")


class PrintCompletion(argparse.Action):
    def __init__(self, option_strings: list[str], dest: str, paths: list[argparse.Action], **options: Any) -> None:
        """`paths` are the arguments that take a file or a folder."""
        super().__init__(option_strings, dest, choices=SHELLS, **options)
        self._paths = paths

    def __call__(self, parser: argparse.ArgumentParser, _: argparse.Namespace, shell: Any, flag: Any = None) -> None:
        import shtab

        for argument in self._paths:
            vars(argument)["complete"] = shtab.FILE
        print(shtab.complete(parser, shell))
        parser.exit()
