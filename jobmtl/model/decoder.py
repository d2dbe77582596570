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
from jobmtl.model.batch import NO_LABEL
from jobmtl.model.encoder import SPREAD, Encoded
from jobmtl.model.kernels.linear import Linear
from jobmtl.model.kernels.packed import PackedGRU, PackedLinear
from jobmtl.model.kernels.softmax import log_softmax_at
from jobmtl.text.vocabulary import FIRST_WORD, PAD, START, UNKNOWN

NOT_GENERATED = -1

ANY_LENGTH = 0
_MAX_COUNTDOWN = 40
_CATEGORY_SHARE, _LENGTH_SHARE = 0.5, 0.25

# Keeps the log of a word that gets no attention finite, and quick.
_FLOOR = 1e-30


class Emission(NamedTuple):
    logits_BQO: Tensor
    """Of P_vocab."""
    gate_BQ: Tensor
    """The logit of p_gen."""
    weights_BQS: Tensor
    """What is copied."""


class TeacherForced(NamedTuple):
    """An `Emission` for each word of a target, with its weights in logs."""

    logits_BTO: Tensor
    gate_BT: Tensor
    log_weights_BTS: Tensor
    penalty_BT: Tensor | float


class DecoderState(Protocol):
    """What a decoder holds of the body, and of each beam's words so far."""

    def step(self, previous_BK: Tensor, hints_B1E: Tensor | None) -> tuple[Emission, Self]: ...

    def reorder_beams(self, parents_BK: Tensor) -> Self: ...

    def select_rows(self, rows: Tensor) -> Self: ...


class Decoder(nn.Module, ABC):
    hints: "Hints | None"
    output: Linear
    output_words_O: Tensor
    output_index_V: Tensor

    def __init__(self, vocabulary_size: int, output_words: Sequence[int]) -> None:
        super().__init__()
        self.vocabulary_size = vocabulary_size
        # The special ids come first, so that they are their own index in the output layer.
        self._set_output_words(torch.tensor([*range(FIRST_WORD), *output_words]))

    @abstractmethod
    def teacher_force(
        self, encoded: Encoded, previous_BT: Tensor, hints_BTE: Tensor | None
    ) -> TeacherForced: ...

    @abstractmethod
    def init_state(self, encoded: Encoded) -> DecoderState:
        """The start of a search, with one beam for each posting."""

    def for_search(self, shortlist: int | None) -> Self:
        """A copy that takes a step at a time, and generates only its first `shortlist` words."""
        words_O = self.output_words_O[: None if shortlist is None else FIRST_WORD + shortlist]
        fixed: dict[nn.Module, nn.Module] = {
            self.output: PackedLinear.of(self.output, len(words_O))
        }
        for module in self.modules():
            if isinstance(module, nn.Embedding):
                fixed[module] = module
            elif isinstance(module, nn.GRU):
                fixed[module] = PackedGRU(module)
            elif isinstance(module, Linear | nn.Linear) and module not in fixed:
                fixed[module] = PackedLinear.of(module)
        searcher = copy.deepcopy(self, {id(module): new for module, new in fixed.items()})
        searcher._set_output_words(words_O)
        return searcher

    def forward(self, encoded: Encoded, targets_BT: Tensor, labels_B: Tensor) -> Tensor:
        """Each posting's loss, summed over its target's words: zero when it has no target."""
        previous_BT = F.pad(targets_BT[:, :-1], (1, 0), value=START)
        hints_BTE = None if self.hints is None else self.hints.of_targets(labels_B, targets_BT)
        logits_BTO, gate_BT, log_weights_BTS, penalty_BT = self.teacher_force(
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


class Hints(nn.Module):
    """What a decoder may be told of its output: the category, and how many words are left to write.

    Training gives each hint for only some rows, so the decoder writes well with it and without.
    """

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


class CopyState(NamedTuple):
    """A decoder one word at a time, as beam search sees it.

    Each posting has X slots: the words that the decoder can generate, then one for each position in
    the body. A body word's probability goes to its generated slot, or else to its first position.
    """

    decoder: Decoder
    memory: DecoderState
    first_B1S: Tensor
    """Where each body word first stands."""
    slots_B1S: Tensor
    words_BX: Tensor
    hints_BTE: Tensor | None = None
    """For the steps still to come."""

    @classmethod
    def start(cls, decoder: Decoder, encoded: Encoded) -> "CopyState":
        """One beam for each posting. The decoder is one from `for_search`."""
        words_BS = encoded.words_BS
        rows, length = words_BS.shape
        positions_BS = torch.arange(length, device=words_BS.device).expand(rows, -1)
        first_BV = words_BS.new_empty(rows, decoder.vocabulary_size + length)
        first_BV.scatter_reduce_(1, words_BS, positions_BS, "amin", include_self=False)
        first_BS = first_BV.gather(1, words_BS)
        own_slots_BS = len(decoder.output_words_O) + first_BS
        index_BS = decoder.output_index(words_BS)
        return cls(
            decoder,
            decoder.init_state(encoded),
            first_B1S=first_BS[:, None],
            slots_B1S=torch.where(index_BS == NOT_GENERATED, own_slots_BS, index_BS)[:, None],
            words_BX=torch.cat([decoder.output_words_O.expand(rows, -1), words_BS], dim=1),
        )

    def hinted(self, labels_B: Tensor, lengths_B: Tensor, steps: int) -> "CopyState":
        if self.decoder.hints is None:
            return self
        return self._replace(hints_BTE=self.decoder.hints(labels_B, lengths_B, steps))

    def step(self, previous_BK: Tensor) -> tuple[Tensor, "CopyState"]:
        """The log-probability of each slot as the next word, and the state after it."""
        hint_B1E = hints_BTE = None
        if self.hints_BTE is not None:
            hint_B1E, hints_BTE = self.hints_BTE[:, :1], self.hints_BTE[:, 1:]
        emission, memory = self.memory.step(self.words_BX.gather(1, previous_BK), hint_B1E)
        return self._mix(*emission), self._replace(memory=memory, hints_BTE=hints_BTE)

    def reorder_beams(self, parents_BK: Tensor) -> "CopyState":
        """Give each new beam the state of the beam that it grew from."""
        return self._replace(memory=self.memory.reorder_beams(parents_BK))

    def select_rows(self, rows: Tensor) -> "CopyState":
        """Only these postings."""
        return CopyState(
            self.decoder,
            self.memory.select_rows(rows),
            self.first_B1S[rows],
            self.slots_B1S[rows],
            self.words_BX[rows],
            None if self.hints_BTE is None else self.hints_BTE[rows],
        )

    def _mix(self, logits_BKO: Tensor, gate_BK: Tensor, weights_BKS: Tensor) -> Tensor:
        """Eq. 9. Only the body's words get any of the copy distribution, so only they are mixed."""
        gate_BK1 = gate_BK[..., None]
        generable, log_gate_BK1 = logits_BKO.shape[-1], F.logsigmoid(gate_BK1)
        mixed_BKX = weights_BKS.new_empty(*weights_BKS.shape[:2], self.words_BX.shape[-1])
        torch.add(logits_BKO.log_softmax(dim=-1), log_gate_BK1, out=mixed_BKX[..., :generable])
        mixed_BKX[..., generable:].fill_(-torch.inf)
        first_BKS, slots_BKS = (x.expand_as(weights_BKS) for x in (self.first_B1S, self.slots_B1S))
        totals_BKS = torch.full_like(weights_BKS, _FLOOR).scatter_add_(-1, first_BKS, weights_BKS)
        # 1 − σ(x) is σ(x) / exp(x).
        copied_BKS = totals_BKS.log_().gather(-1, first_BKS).add_(log_gate_BK1 - gate_BK1)
        mixed_BKS = copied_BKS.logaddexp(mixed_BKX.gather(-1, slots_BKS))
        return mixed_BKX.scatter_(-1, slots_BKS, mixed_BKS)
