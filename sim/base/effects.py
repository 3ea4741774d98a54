"""The base of the blocks of `conditions`: what makes a real site untidy, and by how much."""

from typing import Annotated

from pydantic import Field

from .settings import Settings

ZERO_WHEN_IDEAL = "zero when ideal"
"""Marks a key that says how strong an effect is. Others, such as how long it lasts, lack it."""

Amount = Annotated[float, Field(ge=0, le=100), ZERO_WHEN_IDEAL]
Share = Annotated[float, Field(ge=0, le=1), ZERO_WHEN_IDEAL]


class Effects(Settings):
    """Some effects. Each key's default is what was measured in the field."""

    @classmethod
    def ideal_values(cls) -> dict[str, float]:
        """The keys that turn every effect off."""
        fields = cls.model_fields.items()
        return {key: 0.0 for key, field in fields if ZERO_WHEN_IDEAL in field.metadata}
