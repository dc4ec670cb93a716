"""The job screen of a job with several ids."""

from tests.hops.conftest import files_of
from tests.support.logs import write
from tests.tui.driver import WIDE, folder


async def test_the_chain_its_hand_overs_and_opening_a_hop(tmp_path):
    write(tmp_path, files_of("ce-three-hops-ok"))
    async with folder(tmp_path, WIDE, job="115.0") as ui:
        await ui.until(r"\[ap1#115.0\] > ap2#7025.0 > ap2#7030.0")
        assert len(ui.screen.panes) == 4 and "doEvaluateState" not in ui.text
        assert {"GridmanagerLog", "JobRouterLog"} <= {line.log for line in ui.screen.cursor.lanes[0]}
        await ui.press("g", "]")
        assert "Job submitted to grid resource" in ui.line.text
        await ui.press(">")
        await ui.until(r"ap1#115.0 > \[ap2#7025.0\] > ap2#7030.0")
        await ui.click("ap2#7030.0")
        await ui.until(r"ap2#7025.0 > \[ap2#7030.0\]")


async def test_a_pilot_at_fault_is_marked_and_opens(tmp_path):
    write(tmp_path, files_of("pilot-over-memory"))
    async with folder(tmp_path, WIDE, job="122.0") as ui:
        await ui.until(r"\[ap1#122.0\] > !pilot ap2#7058.0")
        await ui.press(">")
        await ui.until("Job 7058.0 went over the memory limit")
