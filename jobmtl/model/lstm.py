"""The stacked BiLSTM of Kimura's Shinra entry. Shape suffixes are explained in `batch.py`."""

import torch
from torch import Tensor, nn

from jobmtl.model.mirror import mirror_for


class StackedBiLSTM(nn.Module):
    """Padding changes no real token's state."""

    def __init__(self, input_size: int, joined_size: int, layers: int) -> None:
        super().__init__()
        sizes = [input_size] + [joined_size] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, joined_size // 2) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, joined_size // 2) for size in sizes)

    def forward(self, tokens_BPD: Tensor, gaps_BP: Tensor) -> Tensor:
        mirror = mirror_for((~gaps_BP).sum(dim=1), gaps_BP.shape[1])
        states = tokens_BPD.transpose(0, 1).float().contiguous()
        # Autocast may run cuDNN's LSTM in fp16, whose gradients underflow with no loss scaling.
        with torch.autocast("cpu" if states.is_cpu else "cuda", enabled=False):
            for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
                both = [forwards(states)[0], mirror(backwards(mirror(states))[0])]
                states = torch.cat(both, dim=-1)
        return states.transpose(0, 1)
