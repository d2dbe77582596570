"""Some postings as padded tensors.

Shape suffixes, here and in the rest of the model:
    B postings        S body words       T target words      K beams
    H hidden size     E embedding size   L layers            C categories
    O words that a decoder can generate  X those, and then a slot for each body word
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
from torch import Tensor

if TYPE_CHECKING:
    from jobmtl.schema import Task

NO_LABEL = -1
# A cue joins a word's shape, repeats and salience, and whether text was skipped before it.
CUE_LEVELS = (5, 5, 8, 2)


@dataclass(frozen=True)
class Batch:
    words_BS: Tensor
    cues_BS: Tensor
    targets: dict[Task, Tensor]

    def pinned(self) -> Batch:
        return self._map(Tensor.pin_memory)

    def to(self, device: torch.device) -> Batch:
        return self._map(lambda tensor: tensor.to(device, non_blocking=True))

    def _map(self, change: Callable[[Tensor], Tensor]) -> Batch:
        targets = {task: change(tensor) for task, tensor in self.targets.items()}
        return Batch(change(self.words_BS), change(self.cues_BS), targets)
