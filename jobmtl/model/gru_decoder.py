"""A GRU decoder with attention and coverage (eq. 2–8; See et al. 2017). Shapes: see `batch.py`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import torch
from torch import Tensor, nn

from jobmtl.model.attention import ATTENTIONS
from jobmtl.model.decoder import Decoder, DecoderOutput, Hints, TeacherForced
from jobmtl.model.encoder import EncoderOutput, WordEmbedding
from jobmtl.model.kernels.layers import Dropout, Linear
from jobmtl.model.recurrent import run_gru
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
        input_sizes = [embedding_size] + [size] * (config.decoder_layers - 1)
        self.layers = nn.ModuleList(nn.GRU(input_size, size) for input_size in input_sizes)
        self.attention = ATTENTIONS[config.attention](size)
        self.combine = Linear(2 * size, size)
        self.output = Linear(size, FIRST_WORD + len(output_words))
        self.gate = Linear(2 * size + embedding_size, 1)
        self.dropout = Dropout(config.dropout)

    def teacher_force(
        self, encoded: EncoderOutput, previous_BT: Tensor, hints_BTE: Tensor | None
    ) -> TeacherForced:
        inputs_BTE = self.dropout(self.embedding(previous_BT))
        if hints_BTE is not None:
            inputs_BTE = inputs_BTE + hints_BTE
        hidden_BTH = self._run_layers(inputs_BTE, self._initial_hidden(encoded))
        log_weights_BTS, overlap_BT = self._attend_with_coverage(encoded, hidden_BTH)
        output = self.project(encoded.states_BSH, inputs_BTE, hidden_BTH, log_weights_BTS.exp())
        coverage_loss_BT = self.coverage_weight * overlap_BT
        return TeacherForced(output.logits_BQO, output.gate_BQ, log_weights_BTS, coverage_loss_BT)

    def init_state(self, encoded: EncoderOutput) -> GruState:
        return GruState(
            self,
            encoded.states_BSH,
            encoded.padding_BS,
            keys_BSH=self.attention.keys(encoded.states_BSH),
            hidden_BKH=[state_BH[:, None] for state_BH in self._initial_hidden(encoded)],
            coverage_BKS=torch.zeros_like(encoded.padding_BS[:, None], dtype=torch.float32),
        )

    def project(
        self, states_BSH: Tensor, inputs_BQE: Tensor, hidden_BQH: Tensor, weights_BQS: Tensor
    ) -> DecoderOutput:
        """The context vector, and from it the logits of P_vocab and p_gen (eq. 3 and 6–8)."""
        joined = torch.cat([hidden_BQH, weights_BQS @ states_BSH], dim=-1)
        logits_BQO = self.output(self.dropout(self.combine(joined)))
        gate_BQ = self.gate(torch.cat([joined, inputs_BQE], dim=-1)).squeeze(-1)
        return DecoderOutput(logits_BQO, gate_BQ.float(), weights_BQS)

    def _initial_hidden(self, encoded: EncoderOutput) -> list[Tensor]:
        """Each layer's initial state: the encoder's final state, through this task's bridge."""
        return list(self.bridge(encoded.summary_BH).tanh().chunk(len(self.layers), dim=-1))

    def _run_layers(self, inputs_BTE: Tensor, initial: Sequence[Tensor]) -> Tensor:
        """Eq. 2 feeds no attention back into the GRU, so it runs over the whole target at once."""
        states = inputs_BTE.transpose(0, 1)
        for depth, (layer, initial_BH) in enumerate(zip(self.layers, initial, strict=True)):
            inputs = self.dropout(states) if depth > 0 else states
            states = run_gru(cast(nn.GRU, layer), inputs, initial_BH)
        return states.transpose(0, 1).contiguous()

    def _attend_with_coverage(
        self, encoded: EncoderOutput, hidden_BTH: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each target word's log attention, and its coverage loss Σ min(attention, coverage)."""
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
    """The encoder's states, which all beams of a posting share."""
    padding_BS: Tensor
    keys_BSH: Tensor
    hidden_BKH: list[Tensor]
    """One hidden state for each GRU layer."""
    coverage_BKS: Tensor

    def step(self, previous_BK: Tensor, hints_B1E: Tensor | None) -> tuple[DecoderOutput, GruState]:
        decoder, keys_BSH, coverage_BKS = self.decoder, self.keys_BSH, self.coverage_BKS
        inputs_BKE = decoder.embedding(previous_BK)
        if hints_B1E is not None:
            inputs_BKE = inputs_BKE + hints_B1E
        hidden, top = [], inputs_BKE
        for layer, state_BKH in zip(decoder.layers, self.hidden_BKH, strict=True):
            top = layer(top.flatten(0, 1), state_BKH.flatten(0, 1)).view_as(state_BKH)
            hidden.append(top)
        queries = decoder.attention.queries(top, keys_BSH)
        scores = decoder.attention.masked_scores(queries, keys_BSH, coverage_BKS, self.padding_BS)
        weights_BKS = scores.softmax(dim=-1)
        state = self._replace(hidden_BKH=hidden, coverage_BKS=coverage_BKS + weights_BKS)
        return decoder.project(self.states_BSH, inputs_BKE, top, weights_BKS), state

    def reorder_beams(self, parents_BK: Tensor) -> GruState:
        parents_BK1 = parents_BK[..., None]
        hidden = [x.gather(1, parents_BK1.expand(-1, -1, x.shape[-1])) for x in self.hidden_BKH]
        coverage = self.coverage_BKS.gather(1, parents_BK1.expand(-1, -1, self.padding_BS.shape[1]))
        return self._replace(hidden_BKH=hidden, coverage_BKS=coverage)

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
