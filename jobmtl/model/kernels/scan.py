"""A GRU's recurrence as one autograd node, with a compiled loop in each direction.

Only what depends on the previous state is inside the loops. The input's projection and the
weights' gradients are large products, which torch does. The state itself is always fp32.

Shapes: T time, B batch, N = T × B, H hidden size, G = 3H gates. As in `nn.GRU`'s equations,
r, z and n are the reset, update and new gates.
"""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from jobmtl.model.kernels.layers import linear
from jobmtl.model.kernels.product import panels_of, product
from jobmtl.model.kernels.simd import (
    LANES,
    Array,
    Vector,
    array,
    kernel,
    load,
    over_rows,
    sigmoid,
    store,
    tanh,
)


def gru_scan(
    inputs_TBG: Tensor, initial_BH: Tensor, weight_GH: Tensor, bias_G: Tensor, ends_B: Tensor | None
) -> Tensor:
    """The state at each step, from projected inputs. With `ends_B`, rows run back from there."""
    states_TBH: Tensor = _Scan.apply(inputs_TBG, initial_BH, weight_GH, bias_G, ends_B)  # type: ignore[no-untyped-call]
    return states_TBH


def gru_step(inputs_BG: Array, state_BH: Array, panels: Array, bias_G: Array) -> Array:
    """One step without gradients, over weights that `panels_of` has packed."""
    rows, size = state_BH.shape
    inputs_TB3H = inputs_BG.reshape(1, rows, 3, size)
    after_TBH = np.empty((1, rows, size), np.float32)
    steps = np.ones(rows, np.int64), False, inputs_TB3H, inputs_TB3H[:0], after_TBH
    over_rows(_forward, rows, *steps, panels, bias_G, state_BH.copy(), *_gate_buffer(rows, size))
    return after_TBH[0]


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        inputs_TBG: Tensor,
        initial_BH: Tensor,
        weight_GH: Tensor,
        bias_G: Tensor,
        ends_B: Tensor | None,
    ) -> Tensor:
        length, (rows, size) = len(inputs_TBG), initial_BH.shape
        is_reversed = ends_B is not None
        ctx.order = np.full(rows, length) if ends_B is None else array(ends_B), is_reversed
        inputs_TB3H = inputs_TBG.contiguous().view(length, rows, 3, size)
        sums_TB3H = torch.empty_like(inputs_TB3H if any(ctx.needs_input_grad) else inputs_TB3H[:0])
        states = inputs_TBG.new_empty(length + 1, rows, size)
        states[-1 if is_reversed else 0] = initial_BH
        before, after = (states[1:], states[:-1]) if is_reversed else (states[:-1], states[1:])

        state_BH = torch.empty(rows, size).copy_(initial_BH)
        tensors = inputs_TB3H, sums_TB3H, after, panels_of(weight_GH.T), bias_G, state_BH
        over_rows(_forward, rows, *ctx.order, *map(array, tensors), *_gate_buffer(rows, size))
        ctx.save_for_backward(inputs_TB3H, sums_TB3H, before, weight_GH)
        return after

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs_TB3H, sums_TB3H, before_TBH, weight_GH = ctx.saved_tensors
        _, rows, size = before_TBH.shape
        grad_inputs_TB3H = torch.empty_like(inputs_TB3H)
        direct_BH, recurrent_BH = torch.zeros(2, rows, size)
        steps = inputs_TB3H, sums_TB3H, before_TBH, grad_outputs[0].contiguous(), grad_inputs_TB3H
        tensors = *steps, panels_of(weight_GH), torch.zeros(size), direct_BH, recurrent_BH
        over_rows(_backward, rows, *ctx.order, *map(array, tensors), *_gate_buffer(rows, size))

        grad_sums_NG = sums_TB3H.view(-1, 3 * size)
        grad_weight_GH = linear(before_TBH.flatten(0, 1).T, grad_sums_NG.T, None).T
        grad_initial_BH, grad_bias_G = direct_BH + recurrent_BH, grad_sums_NG.sum(dim=0)
        return grad_inputs_TB3H.flatten(2), grad_initial_BH, grad_weight_GH, grad_bias_G, None


def _gate_buffer(rows: int, size: int) -> tuple[Array, Array]:
    """Two views of one buffer: for the product, and gate by gate."""
    buffer_BG = np.empty((rows, 3 * size), np.float32)
    return buffer_BG, buffer_BG.reshape(rows, 3, size)


@numba.njit(forceinline=True)
def _load_gates(gates: Array, row: tuple[int, ...], h: int) -> tuple[Vector, Vector, Vector]:
    return load(gates, (*row, 0, h)), load(gates, (*row, 1, h)), load(gates, (*row, 2, h))


@numba.njit(forceinline=True)
def _store_gates(gates: Array, row: tuple[int, ...], h: int, values: tuple[Vector, ...]) -> None:
    for gate in range(3):
        store(gates, (*row, gate, h), values[gate])


@numba.njit(forceinline=True)
def _activate(inputs: tuple[Vector, ...], sums: tuple[Vector, ...]) -> tuple[Vector, ...]:
    r, z = sigmoid(inputs[0] + sums[0]), sigmoid(inputs[1] + sums[1])
    return r, z, tanh(inputs[2] + r * sums[2])


@kernel
def _forward(
    start: int,
    stop: int,
    lengths_B: Array,
    is_reversed: bool,
    inputs_TB3H: Array,
    kept_sums_TB3H: Array,
    states_TBH: Array,
    panels: Array,
    bias_G: Array,
    state_BH: Array,
    sums_BG: Array,
    sums_B3H: Array,
) -> None:
    """`sums` are the state's projection. They are kept for `_backward`, if there is room."""
    steps, _, size = states_TBH.shape
    for step in range(steps):
        t = steps - 1 - step if is_reversed else step
        product(start, stop, state_BH, panels, bias_G, sums_BG)
        for b in range(start, stop):
            for h in range(0, size, LANES):
                sums, state = _load_gates(sums_B3H, (b,), h), load(state_BH, (b, h))
                if t < lengths_B[b]:
                    _, z, n = _activate(_load_gates(inputs_TB3H, (t, b), h), sums)
                    state = n + z * (state - n)
                store(state_BH, (b, h), state)
                store(states_TBH, (t, b, h), state)
                if len(kept_sums_TB3H):
                    _store_gates(kept_sums_TB3H, (t, b), h, sums)


@kernel
def _backward(
    start: int,
    stop: int,
    lengths_B: Array,
    is_reversed: bool,
    inputs_TB3H: Array,
    sums_TB3H: Array,
    before_TBH: Array,
    grad_states_TBH: Array,
    grad_inputs_TB3H: Array,
    panels: Array,
    no_bias_H: Array,
    direct_BH: Array,
    recurrent_BH: Array,
    grad_sums_BG: Array,
    grad_sums_B3H: Array,
) -> None:
    """Overwrites `sums` with their gradient.

    The next step's gradient reaches a state in two parts: `direct` through z, and `recurrent`
    through the weights.
    """
    steps, _, size = before_TBH.shape
    for step in range(steps):
        t = step if is_reversed else steps - 1 - step
        for b in range(start, stop):
            is_real = t < lengths_B[b]
            for h in range(0, size, LANES):
                grad = load(direct_BH, (b, h)) + load(recurrent_BH, (b, h))
                grad += load(grad_states_TBH, (t, b, h))
                sums = _load_gates(sums_TB3H, (t, b), h)
                r, z, n = _activate(_load_gates(inputs_TB3H, (t, b), h), sums)
                # Padding leaves the state as it is, just as z = 1 would.
                z = z if is_real else 0 * z + 1
                grad_n = grad * (1 - z) * (1 - n * n)
                grad_z = grad * (load(before_TBH, (t, b, h)) - n) * z * (1 - z)
                grad_r = grad_n * sums[2] * r * (1 - r)
                store(direct_BH, (b, h), grad * z)
                _store_gates(grad_inputs_TB3H, (t, b), h, (grad_r, grad_z, grad_n))
                _store_gates(grad_sums_B3H, (b,), h, (grad_r, grad_z, grad_n * r))
                _store_gates(sums_TB3H, (t, b), h, (grad_r, grad_z, grad_n * r))
        product(start, stop, grad_sums_BG, panels, no_bias_H, recurrent_BH)
