import ast
from pathlib import Path

import pytest

import itemkey.report

MODULES = sorted(Path(itemkey.report.__file__).parent.glob("*.py"))
OF_NAMED_TUPLES = {"_asdict", "_fields", "_replace"}


@pytest.mark.parametrize("path", MODULES, ids=lambda path: path.name)
def test_a_report_uses_nothing_private(path):
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    others = [n for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) != "self"]
    private = {n.attr for n in others if n.attr.startswith("_") and not n.attr.endswith("__")}
    assert private <= OF_NAMED_TUPLES
