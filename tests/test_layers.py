import ast
import graphlib
import re
import subprocess
import sys
from functools import cache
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


CORE_ORDER = [
    *(
        "bundle",
        "session",
        "views",
        "summary",
        "export",
        "story",
        "fetch",
        "snapshot",
        "diagnose",
        "loop",
        "sources",
        "rows",
    ),
    *(
        "scope",
        "correlate",
        "queries",
        "evidence",
        "need",
        "samples",
        "process",
        "line",
        "host",
        "schedd",
        "wording",
        "give_way",
        "garbage",
    ),
]
"""Each may import only those after it."""


@cache
def imports():
    """By module below tui/, the modules that it imports: also inside functions, and for types."""
    paths = [path for folder in ("core", "parsers", "remote") for path in (TOP / folder).rglob("*.py")]
    modules = {".".join(path.relative_to(TOP).with_suffix("").parts).removesuffix(".__init__"): path for path in paths}
    graph = {}
    for module, path in modules.items():
        named = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                package = path.relative_to(TOP).parts[: -node.level] if node.level else ()
                source = ".".join(filter(None, (*package, node.module))).removeprefix("condortop.")
                named |= {
                    f"{source}.{name.name}" if f"{source}.{name.name}" in modules else source for name in node.names
                }
            elif isinstance(node, ast.Import):
                named |= {name.name.removeprefix("condortop.") for name in node.names}
        graph[module] = named & modules.keys()
    return graph


def test_there_is_no_circle_of_imports():
    assert "core.views.view" in imports()["core.session"]
    graphlib.TopologicalSorter(imports()).prepare()


def test_imports_go_one_way_inside_core():
    parts = {module: module.split(".")[1] for module in imports() if module.startswith("core.")}
    assert set(parts.values()) == set(CORE_ORDER)
    upward = [
        (module, imported)
        for module, part in parts.items()
        for imported in imports()[module] & parts.keys()
        if CORE_ORDER.index(parts[imported]) < CORE_ORDER.index(part)
    ]
    assert upward == []


def test_a_trace_of_files_imports_nothing_heavy():
    code = (
        "import sys; from condortop.main import main; main(['--demo', '--job', '18.0', '--json']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert {"textual", "rich", "paramiko", "pyparsing", "psutil"}.isdisjoint(loaded)
