"""Where a recording came from, and what it remembers."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

SIMULATED = "simulated"
"""The `source` of a recording that the simulator made."""

_LINEUP = {"seed", "localizers", "features", "metrics"}
_Positive = Annotated[float, Field(gt=0)]


class TagUsage(BaseModel):
    """What a simulated tag asked of the air and of its battery.

    Attributes:
        interval_s: The mean time between the moments at which its scans fell due.
        scans_due: How many did, whether or not they were made.
        stale_scans: How many only repeated earlier results, as a throttled phone's do.
        battery_mah: As the scenario states it.
        current_ma: Its mean current, if it has a battery and its media state their currents.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    interval_s: _Positive
    scans_due: Annotated[int, Field(ge=1)]
    stale_scans: Annotated[int, Field(ge=0)] = 0
    battery_mah: _Positive | None = None
    current_ma: _Positive | None = None


class Provenance(BaseModel):
    """What `recording.json` says of a recording. A field is empty where it does not apply.

    Attributes:
        source: "simulated", or the names of the files that were imported.
        name: What reports call the recording.
        seed: Of the scenario, and so of its localizers.
        technology: The preset of the site's radio, such as "ble", which a twin keeps.
        survey_hours: How long the simulated survey would take.
        down_s: For each anchor that was ever off, the start and end of each such span.
        localizers: The scenario's entries, as plain data. Reading them runs no code.
        features: The scenario's `features`.
        metrics: The scenario's entries, as plain data.
        objects: The names of plugins that were passed from Python, which files cannot hold.
        skipped_scans: Scans that fell due while their tag still waited for the air.
        usage: By the name of each simulated tag, its use of the air and of its battery.
        accept: The checks whose findings are meant. None if it has never been checked.
    """

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    source: str | list[str] | None = None
    name: str | None = None
    seed: Annotated[int, Field(ge=0)] | None = None
    technology: str | None = None
    survey_hours: Annotated[float, Field(ge=0)] | None = None
    down_s: dict[str, list[tuple[float, float]]] = {}
    localizers: list[Any] | None = None
    features: str | list[str] | None = None
    metrics: list[Any] | None = None
    objects: list[str] = []
    skipped_scans: Annotated[int, Field(ge=0)] = 0
    usage: dict[str, TagUsage] = {}
    accept: list[str] | None = None

    @property
    def lineup(self) -> dict[str, Any]:
        """Those of `seed`, `localizers`, `features` and `metrics` that are remembered."""
        return self.model_dump(include=_LINEUP, exclude_none=True)

    def with_fields(self, **fields: Any) -> "Provenance":
        """A copy with these fields replaced."""
        return Provenance(**{**dict(self), **fields})
