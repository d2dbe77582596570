"""What a decoder may be told of its output: the category, and how many words are left to write.

Training gives each hint for only some rows, so the decoder writes well both with it and without.
"""

import torch
from torch import Tensor, nn

from jobmtl.model.batch import NO_LABEL
from jobmtl.model.embedding import SPREAD
from jobmtl.text.vocabulary import FIRST_WORD, UNKNOWN

ANY_LENGTH = 0
_MAX_COUNTDOWN = 40
_CATEGORY_SHARE, _LENGTH_SHARE = 0.5, 0.25


class Hints(nn.Module):
    def __init__(self, label_count: int, size: int) -> None:
        super().__init__()
        # Row 0 of each stands for no hint.
        self.categories = nn.Embedding(label_count + 1, size)
        self.countdown = nn.Embedding(_MAX_COUNTDOWN + 2, size)
        for table in (self.categories, self.countdown):
            nn.init.normal_(table.weight, std=SPREAD / 2)

    def forward(self, labels_B: Tensor, lengths_B: Tensor, steps: int) -> Tensor:
        """What to add to the decoder's input at each step."""
        left_BT = lengths_B[:, None] - torch.arange(steps, device=lengths_B.device)
        rows_BT = (left_BT.clamp(0, _MAX_COUNTDOWN) + 1) * (lengths_B != ANY_LENGTH)[:, None]
        hints_BTE: Tensor = self.categories(labels_B - NO_LABEL)[:, None] + self.countdown(rows_BT)
        return hints_BTE

    def of_targets(self, labels_B: Tensor, targets_BT: Tensor) -> Tensor:
        """True hints for some rows when training, and none otherwise."""
        lengths_B = ((targets_BT >= FIRST_WORD) | (targets_BT == UNKNOWN)).sum(dim=1)
        draws_2B = torch.rand(2, len(labels_B), device=labels_B.device) + (not self.training)
        return self.forward(
            labels_B.masked_fill(draws_2B[0] >= _CATEGORY_SHARE, NO_LABEL),
            lengths_B.masked_fill(draws_2B[1] >= _LENGTH_SHARE, ANY_LENGTH),
            targets_BT.shape[1],
        )
