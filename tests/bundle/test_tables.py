import pkgutil
import re
from importlib import import_module
from pathlib import Path

from condortop.core import diagnose, queries
from condortop.core.bundle.tables import Cell, rows_of
from condortop.core.queries.query import Query


def test_every_table_of_names_that_a_rule_asks_for_is_known():
    """Otherwise an anonymized bundle keeps the names in it that look like ordinary words."""
    in_rules = {
        word for path in Path(*diagnose.__path__).rglob("*.py") for word in re.findall(r"\w+", path.read_text())
    }
    modules = [import_module(f"{queries.__name__}.{each.name}") for each in pkgutil.iter_modules(queries.__path__)]
    with_names = {
        name: " ".join(query.command)
        for module in modules
        for name, query in vars(module).items()
        if isinstance(query, Query) and name in in_rules and {"-af", "-af:t"} & set(query.command)
        if any(Cell(word, "ada").names for word in query.command)
    }
    assert "LIMIT_HOLDERS" in with_names
    assert [
        name for name, command in with_names.items() if not rows_of({"question": ["", command], "output": ""})
    ] == []
