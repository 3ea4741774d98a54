import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SIM_FOR_LOCALIZERS = (
    *("sim.plan", "sim.data.recording", "sim.settings", "sim.errors"),
    *("sim.jit", "sim.plugins", "sim.spread", "sim.threads"),
)
ALLOWED = {
    "sim": ("sim",),
    "localizers": ("localizers", *SIM_FOR_LOCALIZERS),
    "scenarios": ("scenarios", "sim", "localizers.registry"),
    "analysis": ("analysis", "scenarios", "localizers", "sim"),
}


def imports(package, top_level_only=False):
    for path in (ROOT / package).rglob("*.py"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        tree = ast.parse(path.read_text("utf-8"))
        for node in tree.body if top_level_only else ast.walk(tree):
            if isinstance(node, ast.ImportFrom) and node.level:
                name = "." * node.level + (node.module or "")
                target = resolve_name(name, ".".join(["floorwave", *parts[:-1]]))
                yield ".".join(parts), target.removeprefix("floorwave.")


@pytest.mark.parametrize("package", ALLOWED)
def test_packages_import_one_way(package):
    found = list(imports(package))
    assert found
    assert [pair for pair in found if not pair[1].startswith(ALLOWED[package])] == []


def test_modules_import_in_no_circle():
    graph = TopologicalSorter()
    for package in ALLOWED:
        for module, target in imports(package, top_level_only=True):
            graph.add(module, target)
    order = list(graph.static_order())
    assert order.index("sim.settings") < order.index("analysis.runs")


def test_the_world_never_reads_the_channel():
    timing = [
        target for module, target in imports("sim") if module.startswith(("sim.world", "sim.air"))
    ]
    assert timing
    assert not [
        target for target in timing if target.startswith(("sim.radio.channel", "sim.reception"))
    ]


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from floorwave.analysis.cli import app\n"
        "try: app(['--help'])\n"
        "except SystemExit: print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "scipy", "numba", "polars", "pydantic", "matplotlib"} & set(loaded)
