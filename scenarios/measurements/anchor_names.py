"""One name for an anchor that tables spell in different ways."""

import re
from collections.abc import Iterable

from ...sim.base.tables import name_key, pattern_regex
from .options import ImportOptions

_MAC_ADDRESS = re.compile(r"[0-9a-f]{2}([:_-]?[0-9a-f]{2}){5}", re.IGNORECASE)


def is_mac_address(name: str) -> bool:
    """Whether it is six bytes in hexadecimal, with any usual punctuation."""
    return _MAC_ADDRESS.fullmatch(name) is not None


class AnchorNames:
    """Gives each anchor the spelling that it had when it was first read.

    A MAC address is the same with any punctuation. With `--rssi 'AP*'`, the anchor 1 of a table of
    scans is the AP1 of a log, or of the table of anchors.
    """

    def __init__(self, options: ImportOptions) -> None:
        patterns = [text for text in options.named_readings if "*" in text]
        self._forms = list(map(pattern_regex, patterns))
        self._first_spellings: dict[str, str] = {}

    def respell(self, names: Iterable[str]) -> dict[str, str]:
        """The spelling of each of one table's distinct names. Two of them never become one."""
        by_key: dict[str, list[str]] = {}
        for name in names:
            by_key.setdefault(self._key(name), []).append(name)
        spellings = {}
        for key, alike in by_key.items():
            are_one = len(alike) == 1 or is_mac_address(key)
            first = self._first_spellings.setdefault(key, alike[0])
            spellings |= {name: first if are_one else name for name in alike}
        return spellings

    def _key(self, name: str) -> str:
        match = next(filter(None, (form.fullmatch(name) for form in self._forms)), None)
        key = name_key(match[1] if match else name)
        return re.sub("[:_-]", "", key) if is_mac_address(key) else key
