"""Floor plans: DXF drawings, GeoJSON and ROS occupancy maps, read into a plain `floor` block."""

from .importing import drawn_in
from .spec import PlanSpec

__all__ = ["PlanSpec", "drawn_in"]
