"""How a process computes: its floating-point precision, threads and allocator."""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal

import torch
from torch import Tensor

Precision = Literal["fp32", "bf16"]

# glibc's M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD.
_MALLOC_OPTIONS = {-1: 2**30, -2: 2**26, -3: 2**25}
# oneDNN and torch's wrapper each keep 1,024 kernels, with their scratch memory, by default.
_KERNEL_CACHES = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "32"}
# `has_cores` is true in a thread that may keep torch's cores busy.
_this_thread = threading.local()


def choose_precision(setting: Precision | Literal["auto"], device: torch.device) -> Precision:
    """`auto` picks bf16 only where it is native: emulated, it is several times slower than fp32."""
    if setting != "auto":
        return setting
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return "bf16" if native else "fp32"


def autocast_to(precision: Precision, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16")


def to_compute_type(tensor: Tensor) -> Tensor:
    """Cast to the autocast dtype early, so that the operations until then move half the bytes."""
    device = "cpu" if tensor.is_cpu else "cuda"
    if not torch.is_autocast_enabled(device):
        return tensor
    return tensor.to(torch.get_autocast_dtype(device))


def dedicate_process(threads: int | None = None) -> None:
    """Tune this process for torch. Call it before the first matmul, which reads the cache sizes."""
    for name, capacity in _KERNEL_CACHES.items():
        os.environ.setdefault(name, capacity)
    _this_thread.has_cores = True
    if threads is not None:
        torch.set_num_threads(threads)
    # Vanishing gradients reach the denormal range, where a CPU is many times slower.
    torch.set_flush_denormal(True)
    # Keep freed memory, or it goes back to the OS after each step and page-faults in the next.
    if platform.libc_ver()[0] == "glibc":
        for option, value in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


@contextmanager
def dedicated_process(threads: int) -> Iterator[None]:
    """`dedicate_process` in a caller's process, which gets its threads and its memory back."""
    before, had_cores = torch.get_num_threads(), _has_cores()
    dedicate_process(threads)
    try:
        yield
    finally:
        _this_thread.has_cores = had_cores
        torch.set_num_threads(before)
        torch.set_flush_denormal(False)
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def one_thread_unless_dedicated() -> Iterator[None]:
    """Between small products torch's threads spin, and on busy cores they wait for one another.

    The limit is the calling thread's alone. `torch.set_num_threads` would change the process's.
    """
    if _has_cores() or torch.get_num_threads() == 1:
        yield
        return
    with _openmp().limit(limits=1):
        yield


def _has_cores() -> bool:
    return getattr(_this_thread, "has_cores", False)


@cache
def _openmp() -> Any:
    # Imported here, since the network and its benchmark need nothing but torch.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
