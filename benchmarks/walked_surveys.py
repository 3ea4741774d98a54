"""Measures a real walked survey: its speed, its straight stretches, and how far its labels drift.

Usage: python benchmarks/walked_surveys.py RECORDING

The recording needs `walk` and `t` in its survey, and tags with steps whose truth was labelled in
the same way, as the Indoor Location Competition 2.0 has. Labels advance steadily between two marks,
and the steps say how the walker really did.
"""

import sys

import numpy as np
import shapely

from floorwave.sim import Recording, read_recording
from floorwave.sim.base.arrays import Floats, Ints
from floorwave.sim.recording.pace import step_lengths_m

STRAIGHT_M = 0.15  # a label that is further off the line lies beyond a turn
FEWEST_SCANS = 5


def turns(xy: Floats) -> Ints:
    """The rows at which a path turns, with its first and last."""
    corners = shapely.get_coordinates(shapely.simplify(shapely.linestrings(xy), STRAIGHT_M))
    return np.flatnonzero(np.isin(xy @ (1, 1j), corners @ (1, 1j)))


def drift_m(recording: Recording) -> Floats:
    """For each scan within a straight stretch, how far its label is ahead of the steps."""
    drifts = []
    for tag in recording.tags:
        if len(tag.scans) < FEWEST_SCANS:
            continue
        rows = turns(tag.true_xy)
        labelled_m = np.append(0, step_lengths_m(tag.true_xy).cumsum())
        stepped_m = np.nancumsum(tag.scans["steps"][:, 0])
        reckoned_m = np.interp(stepped_m, stepped_m[rows], labelled_m[rows])
        drifts.append(np.delete(labelled_m - reckoned_m, rows))
    return np.concatenate(drifts)


def main(folder: str) -> None:
    """Prints the figures."""
    recording = read_recording(folder)
    survey = recording.survey
    assert survey.t_s is not None
    speeds_mps = []
    stretches_m = []
    for name in np.unique(np.asarray(survey.walk)):
        rows = survey.walk == name
        if rows.sum() >= FEWEST_SCANS:
            xy = survey.xy[rows]
            speeds_mps.append(step_lengths_m(xy).sum() / np.ptp(survey.t_s[rows]))
            stretches_m.extend(step_lengths_m(xy[turns(xy)]))
    print("speed, m/s (10, 50, 90 %):", np.percentile(speeds_mps, [10, 50, 90]).round(2))
    print("straight stretches, m:", np.percentile(stretches_m, [10, 50, 90]).round(1))
    print(f"labels against steps, RMS: {np.sqrt(np.mean(drift_m(recording) ** 2)):.2f} m")


if __name__ == "__main__":
    main(sys.argv[1])
