"""Which packets a gateway misses because all of its demodulators are in use.

As in ns-3's lorawan module, a packet that is strong enough takes a free demodulator when it begins
and holds it to its end, even if it collides. Nothing waits, so this is Erlang's loss system. Which
packets are strong enough is known only after the run, and differs from gateway to gateway.
"""

import numpy as np

from ..base.arrays import Bools, Ints
from ..base.kernels import kernel


def find_blocked(start_ns: Ints, end_ns: Ints, is_detected: Bools, demodulators: int) -> Bools:
    """Which of n packets find no demodulator free.

    Args:
        start_ns: (n,), when each begins.
        end_ns: (n,), when each ends.
        is_detected: (n,). The others neither take a demodulator, nor count as blocked.
        demodulators: How many packets the gateway can follow at once.
    """
    detected = np.flatnonzero(is_detected)
    in_order = detected[np.argsort(start_ns[detected], kind="stable")]
    is_blocked = np.zeros(len(start_ns), bool)
    is_blocked[in_order] = _serve(start_ns[in_order], end_ns[in_order], demodulators)
    return is_blocked


@kernel
def _serve(start_ns: Ints, end_ns: Ints, demodulators: int) -> Bools:
    """The packets are in the order of their starts."""
    is_blocked = np.ones(len(start_ns), np.bool_)
    free_from_ns = np.full(demodulators, np.iinfo(np.int64).min)
    for packet in range(len(start_ns)):
        for demodulator in range(demodulators):
            if free_from_ns[demodulator] <= start_ns[packet]:
                free_from_ns[demodulator] = end_ns[packet]
                is_blocked[packet] = False
                break
    return is_blocked
