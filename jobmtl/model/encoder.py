"""The encoder that all tasks share (eq. 1). Shape suffixes are explained in `batch.py`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.batch import CUE_LEVELS, Batch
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


class Cues(nn.Module):
    """A cue's embedding is the sum of one for each of its parts."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.parts = nn.Parameter(torch.randn(sum(CUE_LEVELS), size) * SPREAD / 3)

    def forward(self, cues: Tensor) -> Tensor:
        table, *others = self.parts.split_with_sizes(CUE_LEVELS)
        for part in others:
            table = (table[:, None] + part).flatten(0, 1)
        return F.embedding(cues, table)


class Encoder(nn.Module):
    def __init__(self, config: ModelConfig, embedding: WordEmbedding) -> None:
        super().__init__()
        self.embedding = embedding
        self.cues = Cues(embedding.embedding_dim) if config.word_cues else None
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
