"""Inference-only layers, with their weights packed for beam search.

A decoding step has few rows, so its time goes to reading weights. They are held in fp16 and summed
in fp32, and a row's result doesn't depend on the rest of its batch.
"""

import numpy as np
import torch
from torch import Tensor, nn

from jobmtl.model.kernels.product import panels_of, product
from jobmtl.model.kernels.scan import gru_step
from jobmtl.model.kernels.simd import HAS_FP16, Array, array, over_rows


class PackedLinear(nn.Module):
    weight = None
    """T5's layers read this attribute, to cast their input to its dtype."""

    def __init__(self, weight_OI: Tensor, bias_O: Tensor | None) -> None:
        super().__init__()
        panels = panels_of(weight_OI.T).half()
        self.panels = array(panels if HAS_FP16 else panels.float())
        self.bias_O = array(torch.zeros(len(weight_OI)) if bias_O is None else bias_O.clone())

    def forward(self, inputs: Tensor) -> Tensor:
        outputs_RO = self.times(array(inputs.contiguous()).reshape(-1, inputs.shape[-1]))
        return torch.from_numpy(outputs_RO.reshape(*inputs.shape[:-1], -1))

    def times(self, inputs_RI: Array) -> Array:
        outputs_RO = np.empty((len(inputs_RI), len(self.bias_O)), np.float32)
        over_rows(product, len(inputs_RI), inputs_RI, self.panels, self.bias_O, outputs_RO)
        return outputs_RO


class PackedGRU(nn.Module):
    """A one-layer `nn.GRU` that takes one step, as `nn.GRUCell` does."""

    def __init__(self, gru: nn.GRU) -> None:
        super().__init__()
        weight_in, weight, bias_in, bias = gru.all_weights[0]
        self.of_inputs, self.of_state = PackedLinear(weight_in, bias_in), PackedLinear(weight, bias)

    def forward(self, inputs_RI: Tensor, state_RH: Tensor) -> Tensor:
        inputs_RG, recurrent = self.of_inputs.times(array(inputs_RI.contiguous())), self.of_state
        return torch.from_numpy(
            gru_step(inputs_RG, array(state_RH), recurrent.panels, recurrent.bias_O)
        )
