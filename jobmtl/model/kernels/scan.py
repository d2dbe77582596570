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

from jobmtl.model.kernels.layers import linear

_aten = torch.ops.aten
_MINUS_ONE = torch.tensor(-1.0)
_MIN_FAST_TANH_SIZE = 2048


def gru_scan(
    inputs_TBG: Sequence[Tensor],
    initial_DBH: Tensor,
    weights_GH: list[Tensor],
    new_biases_H: list[Tensor],
) -> Sequence[Tensor]:
    """Each direction's hidden state after each step.

    The inputs are already projected, and include every bias but the one that the reset gate scales.
    """
    dtype = inputs_TBG[0].dtype
    weight_DGH, bias_DH = torch.stack(weights_GH), torch.stack(new_biases_H)
    recurrent = initial_DBH.to(dtype), weight_DGH.to(dtype), bias_DH.to(dtype)
    states_TBH: Sequence[Tensor] = _Scan.apply(*recurrent, *inputs_TBG)  # type: ignore[no-untyped-call]
    return states_TBH


def tanh_(values: Tensor) -> Tensor:
    """In place. In fp32 on AMD's processors, torch's tanh takes ten times as long as 2σ(2x) − 1."""
    if values.numel() < _MIN_FAST_TANH_SIZE or values.dtype != torch.float32 or not values.is_cpu:
        return values.tanh_()
    return torch.add(_MINUS_ONE, values.add_(values).sigmoid_(), alpha=2, out=values)


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, initial_DBH: Tensor, weight_DGH: Tensor, bias_DH: Tensor, *inputs_TBG: Tensor
    ) -> tuple[Tensor, ...]:
        length, size = len(inputs_TBG[0]), initial_DBH.shape[-1]
        states = initial_DBH.new_empty(length + 1, *initial_DBH.shape)
        states[0] = initial_DBH
        needs_grad = any(ctx.needs_input_grad)
        # `new` and `sums` start as the inputs and biases. The loop adds the recurrent terms.
        new = torch.empty_like(states[1:]) if needs_grad else states[1:]
        sums = new.new_empty(*new.shape[:-1], 3 * size)
        gates, recurrent_new = sums.split(2 * size, dim=-1)
        for direction, inputs in enumerate(inputs_TBG):
            gates[:, direction], new[:, direction] = inputs.split(2 * size, dim=-1)
        recurrent_new.copy_(bias_DH[:, None])

        addends, new_steps = sums.unbind(), new.unbind()
        outs = states[1:].unbind() if needs_grad else new_steps
        # Making a view costs as much as a small sum, so without gradients all steps share a buffer.
        work = sums if needs_grad else torch.empty_like(sums[:1])
        views = (addends if needs_grad else work, work[..., : 2 * size], *work.split(size, dim=-1))
        weight_DHG, state = weight_DGH.mT.contiguous(), states[0]
        steps = zip(addends, new_steps, outs, *map(cycle, views), strict=False)
        # As in nn.GRU's equations, r, z and n are the reset, update and new gates.
        for addend, n, out, summed, r_and_z, r, z, recurrent_n in steps:
            torch.baddbmm(addend, state, weight_DHG, out=summed)
            r_and_z.sigmoid_()
            state = torch.lerp(tanh_(n.addcmul_(r, recurrent_n)), state, z, out=out)

        ctx.save_for_backward(sums, new, states, weight_DGH)
        return states[1:].unbind(1)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor, ...]:
        sums, new, states, weight_DGH = ctx.saved_tensors
        reset, update, recurrent_new = sums.chunk(3, dim=-1)
        previous = states[:-1]

        # For all steps at once, `d_x` is the state's derivative by the pre-activation of `x`.
        grad_TDBG = torch.empty_like(sums)
        slopes_TDB3H = grad_TDBG.unflatten(-1, (3, -1))
        d_reset, d_update, d_recurrent_new = slopes_TDB3H.unbind(-2)
        d_new = 1 - update
        _aten.tanh_backward(d_new, new, grad_input=d_new)
        torch.mul(d_new, reset, out=d_recurrent_new)
        torch.mul(d_new, recurrent_new, out=d_reset)
        _aten.sigmoid_backward(d_reset, reset, grad_input=d_reset)
        torch.sub(previous, new, out=d_update)
        _aten.sigmoid_backward(d_update, update, grad_input=d_update)

        grad_states = torch.empty_like(states)
        grad_states[0] = 0
        for direction, grad_output in enumerate(grad_outputs):
            grad_states[1:, direction] = grad_output
        grads = grad_states.unbind()
        grad_TDB1H = grad_states[1:, :, :, None]
        steps = zip(slopes_TDB3H, grad_TDBG, update, grad_TDB1H, grads[1:], grads[:-1], strict=True)
        for slopes, grad_sums, z, grad_DB1H, grad, grad_previous in reversed(list(steps)):
            slopes.mul_(grad_DB1H)  # fills `grad_sums`, a view of the same memory
            grad_previous.addcmul_(grad, z).baddbmm_(grad_sums, weight_DGH)

        grad_bias = d_recurrent_new.sum(dim=0).sum(dim=1)
        grad_inputs, grad_weights = [], []
        for direction in range(len(weight_DGH)):
            grad_TBG = grad_TDBG[:, direction].contiguous()
            previous_rows = previous[:, direction].flatten(0, 1)
            grad_weights.append(linear(previous_rows.T, grad_TBG.flatten(0, 1).T, None).T)
            # The input's gradient differs only in the new gate, which it enters without the reset.
            grad_new = grad_TBG.chunk(3, dim=-1)[2]
            torch.mul(d_new[:, direction], grad_states[1:, direction], out=grad_new)
            grad_inputs.append(grad_TBG)
        return grads[0], torch.stack(grad_weights), grad_bias, *grad_inputs
