"""A GRU's recurrence as one autograd node, for CPUs.

`nn.GRU` records a dozen small operations for each word, and its backward pass computes a weight
gradient for each. Here only what depends on the previous state stays inside the two loops, and
both directions share one matrix product.

Shapes: T time, D directions, B batch, H hidden size, G = 3H gates (reset, update, new).
"""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import torch
from torch import Tensor

from jobmtl.model.kernels.linear import linear

_aten = torch.ops.aten
_MINUS_ONE = torch.tensor(-1.0)
_FEW = 2048


def gru_scan(
    inputs_TBG: Sequence[Tensor],
    first_DBH: Tensor,
    weights_GH: list[Tensor],
    new_biases_H: list[Tensor],
) -> Sequence[Tensor]:
    """Each direction's state after each step.

    The inputs are already projected, and include every bias but the one that the reset gate scales.
    """
    dtype = inputs_TBG[0].dtype
    recurrent = (
        x.to(dtype) for x in (first_DBH, torch.stack(weights_GH), torch.stack(new_biases_H))
    )
    states_TBH: Sequence[Tensor] = _Scan.apply(*recurrent, *inputs_TBG)  # type: ignore[no-untyped-call]
    return states_TBH


def tanh_(values: Tensor) -> Tensor:
    """In place. In fp32 on AMD's processors, torch's tanh takes ten times as long as 2σ(2x) − 1."""
    if values.numel() < _FEW or values.dtype != torch.float32 or not values.is_cpu:
        return values.tanh_()
    return torch.add(_MINUS_ONE, values.add_(values).sigmoid_(), alpha=2, out=values)


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, first_DBH: Tensor, weight_DGH: Tensor, bias_DH: Tensor, *inputs_TBG: Tensor
    ) -> tuple[Tensor, ...]:
        length, size = len(inputs_TBG[0]), first_DBH.shape[-1]
        states = first_DBH.new_empty(length + 1, *first_DBH.shape)
        states[0] = first_DBH
        # A view costs as much as a small sum, so with no backward pass the steps share theirs.
        is_kept = any(ctx.needs_input_grad)
        # These start as what is known before the loop, which completes them.
        new = torch.empty_like(states[1:]) if is_kept else states[1:]
        sums = new.new_empty(*new.shape[:-1], 3 * size)
        gates, recurrent_new = sums.split(2 * size, dim=-1)
        for direction, inputs in enumerate(inputs_TBG):
            gates[:, direction], new[:, direction] = inputs.split(2 * size, dim=-1)
        recurrent_new.copy_(bias_DH[:, None])

        knowns, news = sums.unbind(), new.unbind()
        outs = states[1:].unbind() if is_kept else news
        work = sums if is_kept else torch.empty_like(sums[:1])
        views = (knowns if is_kept else work, work[..., : 2 * size], *work.split(size, dim=-1))
        weight_DHG, state = weight_DGH.mT.contiguous(), states[0]
        steps = zip(knowns, news, outs, *map(cycle, views), strict=False)
        for known, n, out, summed, both, r, z, for_new in steps:
            torch.baddbmm(known, state, weight_DHG, out=summed)
            both.sigmoid_()
            state = torch.lerp(tanh_(n.addcmul_(r, for_new)), state, z, out=out)

        ctx.save_for_backward(sums, new, states, weight_DGH)
        return states[1:].unbind(1)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, ...]:
        sums, new, states, weight_DGH = ctx.saved_tensors
        reset, update, recurrent_new = sums.chunk(3, dim=-1)
        previous = states[:-1]

        # How each state responds to its three recurrent sums, for all steps at once.
        grad_TDBG = torch.empty_like(sums)
        slopes_TDB3H = grad_TDBG.unflatten(-1, (3, -1))
        by_reset, by_update, by_recurrent_new = slopes_TDB3H.unbind(-2)
        by_new = 1 - update
        _aten.tanh_backward(by_new, new, grad_input=by_new)
        torch.mul(by_new, reset, out=by_recurrent_new)
        torch.mul(by_new, recurrent_new, out=by_reset)
        _aten.sigmoid_backward(by_reset, reset, grad_input=by_reset)
        torch.sub(previous, new, out=by_update)
        _aten.sigmoid_backward(by_update, update, grad_input=by_update)

        grad_states = torch.empty_like(states)
        grad_states[0] = 0
        for direction, grad_output in enumerate(grad_outputs):
            grad_states[1:, direction] = grad_output
        grads = grad_states.unbind()
        steps = (
            slopes_TDB3H,
            grad_TDBG,
            update,
            grad_states[1:, :, :, None],
            grads[1:],
            grads[:-1],
        )
        for slopes, grad_sums, z, spread, grad, earlier in reversed(list(zip(*steps, strict=True))):
            slopes.mul_(spread)
            earlier.addcmul_(grad, z).baddbmm_(grad_sums, weight_DGH)

        grad_bias = by_recurrent_new.sum(dim=0).sum(dim=1)
        grad_inputs, grad_weights = [], []
        for direction in range(len(weight_DGH)):
            grad_TBG = grad_TDBG[:, direction].contiguous()
            before = previous[:, direction].flatten(0, 1)
            grad_weights.append(linear(before.T, grad_TBG.flatten(0, 1).T, None).T)
            # The input's gradient differs only in the new gate, which it enters without the reset.
            grad_new = grad_TBG.chunk(3, dim=-1)[2]
            torch.mul(by_new[:, direction], grad_states[1:, direction], out=grad_new)
            grad_inputs.append(grad_TBG)
        return grads[0], torch.stack(grad_weights), grad_bias, *grad_inputs
