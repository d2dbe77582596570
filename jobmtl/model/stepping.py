"""A decoder one word at a time, for beam search. Shape suffixes are explained in `batch.py`.

Each posting has X slots: the words that the decoder can generate, then one for each position in
the body. A body word's probability goes to its generated slot, or else to its first position.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from jobmtl.model.decoder import NOT_GENERATED, Decoder, Memory
from jobmtl.model.encoder import Encoded

# Keeps the log of a word that gets no attention finite, and quick.
_FLOOR = 1e-30


class DecoderState(NamedTuple):
    decoder: Decoder
    memory: Memory
    first_B1S: Tensor
    """Where each body word first stands."""
    slots_B1S: Tensor
    words_BX: Tensor
    hints_BTE: Tensor | None = None
    """For the steps still to come."""

    @classmethod
    def start(cls, decoder: Decoder, encoded: Encoded) -> "DecoderState":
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
            decoder.remember(encoded),
            first_B1S=first_BS[:, None],
            slots_B1S=torch.where(index_BS == NOT_GENERATED, own_slots_BS, index_BS)[:, None],
            words_BX=torch.cat([decoder.output_words_O.expand(rows, -1), words_BS], dim=1),
        )

    def hinted(self, labels_B: Tensor, lengths_B: Tensor, steps: int) -> "DecoderState":
        if self.decoder.hints is None:
            return self
        return self._replace(hints_BTE=self.decoder.hints(labels_B, lengths_B, steps))

    def step(self, previous_BK: Tensor) -> tuple[Tensor, "DecoderState"]:
        """The log-probability of each slot as the next word, and the state after it."""
        hint_B1E = hints_BTE = None
        if self.hints_BTE is not None:
            hint_B1E, hints_BTE = self.hints_BTE[:, :1], self.hints_BTE[:, 1:]
        emission, memory = self.memory.step(self.words_BX.gather(1, previous_BK), hint_B1E)
        return self._mix(*emission), self._replace(memory=memory, hints_BTE=hints_BTE)

    def follow(self, parents_BK: Tensor) -> "DecoderState":
        """Give each new beam the state of the beam that it grew from."""
        return self._replace(memory=self.memory.follow(parents_BK))

    def keep(self, rows: Tensor) -> "DecoderState":
        """Only these postings."""
        return DecoderState(
            self.decoder,
            self.memory.keep(rows),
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
