"""Bidirectional GRU and LSTM layers over padded batches. Shapes: see `batch.py`."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.kernels.linear import linear
from jobmtl.model.kernels.scan import gru_scan


class BidirectionalGRU(nn.Module):
    """One layer. Padding changes no real word's state; its own states mean nothing."""

    def __init__(self, input_size: int, joined_size: int) -> None:
        super().__init__()
        self.forwards = nn.GRU(input_size, joined_size // 2)
        self.backwards = nn.GRU(input_size, joined_size // 2)

    def forward(self, inputs_SBE: Tensor, lengths_B: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state, and the two directions' last states joined."""
        mirror = reverse_padded(lengths_B, len(inputs_SBE))
        first_DBH = inputs_SBE.new_zeros(2, len(lengths_B), self.forwards.hidden_size)
        both = [inputs_SBE, mirror(inputs_SBE)]
        forwards, backwards = run_grus([self.forwards, self.backwards], both, first_DBH)
        backwards = mirror(backwards)
        last_BH = forwards.gather(0, (lengths_B - 1)[None, :, None].expand_as(forwards[:1]))[0]
        return torch.cat([forwards, backwards], dim=-1), torch.cat([last_BH, backwards[0]], dim=-1)


def run_grus(
    grus: Sequence[nn.GRU], inputs_TBE: Sequence[Tensor], first_DBH: Tensor
) -> Sequence[Tensor]:
    """One-layer GRUs of one size side by side, each over its own inputs from its own state."""
    return (scanned if first_DBH.is_cpu else native)(grus, inputs_TBE, first_DBH)


def native(
    grus: Sequence[nn.GRU], inputs_TBE: Sequence[Tensor], first_DBH: Tensor
) -> Sequence[Tensor]:
    # Autocast may run cuDNN's GRU in fp16, whose gradients underflow with no loss scaling.
    with torch.autocast("cuda", enabled=False):
        return [
            gru(inputs.float(), first[None].float().contiguous())[0]
            for gru, inputs, first in zip(grus, inputs_TBE, first_DBH, strict=True)
        ]


def scanned(
    grus: Sequence[nn.GRU], inputs_TBE: Sequence[Tensor], first_DBH: Tensor
) -> Sequence[Tensor]:
    projected, new_biases = [], []
    weights: list[Tensor] = []
    for gru, inputs in zip(grus, inputs_TBE, strict=True):
        weight_in, weight, bias_in, bias = gru.all_weights[0]
        gates_bias, new_bias = bias.split_with_sizes([2 * gru.hidden_size, gru.hidden_size])
        projected.append(linear(inputs, weight_in, bias_in + F.pad(gates_bias, (0, len(new_bias)))))
        weights.append(weight)
        new_biases.append(new_bias)
    return gru_scan(projected, first_DBH, weights, new_biases)


class StackedBiLSTM(nn.Module):
    """Padding changes no real token's state."""

    def __init__(self, input_size: int, joined_size: int, layers: int) -> None:
        super().__init__()
        sizes = [input_size] + [joined_size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, joined_size // 2) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, joined_size // 2) for size in sizes)

    def forward(self, tokens_BPD: Tensor, gaps_BP: Tensor) -> Tensor:
        mirror = reverse_padded((~gaps_BP).sum(dim=1), gaps_BP.shape[1])
        states = tokens_BPD.transpose(0, 1).float().contiguous()
        # Autocast may run cuDNN's LSTM in fp16, whose gradients underflow with no loss scaling.
        with torch.autocast("cpu" if states.is_cpu else "cuda", enabled=False):
            for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
                both = [forwards(states)[0], mirror(backwards(mirror(states))[0])]
                states = torch.cat(both, dim=-1)
        return states.transpose(0, 1)


def reverse_padded(lengths_B: Tensor, width: int) -> Callable[[Tensor], Tensor]:
    """A function that reverses each row of SBH states within its own length, so padding stays last.

    Packed sequences would be slower on a CPU, and would make the host wait for a GPU.
    """
    rows_B = torch.arange(len(lengths_B), device=lengths_B.device)
    times_S1 = torch.arange(width, device=lengths_B.device)[:, None]
    mirror_SB = torch.where(times_S1 < lengths_B, lengths_B - 1 - times_S1, times_S1)
    order = (mirror_SB * len(rows_B) + rows_B).flatten()
    return lambda states_SBH: _ReversePadded.apply(states_SBH, order)  # type: ignore[no-untyped-call]


class _ReversePadded(torch.autograd.Function):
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
