"""Inference-only layers, with their weights packed for beam search.

A decoding step has few rows, so its time goes to reading weights. On an x86 CPU, FBGEMM holds them
in fp16 and sums in fp32, so a row's result still doesn't depend on the rest of its batch.
"""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jobmtl.model.kernels.layers import Linear
from jobmtl.model.kernels.scan import tanh_


class PackedLinear(nn.Module):
    weight = None
    """T5's layers read this attribute, to cast their input to its dtype."""

    def __init__(self, weight_OI: Tensor, bias_O: Tensor | None) -> None:
        super().__init__()
        self._linear = _packed_linear(weight_OI, bias_O)

    @classmethod
    def of(cls, layer: Linear | nn.Linear, outputs: int | None = None) -> "PackedLinear":
        """Pack `layer`, keeping only its first `outputs` units if that is given."""
        weight_OI = layer.weight.T if isinstance(layer, Linear) else layer.weight
        return cls(weight_OI[:outputs], None if layer.bias is None else layer.bias[:outputs])

    def forward(self, inputs: Tensor) -> Tensor:
        return self._linear(inputs)


class PackedGRU(nn.Module):
    """A one-layer `nn.GRU` that takes one step."""

    def __init__(self, gru: nn.GRU) -> None:
        super().__init__()
        weight_in, weight, bias_in, bias = gru.all_weights[0]
        self._project_inputs = _packed_linear(weight_in, bias_in)
        self._project_state = _packed_linear(weight, bias)
        self._size = gru.hidden_size

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        sizes = [2 * self._size, self._size]
        gates, new = self._project_inputs(inputs).split_with_sizes(sizes, dim=-1)
        recurrent_gates, recurrent_new = self._project_state(state).split_with_sizes(sizes, dim=-1)
        reset, update = (gates + recurrent_gates).sigmoid_().chunk(2, dim=-1)
        return torch.lerp(tanh_(new.addcmul(reset, recurrent_new)), state, update)


def _packed_linear(weight_OI: Tensor, bias_O: Tensor | None) -> Callable[[Tensor], Tensor]:
    weight_OI = weight_OI.detach().clone(memory_format=torch.contiguous_format)
    bias_O = None if bias_O is None else bias_O.detach().clone()
    if not (weight_OI.is_cpu and torch.backends.quantized.engine in ("x86", "fbgemm")):
        return partial(F.linear, weight=weight_OI, bias=bias_O)
    packed = torch.ops.quantized.linear_prepack_fp16(weight_OI, bias_O)
    return partial(torch.ops.quantized.linear_dynamic_fp16.default, W_prepack=packed)
