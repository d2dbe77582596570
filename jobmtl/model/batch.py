"""A batch of postings as padded tensors.

Shape suffixes, here and in the rest of the model:
    B postings        S body words       T target words      K beams
    H hidden size     E embedding size   L layers            C categories
    V vocabulary      O a decoder's output vocabulary        X extended vocabulary: O + S
    Q queries: target words in training, beams in a search
    P encoder tokens: subwords with a pretrained model, or else words    D a token's state size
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
# A word's cue is one id for four features, which have this many levels each: its shape (such as
# letter case), its count in the body, its salience, and whether text was skipped before it.
CUE_LEVELS = (5, 5, 8, 2)


class Subwords(NamedTuple):
    """Subword ids, padded with `NO_LABEL`, and the range of subwords that each word covers."""

    ids_BP: Tensor
    starts_BS: Tensor
    ends_BS: Tensor

    def alignment_BSP(self) -> Tensor:
        """1 where a subword is part of a word. In Japanese, a subword may span two words."""
        positions_P = torch.arange(self.ids_BP.shape[1], device=self.ids_BP.device)
        starts_BS1, ends_BS1 = self.starts_BS[..., None], self.ends_BS[..., None]
        return ((starts_BS1 <= positions_P) & (positions_P < ends_BS1)).float()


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

    def _map(self, transform: Callable[[Tensor], Tensor]) -> Batch:
        targets = {task: transform(tensor) for task, tensor in self.targets.items()}
        subwords = Subwords(*map(transform, self.subwords)) if self.subwords else None
        return Batch(transform(self.words_BS), transform(self.cues_BS), targets, subwords)
