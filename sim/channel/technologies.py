"""Which technologies have which of the field's effects."""

from .spec import RadioSpec

_READ_BY_PHONES = ("wifi", "wifi-rtt", "ble")


def is_read_by_phones(radio: RadioSpec) -> bool:
    """Whether the tags are people's own phones, and not radios that are built for the purpose."""
    return radio.technology in _READ_BY_PHONES
