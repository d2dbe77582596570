"""Padded tensors for some rows of `Examples`.

Shape suffixes, here and in the rest of the model:
    B postings        S body words       T target words      K beams
    H hidden size     E embedding size   L layers            C categories
    O words that a decoder can generate  X those, and then a slot for each body word
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from jobmtl.model.examples import Examples, Ragged, Rows
from jobmtl.schema import Task
from jobmtl.text.vocabulary import PAD

NO_LABEL = -1


@dataclass(frozen=True)
class Batch:
    words_BS: Tensor
    cues_BS: Tensor
    lengths_B: Tensor
    """Stays on the CPU, where cuDNN wants it."""
    targets: dict[Task, Tensor]

    @classmethod
    def of(cls, examples: Examples, rows: Rows, device: torch.device) -> "Batch":
        def padded(ragged: Ragged, fill: int = PAD) -> Tensor:
            return torch.from_numpy(ragged.padded(rows, fill)).to(device)

        return cls(
            words_BS=padded(examples.words),
            cues_BS=padded(examples.cues),
            lengths_B=torch.from_numpy(examples.words.lengths(rows)),
            targets={
                task: padded(targets, NO_LABEL if task == "category" else PAD)
                for task, targets in examples.targets.items()
            },
        )
