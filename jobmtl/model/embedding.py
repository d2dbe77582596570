"""The word embedding that the encoder and the decoders share."""

import torch
from torch import Tensor, nn

from jobmtl.text.vocabulary import UNKNOWN

# The spread of each dimension at the start, whatever scale the vectors came in.
SPREAD = 0.3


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
