"""Objects that keep what others have worked out about them."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

Value = TypeVar("Value")


class Caching:
    """A base for what never changes. A copy starts with nothing cached."""

    def cached(self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` returns, made once for this object: an index of its walls, for example.

        Args:
            key: Names the value among all others. It must hold everything, besides this object,
                that the value depends on.
            make: Two threads may both call it, so it must give the same value each time.
        """
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_cache": {}}

    @cached_property
    def _cache(self) -> dict[Hashable, Any]:
        return {}
