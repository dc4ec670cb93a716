import re
import subprocess
import sys
from pathlib import Path

import pytest

TOP = Path(__file__).parent.parent
BANNED = {
    "parsers": r"condortop\.(?!parsers)|condortop import|textual|paramiko",
    "remote": r"condortop\.(?!remote)|condortop import|textual",
    "core": r"condortop\.(?!core|parsers|remote)|condortop import|textual|paramiko",
    "tui": r"condortop\.(?!tui|core|parsers)|condortop import|condortop\.parsers\.shapes|paramiko",
}


@pytest.mark.parametrize("folder", BANNED)
def test_imports_follow_the_arrows(folder):
    sources = list((TOP / folder).rglob("*.py"))
    wrong = re.compile(rf"(?m)^\s*(?:from|import) (?:{BANNED[folder]})")
    assert sources
    assert [str(path) for path in sources if wrong.search(path.read_text())] == []


def test_a_trace_of_files_imports_nothing_heavy():
    code = (
        "import sys; from condortop.main import main; main(['--demo', '--job', '18.0', '--json']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert {"textual", "rich", "paramiko", "pyparsing", "psutil"}.isdisjoint(loaded)
