"""A GRU decoder with attention and coverage (eq. 2 to 8, after See et al. 2017).

Shape suffixes are explained in `batch.py`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import torch
from torch import Tensor, nn

from jobmtl.model.attention import ATTENTIONS
from jobmtl.model.decoder import Decoder, Emission, Hints, TeacherForced
from jobmtl.model.encoder import Encoded, WordEmbedding
from jobmtl.model.kernels.dropout import Dropout
from jobmtl.model.kernels.linear import Linear
from jobmtl.model.recurrent import run_grus
from jobmtl.text.vocabulary import FIRST_WORD

if TYPE_CHECKING:
    from jobmtl.config.tree import ModelConfig


class GruDecoder(Decoder):
    def __init__(
        self,
        config: ModelConfig,
        embedding: WordEmbedding,
        output_words: Sequence[int],
        label_count: int,
    ) -> None:
        super().__init__(embedding.num_embeddings, output_words)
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

    def teacher_force(
        self, encoded: Encoded, previous_BT: Tensor, hints_BTE: Tensor | None
    ) -> TeacherForced:
        inputs_BTE = self.dropout(self.embedding(previous_BT))
        if hints_BTE is not None:
            inputs_BTE = inputs_BTE + hints_BTE
        hidden_BTH = self._recur(inputs_BTE, self._first_hidden(encoded))
        log_weights_BTS, overlap_BT = self._attend_in_turn(encoded, hidden_BTH)
        logits_BTO, gate_BT, _ = self.emit(
            encoded.states_BSH, inputs_BTE, hidden_BTH, log_weights_BTS.exp()
        )
        return TeacherForced(
            logits_BTO, gate_BT, log_weights_BTS, self.coverage_weight * overlap_BT
        )

    def init_state(self, encoded: Encoded) -> GruState:
        return GruState(
            self,
            encoded.states_BSH,
            encoded.padding_BS,
            keys_BSH=self.attention.keys(encoded.states_BSH),
            hidden_BKH=[state_BH[:, None] for state_BH in self._first_hidden(encoded)],
            coverage_BKS=torch.zeros_like(encoded.padding_BS[:, None], dtype=torch.float32),
        )

    def emit(
        self, states_BSH: Tensor, inputs_BQE: Tensor, hidden_BQH: Tensor, weights_BQS: Tensor
    ) -> Emission:
        """Eq. 3 and 6 to 8."""
        joined = torch.cat([hidden_BQH, weights_BQS @ states_BSH], dim=-1)
        logits_BQO = self.output(self.dropout(self.combine(joined)))
        gate_BQ = self.gate(torch.cat([joined, inputs_BQE], dim=-1)).squeeze(-1)
        return Emission(logits_BQO, gate_BQ.float(), weights_BQS)

    def _first_hidden(self, encoded: Encoded) -> list[Tensor]:
        """The bridge: this task's own start, for each layer, from the shared encoder's end."""
        return list(self.bridge(encoded.summary_BH).tanh().chunk(len(self.layers), dim=-1))

    def _recur(self, inputs_BTE: Tensor, first: Sequence[Tensor]) -> Tensor:
        """Eq. 2 feeds no attention back into the GRU, so it runs over the whole target at once."""
        states = inputs_BTE.transpose(0, 1)
        for depth, (layer, first_BH) in enumerate(zip(self.layers, first, strict=True)):
            below = self.dropout(states) if depth else states
            (states,) = run_grus([cast(nn.GRU, layer)], [below], first_BH[None])
        return states.transpose(0, 1).contiguous()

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


class GruState(NamedTuple):
    decoder: GruDecoder
    states_BSH: Tensor
    """Held once for a posting, not once for each of its beams."""
    padding_BS: Tensor
    keys_BSH: Tensor
    hidden_BKH: list[Tensor]
    """For each layer."""
    coverage_BKS: Tensor

    def step(self, previous_BK: Tensor, hints_B1E: Tensor | None) -> tuple[Emission, GruState]:
        decoder, states_BSH, padding_BS, keys_BSH, before, coverage_BKS = self
        inputs_BKE = decoder.embedding(previous_BK)
        if hints_B1E is not None:
            inputs_BKE = inputs_BKE + hints_B1E
        hidden = [inputs_BKE]
        for layer, state_BKH in zip(decoder.layers, before, strict=True):
            hidden.append(layer(hidden[-1], state_BKH))
        attention = decoder.attention
        queries = attention.queries(hidden[-1], keys_BSH)
        scores_BKS = attention.masked_scores(queries, keys_BSH, coverage_BKS, padding_BS)
        weights_BKS = scores_BKS.softmax(dim=-1)
        after = GruState(*self[:4], hidden[1:], coverage_BKS + weights_BKS)
        return decoder.emit(states_BSH, inputs_BKE, hidden[-1], weights_BKS), after

    def reorder_beams(self, parents_BK: Tensor) -> GruState:
        parents_BK1 = parents_BK[..., None]
        *hidden, coverage_BKS = (
            x.gather(1, parents_BK1.expand(-1, -1, x.shape[-1]))
            for x in (*self.hidden_BKH, self.coverage_BKS)
        )
        return GruState(*self[:4], hidden, coverage_BKS)

    def select_rows(self, rows: Tensor) -> GruState:
        states_BSH = self.states_BSH[rows]
        return GruState(
            self.decoder,
            states_BSH,
            self.padding_BS[rows],
            states_BSH if self.keys_BSH is self.states_BSH else self.keys_BSH[rows],
            [state_BKH[rows] for state_BKH in self.hidden_BKH],
            self.coverage_BKS[rows],
        )
