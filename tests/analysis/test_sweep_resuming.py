"""A sweep's finished runs: reused if, and only if, nothing that decides them has changed."""

import os
import resource
import signal
import sqlite3
from pathlib import Path

import pytest

from floorwave.analysis import read_sweep, sweep
from floorwave.analysis.sweeps import code_version
from floorwave.sim import InputError

SPACING = {"survey.spacing_m": [2, 4]}
TIMES = ["fit_s", "track_s"]


def test_a_folder_is_extended_but_never_stale(rooms, mine, here, no_drawing, fits):
    def new_fits(data, **options):
        before = len(fits())
        sweep(data, "o", workers=1, **{"vary": SPACING, "seeds": 2} | options)
        return len(fits()) - before

    data = rooms(localizers=[mine])
    assert [new_fits(data), new_fits(data), new_fits(data, seeds=3)] == [4, 0, 2]
    assert new_fits(data, vary={"survey.spacing_m": [2.0, 3, 4]}) == 2
    assert new_fits(data | {"duration_s": 20}) == 4
    edited = (here / "mine.py").read_text().replace("+ 0.0", "+ extra.SHIFT")
    (here / "mine.py").write_text(edited + "import extra")
    for shift in (1, 2):
        (here / "extra.py").write_text(f"SHIFT = {shift}")
        assert new_fits(data) == 4
    assert read_sweep("o").runs.equals(sweep(data, "o", vary=SPACING, seeds=2).runs)


def test_runs_of_other_source_or_libraries_are_not_reused(
    rooms, mine, no_drawing, monkeypatch, fits
):
    def fits_so_far():
        sweep(rooms(localizers=[mine]), "o", seeds=1)
        return len(fits())

    assert [fits_so_far(), fits_so_far()] == [1, 1]
    monkeypatch.setattr(code_version, "source_digest", lambda: "after a pull")
    assert [fits_so_far(), fits_so_far()] == [2, 2]
    monkeypatch.setitem(code_version._library_versions(), "numpy", "99.0")
    assert fits_so_far() == 3


def change_a_digit(content):
    at = content.index(b'"rmse_m": ') + len(b'"rmse_m": ')
    return content[:at] + (b"8" if content[at : at + 1] == b"9" else b"9") + content[at + 1 :]


@pytest.mark.parametrize(
    "damage",
    [change_a_digit, lambda content: content[:5000], lambda content: content[:100] + b"x" * 9000],
    ids=["a digit", "cut short", "overwritten"],
)
def test_a_damaged_store_only_costs_time(rooms, mine, no_drawing, damage, fits):
    def swept():
        return sweep(rooms(localizers=[mine]), "o", seeds=3, workers=1).runs.drop(TIMES)

    first = swept()
    store = Path("o/finished-runs.sqlite")
    store.write_bytes(damage(store.read_bytes()))
    assert swept().equals(first) and len(fits()) > 3
    mended = len(fits())
    assert swept().equals(first) and len(fits()) == mended


@pytest.mark.parametrize("obstacle", ["text", "database", "folder"])
def test_a_store_that_is_not_ours_is_left_alone(rooms, here, no_drawing, obstacle):
    store = here / "o" / "finished-runs.sqlite"
    store.parent.mkdir()
    if obstacle == "folder":
        store.mkdir()
    elif obstacle == "text":
        store.write_text("my notes")
    else:
        sqlite3.connect(store).execute("CREATE TABLE runs (mine)").connection.close()
    before = store.is_dir() or store.read_bytes()
    result = sweep(rooms(), "o", seeds=2, workers=1)
    assert len(result.runs) == 4 and "not saved for resuming" in result.notes[0]
    assert (store.is_dir() or store.read_bytes()) == before


def test_a_changed_plan_file_is_run_again(rooms, here, no_drawing, plan):
    nodes = [sweep(rooms() | plan(width_m), "o", seeds=1).runs["nodes"][0] for width_m in (16, 20)]
    assert nodes == [40, 50]


def test_a_plan_that_is_edited_during_a_sweep_stops_it(rooms, here, plan, after_jobs):
    with after_jobs(1, lambda: plan(20)), pytest.raises(InputError, match="changed while"):
        sweep(rooms() | plan(16), vary=SPACING, seeds=1, workers=1)


@pytest.mark.parametrize("how", ["ctrl-c", "kill", "full disk"])
def test_an_interrupted_sweep_resumes_to_the_same_numbers(
    cli, spawn, scenario_file, mine, no_drawing, how, fits, wait_until
):
    lineup = ["wknn", mine | {"nap_s": 0.05}]
    path = scenario_file(localizers=lineup, survey={"spacing_m": 4}, duration_s=10)
    arguments = "sweep", path, "--allow-code", "--seeds", 24, "--out", "o"
    if how == "full disk":
        process = spawn(
            *arguments,
            "--workers",
            1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (22_000, 22_000)),
        )
    else:
        process = spawn(*arguments, "--workers", 2)
        wait_until(lambda: len(fits()) >= 8)
        os.killpg(process.pid, signal.SIGINT if how == "ctrl-c" else signal.SIGKILL)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode and not Path("o/summary.csv").exists()
    saved = (
        sqlite3.connect("o/finished-runs.sqlite")
        .execute("SELECT count(DISTINCT seed) FROM runs")
        .fetchone()[0]
    )
    before = len(fits())
    assert cli(*arguments, "--workers", 1).code == 0
    assert 0 < saved < 24 and len(fits()) - before == 24 - saved
    without_naps = {"overrides": {"localizers.mine.nap_s": 0}, "allow_code": True}
    assert (
        read_sweep("o")
        .runs["rmse_m"]
        .equals(sweep(path, seeds=24, workers=1, **without_naps).runs["rmse_m"])
    )
