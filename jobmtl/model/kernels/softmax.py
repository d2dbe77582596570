"""The log-softmax at one index of each row, with no gradient scattered over the vocabulary."""

from typing import Any

import torch
from torch import Tensor


def log_softmax_at(logits_BTO: Tensor, index_BT: Tensor) -> Tensor:
    """Computed in fp32 or wider, even for bf16 logits."""
    chosen_BT: Tensor = _LogSoftmaxAt.apply(logits_BTO, index_BT[..., None])  # type: ignore[no-untyped-call]
    return chosen_BT


class _LogSoftmaxAt(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, logits_BTO: Tensor, index_BT1: Tensor) -> Tensor:
        ctx.dtype = logits_BTO.dtype
        logits_BTO = logits_BTO.to(torch.promote_types(ctx.dtype, torch.float32))
        probabilities_BTO = logits_BTO.softmax(dim=-1)
        ctx.save_for_backward(probabilities_BTO, index_BT1)
        # The chosen word's probability may have underflowed; the largest one can't have.
        log_total_BT = logits_BTO.amax(dim=-1) - probabilities_BTO.amax(dim=-1).log()
        return logits_BTO.gather(-1, index_BT1).squeeze(-1) - log_total_BT

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, None]:
        probabilities_BTO, index_BT1 = ctx.saved_tensors
        grad_BT1 = grad_outputs[0][..., None]
        # In place: autograd would raise if anything needed the probabilities again.
        grad_BTO = probabilities_BTO.mul_(-grad_BT1).scatter_add_(-1, index_BT1, grad_BT1)
        return grad_BTO.to(ctx.dtype), None
