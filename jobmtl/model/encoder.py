"""The encoder that all tasks share (eq. 1). Shape suffixes are explained in `batch.py`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from torch import Tensor, nn

from jobmtl.model.batch import CUE_COUNT, Batch
from jobmtl.model.dropout import Dropout
from jobmtl.model.embedding import SPREAD, WordEmbedding
from jobmtl.model.gru import BidirectionalGRU
from jobmtl.model.precision import to_compute_type
from jobmtl.text.vocabulary import PAD

if TYPE_CHECKING:
    from jobmtl.config.tree import ModelConfig


@dataclass(frozen=True)
class Encoded:
    """All that a head may know of the postings."""

    states_BSH: Tensor
    summary_BH: Tensor
    words_BS: Tensor
    padding_BS: Tensor


class Encoder(nn.Module):
    def __init__(self, config: ModelConfig, embedding: WordEmbedding) -> None:
        super().__init__()
        self.embedding = embedding
        self.cues = nn.Embedding(CUE_COUNT, embedding.embedding_dim) if config.word_cues else None
        if self.cues is not None:
            nn.init.normal_(self.cues.weight, std=SPREAD / 2)
        sizes = [embedding.embedding_dim] + [config.hidden_size] * (config.encoder_layers - 1)
        self.layers = nn.ModuleList(BidirectionalGRU(size, config.hidden_size) for size in sizes)
        self.dropout = Dropout(config.dropout)

    def forward(self, batch: Batch) -> Encoded:
        padding_BS = batch.words_BS == PAD
        lengths_B = (~padding_BS).sum(dim=1)
        states = self.embedding(batch.words_BS.T)
        if self.cues is not None:
            states = states + self.cues(batch.cues_BS.T)
        for layer in self.layers:
            states, summary_BH = layer(self.dropout(to_compute_type(states)), lengths_B)
        states_BSH = states.transpose(0, 1).contiguous()
        return Encoded(states_BSH, summary_BH, batch.words_BS, padding_BS)
