"""Dropout that draws its mask quickly on a CPU."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """torch draws a random number for each element; here one 64-bit draw serves four."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        draws = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        dropped = round(self.p * _LEVELS)
        kept = (levels >= dropped - _LEVELS // 2).view(torch.uint8).to(input.dtype)
        return input * kept.mul_(_LEVELS / (_LEVELS - dropped))
