"""A GRU decoder with attention, copying and coverage (eq. 2 to 9, after See et al. 2017).

Shape suffixes are explained in `batch.py`; Q is T in training and K in a search.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.attention import ATTENTIONS, IMPOSSIBLE
from jobmtl.model.dropout import Dropout
from jobmtl.model.embedding import WordEmbedding
from jobmtl.model.encoder import Encoded
from jobmtl.model.fixed import FixedGRU, FixedLinear
from jobmtl.model.gru import run_grus
from jobmtl.model.hints import Hints
from jobmtl.model.linear import Linear
from jobmtl.model.softmax import log_softmax_at
from jobmtl.text.vocabulary import FIRST_WORD, PAD, START, UNKNOWN

if TYPE_CHECKING:
    from jobmtl.config.tree import ModelConfig

NOT_GENERATED = -1


class Decoder(nn.Module):
    output_words_O: Tensor
    output_index_V: Tensor

    def __init__(
        self,
        config: ModelConfig,
        embedding: WordEmbedding,
        output_words: Sequence[int],
        label_count: int,
    ) -> None:
        super().__init__()
        size, embedding_size = config.hidden_size, embedding.embedding_dim
        self.coverage_weight = config.coverage_weight
        self.embedding = embedding
        self.hints = Hints(label_count, embedding_size) if config.hints else None
        self.bridge = Linear(size, size * config.decoder_layers)
        sizes = [embedding_size] + [size] * (config.decoder_layers - 1)
        self.layers = nn.ModuleList(nn.GRU(below, size) for below in sizes)
        self.attention = ATTENTIONS[config.attention](size)
        self.combine = Linear(2 * size, size)
        self.output = Linear(size, FIRST_WORD + len(output_words))
        self.gate = Linear(2 * size + embedding_size, 1)
        self.dropout = Dropout(config.dropout)

        # The special ids come first, so that they are their own index in the output layer.
        self._set_output_words(torch.tensor([*range(FIRST_WORD), *output_words]))

    def for_search(self, shortlist: int | None) -> Decoder:
        """A copy that takes a step at a time, and generates only its first `shortlist` words."""
        words_O = self.output_words_O[: None if shortlist is None else FIRST_WORD + shortlist]
        fixed: dict[nn.Module, nn.Module] = {
            self.embedding: self.embedding,
            self.output: FixedLinear.of(self.output, len(words_O)),
        }
        for module in self.modules():
            if isinstance(module, nn.GRU):
                fixed[module] = FixedGRU(module)
            elif isinstance(module, Linear) and module not in fixed:
                fixed[module] = FixedLinear.of(module)
        searcher = copy.deepcopy(self, {id(module): new for module, new in fixed.items()})
        searcher._set_output_words(words_O)
        return searcher

    def forward(self, encoded: Encoded, targets_BT: Tensor, labels_B: Tensor) -> Tensor:
        """Each posting's loss, summed over its target's words: zero when it has no target."""
        inputs_BTE = self.dropout(self.embedding(F.pad(targets_BT[:, :-1], (1, 0), value=START)))
        if self.hints is not None:
            inputs_BTE = inputs_BTE + self.hints.of_targets(labels_B, targets_BT)
        hidden_BTH = self._recur(inputs_BTE, self.first_hidden(encoded))
        log_weights_BTS, overlap_BT = self._attend_in_turn(encoded, hidden_BTH)
        logits_BTO, gate_BT = self.emit(encoded, inputs_BTE, hidden_BTH, log_weights_BTS.exp())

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
        loss_BT = self.coverage_weight * overlap_BT - log_likelihood_BT
        return loss_BT.masked_fill(targets_BT == PAD, 0).sum(dim=1)

    def first_hidden(self, encoded: Encoded) -> list[Tensor]:
        """The bridge: this task's own start, for each layer, from the shared encoder's end."""
        return list(self.bridge(encoded.summary_BH).tanh().chunk(len(self.layers), dim=-1))

    def emit(
        self, encoded: Encoded, inputs_BQE: Tensor, hidden_BQH: Tensor, weights_BQS: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The logits of P_vocab (eq. 3, 6 and 7) and of p_gen (eq. 8)."""
        joined = torch.cat([hidden_BQH, weights_BQS @ encoded.states_BSH], dim=-1)
        logits_BQO = self.output(self.dropout(self.combine(joined)))
        gate_BQ = self.gate(torch.cat([joined, inputs_BQE], dim=-1)).squeeze(-1)
        return logits_BQO, gate_BQ.float()

    def output_index(self, words: Tensor) -> Tensor:
        return self.output_index_V[words.clamp(max=len(self.output_index_V) - 1)]

    def _recur(self, inputs_BTE: Tensor, first: Sequence[Tensor]) -> Tensor:
        """Eq. 2 feeds no attention back into the GRU, so it runs over the whole target at once."""
        states = inputs_BTE.transpose(0, 1)
        for depth, (layer, first_BH) in enumerate(zip(self.layers, first, strict=True)):
            below = self.dropout(states) if depth else states
            (states,) = run_grus([cast(nn.GRU, layer)], [below], first_BH[None])
        return states.transpose(0, 1).contiguous()

    def _set_output_words(self, words_O: Tensor) -> None:
        # The last entry answers for every id past the vocabulary.
        index_V = words_O.new_full((self.embedding.num_embeddings + 1,), NOT_GENERATED)
        index_V[words_O] = torch.arange(len(words_O), device=words_O.device)
        self.register_buffer("output_words_O", words_O, persistent=False)
        self.register_buffer("output_index_V", index_V, persistent=False)

    def _attend_in_turn(self, encoded: Encoded, hidden_BTH: Tensor) -> tuple[Tensor, Tensor]:
        """Each word's log attention, and its overlap with the attention before it."""
        keys_BSH = self.attention.keys(encoded.states_BSH)
        coverage_B1S = torch.zeros_like(encoded.padding_BS[:, None], dtype=torch.float32)
        log_weights, coverages = [], []
        for query in self.attention.queries(hidden_BTH, keys_BSH).split(1, dim=1):
            coverages.append(coverage_B1S)
            scores = self.attention.masked_scores(query, keys_BSH, coverage_B1S, encoded.padding_BS)
            log_weights.append(scores.log_softmax(dim=-1))
            coverage_B1S = coverage_B1S + log_weights[-1].exp()
        log_weights_BTS = torch.cat(log_weights, dim=1)
        overlap_BTS = torch.minimum(log_weights_BTS.exp(), torch.cat(coverages, dim=1))
        return log_weights_BTS, overlap_BTS.sum(dim=-1)
