"""Recurrent layers over padded batches. Shapes: see `batch.py`; `_DBH` starts with directions."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.kernels.layers import linear
from jobmtl.model.kernels.scan import gru_scan


class BidirectionalGRU(nn.Module):
    """One layer. Padding affects no real word's state, and the states at padding are garbage."""

    def __init__(self, input_size: int, joined_size: int) -> None:
        super().__init__()
        self.forwards = nn.GRU(input_size, joined_size // 2)
        self.backwards = nn.GRU(input_size, joined_size // 2)

    def forward(self, inputs_SBE: Tensor, lengths_B: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state, and the two directions' final states concatenated."""
        reverse = reverse_padded(lengths_B, len(inputs_SBE))
        initial_DBH = inputs_SBE.new_zeros(2, len(lengths_B), self.forwards.hidden_size)
        both = [inputs_SBE, reverse(inputs_SBE)]
        forwards, backwards = run_grus([self.forwards, self.backwards], both, initial_DBH)
        backwards = reverse(backwards)
        last_BH = forwards.gather(0, (lengths_B - 1)[None, :, None].expand_as(forwards[:1]))[0]
        return torch.cat([forwards, backwards], dim=-1), torch.cat([last_BH, backwards[0]], dim=-1)


def run_grus(
    grus: Sequence[nn.GRU], inputs_TBE: Sequence[Tensor], initial_DBH: Tensor
) -> Sequence[Tensor]:
    """Run independent one-layer GRUs of equal size: by `gru_scan` on a CPU, or else by torch."""
    return (run_scan if initial_DBH.is_cpu else run_torch)(grus, inputs_TBE, initial_DBH)


def run_torch(
    grus: Sequence[nn.GRU], inputs_TBE: Sequence[Tensor], initial_DBH: Tensor
) -> Sequence[Tensor]:
    # Autocast may run cuDNN's GRU in fp16, whose gradients underflow with no loss scaling.
    with torch.autocast("cuda", enabled=False):
        return [
            gru(inputs.float(), initial[None].float().contiguous())[0]
            for gru, inputs, initial in zip(grus, inputs_TBE, initial_DBH, strict=True)
        ]


def run_scan(
    grus: Sequence[nn.GRU], inputs_TBE: Sequence[Tensor], initial_DBH: Tensor
) -> Sequence[Tensor]:
    projected, new_biases = [], []
    weights: list[Tensor] = []
    for gru, inputs in zip(grus, inputs_TBE, strict=True):
        weight_in, weight, bias_in, bias = gru.all_weights[0]
        gates_bias, new_bias = bias.split_with_sizes([2 * gru.hidden_size, gru.hidden_size])
        # Only the new gate's recurrent bias, which the reset gate scales, can't be added up front.
        projected.append(linear(inputs, weight_in, bias_in + F.pad(gates_bias, (0, len(new_bias)))))
        weights.append(weight)
        new_biases.append(new_bias)
    return gru_scan(projected, initial_DBH, weights, new_biases)


class StackedBiLSTM(nn.Module):
    """Bidirectional LSTM layers. Padding affects no real token's state."""

    def __init__(self, input_size: int, joined_size: int, layers: int) -> None:
        super().__init__()
        sizes = [input_size] + [joined_size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, joined_size // 2) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, joined_size // 2) for size in sizes)

    def forward(self, tokens_BPD: Tensor, padding_BP: Tensor) -> Tensor:
        reverse = reverse_padded((~padding_BP).sum(dim=1), padding_BP.shape[1])
        states = tokens_BPD.transpose(0, 1).float().contiguous()
        # Autocast may run cuDNN's LSTM in fp16, whose gradients underflow with no loss scaling.
        with torch.autocast("cpu" if states.is_cpu else "cuda", enabled=False):
            for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
                both = [forwards(states)[0], reverse(backwards(reverse(states))[0])]
                states = torch.cat(both, dim=-1)
        return states.transpose(0, 1)


def reverse_padded(lengths_B: Tensor, width: int) -> Callable[[Tensor], Tensor]:
    """A function that reverses each row of SBH states within its own length, so padding stays last.

    Packed sequences would be slower on a CPU, and would make the host wait for a GPU.
    """
    rows_B = torch.arange(len(lengths_B), device=lengths_B.device)
    times_S1 = torch.arange(width, device=lengths_B.device)[:, None]
    reversed_SB = torch.where(times_S1 < lengths_B, lengths_B - 1 - times_S1, times_S1)
    order = (reversed_SB * len(rows_B) + rows_B).flatten()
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
