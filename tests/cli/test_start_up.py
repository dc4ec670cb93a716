"""What is loaded and done when. One import in the wrong place would slow every command, and no answer would show it."""

import subprocess
import sys
import threading

import pytest

from condortop.core.host import FAILED, Host
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh
from condortop.core.sources.source import Source
from condortop.core.views.choice import scope_of
from condortop.remote.launch import program
from condortop.remote.links.local_link import LocalLink
from condortop.remote.probe.site import Machine
from tests.support.sshd import Sshd


def loaded_by(code):
    """Our modules, without the package's name."""
    output = subprocess.check_output([sys.executable, "-c", f"{code}\nimport sys; print(*sys.modules)"], text=True)
    return {name.removeprefix("condortop.") for name in output.splitlines()[-1].split()}


@pytest.mark.skipif(not Sshd.available(), reason="no sshd")
def test_a_trace_over_ssh_loads_no_other_view_and_no_probe(folder, tmp_path):
    with Sshd(tmp_path) as sshd:
        arguments = ["-F", str(sshd.config), f"ep1:{folder}/ep1", "--job", "12.0", "--json"]
        loaded = loaded_by(f"from condortop.main import main; assert main({arguments}) == 0")
    assert {"core.views.job", "paramiko"} <= loaded
    assert loaded.isdisjoint(f"core.views.{name}" for name in ("cluster", "dag", "many", "pool", "slot", "user"))
    assert loaded.isdisjoint({"remote.probe.server", "parsers.error_file", "parsers.mail", "statistics"})


def test_the_first_frame_of_the_pool_needs_none_of_the_model():
    loaded = loaded_by("""
from condortop.command import Ssh, open_sources
from condortop.core.session import Session
from condortop.core.views.choice import scope_of
from condortop.tui.app import CondorTop
CondorTop._start_reading = lambda app: app.exit()
ssh = Ssh()
CondorTop(Session(open_sources(["ap1:/logs"], ssh), ssh, follow=True), scope_of()).run(headless=True)
""")
    assert "tui.screens.pool" in loaded
    assert loaded.isdisjoint({"core.views.view", "core.correlate.job", "parsers.shapes.table", "paramiko"})


def test_the_probe_compiles_only_what_it_uses():
    command, payload, marker = program(None, None, sys.executable)
    listing_imports = command.replace(" -I ", " -I -X importtime ")
    probe = subprocess.run(listing_imports, shell=True, input=payload, capture_output=True)
    loaded = set(probe.stderr.decode().split())
    assert probe.stdout == marker and "probe.search" in loaded
    assert loaded.isdisjoint({"probe.log_host", "probe.owned", "probe.processes"})


def test_a_log_is_parsed_while_its_host_searches_the_next(folder):
    parsed, in_time = threading.Event(), []

    class Kept(dict):
        def setdefault(self, origin, records):
            parsed.set()
            return records

    class Slow(LocalLink):
        def _emit(self, header, data):
            if header["type"] == "done" and header["id"] == 2:
                in_time.append(parsed.wait(30))
            super()._emit(header, data)

    source = Source(Host("ap1", live=True), lambda _: Slow(Machine(str(folder / "ap1")), live=True))
    session = Session([source], Ssh(), follow=False)
    # It must not try to reach the execute host that the logs name.
    session.add(Source(Host("ep1", status=FAILED)))
    try:
        (job,) = session.read(scope_of("12.0"), prepare=lambda view: setattr(view, "kept", Kept())).jobs
    finally:
        session.close()
    assert in_time == [True] and job.attempts
