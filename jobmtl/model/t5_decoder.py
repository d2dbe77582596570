"""T5's decoder as a pointer-generator over whole words, like the GRU decoder.

A word's input is the sum of its N subword embeddings over √N. Its logit starts as the one that T5
gives its first subword, so training starts from the pretrained model. Shapes: see `batch.py`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn

from jobmtl.model.attention import IMPOSSIBLE
from jobmtl.model.batch import NO_LABEL
from jobmtl.model.decoder import NOT_GENERATED, Decoder, DecoderOutput, Hints, TeacherForced
from jobmtl.model.encoder import EncoderOutput
from jobmtl.model.kernels.layers import Linear
from jobmtl.model.pretrained import T5, KeysAndValues
from jobmtl.text.vocabulary import END, FIRST_WORD, UNKNOWN

if TYPE_CHECKING:
    from jobmtl.config.tree import ModelConfig


class T5Decoder(Decoder):
    spellings_ON: Tensor

    def __init__(
        self,
        config: ModelConfig,
        t5: T5,
        vocabulary_size: int,
        output_words: Sequence[int],
        spellings: Sequence[Sequence[int]],
        label_count: int,
    ) -> None:
        """`spellings` holds each output word's subword ids."""
        super().__init__(vocabulary_size, output_words)
        size = t5.embedding.embedding_dim
        self.t5 = t5
        self.hints = Hints(label_count, size) if config.hints else None
        # A task embedding, since the phrase and headline decoders share T5's layers.
        self.task = nn.Parameter(torch.randn(size) * 0.1)
        # The standard deviation of T5's embeddings, which scales the task and hint embeddings.
        self.spread = nn.Parameter(torch.ones(()), requires_grad=False)
        self.key = Linear(config.hidden_size, size, bias=False)
        self.output = Linear(size, FIRST_WORD + len(output_words))
        self.gate = Linear(size + config.hidden_size, 1)

        specials = [[t5.end_id if id_ == END else t5.start_id] for id_ in range(FIRST_WORD)]
        rows = [torch.tensor(ids) for ids in (*specials, *spellings)]
        spellings_ON = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=NO_LABEL)
        self.register_buffer("spellings_ON", spellings_ON, persistent=False)

    @torch.no_grad()
    def init_from_pretrained(self) -> None:
        """Initialise from T5's weights, which must be loaded first."""
        self.output.weight.copy_(self.t5.readout(self.spellings_ON[:, 0]).T)
        self.spread.copy_(self.t5.embedding.weight.std())

    def teacher_force(
        self, encoded: EncoderOutput, previous_BT: Tensor, hints_BTE: Tensor | None
    ) -> TeacherForced:
        state = self.init_state(encoded)
        logits_BTO, gate_BT, scores_BTS, _ = state.run(previous_BT, hints_BTE, beams_axis=False)
        return TeacherForced(logits_BTO, gate_BT, scores_BTS.log_softmax(dim=-1), 0.0)

    def init_state(self, encoded: EncoderOutput) -> T5State:
        assert encoded.subwords is not None
        ids_BP = encoded.subwords.ids_BP.clamp(min=0)
        alignment_BSP = encoded.subwords.alignment_BSP()
        sizes_BS1 = alignment_BSP.sum(dim=-1, keepdim=True).clamp(min=1)
        embedded_BSD = (alignment_BSP * sizes_BS1.rsqrt()) @ self.t5.embedding(ids_BP)
        keys_BSD = self.t5.readout(ids_BP.gather(1, encoded.subwords.starts_BS))
        keys_BSD = keys_BSD + self.key(encoded.states_BSH) * keys_BSD.shape[-1] ** -0.25
        words = SourceWords(
            encoded.words_BS, encoded.padding_BS, encoded.states_BSH, embedded_BSD, keys_BSD
        )
        body = self.t5.project_body(encoded.tokens_BPD)
        return T5State(self, words, body, encoded.padding_BP, past=[])

    def embed(self, previous_BQ: Tensor, words: SourceWords) -> Tensor:
        """Embed words. One that is in the body uses its subwords there, so T5 can match the two."""
        index_BQ = self.output_index(previous_BQ)
        ids_BQN = self.spellings_ON[index_BQ.masked_fill(index_BQ == NOT_GENERATED, UNKNOWN)]
        scales_BQN = (ids_BQN != NO_LABEL).float()
        scales_BQN = scales_BQN * scales_BQN.sum(dim=-1, keepdim=True).rsqrt()
        generated_BQD = (scales_BQN[..., None] * self.t5.embedding(ids_BQN.clamp(min=0))).sum(dim=2)
        matches_BQS = (previous_BQ[..., None] == words.ids_BS[:, None]) & ~words.padding_BS[:, None]
        mentions_BQ1 = matches_BQS.sum(dim=-1, keepdim=True)
        copied_BQD = (matches_BQS / mentions_BQ1.clamp(min=1)) @ words.embedded_BSD
        return torch.where(mentions_BQ1 > 0, copied_BQD, generated_BQD)


class SourceWords(NamedTuple):
    ids_BS: Tensor
    padding_BS: Tensor
    states_BSH: Tensor
    embedded_BSD: Tensor
    keys_BSD: Tensor


class T5State(NamedTuple):
    decoder: T5Decoder
    words: SourceWords
    body: list[KeysAndValues]
    padding_BP: Tensor
    past: list[KeysAndValues]

    def run(
        self, previous_BQ: Tensor, hints_BQE: Tensor | None, beams_axis: bool
    ) -> tuple[Tensor, Tensor, Tensor, list[KeysAndValues]]:
        """Logits, gate, copy scores and cache. Q is beams if `beams_axis`, or else time steps."""
        decoder, words = self.decoder, self.words
        conditioning = decoder.task if hints_BQE is None else decoder.task + hints_BQE
        inputs_BQD = decoder.embed(previous_BQ, words) + conditioning * decoder.spread
        inputs_BKTD = inputs_BQD.unsqueeze(2 if beams_axis else 1)
        hidden_BKTD, past = decoder.t5(inputs_BKTD, self.body, self.padding_BP, self.past)
        hidden_BQD = hidden_BKTD.flatten(1, 2)
        scores_BQS = (hidden_BQD @ words.keys_BSD.mT).float()
        scores_BQS = scores_BQS.masked_fill(words.padding_BS[:, None], IMPOSSIBLE)
        context_BQH = scores_BQS.softmax(dim=-1) @ words.states_BSH
        gate_BQ = decoder.gate(torch.cat([hidden_BQD, context_BQH], dim=-1)).squeeze(-1)
        return decoder.output(hidden_BQD), gate_BQ.float(), scores_BQS, past

    def step(self, previous_BK: Tensor, hints_B1E: Tensor | None) -> tuple[DecoderOutput, T5State]:
        logits_BKO, gate_BK, scores_BKS, past = self.run(previous_BK, hints_B1E, beams_axis=True)
        weights_BKS = scores_BKS.softmax(dim=-1)
        return DecoderOutput(logits_BKO, gate_BK, weights_BKS), self._replace(past=past)

    def reorder_beams(self, parents_BK: Tensor) -> T5State:
        rows_B1 = torch.arange(len(parents_BK), device=parents_BK.device)[:, None]
        return self._replace(past=_index_cache(self.past, rows_B1, parents_BK))

    def select_rows(self, rows: Tensor) -> T5State:
        words = SourceWords(*(tensor[rows] for tensor in self.words))
        body, past = _index_cache(self.body, rows), _index_cache(self.past, rows)
        return T5State(self.decoder, words, body, self.padding_BP[rows], past)


def _index_cache(layers: list[KeysAndValues], *index: Tensor) -> list[KeysAndValues]:
    return [KeysAndValues(keys[index], values[index]) for keys, values in layers]
