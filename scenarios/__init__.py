"""What users write or bring: scenarios, floor plans and measured tables."""

from .files import built_in
from .loading import load_scenario
from .measurements.importing import import_tables
from .scenario import Scenario

__all__ = ["Scenario", "built_in", "import_tables", "load_scenario"]
