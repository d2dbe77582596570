"""A decoder one word at a time, for beam search. Shape suffixes are explained in `batch.py`.

Each posting has X slots: the words that the decoder can generate, then one for each position in
the body. A body word's probability goes to its generated slot, or else to its first position.
"""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from jobmtl.model.decoder import NOT_GENERATED, Decoder
from jobmtl.model.encoder import Encoded

# Keeps the log of a word that gets no attention finite, and quick.
_FLOOR = 1e-30


@dataclass(frozen=True)
class DecoderState:
    decoder: Decoder
    encoded: Encoded
    """Held once for a posting, not once for each of its beams."""
    keys_BSH: Tensor
    first_BS: Tensor
    """Where each body word first stands."""
    slots_BS: Tensor
    words_BX: Tensor
    hidden_LBKH: Tensor
    coverage_BKS: Tensor
    hints_BTE: Tensor | None = None
    """For the steps still to come."""

    @classmethod
    def start(cls, decoder: Decoder, encoded: Encoded) -> "DecoderState":
        """One beam for each posting."""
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
            first_BS=first_BS,
            slots_BS=torch.where(index_BS == NOT_GENERATED, own_slots_BS, index_BS),
            words_BX=torch.cat([decoder.output_words_O.expand(rows, -1), words_BS], dim=1),
            hidden_LBKH=torch.stack(decoder.first_hidden(encoded))[:, :, None],
            coverage_BKS=encoded.states_BSH.new_zeros(rows, 1, length),
        )

    def hinted(self, labels_B: Tensor, lengths_B: Tensor, steps: int) -> "DecoderState":
        if self.decoder.hints is None:
            return self
        return replace(self, hints_BTE=self.decoder.hints(labels_B, lengths_B, steps))

    def step(self, previous_BK: Tensor) -> tuple[Tensor, "DecoderState"]:
        """The log-probability of each slot as the next word (eq. 9), and the state after it."""
        decoder, encoded = self.decoder, self.encoded
        inputs_BKE = decoder.embedding(self.words_BX.gather(1, previous_BK))
        hints_BTE = self.hints_BTE
        if hints_BTE is not None:
            inputs_BKE, hints_BTE = inputs_BKE + hints_BTE[:, :1], hints_BTE[:, 1:]
        flat = decoder.recur_once(inputs_BKE.flatten(0, 1), self.hidden_LBKH.flatten(1, 2))
        hidden_LBKH = flat.view(self.hidden_LBKH.shape)
        queries = decoder.attention.queries(hidden_LBKH[-1], self.keys_BSH)
        weights_BKS = decoder.attention.log_weights(
            queries, self.keys_BSH, self.coverage_BKS, encoded.padding_BS
        ).exp()
        logits_BKO, gate_BK = decoder.emit(encoded, inputs_BKE, hidden_LBKH[-1], weights_BKS)
        generated_BKO = logits_BKO.log_softmax(dim=-1)

        # Only the body's words get any of the copy distribution, so only their slots are mixed.
        gate_BK1, generable = gate_BK[..., None], generated_BKO.shape[-1]
        mixed_BKX = weights_BKS.new_empty(*gate_BK.shape, self.words_BX.shape[-1])
        torch.add(generated_BKO, F.logsigmoid(gate_BK1), out=mixed_BKX[..., :generable])
        mixed_BKX[..., generable:].fill_(-torch.inf)
        first_BKS, slots_BKS = (
            x[:, None].expand_as(weights_BKS) for x in (self.first_BS, self.slots_BS)
        )
        totals_BKS = torch.full_like(weights_BKS, _FLOOR).scatter_add_(-1, first_BKS, weights_BKS)
        copied_BKS = totals_BKS.log_().gather(-1, first_BKS) + F.logsigmoid(-gate_BK1)
        mixed_BKX.scatter_(-1, slots_BKS, copied_BKS.logaddexp(mixed_BKX.gather(-1, slots_BKS)))
        coverage_BKS = self.coverage_BKS + weights_BKS
        after = replace(
            self, hidden_LBKH=hidden_LBKH, coverage_BKS=coverage_BKS, hints_BTE=hints_BTE
        )
        return mixed_BKX, after

    def follow(self, parents_BK: Tensor) -> "DecoderState":
        """Give each new beam the state of the beam that it grew from."""
        rows_B1 = torch.arange(len(parents_BK), device=parents_BK.device)[:, None]
        return replace(
            self,
            hidden_LBKH=self.hidden_LBKH[:, rows_B1, parents_BK],
            coverage_BKS=self.coverage_BKS[rows_B1, parents_BK],
        )

    def keep(self, rows: Tensor) -> "DecoderState":
        """Only these postings."""
        return DecoderState(
            self.decoder,
            Encoded(**{name: tensor[rows] for name, tensor in vars(self.encoded).items()}),
            self.keys_BSH[rows],
            self.first_BS[rows],
            self.slots_BS[rows],
            self.words_BX[rows],
            self.hidden_LBKH[:, rows],
            self.coverage_BKS[rows],
            None if self.hints_BTE is None else self.hints_BTE[rows],
        )
