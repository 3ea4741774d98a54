"""The table of motions."""

from ..base.plugins import PluginSpec, PluginTable

MOTIONS = PluginTable(
    "motion",
    "floorwave.motions",
    __package__,
    {
        "wander": ".wander:Wander",
        "route": ".route:Route",
        "static": ".static:Static",
        "vehicle": ".vehicle:Vehicle",
        "asset": ".asset:Asset",
        "replay": ".replay:Replay",
    },
)


class MotionSpec(PluginSpec):
    """A motion, and its parameters: every key besides `name`."""

    table = MOTIONS
