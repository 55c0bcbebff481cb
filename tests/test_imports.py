"""Imports point one way, with no cycles. Those inside functions count, and those for types too."""

import ast
import graphlib
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import purefit

PACKAGE = Path(purefit.__file__).parent
#: Each may import from itself and from those after it.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["storage", "exporting", "auditing", "plots", "reading"],
    ["models"],
    ["saved"],
    ["results"],
    ["tables"],
    ["backends"],
    ["fast"],
    ["numerics"],
    ["options", "files"],
    ["reference"],
]
#: The same, within numerics/.
NUMERICS = [
    "smoothing",
    "resistant",
    "inference",
    "streaming",
    "descent",
    "glm",
    "least_squares",
    "penalised",
    "linear",
    "design",
    "core",
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def import_graph(package):
    """For each module, those of the package that it imports. The package itself is left out."""
    paths = {}
    for path in package.rglob("*.py"):
        parts = path.relative_to(package).with_suffix("").parts
        paths[".".join(parts).removesuffix(".__init__")] = path
    paths.pop("__init__", None)
    graph = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                folder = path.relative_to(package).parts[: -node.level]
                source = [*folder, *filter(None, [node.module])]
                for alias in node.names:
                    # The name is a module, or else defined in one, or else lent by the package.
                    whole = ".".join([*source, alias.name])
                    home = ".".join(source) or purefit._HOMES.get(alias.name)
                    graph[module].add(whole if whole in paths else home)
        graph[module].discard(None)
    return graph


def upward(graph):
    def depth(module):
        first, second, *_ = [*module.split("."), ""]
        return DEPTH[first], NUMERICS.index(second) if first == "numerics" and second else 0

    return sorted((a, b) for a in graph for b in graph[a] if depth(b) < depth(a))


def cycle(graph):
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return error.args[1][::-1]
    return None


def test_imports_point_one_way():
    assert upward(import_graph(PACKAGE)) == []


def test_the_audit_takes_nothing_from_the_models_or_the_solvers():
    graph = import_graph(PACKAGE)
    taken = {b for a in graph if a.startswith("auditing") for b in graph[a]}
    others = {name for name in taken if not name.startswith(("auditing", "tables", "reference"))}
    assert others == {"backends", "numerics.core.records"}  # The reader's lists, and named tuples.


def test_imports_have_no_cycle():
    assert cycle(import_graph(PACKAGE)) is None


def test_no_two_classes_have_one_name():
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in PACKAGE.rglob("*.py")]
    names = Counter(node.name for t in trees for node in t.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_a_straight_line_loads_no_other_model():
    program = (
        "import sys, purefit\n"
        "purefit.LinearRegression().fit([1, 2, 3], [2, 4, 7]).predict([4])\n"
        "print(*sys.modules)"
    )
    environment = {**os.environ, "PUREFIT_BACKEND": "python", "PYTHONPATH": str(PACKAGE.parent)}
    loaded = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    folders = set(re.findall(r"purefit\.numerics\.(\w+)", loaded))
    assert folders == {"core", "design", "linear", "penalised", "least_squares"}
    assert "purefit.saved" not in loaded


def test_no_import_is_hidden_from_these_tests():
    # These load a model by its name, and no model imports them.
    by_name = {PACKAGE / "__init__.py", PACKAGE / "storage.py", *PACKAGE.glob("cli/*.py")}
    for path in set(PACKAGE.rglob("*.py")) - by_name:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call):
                if ast.unparse(node.func).endswith(("__import__", "import_module")):
                    assert re.fullmatch(r"'(?!purefit)\w+'", ast.unparse(node.args[0])), path
            elif isinstance(node, (ast.Import, ast.ImportFrom)):
                assert not ast.unparse(node).split()[1].startswith("purefit"), path


@pytest.mark.parametrize(
    ("code", "counts"),
    [
        ("from ..models.linear import Ridge", True),
        ("def lazy():\n    from ..models import linear", True),
        ("from .. import Ridge", True),
        ("if TYPE_CHECKING:\n    pass\nelse:\n    from ..models import linear", True),
        ("if TYPE_CHECKING:\n    from ..models import linear", True),
        ("from .. import __version__", False),
    ],
)
def test_a_planted_import_is_found(tmp_path, code, counts):
    for name, text in {"models/linear": "from ..tables import terms", "tables/terms": code}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / f"{name}.py").write_text(text)
    graph = import_graph(tmp_path)
    assert upward(graph) == [("tables.terms", "models.linear")] * counts
    assert bool(cycle(graph)) == counts
