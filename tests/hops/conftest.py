"""Logs of real HTCondor 25 daemons, for jobs that go through Condor-C, the job router or a pilot."""

import json
import tarfile
from functools import cache
from pathlib import Path

from tests.witness.conftest import ap  # noqa: F401


@cache
def cases():
    """By name: the files, and what is expected of them. The expected values are model-labelled."""
    files, expected = {}, {}
    with tarfile.open(Path(__file__).with_name("cases.tar.xz")) as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            case, _, name = member.name.partition("/")
            text = archive.extractfile(member).read().decode()
            if name == "expected.json":
                expected[case] = json.loads(text)
            else:
                files.setdefault(case, {})[name] = text
    return {case: (files[case], expected[case]) for case in sorted(files)}


def files_of(case, without=()):
    """`without` has hosts and files to leave out."""
    files = cases()[case][0]
    return {name: text for name, text in files.items() if not {name, name.partition("/")[0]} & set(without)}
