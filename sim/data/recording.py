"""The Recording: simulated and measured data in one form. NaN means unheard, or unknown."""

from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from ..plan.floor import Floor
from ..settings import TAG_HEIGHT_M, Bools, Floats, Ints

# The precision of the files. A recording is rounded to it when made, so saving changes nothing.
TIME_DECIMALS, POSITION_DECIMALS, RSSI_DECIMALS, RANGE_DECIMALS = 3, 3, 2, 3


class Cause(IntEnum):
    """What became of a reading."""

    HEARD = 0
    TOO_WEAK = 1
    COLLISION = 2
    OUTAGE = 3
    DROPOUT = 4
    DUTY_CYCLE = 5
    MISSED = 6
    """No beacon or advert came while the tag listened."""

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", " ")


@dataclass(frozen=True, eq=False)
class Site:
    """What a localizer may know of the building."""

    anchors: tuple[str, ...]
    anchor_xy: Floats
    anchor_height_m: Floats
    floor: Floor | None = None
    """Shapes and material names, without losses."""


@dataclass(frozen=True, eq=False)
class Readings:
    """A row per scan, and a column per anchor of the site."""

    rssi_dbm: Floats
    range_m: Floats

    def __len__(self) -> int:
        return len(self.rssi_dbm)

    @property
    def heard(self) -> Bools:
        return ~(np.isnan(self.rssi_dbm) & np.isnan(self.range_m))

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """Which of "rssi" and "range" hold any reading."""
        kinds = {"rssi": self.rssi_dbm, "range": self.range_m}
        return tuple(kind for kind, values in kinds.items() if not np.isnan(values).all())

    def only(self, inputs: tuple[str, ...]) -> Self:
        blank = no_readings(self.rssi_dbm.shape)
        return replace(
            self,
            rssi_dbm=self.rssi_dbm if "rssi" in inputs else blank,
            range_m=self.range_m if "range" in inputs else blank,
        )

    def copy(self) -> Self:
        """With arrays of its own, which a localizer may overwrite without harming the next."""
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}
        return replace(
            self, **{k: v.copy("K") for k, v in arrays.items() if isinstance(v, np.ndarray)}
        )

    def of_anchors(self, columns: Ints) -> Self:
        return replace(self, rssi_dbm=self.rssi_dbm[:, columns], range_m=self.range_m[:, columns])


@dataclass(frozen=True, eq=False)
class Scans(Readings):
    """One tag's scans, in order of time."""

    t_s: Floats
    speed_mps: float = 1.0
    """Nominal; 0 is a still tag."""
    height_m: float = TAG_HEIGHT_M

    def take(self, rows: Ints | Bools | slice) -> Self:
        readings = {"rssi_dbm": self.rssi_dbm[rows], "range_m": self.range_m[rows]}
        return replace(self, t_s=self.t_s[rows], **readings)


class NodeStatistics(NamedTuple):
    """Per node and column, over the samples that hold a reading."""

    readings: Floats
    mean: Floats
    variance: Floats

    @property
    def repeat_variance(self) -> Floats:
        """Per column, between samples of one node."""
        freedom = np.maximum(self.readings - 1, 0).sum(axis=0)
        return np.nansum(self.variance * self.readings, axis=0) / np.maximum(freedom, 1)


@dataclass(frozen=True, eq=False)
class Survey(Readings):
    """A row per sample. Samples at one position belong to one reference node."""

    xy: Floats
    height_m: float = TAG_HEIGHT_M

    @property
    def node_xy(self) -> Floats:
        return self._nodes[0]

    @property
    def node(self) -> Ints:
        """Per row, its index into `node_xy`."""
        return self._nodes[1]

    @cached_property
    def samples(self) -> Ints:
        """Per node, how many rows it has."""
        return np.bincount(self.node)

    @cached_property
    def spacing_m(self) -> float:
        """The median distance from a node to its nearest neighbour."""
        nodes = np.asarray(shapely.points(self.node_xy))
        some = nodes[:: len(nodes) // 2000 + 1]
        apart_m = shapely.STRtree(nodes).query_nearest(
            some, return_distance=True, exclusive=True, all_matches=False
        )[1]
        return round(float(np.median(apart_m)), 3) or 0.001 if len(apart_m) else 1.0

    def take(self, rows: Ints | Bools) -> Self:
        readings = {"rssi_dbm": self.rssi_dbm[rows], "range_m": self.range_m[rows]}
        return replace(self, xy=self.xy[rows], **readings)

    def first_rows(self, most: int, rng: np.random.Generator | None = None) -> Ints:
        """Up to `most` rows of each node: its first or, given `rng`, random ones."""
        order = np.lexsort((rng.random(len(self)) if rng else np.arange(len(self)), self.node))
        first = np.cumsum(self.samples) - self.samples
        return order[np.arange(len(order)) - first[self.node[order]] < most]

    def by_node(self, values: Floats) -> NodeStatistics:
        """Summarises an array with a row per sample, such as `rssi_dbm`."""
        count, mean, variance = np.empty((3, len(self.node_xy), values.shape[1]))
        for j in range(values.shape[1]):
            heard = ~np.isnan(values[:, j])
            node, column = self.node[heard], values[heard, j].astype(float)
            count[:, j] = np.bincount(node, minlength=len(count))
            divisor = np.where(count[:, j] > 0, count[:, j], np.nan)
            mean[:, j] = np.bincount(node, column, len(count)) / divisor
            variance[:, j] = np.bincount(node, (column - mean[node, j]) ** 2, len(count)) / divisor
        return NodeStatistics(count, mean, variance)

    @cached_property
    def _nodes(self) -> tuple[Floats, Ints]:
        return unique_points(self.xy)


class TagRecord(NamedTuple):
    name: str
    scans: Scans
    true_xy: Floats


@dataclass(frozen=True, eq=False)
class Recording:
    site: Site
    survey: Survey
    tags: list[TagRecord]
    losses: list[tuple[str, str, int]] = field(default_factory=list)
    """Anchor, cause and count of the readings that tags lost."""
    provenance: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What was set aside while reading it."""

    @property
    def name(self) -> str:
        return str(self.provenance.get("name", "recording"))

    @cached_property
    def true_xy(self) -> Floats:
        """A row per scan, tag by tag."""
        return np.concatenate([tag.true_xy for tag in self.tags])

    @cached_property
    def true_room(self) -> Ints:
        """Per scan, the index of the floor's room that it was made in, or -1."""
        floor = self.site.floor
        return floor.room_of(self.true_xy) if floor else np.full(len(self.true_xy), -1)

    def of_anchors(self, columns: Ints) -> Self:
        site, names = self.site, tuple(self.site.anchors[j] for j in columns)
        return replace(
            self,
            site=Site(names, site.anchor_xy[columns], site.anchor_height_m[columns], site.floor),
            survey=self.survey.of_anchors(columns),
            tags=[tag._replace(scans=tag.scans.of_anchors(columns)) for tag in self.tags],
            losses=[loss for loss in self.losses if loss[0] in names],
        )


def no_readings(shape: tuple[int, ...]) -> Floats:
    """All NaN, in no memory."""
    return np.broadcast_to(np.float32(np.nan), shape)


def unique_points(xy: Floats) -> tuple[Floats, Ints]:
    """The distinct points, and each row's index among them."""
    distinct, index = np.unique(xy[:, 0] + 1j * xy[:, 1], return_inverse=True)
    return np.column_stack([distinct.real, distinct.imag]), index
