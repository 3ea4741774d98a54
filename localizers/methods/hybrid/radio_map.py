"""The radio map of one level: each column's trend, a Gaussian process on the rest, and detection.

The cells are grouped into tiles, and a column is tabulated only on the tiles near which the survey
heard it. So the map's size follows the readings heard, however many anchors there are.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ....sim.base.arrays import Bools, Floats, Ints
from ....sim.base.neighbours import nearest
from ....sim.recording.places import Places, distance_m
from ....sim.recording.site import Site
from ....sim.recording.sparse_rows import SparseRows
from ....sim.recording.survey import Survey
from ...fitting.error_growth import fit_error_growth
from ...fitting.gaussian_process import Hyperparameters, predict
from ...fitting.pooling import pool_places
from .columns import RADIO_KINDS, RANGE_KIND, RSSI_KIND, SiteColumns
from .residual_field import Covariance, Residuals, fit_covariance, pool_residuals
from .trends import Trends, fit_trends, weak_rssi_dbm

TILE_BITS = 6
TILE_CELLS = 1 << TILE_BITS
"""Cell c is number `c % TILE_CELLS` of the tile `c >> TILE_BITS`."""

_DETECTION_NODES = 24
_DETECTION_WIDTH = 1.5  # in resolutions
_LEAST_DETECTION = 0.02  # any anchor may be heard anywhere
_GREATEST_DETECTION = 0.9  # and may be down
_UNMAPPED_VARIANCE = np.array([0.0, 1e4, 1e4, 1e4])  # by kind: added where a column has no tile
_SURVEYED_QUANTILE = 0.2  # of the variance over the cells, many of which are far from any node
_GROWTH_RIDGE_M2 = 100.0  # a few links of much the same length show no growth
_GROWTH_LIMITS = (0.4, 2.5)
_LEAST_SIZE_M = 1e-6
_MEMORY_SPACINGS = 2.0
_GREATEST_CORRELATION = 0.97
_LENGTH_UNITS_PER_RESOLUTION = 0.5


class Memory(NamedTuple):
    """The parts of a residual's variance that come again at the next scan, in arrays of (kinds,).

    Attributes:
        fading_share: The part that changes within centimetres.
        shadowing_share: The part that changes over `length_m`.
        length_m: Its correlation length.
        lasting_share: The part that stays, wherever the tag goes.
        variance: The whole that these are shares of, where the survey went.
    """

    fading_share: Floats
    shadowing_share: Floats
    length_m: Floats
    lasting_share: Floats
    variance: Floats


class RadioMap(NamedTuple):
    """What a tag reads in each cell.

    The tables have a row for each column and tile. Their first rows, one for each kind, stand for
    every tile that a column lacks.

    Attributes:
        first_row: (columns + 1,): a column's rows run from its own value up to the next one's.
        tile: (rows,)
        mean: (rows, `TILE_CELLS`): of a reading less its geometric part.
        variance: Likewise: of the value that belongs to a place, about `mean`.
        log_detection: Likewise: what hearing the column adds to `log_silence`.
        log_silence: (cells,): the weighted log-likelihood of hearing nothing.
        anchor_xyz: (columns, 3): the position and the height of each one's anchor.
        noise_variance: (columns,): between readings at one place.
        covariance: Of the residuals, by kind.
        memory: How a residual lasts from scan to scan.
    """

    first_row: Ints
    tile: Ints
    mean: Floats
    variance: Floats
    log_detection: Floats
    log_silence: Floats
    anchor_xyz: Floats
    noise_variance: Floats
    covariance: Covariance
    memory: Memory


class MapSettings(NamedTuple):
    """What the maps of all levels share.

    Attributes:
        columns: The site's.
        independence: (columns,): the weight of each.
        resolution_m: The site's unit of length.
        square_m: The side of the squares in which a crowded survey's nodes are pooled, or None.
        silence_weight: Of not hearing an anchor, against hearing it. None ignores both.
        gaussian_process: Whether to map the residuals at all.
    """

    columns: SiteColumns
    independence: Floats
    resolution_m: float
    square_m: float | None
    silence_weight: float | None
    gaussian_process: bool


def fit_radio_map(
    site: Site,
    survey: Survey,
    centres: Floats,
    settings: MapSettings,
    covariance: Covariance | None,
) -> RadioMap:
    """Tabulates the map of one level.

    Args:
        site: Of that level.
        survey: Likewise.
        centres: (cells, 2): a run of `TILE_CELLS` of them should be a compact patch.
        settings: Those of the whole site.
        covariance: Of the residuals, or None to fit it.
    """
    columns = settings.columns
    trends = fit_trends(site, survey, columns)
    square_m = settings.square_m
    residuals = [pool_residuals(part, square_m) for part in trends]
    unit_m = max(_LENGTH_UNITS_PER_RESOLUTION * settings.resolution_m, 1.0)
    covariance = covariance or fit_covariance(trends, residuals, columns, unit_m)

    tile_xy = np.resize(centres, (-(-len(centres) // TILE_CELLS), TILE_CELLS, 2))
    tile_xy.reshape(-1, 2)[len(centres) :] = centres[-1]
    column, tile, detection = _tabulate_detection(survey, tile_xy, settings, square_m)
    kinds = len(RADIO_KINDS)
    row_kind = np.append(np.arange(kinds), columns.kind[column])
    log_detection, log_silence = _detection_terms(column, tile, detection, len(tile_xy), settings)
    unmapped_mean = np.where(np.arange(kinds) == RSSI_KIND, weak_rssi_dbm(survey), 0)
    unmapped_variance = covariance.variance + _UNMAPPED_VARIANCE
    radio = RadioMap(
        first_row=kinds + np.searchsorted(column, np.arange(len(columns) + 1)),
        tile=np.append(np.zeros(kinds, int), tile),
        mean=np.repeat(unmapped_mean.astype(np.float32)[row_kind, None], TILE_CELLS, axis=1),
        variance=np.repeat(unmapped_variance.astype(np.float32)[row_kind, None], TILE_CELLS, 1),
        log_detection=np.vstack([np.zeros((kinds, TILE_CELLS), np.float32), log_detection]),
        log_silence=log_silence,
        anchor_xyz=np.tile([*centres[0], 0.0], (len(columns), 1)),
        noise_variance=covariance.noise_variance[columns.kind].astype(np.float32),
        covariance=covariance,
        memory=Memory(*np.zeros((len(Memory._fields), kinds))),
    )
    for part, pooled in zip(trends, residuals, strict=True):
        _tabulate_readings(radio, part, pooled, tile_xy, settings)
    longest_m = _MEMORY_SPACINGS * max(survey.spacing_m, settings.resolution_m)
    return radio._replace(memory=_memory(radio, row_kind, longest_m))


def _memory(radio: RadioMap, row_kind: Ints, longest_m: float) -> Memory:
    """From the map's variance where the survey went. Its error turns from one node to the next."""
    covariance = radio.covariance
    kinds = range(len(RADIO_KINDS))
    of_place = np.array(
        [np.quantile(radio.variance[row_kind == kind, 0], _SURVEYED_QUANTILE) for kind in kinds]
    )
    fading = np.minimum(covariance.nugget_share * covariance.variance, of_place)
    total = np.maximum(of_place + covariance.noise_variance, of_place / _GREATEST_CORRELATION)
    length_m = np.minimum(covariance.length_m, longest_m)
    return Memory(
        fading / total, (of_place - fading) / total, length_m, np.zeros(len(total)), total
    )


def with_lasting_error(radio: RadioMap, columns: SiteColumns, most_db2: float) -> RadioMap:
    """The same map, whose RSSIs each have a further error that no walking averages away.

    Anchors drift after a survey, and a holder shades the same ones for many scans. The survey shows
    neither, and a filter that took them for fresh noise would grow sure of a wrong place. The
    error is taken to be as large as the scatter of the survey's repeats, up to `most_db2`.
    """
    memory = radio.memory
    variance_db2 = min(radio.covariance.noise_variance[RSSI_KIND], most_db2)
    added = np.where(np.arange(len(RADIO_KINDS)) == RSSI_KIND, variance_db2, 0)
    total = memory.variance + added
    kept = memory.variance / total
    memory = memory._replace(
        fading_share=kept * memory.fading_share,
        shadowing_share=kept * memory.shadowing_share,
        lasting_share=added / total,
        variance=total,
    )
    noise_variance = (radio.noise_variance + added[columns.kind]).astype(np.float32)
    return radio._replace(noise_variance=noise_variance, memory=memory)


def _tabulate_readings(
    radio: RadioMap, trends: Trends, residuals: Residuals, tile_xy: Floats, settings: MapSettings
) -> None:
    """Fills in the columns of some trends."""
    kind = settings.columns.kind[trends.column]
    variance, radio.noise_variance[trends.column] = radio.covariance.of_columns(kind, residuals)
    radio.anchor_xyz[trends.column, :2] = trends.anchors.xy
    radio.anchor_xyz[trends.column, 2] = trends.anchors.height_m
    rows = [np.arange(*radio.first_row[column : column + 2]) for column in trends.column]
    tiles = np.unique(radio.tile[np.concatenate(rows)])
    expected = trends.predict(Places(tile_xy[tiles].reshape(-1, 2), trends.survey.height_m))
    expected = expected.reshape(len(tiles), TILE_CELLS, -1)

    # Columns that were heard at the same places share their algebra.
    means = residuals.statistics.mean
    alike = defaultdict(list)
    for j, own_rows in enumerate(rows):
        radio.mean[own_rows] = expected[np.searchsorted(tiles, radio.tile[own_rows]), :, j]
        radio.variance[own_rows] = variance[j]
        if settings.gaussian_process and len(own_rows):
            alike[np.isnan(means[:, j]).tobytes(), radio.tile[own_rows].tobytes()].append(j)
    for group in alike.values():
        group_rows = np.array([rows[j] for j in group])
        points = tile_xy[radio.tile[group_rows[0]]].reshape(-1, 2)
        hyperparameters = Hyperparameters(
            radio.covariance.length_m[kind[group]],
            radio.covariance.nugget_share[kind[group]],
            variance[group],
        )
        shift, unexplained = predict(residuals.xy, means[:, group], hyperparameters, points)
        radio.mean[group_rows] += shift.T.reshape(len(group), -1, TILE_CELLS)
        radio.variance[group_rows] = unexplained.T.reshape(len(group), -1, TILE_CELLS)
    is_range = kind == RANGE_KIND
    if is_range.any():
        _grow_with_range(radio, trends, residuals, is_range, tile_xy)


def _grow_with_range(
    radio: RadioMap, trends: Trends, residuals: Residuals, is_range: Bools, tile_xy: Floats
) -> None:
    """Long ranges scatter more, as far as the survey shows it."""
    anchors = trends.anchors.take(is_range)
    height_m = trends.survey.height_m
    size_m = np.abs(residuals.statistics.mean[:, is_range])
    heard = ~np.isnan(size_m)
    slant_m = distance_m(Places(residuals.xy, height_m).as_column(), anchors)
    middle_m = np.mean(slant_m, axis=0, where=heard)
    size = size_m / np.maximum(np.nanmean(size_m, axis=0), _LEAST_SIZE_M)
    growth = fit_error_growth((slant_m - middle_m)[heard], size[heard], _GROWTH_RIDGE_M2)
    for j, column in enumerate(trends.column[is_range]):
        rows = slice(*radio.first_row[column : column + 2])
        at_m = distance_m(Places(tile_xy[radio.tile[rows]], height_m), anchors.take(j))
        factor = np.exp(max(growth.per_m, 0) * (at_m - middle_m[j])).clip(*_GROWTH_LIMITS)
        radio.variance[rows] *= factor**2


def _tabulate_detection(
    survey: Survey, tile_xy: Floats, settings: MapSettings, square_m: float | None
) -> tuple[Ints, Ints, Floats]:
    """The share of the samples near each cell that heard each column.

    Returns:
        The column and the tile of each pair in which any did, sorted by column; and the shares, as
        (pairs, `TILE_CELLS`).
    """
    node_xy, share = _share_heard(survey, settings.columns, square_m)
    apart_m, near = nearest(node_xy, tile_xy.reshape(-1, 2), _DETECTION_NODES)
    weight = (apart_m**2 + (_DETECTION_WIDTH * settings.resolution_m) ** 2) ** -2
    weight /= weight.sum(axis=1, keepdims=True)
    columns = []
    tiles = []
    shares = []
    for tile in range(len(tile_xy)):
        cells = slice(tile * TILE_CELLS, (tile + 1) * TILE_CELLS)
        nodes, node = np.unique(near[cells], return_inverse=True)
        of_nodes = np.zeros((TILE_CELLS, len(nodes)), np.float32)
        np.put_along_axis(of_nodes, node.reshape(TILE_CELLS, -1), weight[cells], axis=1)
        heard = share[nodes]
        column, place = np.unique(heard.columns, return_inverse=True)
        by_node = np.zeros((len(column), len(nodes)), np.float32)
        by_node[place, heard.rows] = heard.values
        columns.append(column)
        tiles.append(np.full(len(column), tile))
        shares.append(by_node @ of_nodes.T)
    column = np.concatenate(columns)
    order = np.argsort(column, kind="stable")
    return column[order], np.concatenate(tiles)[order], np.concatenate(shares)[order]


def _share_heard(
    survey: Survey, columns: SiteColumns, square_m: float | None
) -> tuple[Floats, SparseRows]:
    """The places (places, 2), and the share of each one's samples that heard each column."""
    survey = pool_places(survey, square_m)
    heard = columns.read(survey)
    pairs, count = np.unique(
        survey.node[heard.rows] * len(columns) + heard.columns, return_counts=True
    )
    node, column = np.divmod(pairs, len(columns))
    shape = (len(survey.node_xy), len(columns))
    return survey.node_xy, SparseRows.of_entries(shape, node, column, count / survey.samples[node])


def _detection_terms(
    column: Ints, tile: Ints, share: Floats, tiles: int, settings: MapSettings
) -> tuple[Floats, Floats]:
    """`log_detection` and `log_silence`, each measured from its value on a tile without a row."""
    log_silence = np.zeros((tiles, TILE_CELLS), np.float32)
    if settings.silence_weight is None:
        return np.zeros_like(share), log_silence.ravel()
    share = share * settings.columns.is_first_of_anchor[column, None]
    chance = _LEAST_DETECTION + (_GREATEST_DETECTION - _LEAST_DETECTION) * share
    log_missed = settings.silence_weight * np.log((1 - chance) / (1 - _LEAST_DETECTION))
    np.add.at(log_silence, tile, settings.independence[column, None] * log_missed)
    return np.log(chance / _LEAST_DETECTION) - log_missed, log_silence.ravel()
