"""Which technologies have which of the field's effects."""

from ..spec import RadioSpec

_READ_BY_PHONES = ("wifi", "wifi-rtt", "ble")


def is_read_by_phones(radio: RadioSpec) -> bool:
    """Whether the tags are people's own phones, and not radios that are built for the purpose."""
    return radio.technology in _READ_BY_PHONES


def is_read_from_a_cache(radio: RadioSpec) -> bool:
    """Whether a scan is a look at a phone's list of access points, which may be out of date.

    A round-trip exchange is always fresh, and `noise_scans` states a cache of its own.
    """
    is_wifi_scan = radio.technology == "wifi" and getattr(radio.access, "model", "") == "wifi"
    return is_wifi_scan and radio.ranging is None and radio.noise_scans == 1


def has_persistent_ranges(radio: RadioSpec) -> bool:
    """Whether the noise of its ranges persists. A wide band resolves the echoes that cause it."""
    return radio.technology == "wifi-rtt"


def loses_readings(radio: RadioSpec) -> bool:
    """Whether strong readings were seen to go missing. Of LoRa there is no such measurement."""
    return not radio.technology.startswith("lora")
