"""One page's work on a scenario: the file, and what a layout from that page makes of it."""

from pathlib import Path
from threading import Lock
from typing import Any

from pydantic import ValidationError

from ...scenarios.loading.source import Source
from ...scenarios.schema.paths import make_paths_absolute
from ...scenarios.schema.scenario import Scenario
from ...sim.base.errors import InputError
from .layout import SITE_LISTS, Data, tidy_layout
from .scenario_file import ScenarioFile
from .translation import Translation
from .underlays import Underlays


class Draft:
    """A scenario that is open in a page.

    Args:
        path: Of its file, which need not exist.
        starter: The text to begin with, if it does not.
        allow_code: Whether code that the file names may run.

    Attributes:
        file: The scenario on the disk.
        translation: Between its data and layouts.
        underlays: The pictures that the page may show.
        is_unsaved: Whether the page last said that it has changes which are not in the file.

    Raises:
        InputError: If the file is so wrong that nothing can be drawn.
    """

    def __init__(self, path: Path, starter: str, allow_code: bool) -> None:
        self._allow_code = allow_code
        self._lock = Lock()
        self.file = ScenarioFile(path, starter)
        self.is_unsaved = False
        try:
            self.translation = Translation(self.file.written, path.parent)
        except (ValidationError, InputError, TypeError, AttributeError, KeyError):
            self.source(self.file.written).build()  # the loader says it with the file's line
            raise
        self.underlays = Underlays(path.parent)
        self.underlays.allow(self.translation.layout)

    def accept(self, sent: Any) -> Data:
        """A layout from the page, tidied.

        Raises:
            ValidationError: If a value is of the wrong kind.
            InputError: If it names a file, or a radio's code, that the scenario does not.
        """
        layout = tidy_layout(sent)
        self.underlays.check(layout)
        sources = (None, *range(len(self.translation.floors)))
        if any(level.get("source") not in sources for level in layout["levels"]):
            raise InputError("the file has no such level. Reload the page.")
        radios = [anchor.get("radio", {}) for anchor in self.translation.layout["anchors"]]
        for anchor in layout["anchors"]:
            if anchor.get("radio") and anchor["radio"] not in radios:
                raise InputError(f"{anchor['name']}: an anchor's radio is edited in the file.")
        return layout

    def source(self, written: Data) -> Source[Scenario]:
        """A file's data, ready to be built, with no more leave to run code than the file has."""
        absolute = make_paths_absolute(written, self.file.path.parent)
        named = {"name": self.file.path.stem, **absolute}
        return Source(Scenario, self.file.document, named, self._allow_code)

    def written_with(self, layout: Data) -> Data:
        """The data that the file would have with this layout."""
        return self.translation.write(layout, self.file.written)

    def spelt_out(self, layout: Data) -> Data:
        """The whole scenario with the layout's own lists, so that an index means the same part."""
        written = self.file.written | self.translation.references(layout, self.file.written)
        data = self.source(written).data()
        data |= {key: layout[key] for key in SITE_LISTS}
        levels = [self._spell_out_level(level) for level in layout["levels"]]
        if "name" in levels[0]:
            return data | {"floor": None, "levels": levels}
        return data | {"floor": levels[0]["floor"], "levels": []}

    def refresh(self) -> None:
        """As `ScenarioFile.refresh`."""
        with self._lock:
            self.file.refresh()

    def save(self, layout: Data) -> None:
        """Writes the layout, with any underlay that is new, into the scenario's file."""
        with self._lock:
            self.file.refresh()
            self.underlays.save(layout)
            self.file.save(self.written_with(layout))

    def save_copy(self, layout: Data) -> Path:
        """Writes the scenario with this layout to a new file, and gives its path."""
        self.underlays.save(layout)
        return self.file.save_copy(self.written_with(layout))

    def _spell_out_level(self, level: Data) -> Data:
        keys = self.translation.level_keys(level)
        keys.pop("like", None)
        return keys | {"floor": level["floor"]}
