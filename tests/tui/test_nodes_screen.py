"""How the pool and hosts screens mark a node."""

import re

from condortop.tui.screens.job import JobScreen
from tests.diagnose.test_nodes import DRAIN, RUNNING, UP, files
from tests.support.logs import write
from tests.tui.driver import folder


async def test_a_draining_node_heads_the_problems_and_the_hosts_and_is_among_the_changes(tmp_path):
    write(tmp_path, files(UP + RUNNING + DRAIN))
    async with folder(tmp_path) as ui:
        assert re.search(r"PROBLEMS 1/1 ▸ ! ep1 has been draining since \S+ kernel update\.", ui.words)
        assert re.search(r"ep1 ! +draining +40s", ui.rows[ui.where("2 HOSTS")[1] + 1])
        await ui.press("H")
        assert "ep1 drain began: kernel update" in ui.words
        await ui.press("2", "enter")
        await ui.ready(JobScreen)
        assert "Initiating graceful draining" in ui.line.text
