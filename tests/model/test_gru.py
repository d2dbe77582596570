"""Each fast path against the plain torch computation that it replaces."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.model.dropout import Dropout
from jobmtl.model.gru import BidirectionalGRU, ForwardGRU


def with_gradients(outputs, inputs):
    generator = torch.Generator().manual_seed(0)
    loss = sum((out * torch.randn(out.shape, generator=generator)).sum() for out in outputs)
    return [*outputs, *torch.autograd.grad(loss, inputs)]


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_the_scan_equals_packed_nn_gru_on_padded_batches(lengths):
    torch.manual_seed(0)
    layer, lengths = BidirectionalGRU(5, 6).double(), torch.tensor(lengths)
    inputs = torch.randn(9, len(lengths), 5, dtype=torch.double, requires_grad=True)
    real = (torch.arange(9)[:, None] < lengths)[..., None]

    def run(path):
        states, last = path(inputs, lengths)
        return with_gradients([states * real, last], [inputs, *layer.parameters()])

    torch.testing.assert_close(run(layer.scanned), run(layer.packed))


@pytest.mark.parametrize("length", [1, 7])
def test_the_scan_equals_nn_gru_from_a_given_state(length):
    torch.manual_seed(0)
    layer = ForwardGRU(5, 6).double()
    inputs = torch.randn(length, 3, 5, dtype=torch.double, requires_grad=True)
    first = torch.randn(3, 6, dtype=torch.double, requires_grad=True)
    leaves = [inputs, first, *layer.parameters()]
    torch.testing.assert_close(
        with_gradients([layer(inputs, first)], leaves),
        with_gradients([layer.gru(inputs, first[None])[0]], leaves),
    )


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_dropout_drops_its_share_at_every_position_and_keeps_the_mean(p):
    torch.manual_seed(0)
    dropped = Dropout(p)(torch.ones(50_000, 4))
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([p] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert Dropout(p).eval()(torch.ones(3)).tolist() == [1, 1, 1]
