"""Some postings as padded tensors.

Shape suffixes, here and in the rest of the model:
    B postings        S body words       T target words      K beams
    H hidden size     E embedding size   L layers            C categories
    O words that a decoder can generate  X those, and then a slot for each body word
    Q queries: target words in training, beams in a search
    P the encoder's tokens: subwords with a pretrained model, or else words    D their size
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor

if TYPE_CHECKING:
    from jobmtl.schema import Head

NO_LABEL = -1
# A cue joins a word's shape, repeats and salience, and whether text was skipped before it.
CUE_LEVELS = (5, 5, 8, 2)


class Subwords(NamedTuple):
    ids_BP: Tensor
    """Padded with `NO_LABEL`."""
    starts_BS: Tensor
    ends_BS: Tensor

    def members_BSP(self) -> Tensor:
        """One where a subword spells some of a word. In Japanese, one may span two words."""
        places_P = torch.arange(self.ids_BP.shape[1], device=self.ids_BP.device)
        return (
            (self.starts_BS[..., None] <= places_P) & (places_P < self.ends_BS[..., None])
        ).float()


@dataclass(frozen=True)
class Batch:
    words_BS: Tensor
    cues_BS: Tensor
    targets: dict[Head, Tensor]
    subwords: Subwords | None = None

    def pinned(self) -> Batch:
        return self._map(Tensor.pin_memory)

    def to(self, device: torch.device) -> Batch:
        return self._map(lambda tensor: tensor.to(device, non_blocking=True))

    def _map(self, change: Callable[[Tensor], Tensor]) -> Batch:
        targets = {task: change(tensor) for task, tensor in self.targets.items()}
        subwords = self.subwords and Subwords(*map(change, self.subwords))
        return Batch(change(self.words_BS), change(self.cues_BS), targets, subwords)
