"""Fast additive attention for the GRU decoder, and dot-product attention for transformers.

Additive attention never holds all its B × Q × S × H terms: a few postings at a time go through one
buffer that stays in the CPU's cache, and the backward pass recomputes them. It uses a sigmoid,
which torch computes up to ten times as fast as tanh.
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
    keys_BSH: Tensor, queries_BQH: Tensor, coverage_BQS: Tensor, wc_H: Tensor, v_H: Tensor
) -> Tensor:
    """Σ_h v · σ(key + query + coverage · w_c), in the arguments' dtype."""
    if not torch.is_grad_enabled():
        return _scores(keys_BSH, queries_BQH, coverage_BQS, wc_H, v_H)
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        scores_BQS: Tensor = _Scores.apply(keys_BSH, queries_BQH, coverage_BQS, wc_H, v_H)  # type: ignore[no-untyped-call]
    return scores_BQS


def _terms(
    keys_BSH: Tensor, queries_BQH: Tensor, coverage_BQS: Tensor, wc_H: Tensor
) -> Iterator[tuple[slice, Tensor]]:
    """Yield each chunk's rows and their sigmoid terms, in a buffer that the next chunk reuses."""
    shape = (*coverage_BQS.shape[1:], len(wc_H))
    capacity = _CPU_BUFFER if keys_BSH.is_cpu else _GPU_BUFFER
    chunk_size = min(max(capacity // torch.Size(shape).numel(), 1), len(keys_BSH))
    buffer = keys_BSH.new_empty(chunk_size, *shape)
    for start in range(0, len(keys_BSH), chunk_size):
        rows, terms = slice(start, start + chunk_size), buffer[: len(keys_BSH) - start]
        torch.add(keys_BSH[rows, None], queries_BQH[rows, :, None], out=terms)
        yield rows, terms.addcmul_(coverage_BQS[rows, :, :, None], wc_H).sigmoid_()


def _scores(keys: Tensor, queries: Tensor, coverage: Tensor, wc_H: Tensor, v_H: Tensor) -> Tensor:
    return torch.cat([terms @ v_H for _, terms in _terms(keys, queries, coverage, wc_H)])


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        return _scores(*inputs)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, ...]:
        keys_BSH, queries_BQH, coverage_BQS, wc_H, v_H = ctx.saved_tensors
        grad_BQS = grad_outputs[0].contiguous()
        grad_keys, grad_queries = (x.new_empty(x.shape) for x in (keys_BSH, queries_BQH))
        grad_coverage = coverage_BQS.new_empty(coverage_BQS.shape)
        grad_wc, grad_v = torch.zeros_like(wc_H), torch.zeros_like(v_H)
        for rows, terms in _terms(keys_BSH, queries_BQH, coverage_BQS, wc_H):
            grad = grad_BQS[rows]
            grad_v += grad.flatten() @ terms.flatten(0, 2)
            # Overwrite each term with σ' times its score's gradient. The factor v is applied last.
            torch.ops.aten.sigmoid_backward(grad[..., None], terms, grad_input=terms)
            factors = torch.stack([torch.ones_like(grad), coverage_BQS[rows]], dim=2)
            grad_queries[rows], grad_wc_BQH = (factors @ terms).unbind(2)
            grad_wc += grad_wc_BQH.sum(dim=(0, 1))
            grad_coverage[rows] = terms @ (wc_H * v_H)
            summed = terms[:, 0] if terms.shape[1] == 1 else terms.sum(dim=1)
            torch.mul(summed, v_H, out=grad_keys[rows])
        return grad_keys, grad_queries * v_H, grad_coverage, grad_wc * v_H, grad_v


def quickest_attention() -> AbstractContextManager[object]:
    """Route attention to `attend` in bf16 on a CPU, where torch's fused kernel is slower."""
    return _UnfusedAttention() if torch.is_autocast_enabled("cpu") else nullcontext()


class _UnfusedAttention(TorchFunctionMode):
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
    **unused: object,
) -> Tensor:
    """`F.scaled_dot_product_attention` as two plain matrix products."""
    scores = (query * (scale or query.shape[-1] ** -0.5)) @ key.mT
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0, -torch.inf)
        # Keep the mask finite, or a fully masked row would give NaN.
        scores += attn_mask.to(scores.dtype).clamp(min=torch.finfo(scores.dtype).min / 2)
    return scores.softmax(dim=-1) @ value
