"""What a survey sets out to do, before anybody scans."""

from collections.abc import Sequence
from typing import NamedTuple

from ...recording.places import Places
from ...site.levels import Levels
from .crowd import crowd_nodes
from .grid import grid_nodes, listed_nodes
from .spec import SurveySpec
from .walk import Route, nominal_nodes, plan_routes


class SurveyPlan(NamedTuple):
    """Where a survey goes.

    Attributes:
        nodes: The places of its scans in order, with an array of levels. A walk's real ones differ
            a little, since nobody keeps an exact pace.
        routes: The walks, if it is walked.
    """

    nodes: Places
    routes: Sequence[Route] = ()


def plan_survey(spec: SurveySpec, levels: Levels, seed: int) -> SurveyPlan:
    """Lays a survey out over the levels. Only a crowd's depends on the seed.

    Raises:
        InputError: If it is too large, or cannot cover every level.
    """
    if spec.method == "walk":
        routes = plan_routes(spec, levels)
        return SurveyPlan(nominal_nodes(routes, spec, levels), routes)
    if spec.points:
        return SurveyPlan(listed_nodes(spec, levels))
    if spec.method == "crowd":
        return SurveyPlan(crowd_nodes(spec, levels, seed))
    return SurveyPlan(grid_nodes(spec, levels))


def describe_plan(spec: SurveySpec, plan: SurveyPlan) -> str:
    """Its size, in a few words."""
    nodes = len(plan.nodes.xy)
    if spec.method == "walk":
        walked_m = sum(route.walked_m[-1] for route in plan.routes)
        walks = "a walk" if len(plan.routes) == 1 else f"{len(plan.routes):,} walks"
        return f"{walks} of {walked_m:,.0f} m, with about {nodes:,} scans"
    if spec.method == "crowd":
        return f"{nodes:,} scans by a crowd of {min(spec.devices, nodes):,} devices"
    return f"{nodes:,} nodes of {spec.samples} samples"
