"""The simulator: floor geometry, the radio channel, motion, the SimPy world and the Recording."""

from .data.reading import read_recording
from .data.recording import Recording, Scans, Site, Survey
from .errors import InputError
from .plan.floor import Floor
from .radio.channel import Links

__all__ = ["Floor", "InputError", "Links", "Recording", "Scans", "Site", "Survey", "read_recording"]
