"""Splitting a large interpolation into local ones, so that its cost grows with the floor."""

from collections.abc import Iterator

import numpy as np

from ...sim.settings import Floats, Ints

EXACT_NODES = 200
_TILE_NODES = 24
_NEIGHBOURS = 80
_TILE_POINTS = 4096


def tiles(
    nodes: Floats, points: Floats, exact_nodes: int = EXACT_NODES
) -> Iterator[tuple[Ints, Ints]]:
    """Pairs of (nodes, points): each point once, with the nodes that matter to it."""
    from scipy.spatial import KDTree

    if len(nodes) <= exact_nodes:
        for first in range(0, len(points), _TILE_POINTS):
            yield np.arange(len(nodes)), np.arange(first, min(first + _TILE_POINTS, len(points)))
        return
    tree, groups = KDTree(nodes), blocks(nodes, _TILE_NODES)
    group_of_node = np.empty(len(nodes), int)
    for number, group in enumerate(groups):
        group_of_node[group] = number
    group_of_point = group_of_node[tree.query(points)[1]]
    order = np.argsort(group_of_point, kind="stable")
    members = np.split(order, np.searchsorted(group_of_point[order], np.arange(1, len(groups))))
    for group, inside in zip(groups, members, strict=True):
        if len(inside):
            near = tree.query(nodes[group].mean(axis=0), min(_NEIGHBOURS, len(nodes)))[1]
            yield np.union1d(group, near), inside


def blocks(points: Floats, most: int) -> list[Ints]:
    """Compact groups of at most `most` points, by halving along the longer side."""

    def split(group: Ints) -> list[Ints]:
        if len(group) <= most:
            return [group]
        axis = np.ptp(points[group], axis=0).round(6).argmax()
        low, high = np.array_split(group[np.argsort(points[group, axis], kind="stable")], 2)
        return split(low) + split(high)

    return split(np.arange(len(points)))
