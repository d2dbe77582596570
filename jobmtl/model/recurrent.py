"""Recurrent layers over padded batches. Shapes: see `batch.py`."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from jobmtl.model.kernels import is_compiled_for
from jobmtl.model.kernels.layers import linear


class BidirectionalGRU(nn.Module):
    """One layer. Padding affects no real word's state, and the states at padding are garbage."""

    def __init__(self, input_size: int, joined_size: int) -> None:
        super().__init__()
        self.forwards = nn.GRU(input_size, joined_size // 2)
        self.backwards = nn.GRU(input_size, joined_size // 2)

    def forward(self, inputs_SBE: Tensor, lengths_B: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's state, and the two directions' final states concatenated."""
        initial_BH = inputs_SBE.new_zeros(len(lengths_B), self.forwards.hidden_size)
        forwards = run_gru(self.forwards, inputs_SBE, initial_BH)
        backwards = run_gru(self.backwards, inputs_SBE, initial_BH, ends_B=lengths_B)
        last_BH = forwards.gather(0, (lengths_B - 1)[None, :, None].expand_as(forwards[:1]))[0]
        return torch.cat([forwards, backwards], dim=-1), torch.cat([last_BH, backwards[0]], dim=-1)


def run_gru(
    gru: nn.GRU, inputs_TBE: Tensor, initial_BH: Tensor, ends_B: Tensor | None = None
) -> Tensor:
    """A one-layer GRU's state at each step. With `ends_B`, each row runs backwards from there."""
    if is_compiled_for(inputs_TBE):
        from jobmtl.model.kernels.scan import gru_scan

        weight_in, weight, bias_in, bias = gru.all_weights[0]
        return gru_scan(linear(inputs_TBE, weight_in, bias_in), initial_BH, weight, bias, ends_B)
    if ends_B is not None:
        reverse = reverse_padded(ends_B, len(inputs_TBE))
        return reverse(run_gru(gru, reverse(inputs_TBE), initial_BH))
    # Autocast may run cuDNN's GRU in fp16, whose gradients underflow with no loss scaling.
    with torch.autocast("cpu" if inputs_TBE.is_cpu else "cuda", enabled=False):
        states_TBH: Tensor = gru(inputs_TBE.float(), initial_BH[None].float().contiguous())[0]
    return states_TBH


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
    return lambda states_SBH: states_SBH.flatten(0, 1).index_select(0, order).view_as(states_SBH)
