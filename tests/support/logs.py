"""Small logs, read as condortop reads a folder."""

from dataclasses import replace
from pathlib import Path

from condortop.core.session import Session
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.support.parity import assert_planner_agrees


def write(folder, files):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def grow(folder, files):
    """Append to each file what its text has gained."""
    for name, text in files.items():
        with open(folder / name, "a") as file:
            file.write(text[file.tell() :])


def snapshot_of(sources, job=None, slot=None, terms=(), **limits):
    session = Session(sources, Ssh(), follow=False)
    try:
        return session.read(replace(scope_of(job, slot), **limits), terms)
    finally:
        session.close()


def read(folder, files, job=None, slot=None, **options):
    write(folder, files)
    return snapshot_of(open_sources([str(folder)], Ssh()), job, slot, **options)


def diagnosed(folder, files, job=None, slot=None, **options):
    """As `read`, and the job in question must get the same answer from a search of padded logs as from all of them."""
    snapshot = read(folder, files, job, slot, **options)
    named = [label for finding in snapshot.findings for label in finding.jobs] + [job.label for job in snapshot.jobs]
    if job or named:
        traced = job or named[0].rpartition("#")[2]
        assert_planner_agrees(files, traced, lambda padded, job: read(padded, {}, job, **options))
    return snapshot
