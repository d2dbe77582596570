"""Each fast path against the plain torch computation that it replaces: values and gradients."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from jobmtl.model import kernels
from jobmtl.model.attention import AdditiveAttention
from jobmtl.model.kernels import layers
from jobmtl.model.kernels.layers import Dropout, Linear, linear, log_softmax_at
from jobmtl.model.kernels.packed import PackedGRU, PackedLinear
from jobmtl.model.recurrent import BidirectionalGRU, run_gru

both_paths = pytest.mark.parametrize("is_compiled", [True, False], ids=["cpu", "gpu"])


def leaf(*shape):
    return torch.randn(shape, requires_grad=True)


def with_gradients(outputs, inputs):
    generator = torch.Generator().manual_seed(0)
    loss = sum((out * torch.randn(out.shape, generator=generator)).sum() for out in outputs)
    return [*outputs, *torch.autograd.grad(loss, inputs)]


def assert_same(fast, plain, tolerance=1e-5):
    torch.testing.assert_close(fast, plain, rtol=tolerance, atol=tolerance)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@both_paths
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4))
def test_both_gru_paths_equal_a_packed_bidirectional_gru(is_compiled, lengths):
    torch.manual_seed(0)
    fast, plain = BidirectionalGRU(5, 6), nn.GRU(5, 3, bidirectional=True)
    for plain_weight, fast_weight in zip(plain.parameters(), fast.parameters(), strict=True):
        plain_weight.data.copy_(fast_weight)
    inputs, lengths = leaf(9, len(lengths), 5), torch.tensor(lengths)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "HAS_NUMBA", is_compiled)
        states, last = fast(inputs, lengths)
    real = (torch.arange(9)[:, None] < lengths)[..., None]
    packed, ends = plain(pack_padded_sequence(inputs, lengths, enforce_sorted=False))
    expected = [pad_packed_sequence(packed, total_length=9)[0], torch.cat([*ends], dim=-1)]
    assert_same(
        with_gradients([states * real, last], [inputs, *fast.parameters()]),
        with_gradients(expected, [inputs, *plain.parameters()]),
    )


@pytest.fixture
def three_threads():
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(1)


# Sizes below, at and past whole vectors, and rows that leave a part of a tile or of a thread.
@pytest.mark.parametrize(("length", "rows", "size"), [(1, 1, 6), (7, 14, 70), (30, 5, 128)])
@pytest.mark.usefixtures("three_threads")
def test_the_scan_and_the_step_equal_nn_gru_from_a_given_state(length, rows, size):
    layer, inputs, initial = nn.GRU(size, size), leaf(length, rows, size), leaf(rows, size)
    leaves = [inputs, initial, *layer.parameters()]
    expected = with_gradients([layer(inputs, initial[None])[0]], leaves)
    assert_same(with_gradients([run_gru(layer, inputs, initial)], leaves), expected, 1e-4)
    with torch.no_grad():
        assert_same(PackedGRU(layer)(inputs[0], initial), expected[0][0], 1e-3)
        assert_same(run_gru(layer, inputs, initial), expected[0])


def test_the_scan_in_bf16_stays_near_fp32():
    layer, inputs, initial = nn.GRU(70, 70), leaf(40, 5, 70), leaf(5, 70)
    leaves = [inputs, initial, *layer.parameters()]
    with torch.autocast("cpu", torch.bfloat16):
        states = run_gru(layer, inputs, initial)
    expected = with_gradients([layer(inputs, initial[None])[0]], leaves)
    for fast, plain in zip(with_gradients([states.float()], leaves), expected, strict=True):
        assert (fast - plain).norm() < 0.02 * plain.norm()


def test_the_scan_saturates_as_torch_does_and_keeps_a_nan():
    layer, initial = nn.GRU(3, 3), torch.zeros(200, 3)
    inputs = (torch.linspace(-100, 100, 600) ** 3 / 1000).view(1, 200, 3)
    with torch.no_grad():
        assert_same(run_gru(layer, inputs, initial), layer(inputs, initial[None])[0])
        assert run_gru(layer, inputs * torch.nan, initial).isnan().all()


@pytest.mark.usefixtures("three_threads")
def test_a_packed_linear_matches_the_layer_whatever_else_is_in_the_batch():
    layer, inputs = Linear(64, 90), torch.randn(13, 3, 64)
    nn.init.normal_(layer.bias)
    packed = PackedLinear(layer.weight.T, layer.bias)
    assert_same(packed(inputs), layer(inputs).detach(), 1e-3)
    assert torch.equal(packed(inputs[:1, :1]), packed(inputs)[:1, :1])


@pytest.mark.parametrize("changed", [lambda *_: torch.zeros(2, 4), lambda: None])
def test_a_private_operator_that_torch_has_changed_is_not_used(monkeypatch, changed):
    monkeypatch.setattr(layers, "_product", changed)
    monkeypatch.setattr(layers, "_has_onednn_product", layers._has_onednn_product.__wrapped__)
    inputs, weight = torch.randn(300, 64), torch.randn(96, 64)
    assert torch.equal(linear(inputs, weight, None), F.linear(inputs, weight))


@pytest.mark.parametrize("has_bias", [True, False])
@pytest.mark.parametrize("transposed", [True, False])
def test_a_large_linear_equals_torchs(has_bias, transposed):
    inputs, weight = leaf(7, 40, 64), leaf(64, 96) if transposed else leaf(96, 64)
    bias = leaf(96) if has_bias else None
    leaves = [inputs, weight, bias] if has_bias else [inputs, weight]
    fast, plain = (
        run(inputs.transpose(0, 1), weight.T if transposed else weight, bias)
        for run in (linear, F.linear)
    )
    assert_same(with_gradients([fast], leaves), with_gradients([plain], leaves), 1e-3)


@both_paths
@pytest.mark.parametrize("size", [6, 70])
@pytest.mark.parametrize("queries", [1, 2])
def test_additive_attention_equals_equation_4(monkeypatch, is_compiled, size, queries):
    monkeypatch.setattr(kernels, "HAS_NUMBA", is_compiled)
    attention = AdditiveAttention(size)
    nn.init.normal_(attention.coverage)
    states, hidden, coverage = leaf(5, 7, size), leaf(5, queries, size), leaf(5, queries, 7)
    padding = torch.arange(7) >= torch.tensor([7, 1, 4, 7, 2])[:, None]
    leaves = [states, hidden, coverage, *attention.parameters()]

    keys = attention.keys(states)
    fast = attention.masked_scores(attention.queries(hidden, keys), keys, coverage, padding)
    fast = fast.softmax(dim=-1)
    sums = attention.key(states)[:, None] + attention.query(hidden)[:, :, None]
    scores = (sums + coverage[..., None] * attention.coverage).tanh() @ attention.score
    plain = scores.masked_fill(padding[:, None], -torch.inf).softmax(dim=-1)
    assert_same(with_gradients([fast], leaves), with_gradients([plain], leaves))


@pytest.mark.parametrize("scale", [1, 1000])
def test_log_softmax_at_an_index_equals_torchs(scale):
    logits, index = leaf(3, 4, 50), torch.randint(50, (3, 4))
    plain = (scale * logits).log_softmax(dim=-1).gather(-1, index[..., None])[..., 0]
    assert_same(
        with_gradients([log_softmax_at(scale * logits, index)], [logits]),
        with_gradients([plain], [logits]),
    )


@pytest.mark.parametrize("p", [0.1, 0.5])
def test_dropout_drops_its_share_at_every_position_and_keeps_the_mean(p):
    dropped = Dropout(p)(torch.ones(50_000, 4))
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([p] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert Dropout(p).eval()(torch.ones(3)).tolist() == [1, 1, 1]
