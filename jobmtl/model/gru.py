"""GRU layers: `nn.GRU`, and so cuDNN, on a GPU; `gru_scan` over the same weights on a CPU."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.linear import linear
from jobmtl.model.mirror import mirror_for
from jobmtl.model.scan import gru_scan


class BidirectionalGRU(nn.Module):
    """One layer. Padding changes no real word's state; its own states mean nothing."""

    def __init__(self, input_size: int, joined_size: int) -> None:
        super().__init__()
        self.forwards = nn.GRU(input_size, joined_size // 2)
        self.backwards = nn.GRU(input_size, joined_size // 2)

    def forward(self, inputs_SBE: Tensor, lengths_B: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state, and the two directions' last states joined."""
        mirror = mirror_for(lengths_B, len(inputs_SBE))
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
