"""A decoder one word at a time, for beam search. Shape suffixes are explained in `batch.py`.

Each posting has X slots: the words that the decoder can generate, then one for each position in
the body. A body word's probability goes to its generated slot, or else to its first position.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from jobmtl.model.decoder import NOT_GENERATED, Decoder
from jobmtl.model.encoder import Encoded

# Keeps the log of a word that gets no attention finite, and quick.
_FLOOR = 1e-30


class DecoderState(NamedTuple):
    decoder: Decoder
    encoded: Encoded
    """Held once for a posting, not once for each of its beams."""
    keys_BSH: Tensor
    first_B1S: Tensor
    """Where each body word first stands."""
    slots_B1S: Tensor
    words_BX: Tensor
    hidden_BKH: list[Tensor]
    """For each layer."""
    coverage_BKS: Tensor
    hints_BTE: Tensor | None = None
    """For the steps still to come."""

    @classmethod
    def start(cls, decoder: Decoder, encoded: Encoded) -> "DecoderState":
        """One beam for each posting. The decoder is one from `for_search`."""
        words_BS = encoded.words_BS
        rows, length = words_BS.shape
        positions_BS = torch.arange(length, device=words_BS.device).expand(rows, -1)
        first_BV = words_BS.new_empty(rows, decoder.embedding.num_embeddings + length)
        first_BV.scatter_reduce_(1, words_BS, positions_BS, "amin", include_self=False)
        first_BS = first_BV.gather(1, words_BS)
        own_slots_BS = len(decoder.output_words_O) + first_BS
        index_BS = decoder.output_index(words_BS)
        return cls(
            decoder,
            encoded,
            keys_BSH=decoder.attention.keys(encoded.states_BSH),
            first_B1S=first_BS[:, None],
            slots_B1S=torch.where(index_BS == NOT_GENERATED, own_slots_BS, index_BS)[:, None],
            words_BX=torch.cat([decoder.output_words_O.expand(rows, -1), words_BS], dim=1),
            hidden_BKH=[state_BH[:, None] for state_BH in decoder.first_hidden(encoded)],
            coverage_BKS=encoded.states_BSH.new_zeros(rows, 1, length),
        )

    def hinted(self, labels_B: Tensor, lengths_B: Tensor, steps: int) -> "DecoderState":
        if self.decoder.hints is None:
            return self
        return self._replace(hints_BTE=self.decoder.hints(labels_B, lengths_B, steps))

    def step(self, previous_BK: Tensor) -> tuple[Tensor, "DecoderState"]:
        """The log-probability of each slot as the next word, and the state after it."""
        decoder, encoded, hints_BTE = self.decoder, self.encoded, self.hints_BTE
        inputs_BKE = decoder.embedding(self.words_BX.gather(1, previous_BK))
        if hints_BTE is not None:
            inputs_BKE, hints_BTE = inputs_BKE + hints_BTE[:, :1], hints_BTE[:, 1:]
        hidden = [inputs_BKE]
        for layer, state_BKH in zip(decoder.layers, self.hidden_BKH, strict=True):
            hidden.append(layer(hidden[-1], state_BKH))
        attention = decoder.attention
        queries = attention.queries(hidden[-1], self.keys_BSH)
        weights_BKS = attention.masked_scores(
            queries, self.keys_BSH, self.coverage_BKS, encoded.padding_BS
        ).softmax(dim=-1)
        logits_BKO, gate_BK = decoder.emit(encoded, inputs_BKE, hidden[-1], weights_BKS)
        after = self._replace(
            hidden_BKH=hidden[1:], coverage_BKS=self.coverage_BKS + weights_BKS, hints_BTE=hints_BTE
        )
        return self._mix(logits_BKO, gate_BK[..., None], weights_BKS), after

    def follow(self, parents_BK: Tensor) -> "DecoderState":
        """Give each new beam the state of the beam that it grew from."""
        parents_BK1 = parents_BK[..., None]
        *hidden, coverage_BKS = (
            x.gather(1, parents_BK1.expand(-1, -1, x.shape[-1]))
            for x in (*self.hidden_BKH, self.coverage_BKS)
        )
        return self._replace(hidden_BKH=hidden, coverage_BKS=coverage_BKS)

    def keep(self, rows: Tensor) -> "DecoderState":
        """Only these postings."""
        encoded = Encoded(**{name: tensor[rows] for name, tensor in vars(self.encoded).items()})
        keys_are_states = self.keys_BSH is self.encoded.states_BSH
        return DecoderState(
            self.decoder,
            encoded,
            encoded.states_BSH if keys_are_states else self.keys_BSH[rows],
            self.first_B1S[rows],
            self.slots_B1S[rows],
            self.words_BX[rows],
            [state_BKH[rows] for state_BKH in self.hidden_BKH],
            self.coverage_BKS[rows],
            None if self.hints_BTE is None else self.hints_BTE[rows],
        )

    def _mix(self, logits_BKO: Tensor, gate_BK1: Tensor, weights_BKS: Tensor) -> Tensor:
        """Eq. 9. Only the body's words get any of the copy distribution, so only they are mixed."""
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
