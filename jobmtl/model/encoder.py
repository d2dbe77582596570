"""The shared embeddings and encoder (eq. 1), a BiGRU or a transformer. Shapes: see `batch.py`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.batch import CUE_LEVELS, NO_LABEL, Batch, Subwords
from jobmtl.model.kernels.layers import Dropout
from jobmtl.model.recurrent import BidirectionalGRU
from jobmtl.model.runtime import to_compute_type
from jobmtl.text.vocabulary import PAD, UNKNOWN

if TYPE_CHECKING:
    from jobmtl.config.tree import ModelConfig
    from jobmtl.model.pretrained import Transformer

# The embeddings' initial standard deviation. Word vectors are rescaled to it.
EMBEDDING_STD = 0.3


class WordEmbedding(nn.Embedding):
    def __init__(self, words: int, size: int, dropout: float) -> None:
        super().__init__(words, size)
        self.dropout = dropout

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=EMBEDDING_STD)

    def forward(self, input: Tensor) -> Tensor:
        """Out-of-vocabulary ids, and words hit by word dropout, are embedded as `UNKNOWN`."""
        unknown = input >= self.num_embeddings
        if self.training and self.dropout:
            unknown |= torch.rand(input.shape, device=input.device) < self.dropout
        return super().forward(input.masked_fill(unknown, UNKNOWN))

    @torch.no_grad()
    def init_from(self, vectors_VE: Tensor) -> None:
        """Initialise from word vectors. A word whose vector is all zeros stays random."""
        has_vector_V = vectors_VE.any(dim=1)
        # fastText's vectors share a large mean, which dominates them on a small corpus.
        centred = vectors_VE[has_vector_V] - vectors_VE[has_vector_V].mean(dim=0)
        if centred.any():
            self.weight[has_vector_V] = centred * (EMBEDDING_STD / centred.std())


@dataclass(frozen=True)
class EncoderOutput:
    """The encoder's output: per word (S) for the decoders, per token (P) for the other heads."""

    states_BSH: Tensor
    summary_BH: Tensor
    words_BS: Tensor
    padding_BS: Tensor
    tokens_BPD: Tensor
    """A pretrained model's subword states, or else `states_BSH`."""
    padding_BP: Tensor
    subwords: Subwords | None = None


class Cues(nn.Module):
    """Embeds a word's cue as the sum of the embeddings of its features (see `CUE_LEVELS`)."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.parts = nn.Parameter(torch.randn(sum(CUE_LEVELS), size) * EMBEDDING_STD / 3)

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

    def forward(self, batch: Batch, context_BSD: Tensor | None = None) -> EncoderOutput:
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
        return EncoderOutput(
            states_BSH, summary_BH, batch.words_BS, padding_BS, states_BSH, padding_BS
        )


class PretrainedEncoder(nn.Module):
    """A transformer over subwords. For decoders, its states are pooled by word into the BiGRU."""

    def __init__(self, transformer: Transformer, words: Encoder | None) -> None:
        super().__init__()
        self.transformer = transformer
        self.words = words

    def forward(self, batch: Batch) -> EncoderOutput:
        subwords = batch.subwords
        assert subwords is not None
        ids_BP, padding_BP = subwords.ids_BP, subwords.ids_BP == NO_LABEL
        tokens_BPD = self.transformer(ids_BP, padding_BP)
        if self.words is None:
            # With no decoder nothing reads the words' states, so they aren't pooled.
            return EncoderOutput(
                tokens_BPD, tokens_BPD[:, 0], ids_BP, padding_BP, tokens_BPD, padding_BP
            )
        sums_BSD = subwords.alignment_BSP() @ tokens_BPD
        context_BSD = F.layer_norm(sums_BSD.float(), sums_BSD.shape[-1:]) * EMBEDDING_STD
        encoded: EncoderOutput = self.words(batch, context_BSD)
        return replace(encoded, tokens_BPD=tokens_BPD, padding_BP=padding_BP, subwords=subwords)
