"""Anchors that are one radio under several names, as when an access point sends several BSSIDs.

Their readings rise and fall together, so they say no more than one anchor does. Placed one by one,
they would pass for independent evidence. So a box is fitted once, and its anchors share a place.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ...sim.base.arrays import Floats, Ints
from ...sim.recording.kinds import RSSI
from ...sim.recording.site import Site
from ...sim.recording.survey import Survey
from .blocks import Block, plain_float

_FEWEST_SHARED_NODES = 4  # with fewer, any two anchors may agree by chance
_LEAST_SHARED = 0.5  # of the nodes that hear either anchor
_MOST_DIFFERENCE_DB = 4.0  # two radios that hang side by side already fade apart by more
_MOST_DIFFERENCE_SHARE = 0.45  # of the readings' own spread: a correlation of 0.9


class Boxes(NamedTuple):
    """Which anchors are one radio.

    Attributes:
        leader: (anchors,): the index of the most heard anchor of each one's box.
        offset_db: (anchors,): how much stronger than its leader each one is read.
    """

    leader: Ints
    offset_db: Floats

    @property
    def leaders(self) -> Ints:
        """The sorted indices of the anchors that stand for their boxes."""
        return np.unique(self.leader)

    def all_anchors(self, leaders: list[Block], names: tuple[str, ...]) -> list[Block]:
        """A scenario's `anchors`, from the entries of the `leaders` alone."""
        anchors = []
        entries = np.searchsorted(self.leaders, self.leader)
        for name, entry, offset_db in zip(names, entries, self.offset_db, strict=True):
            anchor = deepcopy(leaders[entry]) | {"name": name}
            if offset_db:
                anchor["tx_power_dbm"] = plain_float(anchor["tx_power_dbm"] + offset_db, 1)
            anchors.append(anchor)
        return anchors


def find_boxes(site: Site, survey: Survey) -> Boxes:
    """Groups the anchors of unknown position that give nothing but RSSI, most heard first."""
    count = len(site.anchors)
    boxes = Boxes(np.arange(count), np.zeros(count))
    is_free = np.isnan(site.anchor_xy[:, 0])
    for kind in set(survey.kinds) - {RSSI}:
        is_free &= survey.heard_per_anchor(kind) == 0
    if not is_free.any():
        return boxes

    by_node = survey.heard_by_node(RSSI).mean.to_csr()
    by_anchor = by_node.T.tocsr()
    nodes = np.diff(by_anchor.indptr)
    for leader in np.argsort(-nodes, kind="stable").tolist():
        if not is_free[leader] or nodes[leader] < _FEWEST_SHARED_NODES:
            continue
        is_free[leader] = False
        own = slice(*by_anchor.indptr[leader : leader + 2])
        leader_dbm = by_anchor.data[own]
        at_its_nodes = by_node[by_anchor.indices[own]]
        shared, offset_db, sd_db = _differences(at_its_nodes, leader_dbm, count)
        is_member = (
            is_free
            & (shared >= _FEWEST_SHARED_NODES)
            & (shared >= _LEAST_SHARED * (nodes + nodes[leader] - shared))
            & (sd_db < min(_MOST_DIFFERENCE_DB, _MOST_DIFFERENCE_SHARE * leader_dbm.std()))
        )
        boxes.leader[is_member] = leader
        boxes.offset_db[is_member] = offset_db[is_member]
        is_free &= ~is_member
    return boxes


def _differences(
    means_dbm: csr_array, leader_dbm: Floats, anchors: int
) -> tuple[Ints, Floats, Floats]:
    """How each column of (nodes, anchors) differs from one anchor's means (nodes,), where heard.

    Returns:
        Each (anchors,): the number of nodes, the mean difference, and its standard deviation.
    """
    heard = means_dbm.tocoo()
    difference_db = heard.data - leader_dbm[heard.row]
    shared = np.bincount(heard.col, minlength=anchors)
    mean_db = np.bincount(heard.col, difference_db, anchors) / np.maximum(shared, 1)
    squares = np.bincount(heard.col, (difference_db - mean_db[heard.col]) ** 2, anchors)
    return shared, mean_db, np.sqrt(squares / np.maximum(shared - 1, 1))
