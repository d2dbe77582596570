"""What every decoder shares: words of its own to generate, copying (eq. 9), and the loss.

Shape suffixes are explained in `batch.py`.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.attention import IMPOSSIBLE
from jobmtl.model.encoder import Encoded
from jobmtl.model.fixed import FixedGRU, FixedLinear
from jobmtl.model.hints import Hints
from jobmtl.model.linear import Linear
from jobmtl.model.softmax import log_softmax_at
from jobmtl.text.vocabulary import FIRST_WORD, PAD, START, UNKNOWN

NOT_GENERATED = -1


class Emission(NamedTuple):
    logits_BQO: Tensor
    """Of P_vocab."""
    gate_BQ: Tensor
    """The logit of p_gen."""
    weights_BQS: Tensor
    """What is copied."""


class Taught(NamedTuple):
    """An `Emission` for each word of a target, with its weights in logs."""

    logits_BTO: Tensor
    gate_BT: Tensor
    log_weights_BTS: Tensor
    penalty_BT: Tensor | float


class Memory(Protocol):
    """What a decoder holds of the body, and of each beam's words so far."""

    def step(self, previous_BK: Tensor, hints_B1E: Tensor | None) -> tuple[Emission, Self]: ...

    def follow(self, parents_BK: Tensor) -> Self: ...

    def keep(self, rows: Tensor) -> Self: ...


class Decoder(nn.Module, ABC):
    hints: Hints | None
    output: Linear
    output_words_O: Tensor
    output_index_V: Tensor

    def __init__(self, vocabulary_size: int, output_words: Sequence[int]) -> None:
        super().__init__()
        self.vocabulary_size = vocabulary_size
        # The special ids come first, so that they are their own index in the output layer.
        self._set_output_words(torch.tensor([*range(FIRST_WORD), *output_words]))

    @abstractmethod
    def teach(self, encoded: Encoded, previous_BT: Tensor, hints_BTE: Tensor | None) -> Taught: ...

    @abstractmethod
    def remember(self, encoded: Encoded) -> Memory:
        """The start of a search, with one beam for each posting."""

    def for_search(self, shortlist: int | None) -> Self:
        """A copy that takes a step at a time, and generates only its first `shortlist` words."""
        words_O = self.output_words_O[: None if shortlist is None else FIRST_WORD + shortlist]
        fixed: dict[nn.Module, nn.Module] = {self.output: FixedLinear.of(self.output, len(words_O))}
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                fixed[module] = module
            elif isinstance(module, nn.GRU):
                fixed[module] = FixedGRU(module)
            elif isinstance(module, Linear | nn.Linear) and module not in fixed:
                fixed[module] = FixedLinear.of(module)
        searcher = copy.deepcopy(self, {id(module): new for module, new in fixed.items()})
        searcher._set_output_words(words_O)
        return searcher

    def forward(self, encoded: Encoded, targets_BT: Tensor, labels_B: Tensor) -> Tensor:
        """Each posting's loss, summed over its target's words: zero when it has no target."""
        previous_BT = F.pad(targets_BT[:, :-1], (1, 0), value=START)
        hints_BTE = None if self.hints is None else self.hints.of_targets(labels_B, targets_BT)
        logits_BTO, gate_BT, log_weights_BTS, penalty_BT = self.teach(
            encoded, previous_BT, hints_BTE
        )

        # Eq. 9 at the target word alone, and in logs, so that a saturated gate stays finite.
        same_BTS = targets_BT[:, :, None] == encoded.words_BS[:, None]
        copyable_BT = same_BTS.any(dim=-1)
        index_BT = self.output_index(targets_BT)
        index_BT = index_BT.masked_fill((index_BT == NOT_GENERATED) & ~copyable_BT, UNKNOWN)
        generated_BT = log_softmax_at(logits_BTO, index_BT.clamp(min=0))
        copied_BT = log_weights_BTS.masked_fill(~same_BTS, IMPOSSIBLE).logsumexp(dim=-1)
        log_likelihood_BT = torch.logaddexp(
            F.logsigmoid(gate_BT) + generated_BT.masked_fill(index_BT == NOT_GENERATED, IMPOSSIBLE),
            F.logsigmoid(-gate_BT) + copied_BT,
        )
        loss_BT = penalty_BT - log_likelihood_BT
        return loss_BT.masked_fill(targets_BT == PAD, 0).sum(dim=1)

    def output_index(self, words: Tensor) -> Tensor:
        return self.output_index_V[words.clamp(max=len(self.output_index_V) - 1)]

    def _set_output_words(self, words_O: Tensor) -> None:
        # The last entry answers for every id past the vocabulary.
        index_V = words_O.new_full((self.vocabulary_size + 1,), NOT_GENERATED)
        index_V[words_O] = torch.arange(len(words_O), device=words_O.device)
        self.register_buffer("output_words_O", words_O, persistent=False)
        self.register_buffer("output_index_V", index_V, persistent=False)
