"""Sweeps on a Dask cluster."""

import json
import os
import shutil
from pathlib import Path

import pytest

from floorwave.analysis import sweep
from floorwave.analysis.sweeps import cluster, job
from floorwave.sim import InputError

SPACING = {"survey.spacing_m": [2, 4]}
TIMES = ["fit_s", "track_s"]


HIDE_USERS_FILES = """
import sys

def refuse(event, arguments):
    if event == "open" and str(arguments[0]).endswith(("mine.py", "plan.geojson")):
        raise PermissionError(arguments[0])

sys.addaudithook(refuse)
"""


class Cluster:
    """A Dask scheduler on loopback, whose workers cannot open the user's files."""

    def __init__(self, spawn, folder, wait_until):
        self._spawn = spawn
        self._folder = folder
        (folder / "site").mkdir()
        (folder / "site/sitecustomize.py").write_text(HIDE_USERS_FILES)
        about = folder / "cluster.json"
        self._start("scheduler", "--port", 0, "--scheduler-file", about)
        wait_until(lambda: about.exists() and about.read_text().endswith("}"))
        self.address = json.loads(about.read_text())["address"]

    def add_worker(self, *options, path=None):
        from distributed import Client

        with Client(self.address) as client:
            before = len(client.nthreads())
            folders = filter(None, [path, self._folder / "site", os.environ.get("PYTHONPATH")])
            worker = self._start(
                *("worker", self.address, "--nthreads", 1, *options),
                *("--local-directory", self._folder / "dask"),
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))},
            )
            client.wait_for_workers(before + 1, timeout=100)
        return worker

    def _start(self, *arguments, **options):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        quiet = {"stdout": None, "stderr": None, "cwd": "/"}
        return self._spawn(*arguments, *local, program="dask", **quiet, **options)


@pytest.fixture
def dask(spawn, here, wait_until):
    pytest.importorskip("distributed")
    return Cluster(spawn, here, wait_until)


def test_one_worker_and_two_agree(rooms):
    forest = {"name": "pso-rf-fpl", "n_estimators": 5, "folds": 2, "iterations": 5}
    data = rooms(localizers=["gp-pf", "kelm-pf", forest], duration_s=10)
    one, two = (sweep(data, workers=count, seeds=3).runs.drop(TIMES) for count in (1, 2))
    assert one.equals(two)


def test_one_worker_and_a_cluster_that_loses_a_worker_agree(
    rooms, mine, dask, fits, plan, after_jobs
):
    lost, kept = (dask.add_worker("--no-nanny") for _ in range(2))
    lineup = ["wknn", mine | {"nap_s": 0.1}]
    data = rooms(localizers=lineup) | plan(16)
    options = {"vary": SPACING, "seeds": 4}
    one = sweep(data, workers=1, **options).runs.drop(TIMES)
    with after_jobs(4, lost.kill):
        clustered = sweep(data, scheduler=dask.address, **options)
    assert not clustered.failures and lost.poll() is not None
    assert str(kept.pid) in fits()
    assert one.equals(clustered.runs.drop(TIMES))


def test_a_cluster_says_that_it_is_empty_survives_a_crash_and_refuses_other_code(
    rooms, mine, dask, here, monkeypatch, after_jobs
):
    data = rooms(localizers=[mine])
    with monkeypatch.context() as impatient:
        impatient.setattr(cluster, "_WAIT_FOR_WORKERS_S", 0.1)
        with pytest.raises(InputError, match="has no workers"):
            sweep(data, scheduler=dask.address)

    dask.add_worker()
    cases = {
        "before": {"duration_s": 8},
        "fatal": {"duration_s": 9, "localizers.mine.x": 66},
        "after": {},
    }
    result = sweep(data | {"sweep": {"cases": cases}}, seeds=1, scheduler=dask.address)
    assert result.runs["case"].to_list() == ["before", "after"]
    assert "worker died" in result.failures["mine in case=fatal"]

    other = here / "other/floorwave"
    package = Path(job.__file__).parents[2]
    for name in ("sim", "localizers", "scenarios", "analysis"):
        shutil.copytree(package / name, other / name, ignore=shutil.ignore_patterns("__pycache__"))
    (other / "__init__.py").touch()
    with (other / "sim/__init__.py").open("a") as source:
        source.write("# edited\n")
    joins_later = after_jobs(1, lambda: dask.add_worker("--no-nanny", path=other.parent))
    with joins_later, pytest.raises(InputError, match="has other code: floorwave"):
        sweep(data, seeds=200, scheduler=dask.address)
    with pytest.raises(InputError, match="has other code: floorwave"):
        sweep(data, seeds=1, scheduler=dask.address)
