"""Saving a view and opening it again, in this process."""

import tarfile
from dataclasses import replace

from condortop.core.bundle.save import Bundle
from condortop.core.bundle.saved_view import saved_view
from condortop.core.session import Session
from condortop.core.sources.demo import RECORDING
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from condortop.parsers.user_input.filters import parse_filter


def read(sources, scope, terms, prepare=None):
    session = Session(sources, Ssh(), follow=False)
    try:
        return session.read(scope, parse_filter(terms), prepare)
    finally:
        session.close()


class Saved:
    """`shown` is the view that was saved, `opened` what the bundle opens on, and `text` all that it holds."""

    def __init__(self, folder, source=RECORDING, anonymize=False, terms="", since=None, until=None, **scope):
        self.path = folder / "bundle.tar.gz"
        bundle = Bundle(str(self.path), anonymize)
        scope = replace(scope_of(**scope), since=since, until=until)
        self.shown = read(open_sources([str(source)], Ssh()), scope, terms, bundle.watch)
        self.message = bundle.save(self.shown)
        sources = open_sources([str(self.path)], Ssh())
        self.opened = read(sources, *saved_view(sources))
        with tarfile.open(self.path) as archive:
            self.text = "\n".join(f"{each.name}\n{archive.extractfile(each).read().decode()}" for each in archive)


def verdict(snapshot):
    jobs = [(job.id, job.state, [(a.slot, a.outcome, a.start, a.end) for a in job.attempts]) for job in snapshot.jobs]
    return sorted(jobs, key=str), sorted((finding.kind, finding.count) for finding in snapshot.findings)
