"""A decoder's attention over the body, with coverage (eq. 4). Shapes: see `batch.py`."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn

from jobmtl.model.kernels import is_compiled_for
from jobmtl.model.kernels.layers import Linear

# Stands for log 0. Unlike -inf it gives zero gradients, not NaN, where every choice is impossible.
IMPOSSIBLE = -1e30


class Attention(nn.Module, ABC):
    @abstractmethod
    def keys(self, states_BSH: Tensor) -> Tensor:
        """Project the encoder's states, once for all decoding steps."""

    @abstractmethod
    def queries(self, hidden_BQH: Tensor, keys_BSH: Tensor) -> Tensor:
        """The part of the score that needs no coverage, so all steps can be computed at once."""

    @abstractmethod
    def scores(self, queries: Tensor, keys_BSH: Tensor, coverage_BQS: Tensor) -> Tensor: ...

    def masked_scores(
        self, queries: Tensor, keys_BSH: Tensor, coverage_BQS: Tensor, padding_BS: Tensor
    ) -> Tensor:
        """Scores with padding masked out. Their softmax is the attention distribution (eq. 5)."""
        scores_BQS = self.scores(queries, keys_BSH, coverage_BQS).float()
        return scores_BQS.masked_fill(padding_BS[:, None], IMPOSSIBLE)


class AdditiveAttention(Attention):
    """Eq. 4, with the coverage term of See et al."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.key = Linear(size, size, bias=False)
        self.query = Linear(size, size)
        self.coverage = nn.Parameter(torch.zeros(size))
        self.score = nn.Parameter(torch.empty(size).uniform_(-(size**-0.5), size**-0.5))

    def keys(self, states_BSH: Tensor) -> Tensor:
        keys_BSH: Tensor = self.key(states_BSH)
        return keys_BSH.float()

    def queries(self, hidden_BQH: Tensor, keys_BSH: Tensor) -> Tensor:
        queries_BQH: Tensor = self.query(hidden_BQH)
        return queries_BQH.float()

    def scores(self, queries: Tensor, keys_BSH: Tensor, coverage_BQS: Tensor) -> Tensor:
        if is_compiled_for(keys_BSH):
            from jobmtl.model.kernels.additive import additive_scores

            return additive_scores(keys_BSH, queries, coverage_BQS, self.coverage, self.score)
        joined_BQSH = keys_BSH[:, None] + queries[:, :, None]
        terms_BQSH = joined_BQSH.addcmul(coverage_BQS[..., None], self.coverage).tanh()
        # Not a matrix product, which autocast would round to bf16.
        return (terms_BQSH * self.score).sum(dim=-1)


class DotAttention(Attention):
    """A bilinear score with a learnt coverage penalty. It needs no Q × S × H tensor."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = Linear(size, size)
        self.coverage = nn.Parameter(torch.tensor(-1.0))

    def keys(self, states_BSH: Tensor) -> Tensor:
        return states_BSH

    def queries(self, hidden_BQH: Tensor, keys_BSH: Tensor) -> Tensor:
        scores_BQS: Tensor = self.query(hidden_BQH) @ keys_BSH.mT
        return scores_BQS.float().mul(keys_BSH.shape[-1] ** -0.25)

    def scores(self, queries: Tensor, keys_BSH: Tensor, coverage_BQS: Tensor) -> Tensor:
        return queries + self.coverage * coverage_BQS


ATTENTIONS: dict[str, Callable[[int], Attention]] = {
    "additive": AdditiveAttention,
    "dot": DotAttention,
}
