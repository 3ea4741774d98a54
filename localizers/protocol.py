"""What a localizer is."""

from collections.abc import Collection
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from pydantic import ConfigDict

from ..sim.base.arrays import Floats, Ints
from ..sim.base.errors import InputError
from ..sim.base.settings import Settings
from ..sim.recording.kinds import KINDS, Kind
from ..sim.recording.places import FIRST_LEVEL
from ..sim.recording.readings import Scans
from ..sim.recording.site import UNKNOWN_LEVEL, Site
from ..sim.recording.survey import Survey

Inputs = tuple[str, ...]
"""Names of kinds of measurement."""

DEFAULT_INPUTS: Inputs = ("rssi", "range")
"""What a localizer that declares no `inputs` is given. New kinds never join these."""


class Track(NamedTuple):
    """A localizer's answer for one tag, with a row per scan.

    Attributes:
        xy: (scans, 2): the estimated positions, in metres. NaN means that there is no estimate.
        radius95_m: (scans,): the radius round each estimate that should hold the truth 95 % of
            the time. None if the localizer states none.
        level: (scans,): indices into `site.levels`, with -1 where the level is not known. Only a
            localizer that declares `answers_level` need give it.
    """

    xy: Floats
    radius95_m: Floats | None = None
    level: Ints | None = None


class Localizer(Protocol):
    """Any class with the methods `fit` and `track`. It need not inherit from this one.

    It may also declare three attributes. `check_localizer` tests that it keeps its promises.

    Attributes:
        online: Whether each estimate uses only its own scan and earlier ones. The default is True.
        inputs: The kinds of measurement that it reads, each a name such as "rssi" or a `Kind`.
            All others reach it as unheard. The default is `("rssi", "range")`.
        answers_level: Whether it takes a site of several levels whole, and gives `Track.level`.
            The default is False: each level then gets an instance of its own, as a one-level site.
    """

    def fit(self, site: Site, survey: Survey, rng: np.random.Generator) -> None:
        """Learns the site. It is called once, before any `track`.

        Args:
            site: The anchors and the floor plan, as far as they are known.
            survey: Readings at known places, as (samples, anchors) with NaN where unheard.
            rng: The only source of randomness that it may use.
        """

    def track(self, scans: Scans, rng: np.random.Generator) -> Track:
        """Locates one tag at each of its scans. It must not change the fitted model.

        Args:
            scans: The tag's readings in order of time, as (scans, anchors) with NaN where unheard.
            rng: The only source of randomness that it may use.

        Returns:
            A `Track`, or only its array of positions.
        """
        ...


class Method(Settings):
    """Base of the built-in localizers. Fields are parameters; private attributes hold the fit."""

    model_config = ConfigDict(frozen=False)

    online: ClassVar[bool] = True
    answers_level: ClassVar[bool] = False
    libraries: ClassVar[tuple[str, ...]] = ("scipy.linalg", "scipy.spatial")
    """Slow imports that it makes when first fitted, which should not be timed as its work."""

    @property
    def inputs(self) -> Inputs:
        """The kinds of measurement that it reads."""
        return DEFAULT_INPUTS


class Adapter:
    """Base of the localizers that run another one, and declare whatever it declares.

    Attributes:
        inner: The other one.
        notes: After `fit`, sentences on what had to be left out.
    """

    def __init__(self, inner: Localizer) -> None:
        self.inner = inner
        self.online = is_online(inner)
        self.inputs = inputs_of(inner)
        self.libraries = getattr(inner, "libraries", ())
        self.notes: list[str] = []


def is_thread_safe(localizer: Localizer) -> bool:
    """Whether several tags may be tracked at once. A user's localizer need not allow that."""
    return _is_built_in(localizer)


def notes_of(localizer: Localizer) -> tuple[str, ...]:
    """What the results should say of a fitted localizer, as sentences that do not name it."""
    return tuple(localizer.notes) if isinstance(localizer, Adapter) else ()


def answers_level(localizer: Localizer) -> bool:
    """Whether a localizer claims to find the level itself."""
    return bool(getattr(localizer, "answers_level", False))


def is_online(localizer: Localizer) -> bool:
    """Whether a localizer claims that no estimate uses a later scan."""
    return bool(getattr(localizer, "online", True))


def inputs_of(localizer: Localizer) -> Inputs:
    """The names of the kinds that a localizer reads: built-in ones first, in their usual order.

    Raises:
        ValueError: If its `inputs` is empty, or holds something that cannot name a kind.
    """
    declared = getattr(localizer, "inputs", DEFAULT_INPUTS)
    if isinstance(declared, str | Kind):
        declared = [declared]
    names = [kind.name if isinstance(kind, Kind) else kind for kind in declared]
    if not names or not all(map(_can_name_a_kind, names)):
        raise ValueError(
            f"inputs must name kinds in lower case, as in {DEFAULT_INPUTS}, not {names}"
        )
    built_in = [name for name in KINDS if name in names]
    return tuple(dict.fromkeys([*built_in, *names]))


def usable_inputs(localizer: Localizer, offered: Collection[str]) -> Inputs:
    """Those of a localizer's inputs that are offered; none if it cannot work from them.

    The built-in localizers need an anchor's readings. Steps or pressure alone place no tag.
    """
    inputs = tuple(name for name in inputs_of(localizer) if name in offered)
    has_anchors = any(name not in KINDS or KINDS[name].per_anchor for name in inputs)
    return inputs if has_anchors or not _is_built_in(localizer) else ()


def checked_track(
    localizer: Localizer, scans: Scans, rng: np.random.Generator, levels: int = 1
) -> Track:
    """Calls `track`, and gives its answer the protocol's form.

    A bare array of positions becomes a `Track`, and one radius or level stands for all scans. A
    position that is not finite, or whose level is not known, becomes NaN.

    Args:
        localizer: It has been fitted.
        scans: One tag's.
        rng: It is passed on.
        levels: How many the localizer's site has.

    Returns:
        A track whose `level` is never None. A level may be known where the position is not.

    Raises:
        ValueError: If the answer does not have a row per scan, or its levels are not the site's.
    """
    answer = localizer.track(scans, rng)
    is_track = isinstance(answer, tuple) and len(answer) in (2, 3) and np.ndim(answer[0]) == 2
    xy, radius_m, level = Track(*answer) if is_track else Track(np.asarray(answer))
    xy = np.asarray(xy, float)
    if xy.shape != (len(scans), 2):
        raise ValueError(f"track returned shape {xy.shape} for {len(scans)} scans, not (scans, 2)")
    if radius_m is not None:
        radius_m = np.full(len(xy), radius_m, float)
    level = _checked_level(level if answers_level(localizer) else None, len(xy), levels)
    is_estimate = np.isfinite(xy).all(axis=1) & (level != UNKNOWN_LEVEL)
    return Track(np.where(is_estimate[:, None], xy, np.nan), radius_m, level)


def _is_built_in(localizer: Localizer) -> bool:
    if isinstance(localizer, Adapter):
        return _is_built_in(localizer.inner)
    return isinstance(localizer, Method)


def _checked_level(answer: Ints | None, scans: int, levels: int) -> Ints:
    if answer is None:
        if levels > 1:
            raise ValueError("track gave no level. Return Track(xy, level=...)")
        return np.full(scans, FIRST_LEVEL)
    level = np.asarray(answer)
    if level.shape not in ((), (scans,)):
        raise ValueError(f"track returned levels of shape {level.shape} for {scans} scans")
    if level.dtype.kind == "f":
        level = np.where(np.isnan(level), UNKNOWN_LEVEL, level)
    strays = set(level.ravel().tolist()).difference(range(UNKNOWN_LEVEL, levels))
    if strays:
        raise ValueError(
            f"track returned the level {min(strays, key=str)!r}. Give indices into site.levels, "
            f"from 0 to {levels - 1}, or -1 where the level is not known"
        )
    return np.full(scans, level, int)


def _can_name_a_kind(name: object) -> bool:
    try:
        return isinstance(name, str) and Kind(name, unit="").name == name
    except InputError:
        return False
