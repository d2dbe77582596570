"""GRU layers with `nn.GRU`'s weights: cuDNN on a GPU, `gru_scan` on a CPU."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from jobmtl.model.scan import gru_scan


class BidirectionalGRU(nn.Module):
    """One layer. Padding changes no real word's state; its own states mean nothing."""

    def __init__(self, input_size: int, joined_size: int) -> None:
        super().__init__()
        self.gru = nn.GRU(input_size, joined_size // 2, bidirectional=True)

    def forward(self, inputs_SBE: Tensor, lengths_B: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state, and the two directions' last states joined."""
        run = self.scanned if inputs_SBE.device.type == "cpu" else self.packed
        states_SBH, last_DBH = run(inputs_SBE, lengths_B)
        return states_SBH, torch.cat(last_DBH.unbind(), dim=-1)

    def packed(self, inputs_SBE: Tensor, lengths_B: Tensor) -> tuple[Tensor, Tensor]:
        inputs = pack_padded_sequence(inputs_SBE, lengths_B, enforce_sorted=False)
        states, last_DBH = self.gru(inputs)
        return pad_packed_sequence(states, total_length=len(inputs_SBE))[0], last_DBH

    def scanned(self, inputs_SBE: Tensor, lengths_B: Tensor) -> tuple[Tensor, Tensor]:
        weights_in, weights, biases_in, biases = zip(*self.gru.all_weights, strict=True)
        directions = zip((inputs_SBE, inputs_SBE.flip(0)), weights_in, biases_in, strict=True)
        padding_SB = torch.arange(len(inputs_SBE))[:, None] >= lengths_B
        states_SDBH = gru_scan(
            torch.stack([F.linear(*direction) for direction in directions], dim=1),
            inputs_SBE.new_zeros(2, len(lengths_B), self.gru.hidden_size),
            torch.stack(weights),
            torch.stack(biases),
            torch.stack([padding_SB, padding_SB.flip(0)], dim=1),
        )
        forwards, backwards = states_SDBH.unbind(1)
        last_DBH = torch.stack([forwards[-1], backwards[-1]])
        return torch.cat([forwards, backwards.flip(0)], dim=-1), last_DBH


class ForwardGRU(nn.Module):
    """One layer, run from a given state."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.gru = nn.GRU(input_size, hidden_size)

    def forward(self, inputs_TBE: Tensor, first_BH: Tensor) -> Tensor:
        if inputs_TBE.device.type != "cpu":
            states_TBH: Tensor = self.gru(inputs_TBE, first_BH[None].contiguous())[0]
            return states_TBH
        weight_in, weight, bias_in, bias = self.gru.all_weights[0]
        projected_T1BG = F.linear(inputs_TBE, weight_in, bias_in)[:, None]
        return gru_scan(projected_T1BG, first_BH[None], weight[None], bias[None]).squeeze(1)
