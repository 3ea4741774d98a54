"""The posterior of one scan over every level, by quadrature that goes from coarse to fine."""

from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Floats, Ints
from .columns import RSSI_KIND
from .likelihood import Hypotheses, LevelModel, log_posterior
from .observations import Observations
from .site_model import SiteModel

_PATCH_CELLS = 16  # a square of 4 by 4, for which one cell stands in the first pass
_FEWEST_CELLS_TO_THIN = 1000
_PATCH_BLUR = 2  # that cell is seldom in the middle, and a patch at an edge is no square
_PRUNING_LOG_RATIO = 16.0  # what lies this far behind the best is not looked at more closely
_GEOMETRIC_PRUNING_LOG_RATIO = 40.0  # a sharp peak can hide between the patches' cells

# Ranges and angles can be far finer than a cell. The likeliest squares are then split, 3 by 3.
_MOST_SPLITS = 5
_SQUARES_SPLIT = 24
_SPLIT_ABOVE_SHARE = 0.1  # of the posterior, in one square
_PARTS = np.stack(np.meshgrid(*[[-1 / 3, 0, 1 / 3]] * 2), axis=-1).reshape(-1, 2)

_RADIUS95_PER_MEAN_SQUARE = -np.log(0.05)  # r² / E[r²] at 95 %, for a circular Gaussian
_NO_XY = np.zeros((0, 2))
_NO_CELLS = np.zeros(0, np.uint32)


class Squares(NamedTuple):
    """The points of a quadrature on one level, in arrays of (squares,).

    Attributes:
        xy: (squares, 2): their centres.
        cell: The map's cell that each lies in.
        side_m: Of each.
    """

    xy: Floats
    cell: Ints
    side_m: Floats

    @staticmethod
    def of_cells(level: LevelModel, cell: Ints, stride: int = 1) -> "Squares":
        """Every so many of these cells, each standing for those that are skipped."""
        cell = cell[stride // 2 :: stride].astype(np.uint32)
        side_m = level.cells.side_m[cell] * np.float32(np.sqrt(stride))
        return Squares(level.cells.region.centres[cell], cell, side_m)

    def take(self, rows: Ints) -> "Squares":
        """Some of them."""
        return Squares(self.xy[rows], self.cell[rows], self.side_m[rows])


class Fix(NamedTuple):
    """What one scan says.

    Attributes:
        xy: (2,): the posterior mean, over all levels.
        radius95_m: That of a circular Gaussian with the posterior's variance.
        level_probability: (levels,): in the order of `SiteModel.levels`.
    """

    xy: Floats
    radius95_m: float
    level_probability: Floats


class ScanPosterior:
    """Evaluates the posterior of one scan.

    Args:
        model: Of the site.
        scans: The tag's.
        t: The scan's index.
        exponents: (`TERMS`,): the weight of each term.
    """

    def __init__(self, model: SiteModel, scans: Observations, t: int, exponents: Floats) -> None:
        self._model = model
        self._scans = scans
        self._t = t
        self._exponents = exponents
        self._is_geometric = scans.total_weight[t, RSSI_KIND + 1 :].any()

    def log_mass(self, level: LevelModel, squares: Squares) -> Floats:
        """(squares,): the unnormalised log-probability of each."""
        return self.log_density(level, squares, self._exponents) + 2 * np.log(squares.side_m)

    def log_density(self, level: LevelModel, squares: Squares, exponents: Floats) -> Floats:
        """(squares,): the sum of the terms at each, with these `exponents`."""
        gain_db = np.zeros(len(squares.cell), np.float32)
        hypotheses = Hypotheses(*squares, gain_db, _NO_XY, _NO_CELLS)
        variance_db2 = self._model.gain_variance_db2
        return log_posterior(level, self._scans, self._t, exponents, variance_db2, hypotheses)

    def likely_cells(self, levels: list[LevelModel]) -> list[Ints]:
        """For each level, the cells of the patches that a first pass does not rule out."""
        cells: list[Ints] = [np.arange(len(level.cells.side_m)) for level in levels]
        if sum(map(len, cells)) < _FEWEST_CELLS_TO_THIN:
            return cells
        patches = [
            self.log_mass(level, _patches(level, cell))
            for level, cell in zip(levels, cells, strict=True)
        ]
        log_ratio = _GEOMETRIC_PRUNING_LOG_RATIO if self._is_geometric else _PRUNING_LOG_RATIO
        least = max(log_mass.max() for log_mass in patches) - log_ratio
        return [
            cell[np.repeat(log_mass >= least, _PATCH_CELLS)[: len(cell)]]
            for cell, log_mass in zip(cells, patches, strict=True)
        ]

    def fix(self) -> Fix:
        """Summarises the posterior."""
        levels = self._candidate_levels()
        found = {
            level.level: self._integrate(level, Squares.of_cells(level, cell))
            for level, cell in zip(levels, self.likely_cells(levels), strict=True)
            if len(cell)
        }
        xy = np.concatenate([squares.xy for squares, _ in found.values()])
        side_m = np.concatenate([squares.side_m for squares, _ in found.values()])
        share = _normalise(np.concatenate([log_mass for _, log_mass in found.values()]))
        offset_m = xy - xy[0]  # so that the squares stay exact, however far away the origin is
        mean_m = share @ offset_m
        variance_m2 = share @ (np.square(offset_m - mean_m).sum(axis=1) + side_m**2 / 6)

        starts = np.cumsum([0, *(len(log_mass) for _, log_mass in found.values())])
        of_level = dict(zip(found, np.add.reduceat(share, starts[:-1]), strict=True))
        level_probability = np.array([of_level.get(level, 0.0) for level in self._model.levels])
        radius_m = float(np.sqrt(_RADIUS95_PER_MEAN_SQUARE * variance_m2))
        return Fix(xy[0] + mean_m, radius_m, level_probability)

    def _candidate_levels(self) -> list[LevelModel]:
        """Those that hold a match or, if there is no match, all."""
        matches = self._scans.matches
        matched = set(matches.level[self._t, matches.share[self._t] > 0].tolist())
        levels = self._model.levels
        return [levels[index] for index in sorted(matched & levels.keys() or levels)]

    def _integrate(self, level: LevelModel, squares: Squares) -> tuple[Squares, Floats]:
        """The squares, split where that is needed, and their `log_mass`."""
        log_mass = self.log_mass(level, squares)
        if not self._is_geometric:
            return squares, log_mass
        for _ in range(_MOST_SPLITS):
            if _normalise(log_mass).max() < _SPLIT_ABOVE_SHARE:
                break
            order = np.argsort(-log_mass, kind="stable")
            kept = order[_SQUARES_SPLIT:]
            parts = _split(squares.take(order[:_SQUARES_SPLIT]))
            squares = Squares._make(
                map(np.concatenate, zip(squares.take(kept), parts, strict=True))
            )
            log_mass = np.concatenate([log_mass[kept], self.log_mass(level, parts)])
        return squares, log_mass


def _patches(level: LevelModel, cell: Ints) -> Squares:
    """A square for each run of cells. The last run is filled up with its own last cell."""
    filled = np.minimum(np.arange(len(cell) + -len(cell) % _PATCH_CELLS), len(cell) - 1)
    patches = Squares.of_cells(level, cell[filled], _PATCH_CELLS)
    return patches._replace(side_m=_PATCH_BLUR * patches.side_m)


def _split(squares: Squares) -> Squares:
    xy = squares.xy[:, None] + squares.side_m[:, None, None] * _PARTS
    cell = np.repeat(squares.cell, len(_PARTS))
    return Squares(xy.reshape(-1, 2), cell, np.repeat(squares.side_m / 3, len(_PARTS)))


def _normalise(log_mass: Floats) -> Floats:
    mass = np.exp(log_mass - log_mass.max(), dtype=float)
    return mass / mass.sum()
