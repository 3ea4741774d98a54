"""The manual's commands and code run, and its links and generated pages are current."""

import re
import runpy
import shlex
from pathlib import Path

import matplotlib
import pytest

from floorwave.analysis.sweeps import workers
from floorwave.scenarios.loading.source import Source
from floorwave.sim.base.settings import overlay

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"(?:#|//) (\S+\.\w+)\n")


def runnable(path):
    blocks = BLOCK.findall(path.read_text("utf-8"))
    return [(kind, code) for kind, code in blocks if kind in ("sh", "python") or FILE.match(code)]


@pytest.fixture
def brief_runs(monkeypatch):
    """Long surveys and runs are cut short, and sweeps start no process."""
    as_written = Source.data

    def cut_short(source):
        data = as_written(source)
        if data.get("survey", {}).get("samples", 0) >= 10:
            data = overlay(data, {"survey": {"samples": 3}})
        return data | {"duration_s": 20} if data.get("duration_s", 0) >= 100 else data

    monkeypatch.setattr(Source, "data", cut_short)
    monkeypatch.setattr(workers, "core_count", lambda: 1)


@pytest.mark.parametrize("page", [name for name, path in PAGES.items() if runnable(path)])
@pytest.mark.usefixtures("brief_runs", "brief_search")
def test_a_pages_examples_run_in_an_empty_folder(page, cli, here, monkeypatch):
    monkeypatch.syspath_prepend(here)
    matplotlib.use("agg")
    namespace = {}
    for kind, code in runnable(PAGES[page]):
        if named := FILE.match(code):
            Path(named[1]).write_text(code[named.end() :], "utf-8")
        elif kind == "python":
            exec(code, namespace)
        else:
            code = re.sub(r"--seeds \d+", "--seeds 2", code)
            for words in (shlex.split(line, comments=True) for line in code.splitlines()):
                if "floorwave" in words:
                    done = cli(*words[words.index("floorwave") + 1 :])
                    assert done.code == 0, (words, done.err)
    assert namespace or list(here.iterdir())


def test_the_reference_pages_match_the_code():
    for name, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert PAGES[name].read_text("utf-8") == text, "run docs/generate.py"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")
    ):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
