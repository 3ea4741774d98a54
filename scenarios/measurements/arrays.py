"""A Recording from arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...sim.base.errors import InputError, suggestion
from ...sim.recording.columns import file_columns
from ...sim.recording.kinds import KINDS, Kind
from ...sim.recording.recording import Recording
from .importing import import_tables

ReadingArrays = Mapping[Any, ArrayLike]
"""Arrays by Kind, or by the name of a built-in one."""


def recording_from_arrays(
    survey_xy: ArrayLike,
    survey: ReadingArrays,
    test_xy: ArrayLike | None = None,
    test: ReadingArrays | None = None,
    *,
    t_s: ArrayLike | None = None,
    tag: ArrayLike | None = None,
    survey_level: ArrayLike | None = None,
    test_level: ArrayLike | None = None,
    anchors: Sequence[str] | None = None,
    anchor_xy: ArrayLike | None = None,
    anchor_level: ArrayLike | None = None,
    anchor_facing_deg: ArrayLike | None = None,
    **options: Any,
) -> Recording:
    """Makes a Recording of arrays, by the route and with the checks of `floorwave import`.

    Args:
        survey_xy: (samples, 2), in metres.
        survey: For each kind of reading, an array of (samples, anchors) in its unit, with NaN for
            unheard: `{"rssi": rssi_dbm}`. "pressure" has (samples,), and "steps" (samples, 2):
            the distance since the last scan, and its heading.
        test_xy: (scans, 2): the true positions. Without a test, part of the survey is held out.
        test: The tags' readings, like `survey`.
        t_s: (scans,): their times. Without them, scans at one place are one still tag.
        tag: (scans,): the name of each scan's tag, if there are several.
        survey_level: (samples,): the number or name of each one's level, if there are several.
        test_level: (scans,): likewise.
        anchors: The anchors' names. By default they are numbered from 1.
        anchor_xy: (anchors, 2), or (anchors, 3) with heights, in metres; NaN where unknown.
        anchor_level: (anchors,): the level of each.
        anchor_facing_deg: (anchors,): where each one's boresight points.
        **options: As for `import_tables`, such as `speed_mps`, `levels`, `radians` and `accept`.

    Raises:
        InputError: If the shapes disagree, or as `import_tables` does. Rows count from 0.
    """
    survey_readings = _by_kind(survey, "survey")
    test_readings = _by_kind(test or {}, "test")
    per_anchor = [values for kind, values in survey_readings.items() if kind.per_anchor]
    if not per_anchor:
        raise InputError('survey: give readings of the anchors, such as {"rssi": rssi_dbm}.')
    numbers = range(1, per_anchor[0].shape[1] + 1)
    names = list(map(str, numbers if anchors is None else anchors))

    test_columns = None
    if test is not None or test_xy is not None:
        test_columns = _columns("test", test_xy, test_readings, names) | _level(test_level)
        for option, values in {"time": t_s, "tag": tag}.items():
            if values is not None:
                test_columns[option] = values
                options[option] = option
    anchor_columns = None
    if anchor_xy is not None:
        places = _array(anchor_xy, "anchor_xy")
        if places.shape not in ((len(names), 2), (len(names), 3)):
            raise InputError(f"anchor_xy: the shape is {places.shape}, not ({len(names)}, 2).")
        anchor_columns = {"anchor": names, **dict(zip("xyz", places.T, strict=False))}
        anchor_columns |= _level(anchor_level)
        if anchor_facing_deg is not None:
            anchor_columns["facing_deg"] = anchor_facing_deg
    kinds = list({**survey_readings, **test_readings})
    survey_columns = _columns("survey", survey_xy, survey_readings, names) | _level(survey_level)
    return import_tables(survey_columns, test_columns, anchor_columns, kinds=kinds, **options)


def _level(level: ArrayLike | None) -> dict[str, Any]:
    return {} if level is None else {"level": level}


def _by_kind(readings: ReadingArrays, role: str) -> dict[Kind, np.ndarray]:
    if not isinstance(readings, Mapping):
        raise InputError(f'{role}: say what the readings are, as in {{"rssi": rssi_dbm}}.')
    by_kind = {}
    for kind, values in readings.items():
        if not isinstance(kind, Kind):
            if kind not in KINDS:
                raise InputError(f'{role}: no kind is named "{kind}". {suggestion(kind, KINDS)}')
            kind = KINDS[kind]
        by_kind[kind] = _array(values, f"{role}, {kind.name}")
    return by_kind


def _columns(
    role: str, xy: ArrayLike | None, readings: dict[Kind, np.ndarray], anchors: list[str]
) -> dict[str, Any]:
    positions = _array(xy, f"{role}_xy")
    if positions.shape[1] != len("xy"):
        raise InputError(f"{role}_xy: the shape is {np.shape(positions)}, not (rows, 2).")
    columns = dict(zip("xy", positions.T, strict=True))
    for kind, values in readings.items():
        names = file_columns(kind, anchors)
        if values.shape != (len(positions), len(set(names))):
            raise InputError(
                f"{role}, {kind.name}: the shape is {values.shape}, but there are "
                f"{len(positions):,} positions and {len(set(names)):,} distinct columns."
            )
        columns |= dict(zip(names, values.T, strict=True))
    return columns


def _array(values: ArrayLike | None, name: str) -> np.ndarray:
    """Numbers with two axes. Masked values are NaN."""
    try:
        array = np.ma.filled(np.ma.asarray(values, float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: not an array of numbers ({error}).") from None
    if array.ndim not in (1, 2):
        raise InputError(f"{name}: the shape is {array.shape}. Give it a row for each scan.")
    return array if array.ndim == 2 else array[:, None]
