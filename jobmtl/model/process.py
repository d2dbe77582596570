"""Settings for a process that does nothing but run the network. A library must not apply them."""

import ctypes
import os
import platform

import torch

# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
_MALLOC_OPTIONS = {-1: 2**30, -2: 2**26, -3: 2**25}
# oneDNN and torch's wrapper each keep 1,024 kernels, with their scratch memory, by default.
_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "32"}


def dedicate_process(threads: int | None = None) -> None:
    """Call it before the first product, which is when the caches' sizes are read."""
    for name, capacity in _KERNEL_CACHES.items():
        os.environ.setdefault(name, capacity)
    if threads is not None:
        torch.set_num_threads(threads)
    # Vanishing gradients reach the denormal range, where a CPU is many times slower.
    torch.set_flush_denormal(True)
    # Otherwise each step's tensors go back to the kernel, and the next step faults them in again.
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)
