"""Fast paths for CPUs. Each is tested against plain torch, in values and gradients.

`simd`, `product`, `scan` and `additive` are compiled by Numba. They are imported only where
`is_compiled_for` allows, so that a GPU machine needs nothing but torch.
"""

from importlib.util import find_spec

from torch import Tensor

HAS_NUMBA = find_spec("numba") is not None


def is_compiled_for(tensor: Tensor) -> bool:
    return HAS_NUMBA and tensor.is_cpu
