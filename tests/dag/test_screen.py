from condortop.core.sources.demo import WORKFLOWS
from tests.dag.helpers import DATA
from tests.tui.driver import demo, folder


async def test_enter_goes_to_a_nodes_job_and_d_comes_back():
    async with demo(part=WORKFLOWS, job="41") as ui:
        await ui.until(lambda: "2 done, 3 failed, 2 never run" in ui.words)
        await ui.until(lambda: "samtools: index chr2.bai is corrupt" in ui.words)
        await ui.press("enter")
        await ui.until(lambda: "node align_chr2 of DAG 41.0" in ui.words and "Starter" in ui.words)
        await ui.press("d")
        await ui.until(lambda: "2 never run" in ui.words)


async def test_a_node_that_had_no_job_opens_its_evidence():
    async with folder(DATA / "25/dag-failed") as ui:
        await ui.until(lambda: "2 never run" in ui.words)
        await ui.press("2", "j", "enter")
        await ui.until(lambda: "PRE Script of Node align_chr3 failed with status 37" in ui.words)
