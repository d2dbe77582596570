"""The word embedding and the encoder that all tasks share (eq. 1). Shapes: see `batch.py`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.batch import CUE_LEVELS, NO_LABEL, Batch, Subwords
from jobmtl.model.kernels.dropout import Dropout
from jobmtl.model.recurrent import BidirectionalGRU
from jobmtl.model.runtime import to_compute_type
from jobmtl.text.vocabulary import PAD, UNKNOWN

# The spread of each dimension at the start, whatever scale the vectors came in.
SPREAD = 0.3

if TYPE_CHECKING:
    from jobmtl.config.tree import ModelConfig
    from jobmtl.model.pretrained import Transformer


class WordEmbedding(nn.Embedding):
    def __init__(self, words: int, size: int, dropout: float) -> None:
        super().__init__(words, size)
        self.dropout = dropout

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=SPREAD)

    def forward(self, input: Tensor) -> Tensor:
        """Ids past the vocabulary name a posting's own words, and read as unknown."""
        unknown = input >= self.num_embeddings
        if self.training and self.dropout:
            unknown |= torch.rand(input.shape, device=input.device) < self.dropout
        return super().forward(input.masked_fill(unknown, UNKNOWN))

    @torch.no_grad()
    def start_from(self, vectors_VE: Tensor) -> None:
        """Words whose vector is all zeros keep their random start."""
        found_V = vectors_VE.any(dim=1)
        # fastText's vectors share a large common part, which on little text is nearly all.
        centred = vectors_VE[found_V] - vectors_VE[found_V].mean(dim=0)
        if centred.any():
            self.weight[found_V] = centred * (SPREAD / centred.std())


@dataclass(frozen=True)
class Encoded:
    """All that a head may know of the postings."""

    states_BSH: Tensor
    summary_BH: Tensor
    words_BS: Tensor
    padding_BS: Tensor
    tokens_BPD: Tensor
    """For the heads that need no words: a pretrained model's own states, or else `states_BSH`."""
    gaps_BP: Tensor
    """Their padding."""
    subwords: Subwords | None = None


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
    def __init__(
        self, config: ModelConfig, embedding: WordEmbedding, context_size: int = 0
    ) -> None:
        super().__init__()
        self.embedding = embedding
        self.cues = Cues(embedding.embedding_dim) if config.word_cues else None
        sizes = [embedding.embedding_dim + context_size]
        sizes += [config.hidden_size] * (config.encoder_layers - 1)
        self.layers = nn.ModuleList(BidirectionalGRU(size, config.hidden_size) for size in sizes)
        self.dropout = Dropout(config.dropout)

    def forward(self, batch: Batch, context_BSD: Tensor | None = None) -> Encoded:
        padding_BS = batch.words_BS == PAD
        lengths_B = (~padding_BS).sum(dim=1)
        states = self.embedding(batch.words_BS.T)
        if self.cues is not None:
            states = states + self.cues(batch.cues_BS.T)
        if context_BSD is not None:
            states = torch.cat([states, context_BSD.transpose(0, 1)], dim=-1)
        for layer in self.layers:
            states, summary_BH = layer(self.dropout(to_compute_type(states)), lengths_B)
        states_BSH = states.transpose(0, 1).contiguous()
        return Encoded(states_BSH, summary_BH, batch.words_BS, padding_BS, states_BSH, padding_BS)


class PretrainedEncoder(nn.Module):
    """A transformer over subwords. For decoders, the GRU encoder then reads it word by word."""

    def __init__(self, transformer: Transformer, words: Encoder | None) -> None:
        super().__init__()
        self.transformer = transformer
        self.words = words

    def forward(self, batch: Batch) -> Encoded:
        assert batch.subwords is not None
        gaps_BP = batch.subwords.ids_BP == NO_LABEL
        tokens_BPD = self.transformer(batch.subwords.ids_BP, gaps_BP)
        if self.words is None:
            # With no decoder nothing reads the words' states, so they aren't pooled.
            return Encoded(
                tokens_BPD, tokens_BPD[:, 0], batch.subwords.ids_BP, gaps_BP, tokens_BPD, gaps_BP
            )
        sums_BSD = batch.subwords.members_BSP() @ tokens_BPD
        encoded: Encoded = self.words(
            batch, F.layer_norm(sums_BSD.float(), sums_BSD.shape[-1:]) * SPREAD
        )
        return replace(encoded, tokens_BPD=tokens_BPD, gaps_BP=gaps_BP, subwords=batch.subwords)
