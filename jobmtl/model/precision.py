"""Which floating-point type training computes in."""

from typing import Literal

import torch
from torch import Tensor

Precision = Literal["fp32", "bf16"]


def choose_precision(setting: Precision | Literal["auto"], device: torch.device) -> Precision:
    """Emulated bf16 is several times slower than fp32, so only native support counts."""
    if setting != "auto":
        return setting
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return "bf16" if native else "fp32"


def computing_in(precision: Precision, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16")


def to_compute_type(tensor: Tensor) -> Tensor:
    """Cast now what autocast would cast later, so that the steps between move half the bytes."""
    device = "cpu" if tensor.is_cpu else "cuda"
    if not torch.is_autocast_enabled(device):
        return tensor
    return tensor.to(torch.get_autocast_dtype(device))
