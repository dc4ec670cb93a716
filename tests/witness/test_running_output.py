import getpass
import os

import pytest

from condortop.core.host import Host
from condortop.core.sources.source import local_source
from condortop.remote.probe.site import Machine
from tests.support.logs import write
from tests.tui.driver import showing

pytestmark = pytest.mark.slow


def running(ap, output, error, account):
    ap.logs.run("1.0", 10, owner=account)
    ap.answer("condor_q", ap.ad("1.0", 2, Out="out.txt", RemoteHost="slot1@ep1.site.test"))
    session = ap.session(local_source(Host("ep1", live=True), Machine(str(ap.folder / "ep1"))), follow=True)
    log = ap.folder / "ep1/StarterLog.slot1"
    lines = log.read_text().splitlines(keepends=True)
    header = lines[-1].partition("Create_Process")[0]
    lines[-2:-2] = f"{header}Output file: {output}\n", f"{header}Error file: {error}\n"
    log.write_text("".join(lines))
    return showing(session, job="1.0")


async def test_streamed_output_and_the_sandboxs_error_are_followed(ap):
    write(ap.folder, {"out.txt": "".join(f"step {n}\n" for n in range(100)), "sandbox/err": "[red]cold cache\n"})
    account = getpass.getuser()
    if account == "root":
        os.chown(ap.folder / "sandbox/err", 65534, -1)
        account = "nobody"
    async with running(ap, "streaming to remote file out.txt", ap.folder / "sandbox/err", account) as ui:
        await ui.until("O output")
        await ui.press("O")
        await ui.until(r"Output ap1:.* step 99 Error ep1:.* \[red\]cold cache")
        with (ap.folder / "out.txt").open("a") as file:
            file.write("DB_PASSWORD=hunter2\nstep 100\n")
        await ui.until("step 100")
        assert "hunter2" not in ui.words


async def test_a_file_that_is_not_the_jobs_is_not_shown(ap):
    async with running(ap, "/dev/null", "/etc/passwd", "nobody") as ui:
        await ui.until("O output")
        await ui.press("O")
        await ui.until("It is not kept.*does not belong to nobody.*condor_tail -no-stdout -stderr 1.0")
