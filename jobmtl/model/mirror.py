"""Each row reversed within its own length, so that padding comes last in both directions.

Packed sequences would be slower on a CPU, and would make the host wait for a GPU.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def mirror_for(lengths_B: Tensor, width: int) -> Callable[[Tensor], Tensor]:
    """For states of shape SBH."""
    rows_B = torch.arange(len(lengths_B), device=lengths_B.device)
    times_S1 = torch.arange(width, device=lengths_B.device)[:, None]
    mirror_SB = torch.where(times_S1 < lengths_B, lengths_B - 1 - times_S1, times_S1)
    order = (mirror_SB * len(rows_B) + rows_B).flatten()
    return lambda states_SBH: _Mirror.apply(states_SBH, order)  # type: ignore[no-untyped-call]


class _Mirror(torch.autograd.Function):
    """A reordering that is its own inverse, so that its gradient needs no scatter."""

    @staticmethod
    def forward(ctx: Any, states_SBH: Tensor, order: Tensor) -> Tensor:
        ctx.save_for_backward(order)
        return _reordered(states_SBH, order)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, None]:
        return _reordered(grad_outputs[0], *ctx.saved_tensors), None


def _reordered(states_SBH: Tensor, order: Tensor) -> Tensor:
    return states_SBH.flatten(0, 1).index_select(0, order).view(states_SBH.shape)
