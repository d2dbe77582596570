"""A decoder one word at a time, for beam search. Shape suffixes are explained in `batch.py`.

Each posting has X slots: the words that the decoder can generate, then one for each position in
the body. A body word's probability goes to its generated slot, or else to its first position.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from jobmtl.model.decoder import NOT_GENERATED, Decoder
from jobmtl.model.encoder import Encoded

_FLOOR = 1e-30


@dataclass(frozen=True)
class DecoderState:
    decoder: Decoder
    encoded: Encoded
    """Held once for a posting, not once for each of its beams."""
    keys_BSH: Tensor
    slots_BS: Tensor
    words_BX: Tensor
    hidden_LBKH: Tensor
    coverage_BKS: Tensor

    @classmethod
    def start(cls, decoder: Decoder, encoded: Encoded) -> "DecoderState":
        """One beam for each posting."""
        words_BS = encoded.words_BS
        rows, length = words_BS.shape
        positions_BS = torch.arange(length, device=words_BS.device).expand(rows, -1)
        first_BV = words_BS.new_empty(rows, decoder.embedding.num_embeddings + length)
        first_BV.scatter_reduce_(1, words_BS, positions_BS, "amin", include_self=False)
        own_slots_BS = len(decoder.output_words_O) + first_BV.gather(1, words_BS)
        index_BS = decoder.output_index(words_BS)
        return cls(
            decoder,
            encoded,
            keys_BSH=decoder.attention.keys(encoded.states_BSH),
            slots_BS=torch.where(index_BS == NOT_GENERATED, own_slots_BS, index_BS),
            words_BX=torch.cat([decoder.output_words_O.expand(rows, -1), words_BS], dim=1),
            hidden_LBKH=torch.stack(decoder.first_hidden(encoded))[:, :, None],
            coverage_BKS=encoded.states_BSH.new_zeros(rows, 1, length),
        )

    def step(self, previous_BK: Tensor) -> tuple[Tensor, "DecoderState"]:
        """The log-probability of each slot as the next word (eq. 9), and the state after it."""
        decoder, encoded = self.decoder, self.encoded
        inputs_BKE = decoder.inputs(self.words_BX.gather(1, previous_BK))
        layers = decoder.recur(
            inputs_BKE.flatten(0, 1)[None], self.hidden_LBKH.flatten(1, 2).unbind()
        )
        hidden_LBKH = torch.cat(layers).view(self.hidden_LBKH.shape)
        queries = decoder.attention.queries(hidden_LBKH[-1], self.keys_BSH)
        weights_BKS = decoder.attention.log_weights(
            queries, self.keys_BSH, self.coverage_BKS, encoded.padding_BS
        ).exp()
        generated_BKO, gate_BK = decoder.emit(encoded, inputs_BKE, hidden_LBKH[-1], weights_BKS)

        gate_BK1 = gate_BK[..., None]
        # A floor, so that however sure the network is, an output can always go on and end.
        generated_BKO = (gate_BK1.sigmoid() * generated_BKO.exp()).clamp_(min=_FLOOR)
        mixed_BKX = torch.cat([generated_BKO, torch.zeros_like(weights_BKS)], dim=-1)
        slots_BKS = self.slots_BS[:, None].expand_as(weights_BKS)
        mixed_BKX.scatter_add_(-1, slots_BKS, (-gate_BK1).sigmoid() * weights_BKS)
        after = replace(self, hidden_LBKH=hidden_LBKH, coverage_BKS=self.coverage_BKS + weights_BKS)
        return mixed_BKX.log_(), after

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
            self.slots_BS[rows],
            self.words_BX[rows],
            self.hidden_LBKH[:, rows],
            self.coverage_BKS[rows],
        )
