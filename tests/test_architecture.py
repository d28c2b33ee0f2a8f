"""Imports run one way, and each piece of numerical machinery exists once."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

import pytest

LIB = Path(__file__).parents[1] / "lib"
PRESENTATION, EXAMPLES, INFERENCE, CORE = 3, 2, 1, 0
LAYERS = {
    **dict.fromkeys(["cli", "course", "explorers", "plots", "site", "symbolic"], PRESENTATION),
    **dict.fromkeys(
        ["behrens_fisher", "correlation", "datasets", "exponentials", "model"], EXAMPLES
    ),
    "inference": INFERENCE,
    "core": CORE,
}
MODULES = [
    path
    for path in sorted(LIB.glob("objbayes/**/*.py"))
    if not path.relative_to(LIB).parts[1].startswith("__")
]


def imported(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def breaches(source, path):
    """The imports that a module at ``path``, relative to lib/, is not allowed."""
    own = path.with_suffix("").parts[1]
    for name in imported(source, ".".join(path.parent.parts)):
        root, _, rest = name.partition(".")
        part = rest.partition(".")[0]
        if root == "objbayes" and part != own:
            # Examples stand side by side, and know nothing of each other.
            highest = PRESENTATION if LAYERS[own] == PRESENTATION else LAYERS[own] - 1
            if LAYERS.get(part, PRESENTATION + 1) > highest:
                yield name
        elif re.match(r"scipy\.(integrate|optimize|_|\w+\._)", name) or (
            root in ("matplotlib", "ipywidgets") and LAYERS[own] != PRESENTATION
        ):
            yield name


def test_imports_run_down_the_layers_and_bring_no_second_integrator():
    found = {
        str(path.relative_to(LIB)): list(
            breaches(path.read_text(encoding="utf-8"), path.relative_to(LIB))
        )
        for path in MODULES
    }
    assert len(found) > 30
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("from ..inference import Prior", "objbayes/core/x.py"),
        ("from objbayes import correlation", "objbayes/inference/x.py"),
        ("from ..correlation.model import sample", "objbayes/model/x.py"),
        ("def f():\n    import matplotlib.pyplot", "objbayes/correlation/x.py"),
        ("from scipy import integrate", "objbayes/exponentials/x.py"),
    ],
)
def test_the_check_sees_a_breach(source, path):
    assert list(breaches(source, Path(path)))
