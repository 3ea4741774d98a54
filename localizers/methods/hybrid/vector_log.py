"""A logarithm that compiles to vector instructions, which the library's does not."""

import numpy as np

from ....sim.base.kernels import inner_kernel

_F = np.float32


@inner_kernel
def log(x: np.float32) -> np.float32:
    """The natural logarithm to 1e-4: the float's own exponent, and a series for its mantissa."""
    bits = _F(x).view(np.int32)
    mantissa = np.int32((bits & 0x007FFFFF) | 0x3F800000).view(_F)
    s = (mantissa - _F(1.41421356)) / (mantissa + _F(1.41421356))
    return _F(0.69314718) * (_F(bits >> 23) - _F(126.5)) + s * (_F(2) + _F(0.6766) * s * s)
