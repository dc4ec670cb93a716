"""The owner of a job chooses the paths in its ad."""

import getpass
import os

import pytest

from condortop.core.host import OK, Host
from condortop.core.queries.files import ERROR_FILE
from condortop.core.queries.query import OwnedFile
from condortop.core.queries.replies import Replies
from condortop.core.queries.reply import Answered, Refused
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh
from condortop.core.sources.runner import Runner
from condortop.core.sources.source import local_source
from condortop.remote.probe import owned
from condortop.remote.probe.site import Machine

ME = getpass.getuser()


@pytest.fixture
def read(tmp_path):
    (tmp_path / "SchedLog").write_text("01/05/26 10:00:00 up\n")
    session = Session([local_source(Host("ap1", live=True), Machine(str(tmp_path)))], Ssh(), follow=False)
    session.run(lambda: session.hosts["ap1"].status == OK)

    def read(*files):
        replies, runner = [], Runner(session, Replies(), follow=False)
        for number, file in enumerate(files):
            runner.ask(ERROR_FILE.of(file, host="ap1", subject=str(number)), replies.append)
        runner.send()
        session.run(lambda: not runner.pending)
        return [reply.value if isinstance(reply, Answered) else reply for reply in replies]

    yield read
    session.close()


def test_the_end_of_a_file_or_all_of_it(tmp_path, read):
    (tmp_path / "err").write_text("0123456789")
    os.utime(tmp_path / "err", (1000, 1000))
    end, whole = read(OwnedFile(f"{tmp_path}/err", ME, 4), OwnedFile(f"{tmp_path}/err", ME, 100))
    assert (end, whole.data) == ((b"6789", 10, 1000), b"0123456789")


def test_what_is_not_a_regular_file_of_the_owners_is_refused(tmp_path, read):
    (tmp_path / "mine").write_text("private")
    (tmp_path / "link").symlink_to(tmp_path / "mine")
    os.mkfifo(tmp_path / "pipe")
    cases = {
        (f"{tmp_path}/link", "nobody"): "it does not belong to nobody",
        (f"{tmp_path}/mine", "no-such-account"): "no-such-account has no account here",
        (f"{tmp_path}/pipe", ME): "it is not a regular file",
        (str(tmp_path), ME): "it is not a regular file",
        (f"{tmp_path}/absent", ME): "No such file or directory",
        ("a\0b", ME): "it is not a path",
    }
    ends = read(*(OwnedFile(path, owner, 100) for path, owner in cases))
    assert ends == [Refused(error) for error in cases.values()]


@pytest.mark.parametrize("swapped_for", ["a pipe", "another's file"])
def test_a_path_that_leads_elsewhere_by_the_time_it_is_opened_is_refused(tmp_path, monkeypatch, swapped_for):
    path, other = tmp_path / "err", tmp_path / "other"
    path.write_text("mine")
    if swapped_for == "a pipe":
        os.mkfifo(other)
    elif os.getuid() == 0:
        other.write_text("private")
        os.chown(other, 65534, 65534)
    else:
        other.symlink_to("/etc/passwd")
    real_open = os.open

    def swap_and_open(name, *arguments, **options):
        if name == str(path):
            os.replace(other, path)
        return real_open(name, *arguments, **options)

    monkeypatch.setattr(os, "open", swap_and_open)
    error = "it is not a regular file" if swapped_for == "a pipe" else f"it does not belong to {ME}"
    assert owned.read_owned({"path": str(path), "owner": ME, "jobs": [], "most": 100}) == ({"error": error}, b"")


def test_an_event_of_another_job_that_was_cut_short_hides_none(tmp_path, read):
    ended = "005 (012.000.000) 2026-01-05 10:00:09 Job terminated.\n...\n"
    (tmp_path / "log").write_text(f"006 (013.000.000) 2026-01-05 10:00:00 Image si{ended}")
    (end,) = read(OwnedFile(f"{tmp_path}/log", ME, 1000, ("12.0",)))
    assert end.data.decode().endswith(ended)


def test_a_shared_event_log_gives_only_the_jobs_asked_for(tmp_path, read, monkeypatch):
    monkeypatch.setattr(owned, "_BLOCK", 100)
    ids = ["012.000", "012.001", "112.000", "013.-01", "013.1000", "012.000"]
    events = [f"001 ({job}.000) 2026-01-05 10:00:0{n} Job executing\n\tSlotName: a\n...\n" for n, job in enumerate(ids)]
    (tmp_path / "log").write_text("".join(events))
    (end,) = read(OwnedFile(f"{tmp_path}/log", ME, 1000, ("12.0", "13")))
    assert end.data.decode() == "".join(events[n] for n in (0, 3, 4, 5))
