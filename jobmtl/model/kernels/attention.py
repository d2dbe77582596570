"""The inner sum of additive attention, without ever holding its B × Q × S × H terms.

A few postings at a time go through one buffer that stays in the CPU's cache, and the backward pass
fills it again. It uses a sigmoid, which torch computes up to ten times as fast as tanh.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

_CPU_BUFFER = 2**18
_GPU_BUFFER = 2**27


def sigmoid_scores(
    keys_BSH: Tensor, queries_BQH: Tensor, coverage_BQS: Tensor, price_H: Tensor, weight_H: Tensor
) -> Tensor:
    """Σ_h weight · σ(key + query + coverage · price), in the arguments' own precision."""
    if not torch.is_grad_enabled():
        return _scores(keys_BSH, queries_BQH, coverage_BQS, price_H, weight_H)
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        scores_BQS: Tensor = _Scores.apply(keys_BSH, queries_BQH, coverage_BQS, price_H, weight_H)  # type: ignore[no-untyped-call]
    return scores_BQS


def _terms(
    keys_BSH: Tensor, queries_BQH: Tensor, coverage_BQS: Tensor, price_H: Tensor
) -> Iterator[tuple[slice, Tensor]]:
    """Some postings, and their sigmoids, which the next ones overwrite."""
    shape = (*coverage_BQS.shape[1:], len(price_H))
    room = _CPU_BUFFER if keys_BSH.is_cpu else _GPU_BUFFER
    count = min(max(room // torch.Size(shape).numel(), 1), len(keys_BSH))
    buffer = keys_BSH.new_empty(count, *shape)
    for start in range(0, len(keys_BSH), count):
        rows, terms = slice(start, start + count), buffer[: len(keys_BSH) - start]
        torch.add(keys_BSH[rows, None], queries_BQH[rows, :, None], out=terms)
        yield rows, terms.addcmul_(coverage_BQS[rows, :, :, None], price_H).sigmoid_()


def _scores(*inputs: Tensor) -> Tensor:
    *summands, weight_H = inputs
    return torch.cat([terms @ weight_H for _, terms in _terms(*summands)])


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        return _scores(*inputs)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, ...]:
        *summands, weight_H = ctx.saved_tensors
        _, _, coverage_BQS, price_H = summands
        grad_BQS = grad_outputs[0].contiguous()
        grad_keys, grad_queries, grad_coverage = (x.new_empty(x.shape) for x in summands[:3])
        grad_price, grad_weight = torch.zeros_like(price_H), torch.zeros_like(weight_H)
        for rows, terms in _terms(*summands):
            grad = grad_BQS[rows]
            grad_weight += grad.flatten() @ terms.flatten(0, 2)
            # Now each term's slope, times its score's gradient. The weight is applied last.
            torch.ops.aten.sigmoid_backward(grad[..., None], terms, grad_input=terms)
            factors = torch.stack([torch.ones_like(grad), coverage_BQS[rows]], dim=2)
            by_query, by_price = (factors @ terms).unbind(2)
            grad_queries[rows] = by_query
            grad_price += by_price.sum(dim=(0, 1))
            grad_coverage[rows] = terms @ (price_H * weight_H)
            summed = terms[:, 0] if terms.shape[1] == 1 else terms.sum(dim=1)
            torch.mul(summed, weight_H, out=grad_keys[rows])
        return grad_keys, grad_queries * weight_H, grad_coverage, grad_price * weight_H, grad_weight


def quickest_attention() -> AbstractContextManager[object]:
    return _PlainAttention() if torch.is_autocast_enabled("cpu") else nullcontext()


class _PlainAttention(TorchFunctionMode):
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        is_special = any(kwargs.get(name) for name in ("dropout_p", "is_causal", "enable_gqa"))
        if func is F.scaled_dot_product_attention and len(args) <= 4 and not is_special:
            return attend(*args, **kwargs)
        return func(*args, **kwargs)


def attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    scale: float | None = None,
    **unset: object,
) -> Tensor:
    """`F.scaled_dot_product_attention`."""
    scores = (query * (scale or query.shape[-1] ** -0.5)) @ key.mT
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0, -torch.inf)
        # Finite, so that a padded token that may see nothing gets no NaN.
        scores += attn_mask.to(scores.dtype).clamp(min=torch.finfo(scores.dtype).min / 2)
    return scores.softmax(dim=-1) @ value
