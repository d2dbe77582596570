"""Additive attention's scores, without ever holding their B × Q × S × H terms.

The backward pass computes each term again. Shapes: see `batch.py`.
"""

from typing import Any

import torch
from torch import Tensor

from jobmtl.model.kernels.simd import (
    LANES,
    Array,
    add_to,
    array,
    kernel,
    load,
    over_rows,
    tanh,
    total,
    zeros,
)


def additive_scores(
    keys_BSH: Tensor, queries_BQH: Tensor, coverage_BQS: Tensor, wc_H: Tensor, v_H: Tensor
) -> Tensor:
    """Σ_h v · tanh(key + query + coverage · w_c)."""
    inputs = [x.contiguous() for x in (keys_BSH, queries_BQH, coverage_BQS, wc_H, v_H)]
    if not torch.is_grad_enabled():
        return _scores(*inputs)
    scores_BQS: Tensor = _Scores.apply(*inputs)  # type: ignore[no-untyped-call]
    return scores_BQS


def _scores(keys: Tensor, queries: Tensor, coverage_BQS: Tensor, wc: Tensor, v: Tensor) -> Tensor:
    scores_BQS = torch.empty_like(coverage_BQS)
    over_rows(_forward, len(keys), *map(array, (keys, queries, coverage_BQS, wc, v, scores_BQS)))
    return scores_BQS


class _Scores(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*inputs)
        return _scores(*inputs)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, ...]:
        inputs, grad_BQS = ctx.saved_tensors, grad_outputs[0].contiguous()
        grads = [torch.zeros_like(x) for x in inputs[:3]]
        # A part for each posting, so that threads never write to the same place.
        grad_wc_BH, grad_v_BH = torch.zeros(2, len(grad_BQS), len(inputs[-1]))
        tensors = *inputs, grad_BQS, *grads, grad_wc_BH, grad_v_BH
        over_rows(_backward, len(grad_BQS), *map(array, tensors))
        return *grads, grad_wc_BH.sum(dim=0), grad_v_BH.sum(dim=0)


@kernel
def _forward(
    start: int,
    stop: int,
    keys_BSH: Array,
    queries_BQH: Array,
    coverage_BQS: Array,
    wc_H: Array,
    v_H: Array,
    scores_BQS: Array,
) -> None:
    for b in range(start, stop):
        for s in range(keys_BSH.shape[1]):
            for q in range(queries_BQH.shape[1]):
                coverage, score = coverage_BQS[b, q, s], zeros()
                for h in range(0, len(v_H), LANES):
                    joined = load(keys_BSH, (b, s, h)) + load(queries_BQH, (b, q, h))
                    score += load(v_H, (h,)) * tanh(joined + coverage * load(wc_H, (h,)))
                scores_BQS[b, q, s] = total(score)


@kernel
def _backward(
    start: int,
    stop: int,
    keys_BSH: Array,
    queries_BQH: Array,
    coverage_BQS: Array,
    wc_H: Array,
    v_H: Array,
    grad_BQS: Array,
    grad_keys_BSH: Array,
    grad_queries_BQH: Array,
    grad_coverage_BQS: Array,
    grad_wc_BH: Array,
    grad_v_BH: Array,
) -> None:
    for b in range(start, stop):
        for s in range(keys_BSH.shape[1]):
            for q in range(queries_BQH.shape[1]):
                grad, coverage, grad_coverage = grad_BQS[b, q, s], coverage_BQS[b, q, s], zeros()
                # Padding has no gradient, in the body or in the target.
                if grad == 0:
                    continue
                for h in range(0, len(v_H), LANES):
                    wc = load(wc_H, (h,))
                    joined = load(keys_BSH, (b, s, h)) + load(queries_BQH, (b, q, h))
                    term = tanh(joined + coverage * wc)
                    grad_joined = grad * load(v_H, (h,)) * (1 - term * term)
                    grad_coverage += grad_joined * wc
                    add_to(grad_keys_BSH, (b, s, h), grad_joined)
                    add_to(grad_queries_BQH, (b, q, h), grad_joined)
                    add_to(grad_wc_BH, (b, h), grad_joined * coverage)
                    add_to(grad_v_BH, (b, h), grad * term)
                grad_coverage_BQS[b, q, s] = total(grad_coverage)
