"""Finding a localizer by name: built in, installed as an entry point, or a user's own file."""

from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from ..sim.errors import InputError, suggestion
from ..sim.plugins import construct, names_code
from .protocol import Localizer

ENTRY_POINT_GROUP = "floorwave.localizers"

BUILT_IN = {
    "pf": ("pf", "PF"),
    "gp-pf": ("gp_pf", "GpPF"),
    "kelm-pf": ("kelm_pf", "KelmPF"),
    "fpl": ("fpl", "Fpl"),
    "rf-fpl": ("rf_fpl", "RfFpl"),
    "pso-rf-fpl": ("pso_rf_fpl", "PsoRfFpl"),
    "wknn": ("wknn", "Wknn"),
    "trilateration": ("trilateration", "Trilateration"),
    "hybrid-pf": ("hybrid.localizer", "HybridPF"),
    "hybrid-smoother": ("hybrid.localizer", "HybridSmoother"),
}


def localizer_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *sorted(entry_points(group=ENTRY_POINT_GROUP).names)]))


def built_in_class(name: str) -> Any:
    module, attribute = BUILT_IN[name]
    return getattr(import_module(f".{module}", __package__), attribute)


def make_localizer(name: str, /, **parameters: Any) -> Localizer:
    """A new, unfitted localizer."""
    if name in BUILT_IN:
        return built_in_class(name)(**parameters)
    return as_localizer(construct(code_of(name), parameters))


def code_of(name: str) -> str:
    """Where a localizer that is not built in lives, as `file.py:Class` or `module:Class`."""
    if names_code(name):
        return name
    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        hint = suggestion(name, localizer_names())
        raise InputError(f'unknown localizer "{name}". {hint} Name your own as file.py:Class.')
    return installed[name].value


def as_localizer(candidate: Any) -> Localizer:
    if hasattr(candidate, "fit") and hasattr(candidate, "track"):
        return candidate
    if hasattr(candidate, "fit") and hasattr(candidate, "predict"):
        from .regressor import Regressor

        return Regressor(candidate)
    kind = type(candidate).__name__
    raise InputError(f"{kind} is no localizer. Give it fit and track, or fit and predict.")
