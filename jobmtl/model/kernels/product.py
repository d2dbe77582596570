"""A matrix product for few rows, such as a GRU's step or a beam's, over weights packed in advance.

A row's sums are taken in one order, in fp32, so they don't depend on the rest of its batch.
Shapes: R rows, I inputs, O outputs, P panels of L (`LANES`) outputs.
"""

import torch.nn.functional as F
from torch import Tensor

from jobmtl.model.kernels.simd import LANES, Array, kernel, load, store, zeros


def panels_of(weight_IO: Tensor) -> Tensor:
    """Lays the weights out in the order in which `product` reads them."""
    padded_IO = F.pad(weight_IO.detach(), (0, -weight_IO.shape[1] % LANES))
    return padded_IO.reshape(len(padded_IO), -1, LANES).transpose(0, 1).contiguous()


@kernel
def product(
    start: int, stop: int, inputs_RI: Array, panels_PIL: Array, bias_O: Array, outputs_RO: Array
) -> None:
    """`outputs = inputs @ weight + bias`, for rows `start` to `stop`."""
    tiled = stop - (stop - start) % 4
    for panel in range(len(panels_PIL)):
        column = panel * LANES
        bias = load(bias_O, (column,))
        # Four rows share each load of weights, and their sums stay in registers.
        for row in range(start, tiled, 4):
            first = second = third = fourth = zeros()
            for i in range(panels_PIL.shape[1]):
                weights = load(panels_PIL, (panel, i, 0))
                first += inputs_RI[row, i] * weights
                second += inputs_RI[row + 1, i] * weights
                third += inputs_RI[row + 2, i] * weights
                fourth += inputs_RI[row + 3, i] * weights
            store(outputs_RO, (row, column), first + bias)
            store(outputs_RO, (row + 1, column), second + bias)
            store(outputs_RO, (row + 2, column), third + bias)
            store(outputs_RO, (row + 3, column), fourth + bias)
        for row in range(tiled, stop):
            sums = zeros()
            for i in range(panels_PIL.shape[1]):
                sums += inputs_RI[row, i] * load(panels_PIL, (panel, i, 0))
            store(outputs_RO, (row, column), sums + bias)
