"""Nobody stands exactly where they say: the gap between a place on the map and the true one."""

from collections.abc import Sequence

import numpy as np

from ...base.randomness import digest, keyed, normal
from ...recording.places import Places
from ...site.levels import ONLY_LEVEL, Levels

SHRINKING = (0.25, 0.5, 1.0)
"""For misses as wide as a corridor, which often cross a wall either way."""


def with_misses(
    places: Places, sd_m: float, levels: Levels, seed: int, shares: Sequence[float] = (1.0,)
) -> Places:
    """A place near each of these, on its side of every wall.

    A miss is keyed by its place, so that a denser survey leaves it as it is. One that would cross
    a wall is mirrored. If every try crosses one, there is no miss.

    Args:
        places: With an array of levels.
        sd_m: Of a miss, along each axis.
        levels: The geometry.
        seed: The scenario's.
        shares: The shares of a miss to try, rising. The largest that is possible prevails.
    """
    missed = places.xy.copy()
    for level, floor in enumerate(levels.floors):
        rows = np.flatnonzero(places.level == level)
        xy = places.xy[rows]
        name = levels[level].name
        names = ("placement",) if name == ONLY_LEVEL else ("placement", name)
        x_mm, y_mm = np.rint(1000 * (xy - floor.outline.bounds[:2])).astype(np.int64).T
        keys = keyed(keyed(digest(seed, *names), x_mm), y_mm)
        miss_m = sd_m * np.column_stack([normal(keyed(keys, axis)) for axis in (0, 1)])
        walls = floor.barriers()
        for share in shares:
            for candidates in (xy - share * miss_m, xy + share * miss_m):  # the later prevails
                is_possible = (walls.count(xy, candidates) == 0) & floor.covers(candidates)
                missed[rows[is_possible]] = candidates[is_possible]
    return places._replace(xy=missed)
