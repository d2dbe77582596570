"""The pointer-generator (eq. 9) that all decoders share: its loss, and its step in a beam search.

Category and length hints condition a decoder's output. Shapes: see `batch.py`.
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
from jobmtl.model.encoder import EMBEDDING_STD, EncoderOutput
from jobmtl.model.kernels import is_compiled_for
from jobmtl.model.kernels.layers import Linear, log_softmax_at
from jobmtl.text.vocabulary import FIRST_WORD, PAD, START, UNKNOWN

# The output index of a word outside the decoder's output vocabulary.
NOT_GENERATED = -1

ANY_LENGTH = 0
_MAX_COUNTDOWN = 40
# The shares of training rows that get the category hint, and the length hint.
_HINT_RATES = (0.5, 0.25)

# Avoids log(0), which is infinite and slow, for a word that gets no attention.
_MIN_COPY_PROBABILITY = 1e-30


class DecoderOutput(NamedTuple):
    """The logits of P_vocab, the logit of p_gen, and the attention weights to copy by."""

    logits_BQO: Tensor
    gate_BQ: Tensor
    weights_BQS: Tensor


class TeacherForced(NamedTuple):
    """A `DecoderOutput` for each target word, with log attention weights and the coverage loss."""

    logits_BTO: Tensor
    gate_BT: Tensor
    log_weights_BTS: Tensor
    coverage_loss_BT: Tensor | float


class DecoderState(Protocol):
    """A decoder's incremental state: the encoded body, and each beam's history."""

    def step(self, previous_BK: Tensor, hints_B1E: Tensor | None) -> tuple[DecoderOutput, Self]: ...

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
        self, encoded: EncoderOutput, previous_BT: Tensor, hints_BTE: Tensor | None
    ) -> TeacherForced: ...

    @abstractmethod
    def init_state(self, encoded: EncoderOutput) -> DecoderState:
        """The state before the first word, with one beam for each posting."""

    def for_search(self, shortlist: int | None) -> Self:
        """A copy for beam search: packed layers, and only the first `shortlist` output words."""
        words_O = self.output_words_O[: None if shortlist is None else FIRST_WORD + shortlist]
        packed: dict[nn.Module, nn.Module] = {}
        for module in self.modules():
            if isinstance(module, nn.Embedding | nn.GRU | Linear | nn.Linear):
                units = len(words_O) if module is self.output else None
                packed[module] = _for_search(module, units)
        # deepcopy takes an object that is in its memo as already copied, which swaps the layers.
        decoder = copy.deepcopy(self, {id(module): new for module, new in packed.items()})
        decoder._set_output_words(words_O)
        return decoder

    def forward(self, encoded: EncoderOutput, targets_BT: Tensor, labels_B: Tensor) -> Tensor:
        """Each posting's loss, summed over its target's words: zero when it has no target."""
        previous_BT = F.pad(targets_BT[:, :-1], (1, 0), value=START)
        hints_BTE = None if self.hints is None else self.hints.of_targets(labels_B, targets_BT)
        logits_BTO, gate_BT, log_weights_BTS, coverage_loss_BT = self.teacher_force(
            encoded, previous_BT, hints_BTE
        )

        # Eq. 9 for the target word only, in log space so that a saturated gate stays finite.
        matches_BTS = targets_BT[:, :, None] == encoded.words_BS[:, None]
        copyable_BT = matches_BTS.any(dim=-1)
        index_BT = self.output_index(targets_BT)
        index_BT = index_BT.masked_fill((index_BT == NOT_GENERATED) & ~copyable_BT, UNKNOWN)
        generated_BT = log_softmax_at(logits_BTO, index_BT.clamp(min=0))
        copied_BT = log_weights_BTS.masked_fill(~matches_BTS, IMPOSSIBLE).logsumexp(dim=-1)
        log_likelihood_BT = torch.logaddexp(
            F.logsigmoid(gate_BT) + generated_BT.masked_fill(index_BT == NOT_GENERATED, IMPOSSIBLE),
            F.logsigmoid(-gate_BT) + copied_BT,
        )
        loss_BT = coverage_loss_BT - log_likelihood_BT
        return loss_BT.masked_fill(targets_BT == PAD, 0).sum(dim=1)

    def output_index(self, words: Tensor) -> Tensor:
        return self.output_index_V[words.clamp(max=len(self.output_index_V) - 1)]

    def _set_output_words(self, words_O: Tensor) -> None:
        # All out-of-vocabulary ids share the extra last entry.
        index_V = words_O.new_full((self.vocabulary_size + 1,), NOT_GENERATED)
        index_V[words_O] = torch.arange(len(words_O), device=words_O.device)
        self.register_buffer("output_words_O", words_O, persistent=False)
        self.register_buffer("output_index_V", index_V, persistent=False)


def _for_search(layer: nn.Embedding | nn.GRU | Linear | nn.Linear, units: int | None) -> nn.Module:
    """For a search, a GRU takes one step, and a linear layer keeps its first `units`."""
    if isinstance(layer, nn.Embedding):
        return layer
    if isinstance(layer, nn.GRU):
        if is_compiled_for(layer.all_weights[0][0]):
            from jobmtl.model.kernels.packed import PackedGRU

            return PackedGRU(layer)
        cell = nn.GRUCell(layer.input_size, layer.hidden_size, device="meta")
        cell.weight_ih, cell.weight_hh, cell.bias_ih, cell.bias_hh = layer.all_weights[0]
        return cell
    weight_OI = (layer.weight.T if isinstance(layer, Linear) else layer.weight)[:units].detach()
    bias_O = None if layer.bias is None else layer.bias[:units].detach()
    if is_compiled_for(weight_OI):
        from jobmtl.model.kernels.packed import PackedLinear

        return PackedLinear(weight_OI, bias_O)
    plain = nn.Linear(weight_OI.shape[1], len(weight_OI), bias=False, device="meta")
    plain.weight = nn.Parameter(weight_OI)
    if bias_O is not None:
        plain.bias = nn.Parameter(bias_O)
    return plain


class Hints(nn.Module):
    """Embeddings that condition a decoder on the category and on the number of words left.

    Training gives each hint for only some rows, so the decoder writes well with it and without.
    """

    def __init__(self, label_count: int, size: int) -> None:
        super().__init__()
        # Row 0 of each stands for no hint.
        self.categories = nn.Embedding(label_count + 1, size)
        self.countdown = nn.Embedding(_MAX_COUNTDOWN + 2, size)
        for table in (self.categories, self.countdown):
            nn.init.normal_(table.weight, std=EMBEDDING_STD / 2)

    def forward(self, labels_B: Tensor, lengths_B: Tensor, steps: int) -> Tensor:
        """What to add to the decoder's input at each step."""
        left_BT = lengths_B[:, None] - torch.arange(steps, device=lengths_B.device)
        rows_BT = left_BT.clamp(0, _MAX_COUNTDOWN) + 1
        rows_BT = rows_BT.masked_fill(lengths_B[:, None] == ANY_LENGTH, 0)
        hints_BTE: Tensor = self.categories(labels_B - NO_LABEL)[:, None] + self.countdown(rows_BT)
        return hints_BTE

    def of_targets(self, labels_B: Tensor, targets_BT: Tensor) -> Tensor:
        """The true category and length, each for random rows in training and for none otherwise."""
        lengths_B = ((targets_BT >= FIRST_WORD) | (targets_BT == UNKNOWN)).sum(dim=1)
        category_draws_B, length_draws_B = torch.rand(2, len(labels_B), device=labels_B.device)
        category_rate, length_rate = _HINT_RATES if self.training else (0, 0)
        return self.forward(
            labels_B.masked_fill(category_draws_B >= category_rate, NO_LABEL),
            lengths_B.masked_fill(length_draws_B >= length_rate, ANY_LENGTH),
            targets_BT.shape[1],
        )


class PointerGeneratorState(NamedTuple):
    """The pointer-generator's state in a beam search, over the extended vocabulary.

    Its X slots are the decoder's output words, then the body's positions. A body word's slot is
    that of the same output word if there is one, or else that of its first position in the body.
    """

    decoder: Decoder
    state: DecoderState
    first_positions_B1S: Tensor
    slots_B1S: Tensor
    words_BX: Tensor
    hints_BTE: Tensor | None = None
    """The hints for the remaining steps."""

    @classmethod
    def start(cls, decoder: Decoder, encoded: EncoderOutput) -> "PointerGeneratorState":
        """Start with one beam for each posting. `decoder` must come from `for_search`."""
        words_BS = encoded.words_BS
        rows, length = words_BS.shape
        positions_BS = torch.arange(length, device=words_BS.device).expand(rows, -1)
        first_BV = words_BS.new_empty(rows, decoder.vocabulary_size + length)
        first_BV.scatter_reduce_(1, words_BS, positions_BS, "amin", include_self=False)
        first_BS = first_BV.gather(1, words_BS)
        copy_slots_BS = len(decoder.output_words_O) + first_BS
        index_BS = decoder.output_index(words_BS)
        return cls(
            decoder,
            decoder.init_state(encoded),
            first_positions_B1S=first_BS[:, None],
            slots_B1S=torch.where(index_BS == NOT_GENERATED, copy_slots_BS, index_BS)[:, None],
            words_BX=torch.cat([decoder.output_words_O.expand(rows, -1), words_BS], dim=1),
        )

    def with_hints(
        self, labels_B: Tensor, lengths_B: Tensor, steps: int
    ) -> "PointerGeneratorState":
        if self.decoder.hints is None:
            return self
        return self._replace(hints_BTE=self.decoder.hints(labels_B, lengths_B, steps))

    def step(self, previous_BK: Tensor) -> tuple[Tensor, "PointerGeneratorState"]:
        """The log-probability of each slot as the next word, and the state after it."""
        hint_B1E = hints_BTE = None
        if self.hints_BTE is not None:
            hint_B1E, hints_BTE = self.hints_BTE[:, :1], self.hints_BTE[:, 1:]
        output, state = self.state.step(self.words_BX.gather(1, previous_BK), hint_B1E)
        return self._mix(*output), self._replace(state=state, hints_BTE=hints_BTE)

    def reorder_beams(self, parents_BK: Tensor) -> "PointerGeneratorState":
        """Give each new beam the state of the beam that it grew from."""
        return self._replace(state=self.state.reorder_beams(parents_BK))

    def select_rows(self, rows: Tensor) -> "PointerGeneratorState":
        return PointerGeneratorState(
            self.decoder,
            self.state.select_rows(rows),
            self.first_positions_B1S[rows],
            self.slots_B1S[rows],
            self.words_BX[rows],
            None if self.hints_BTE is None else self.hints_BTE[rows],
        )

    def _mix(self, logits_BKO: Tensor, gate_BK: Tensor, weights_BKS: Tensor) -> Tensor:
        """Eq. 9 in log space. Only body words can be copied, so only their slots are mixed."""
        gate_BK1 = gate_BK[..., None]
        output_size, log_gate_BK1 = logits_BKO.shape[-1], F.logsigmoid(gate_BK1)
        mixed_BKX = weights_BKS.new_empty(*weights_BKS.shape[:2], self.words_BX.shape[-1])
        torch.add(logits_BKO.log_softmax(dim=-1), log_gate_BK1, out=mixed_BKX[..., :output_size])
        mixed_BKX[..., output_size:].fill_(-torch.inf)
        first_BKS = self.first_positions_B1S.expand_as(weights_BKS)
        slots_BKS = self.slots_B1S.expand_as(weights_BKS)
        totals_BKS = torch.full_like(weights_BKS, _MIN_COPY_PROBABILITY)
        totals_BKS.scatter_add_(-1, first_BKS, weights_BKS)
        # log(1 − p_gen) = log σ(gate) − gate.
        copied_BKS = totals_BKS.log_().gather(-1, first_BKS).add_(log_gate_BK1 - gate_BK1)
        mixed_BKS = copied_BKS.logaddexp(mixed_BKX.gather(-1, slots_BKS))
        return mixed_BKX.scatter_(-1, slots_BKS, mixed_BKS)
