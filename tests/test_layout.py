import ast
from collections import Counter
from pathlib import Path

import heedful
from heedful.api.registry import MODEL_TYPES

# A package may import those in later rows, and none in its own.
ROWS = [
    {"cli"},
    {"api"},
    {"probe"},
    {"pipeline", "papers"},
    {"source", "binary", "graph", "text"},
    {"naming"},
    {"training"},
    {"runtime"},
    {"nn"},
    {"report"},
    {"records"},
    {"workers"},
    {"files"},
]
THAT_TRAIN = {"train", "prepare", "learn", "lab"}

ROOT = Path(heedful.__file__).parent
TREES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        file.read_text()
    )
    for file in ROOT.rglob("*.py")
    if not file.match("heedful/__*__.py")
}


def imports_of(module):
    """Also those inside functions, and those for type checkers."""
    named = set()
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = getattr(node, "module", None)
            named |= {base, *(f"{base}.{one.name}" if base else one.name for one in node.names)}
    return {name[8:] for name in named if name and name.startswith("heedful.")} & TREES.keys()


def package_of(module):
    return module.partition(".")[0]


def test_imports_point_one_way():
    row = {name: number for number, names in enumerate(ROWS) for name in names}
    upward = {
        (package, other)
        for module in TREES
        for other in imports_of(module)
        if (package := package_of(module)) != package_of(other)
        and row[package_of(other)] <= row[package]
    }
    assert upward == set()


def test_nothing_that_answers_imports_training():
    public = [name for name in heedful.__all__ if name not in THAT_TRAIN]
    answering = {heedful._HOMES[name].removeprefix("heedful.") for name in public}
    for kind in MODEL_TYPES.values():
        answering |= {kind.model.partition(":")[0], kind.evaluator.partition(":")[0]}
    routes = [[module] for module in answering]
    for route in routes:
        assert package_of(route[-1]) != "training", " -> ".join(route)
        routes += [[*route, other] for other in imports_of(route[-1]) - answering]
        answering |= imports_of(route[-1])


def test_no_class_name_occurs_twice():
    nodes = (node for tree in TREES.values() for node in ast.walk(tree))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []
