"""A linear layer whose large fp32 products go through oneDNN on a CPU.

torch sends those to MKL, which runs at under half speed on AMD's processors. oneDNN, which torch
already uses for bf16, is as fast on AMD's as on Intel's.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Below this many multiplications, oneDNN's call overhead outweighs its speed.
_MIN_PRODUCT = 2**19
_HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()


class Linear(nn.Module):
    """Stores its weight as input × output, the layout in which its gradient is computed."""

    def __init__(self, input_size: int, output_size: int, bias: bool = True) -> None:
        super().__init__()
        bound = input_size**-0.5
        self.weight = nn.Parameter(torch.empty(input_size, output_size).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(output_size)) if bias else None

    def forward(self, inputs: Tensor) -> Tensor:
        return linear(inputs, self.weight.T, self.bias)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    if (
        _HAS_ONEDNN
        and inputs.is_cpu
        and inputs.dtype == torch.float32
        and inputs.numel() * len(weight) >= _MIN_PRODUCT
        and not torch.is_autocast_enabled("cpu")
    ):
        if not torch.is_grad_enabled():
            return _product(inputs, weight, bias)
        outputs: Tensor = _OneDnnLinear.apply(inputs, weight, bias)  # type: ignore[no-untyped-call]
        return outputs
    return F.linear(inputs, weight, bias)


def _product(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """The kernel that `torch.compile` emits for `inputs @ weight.T + bias`. It has no gradient."""
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise.default(
        inputs, weight, bias, "none", [], ""
    )
    return outputs


class _OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        inputs = inputs.contiguous()
        ctx.save_for_backward(inputs, weight)
        return _product(inputs, weight, bias)

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight = ctx.saved_tensors
        grad = grad_outputs[0].contiguous()
        grad_rows, input_rows = grad.flatten(0, -2), inputs.flatten(0, -2)
        # The kernel copies a transposed first operand, so the inputs, being smaller, go first.
        grad_weight = _product(input_rows.T, grad_rows.T).T
        grad_bias = grad_rows.sum(dim=0) if ctx.needs_input_grad[2] else None
        return _product(grad, weight.T), grad_weight, grad_bias
