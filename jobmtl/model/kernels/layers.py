"""Linear, dropout and log-softmax layers that are quicker on a CPU than torch's own."""

from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# torch sends fp32 products to MKL, which runs at under half speed on AMD's processors. oneDNN is as
# fast on AMD's as on Intel's, so `linear` uses it for large ones.
# Below this many multiplications, oneDNN's call overhead outweighs its speed.
_MIN_PRODUCT = 2**19
# Dropout's random numbers have 16 bits.
_LEVELS = 2**16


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
        inputs.is_cpu
        and inputs.dtype == torch.float32
        and inputs.numel() * len(weight) >= _MIN_PRODUCT
        and not torch.is_autocast_enabled("cpu")
        and _has_onednn_product()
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


@cache
def _has_onednn_product() -> bool:
    """The operator is private, so a later torch may change or drop it."""
    if not (torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()):
        return False
    inputs, weight, bias = torch.arange(6.0).view(2, 3), torch.ones(3, 4).T, torch.arange(4.0)
    try:
        return torch.equal(_product(inputs, weight, bias), F.linear(inputs, weight, bias))
    except (AttributeError, RuntimeError, TypeError):
        return False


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


class Dropout(nn.Dropout):
    """torch draws a random number for each element; here one 64-bit draw serves four."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0 or input.device.type != "cpu":
            return super().forward(input)
        draws = torch.empty((input.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[: input.numel()].view(input.shape)
        dropped = round(self.p * _LEVELS)
        kept = (levels >= dropped - _LEVELS // 2).view(torch.uint8).to(input.dtype)
        return input * kept.mul_(_LEVELS / (_LEVELS - dropped))


def log_softmax_at(logits_BTO: Tensor, index_BT: Tensor) -> Tensor:
    """Scatters no gradient over the vocabulary. Computed in fp32 or wider, even for bf16 logits."""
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
