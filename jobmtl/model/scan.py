"""A GRU's recurrence as one autograd node, for CPUs.

`nn.GRU` records a dozen small operations for each word, and its backward pass computes a weight
gradient for each. Here only what depends on the previous state stays inside the two loops, and
both directions share one matrix product.

Shapes: T time, D directions, B batch, H hidden size, G = 3H gates (reset, update, new).
"""

from typing import Any

import torch
from torch import Tensor


def gru_scan(
    inputs_TDBG: Tensor,
    first_DBH: Tensor,
    weight_DGH: Tensor,
    bias_DG: Tensor,
    padding_TDB: Tensor | None = None,
) -> Tensor:
    """The state after each step, given projected inputs. A padded step leaves the state alone."""
    recurrent = (tensor.to(inputs_TDBG.dtype) for tensor in (first_DBH, weight_DGH, bias_DG))
    states_TDBH: Tensor = _Scan.apply(inputs_TDBG, *recurrent, padding_TDB)  # type: ignore[no-untyped-call]
    return states_TDBH


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        inputs_TDBG: Tensor,
        first_DBH: Tensor,
        weight_DGH: Tensor,
        bias_DG: Tensor,
        padding_TDB: Tensor | None,
    ) -> Tensor:
        size = first_DBH.shape[-1]
        # Copies of the inputs, which the loop turns into the gates' values in place.
        gates, new = (
            part.clone(memory_format=torch.contiguous_format)
            for part in inputs_TDBG.split(2 * size, dim=-1)
        )
        reset, update = gates.split(size, dim=-1)
        if padding_TDB is not None:
            update[padding_TDB] = torch.inf
        recurrent = inputs_TDBG.new_empty(inputs_TDBG.shape)
        recurrent_gates, recurrent_new = recurrent.split(2 * size, dim=-1)
        states = first_DBH.new_empty(len(inputs_TDBG) + 1, *first_DBH.shape)
        states[0] = first_DBH

        weight_DHG, bias_D1G, state = weight_DGH.mT, bias_DG[:, None], states[0]
        steps = (recurrent, recurrent_gates, recurrent_new, gates, reset, update, new, states[1:])
        for product, for_gates, for_new, both, r, z, n, out in zip(*steps, strict=True):
            torch.baddbmm(bias_D1G, state, weight_DHG, out=product)
            both.add_(for_gates).sigmoid_()
            n.addcmul_(r, for_new).tanh_()
            state = torch.lerp(n, state, z, out=out)

        ctx.save_for_backward(reset, update, new, recurrent_new, states, weight_DGH)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        reset, update, new, recurrent_new, states, weight_DGH = ctx.saved_tensors
        previous = states[:-1]
        # How each state responds to what goes into its gates, for all steps at once.
        by_new = (1 - update) * (1 - new * new)
        by_recurrent_new = by_new * reset
        by_reset = by_recurrent_new * recurrent_new * (1 - reset)
        by_update = (previous - new) * update * (1 - update)
        slopes_TDB3H = torch.stack([by_reset, by_update, by_recurrent_new], dim=-2)
        grad_TDBG = slopes_TDB3H.flatten(-2)

        grad_states = torch.cat([torch.zeros_like(states[:1]), grad_outputs[0]])
        steps = (slopes_TDB3H, grad_TDBG, update, grad_states[1:], grad_states[1:, :, :, None])
        for slopes, grad_gates, z, grad, spread, earlier in reversed(
            list(zip(*steps, grad_states[:-1], strict=True))
        ):
            slopes.mul_(spread)
            earlier.addcmul_(grad, z).baddbmm_(grad_gates, weight_DGH)

        grad_weight = torch.stack(
            [
                gates.flatten(0, 1).T @ before.flatten(0, 1)
                for gates, before in zip(grad_TDBG.unbind(1), previous.unbind(1), strict=True)
            ]
        )
        grad_bias = grad_TDBG.sum(dim=(0, 2))
        # The input's gradient differs only in the new gate, which it enters without the reset.
        torch.mul(by_new, grad_states[1:], out=slopes_TDB3H[..., 2, :])
        return grad_TDBG, grad_states[0], grad_weight, grad_bias, None
