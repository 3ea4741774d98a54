"""Scenario files that earlier releases wrote, brought up to date as they are read."""

import re
from typing import Any

# The headings of a run's and a sweep's scenario, each of which promises the same numbers again.
_WRITTEN_BY_US = re.compile(
    r"# (Every value is spelt out|floorwave 0\.[12]\.0\. floorwave sweep repeats it)"
)


def migrate(data: dict[str, Any], text: str) -> dict[str, Any]:
    """A file's data, with what its release took for granted spelt out.

    Before `conditions` existed, every simulation was ideal.
    """
    is_simulated = "anchors" in data  # a sweep of a recording has no conditions
    if is_simulated and _WRITTEN_BY_US.match(text):
        return {"conditions": "ideal"} | data
    return data
