"""Imports go one way, also those inside functions and for types.

Every folder is checked for circles, so a new module needs no entry here. `ORDERS` says which way they go.
"""

import ast
import graphlib
import re
import subprocess
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

TOP = Path(__file__).parent.parent
ORDERS = {
    "": "cli tui core parsers remote",
    "tui": "app screens input widgets",
    "core": "bundle session views summary export story fetch snapshot diagnose loop sources correlate queries evidence",
    "parsers": "paste tools logs shapes",
    "remote": "links transports probe",
}
"""Within a folder, each may import only those after it. A new subfolder of these folders goes in its row."""
UNORDERED = {"parsers.user_input"}
BANNED = {
    "parsers": r"remote|textual|paramiko",
    "remote": r"textual",
    "remote.probe": r"remote\.(?!probe)",
    "core": r"textual|paramiko",
    "tui": r"remote|parsers\.shapes|paramiko",
}
PLUG_INS = {"core.diagnose.rules"}
"""The engine loads these, and they use the engine. So only their modules, and not the folders, are held to one way."""
SOURCES = [path.relative_to(TOP) for folder in ORDERS[""].split() for path in (TOP / folder).rglob("*.py")]


def within(module, folder):
    return f"{module}.".startswith(f"{folder}.")


@cache
def imports():
    """By module, such as `cli.main`, all that it imports."""
    modules = {".".join(path.with_suffix("").parts).removesuffix(".__init__"): path for path in SOURCES}

    def module_of(name):
        """`cli/` is installed as `condortop` itself."""
        inner = name.removeprefix("condortop.")
        return f"cli.{inner}" if inner != name and f"cli.{inner}" in modules else inner

    graph = defaultdict(set)
    for module, path in modules.items():
        for node in ast.walk(ast.parse((TOP / path).read_text())):
            if isinstance(node, ast.ImportFrom):
                package = path.parts[: -node.level] if node.level else ()
                source = ".".join(filter(None, (*package, node.module)))
                names = [module_of(f"{source}.{name.name}") for name in node.names]
                graph[module] |= {name if name in modules else module_of(source) for name in names}
            elif isinstance(node, ast.Import):
                graph[module] |= {module_of(name.name) for name in node.names}
    return dict(graph)


def imports_within(folder):
    """Between the folder's own modules and subfolders: the importer, the imported, and the import that shows it."""
    depth = len(folder.split(".")) if folder else 0
    for module, names in imports().items():
        for name in names:
            ends = [each.split(".") for each in (module, name) if not folder or each.startswith(f"{folder}.")]
            if len(ends) == 2 and ends[0][depth] != ends[1][depth]:
                yield ends[0][depth], ends[1][depth], f"{module} imports {name}"


FOLDERS = sorted({".".join(path.parent.parts) for path in SOURCES})


def test_no_circle_of_modules():
    assert "core.views.view" in imports()["core.session"] and "cli.command" in imports()["cli.main"]
    graphlib.TopologicalSorter(imports()).prepare()


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_circle_within_a_folder(folder):
    graph = defaultdict(set)
    for importer, imported, _ in imports_within(folder):
        if f"{folder}.{imported}" not in PLUG_INS:
            graph[importer].add(imported)
    graphlib.TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("folder", ORDERS)
def test_imports_follow_the_order(folder):
    rank = {part: index for index, part in enumerate(ORDERS[folder].split())}
    subfolders = {each.rpartition(".")[2] for each in set(FOLDERS) - UNORDERED if each.rpartition(".")[0] == folder}
    assert subfolders <= rank.keys()
    links = [link for link in imports_within(folder) if rank.keys() >= set(link[:2])]
    assert [proof for importer, imported, proof in links if rank[imported] < rank[importer]] == []


@pytest.mark.parametrize("folder", BANNED)
def test_a_folder_does_without_what_it_must_not_need(folder):
    used = {(module, name) for module, names in imports().items() if within(module, folder) for name in names}
    assert used and [(module, name) for module, name in used if re.match(BANNED[folder], name)] == []


def test_the_wheel_has_every_folder():
    listed = re.search(r"(?ms)^packages = \[(.*?)\]", (TOP / "pyproject.toml").read_text())[1]
    assert set(re.findall(r'"(.+)"', listed)) == {f"condortop.{folder}".removesuffix(".cli") for folder in FOLDERS}


def test_a_trace_of_files_imports_nothing_heavy():
    code = (
        "import sys; from condortop.main import main; main(['--demo', '--job', '18.0', '--json']); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    assert {"textual", "rich", "paramiko", "pyparsing", "psutil"}.isdisjoint(loaded)
