"""What every network must satisfy, with each kind of encoder and decoder."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from jobmtl.model.batch import NO_LABEL
from jobmtl.model.decoder import ANY_LENGTH, PointerGeneratorState
from jobmtl.text.vocabulary import START, UNKNOWN
from tests.support import batch_of, english, learner_for, shard

SMALL_VOCABULARY = {"text.vocabulary_size": 10}


@pytest.fixture(params=["default", "paper", "bert", "t5"])
def preset(request):
    if request.param in ("default", "paper"):
        return request.param
    return request.getfixturevalue(request.param)


def gradients(network):
    # No head reads BERT's pooler, so it gets no gradient.
    parameters = network.named_parameters()
    return {name: p.grad for name, p in parameters if p.requires_grad and "pooler" not in name}


def test_every_parameter_gets_a_gradient(preset):
    learner, prepared = learner_for(english(12), preset=preset)
    learner.step(shard(prepared, range(12)), 0)
    assert [name for name, grad in gradients(learner.network).items() if not grad.any()] == []


def test_weights_of_another_shape_or_with_one_missing_are_refused():
    network = learner_for(english(12))[0].network
    (name, weight), *others = network.weights().items()
    for weights in (dict(others), {name: weight[1:], **dict(others)}):
        with pytest.raises(ValueError, match="don't fit"):
            network.load_weights(weights)


def test_a_batch_has_the_losses_of_its_rows_one_by_one(preset):
    learner, prepared = learner_for(english(12), SMALL_VOCABULARY, preset)
    together = learner.network.eval()(batch_of(prepared, *range(12)))
    for row in range(12):
        alone = learner.network(batch_of(prepared, row))
        torch.testing.assert_close(
            alone, {task: loss[row, None] for task, loss in together.items()}
        )


def test_a_row_with_no_phrase_gives_that_decoder_no_gradient(preset):
    postings = english(12)
    postings[0] = replace(postings[0], phrase=None)
    learner, prepared = learner_for(postings, preset=preset)
    learner.step(shard(prepared, [0]), 0)
    moved = {name for name, grad in gradients(learner.network).items() if grad.any()}
    assert not [name for name in moved if name.startswith("heads.phrase")]
    assert {"heads.headline.output.weight", "heads.category.relevance.weight"} <= moved


def test_the_copy_distribution_sums_to_one_and_is_what_training_scores(preset):
    settings = SMALL_VOCABULARY | {"model.coverage_weight": 0}
    learner, prepared = learner_for(english(12), settings, preset)
    for step in range(3):
        learner.step(shard(prepared, range(12)), step)
    batch, decoder = batch_of(prepared, 0, 1), learner.network.eval().heads["headline"]
    encoded, targets = learner.network.encoder(batch), batch.targets["headline"]
    assert (targets >= len(prepared.lexicon.vocabulary)).any()

    state = PointerGeneratorState.start(decoder.for_search(None), encoded)
    slots, total = torch.full((2, 1), START), 0
    no_labels = torch.full((2,), NO_LABEL)
    state = state.with_hints(no_labels, torch.full((2,), ANY_LENGTH), targets.shape[1])
    for words in targets.T:
        with torch.no_grad():
            log_probabilities, state = state.step(slots)
        torch.testing.assert_close(log_probabilities.exp().sum(dim=-1), torch.ones(2, 1))
        slots = (state.words_BX == words[:, None]).int().argmax(dim=1, keepdim=True)
        total -= log_probabilities[:, 0].gather(1, slots)[:, 0]
    torch.testing.assert_close(total, decoder(encoded, targets, no_labels), rtol=1e-3, atol=0)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_coverage_loss_is_the_repeated_attention(preset):
    # With one word to attend to, every step after the first repeats all of its attention.
    postings = [replace(p, body="nurse", headline="a b c") for p in english(12)]
    losses = []
    for weight in (0, 0.5):
        learner, prepared = learner_for(postings, {"model.coverage_weight": weight}, preset)
        losses.append(learner.network(batch_of(prepared, 0))["headline"].item())
    assert losses[1] - losses[0] == pytest.approx(0.5 * 3, abs=1e-4)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("gate", [-1e4, 0, 1e4])
def test_loss_and_gradients_stay_finite_at_the_edges(preset, precision, gate):
    postings = english(12)
    postings[0] = replace(postings[0], headline="Nowhere Else")
    postings[1] = replace(postings[1], body="</s> <s> nurse </s>", headline="</s> nurse")
    postings[2] = replace(postings[2], body="x", headline=None, phrase=None)
    postings[3] = replace(postings[3], headline="long " * 300, categories=())
    settings = SMALL_VOCABULARY | {"train.precision": precision, "model.dropout": 0.3}
    learner, prepared = learner_for(postings, settings, preset)
    assert UNKNOWN in batch_of(prepared, 0).targets["headline"]
    with torch.no_grad():
        learner.network.heads["headline"].gate.bias.fill_(gate)
    for step, rows in enumerate([np.arange(12), np.array([2])]):
        losses = learner.step(shard(prepared, rows), step)
        assert losses.isfinite().all() and losses.max() < 1e5
        assert all(grad.isfinite().all() for grad in gradients(learner.network).values())


def test_bf16_gradients_point_the_same_way_as_fp32(preset):
    flat = []
    for precision in ("fp32", "bf16"):
        learner, prepared = learner_for(english(12), {"train.precision": precision}, preset)
        learner.step(shard(prepared, range(12)), 0)
        flat.append(torch.cat([grad.flatten() for grad in gradients(learner.network).values()]))
    assert not torch.equal(*flat)
    assert torch.cosine_similarity(*flat, dim=0) > 0.999


def test_only_tasks_with_targets_get_a_head(preset):
    postings = [replace(posting, headline=None, phrase=None) for posting in english(12)]
    assert list(learner_for(postings, preset=preset)[0].network.heads) == ["category"]


def test_a_shortlist_generates_only_its_words_and_still_copies_the_rest(preset):
    learner, prepared = learner_for(english(12), preset=preset)
    decoder = learner.network.heads["headline"]
    encoded = learner.network.encoder(batch_of(prepared, 0))

    @torch.no_grad()
    def first_word(search_decoder):
        state = PointerGeneratorState.start(search_decoder, encoded)
        probabilities = state.step(torch.tensor([[START]]))[0].exp()[0, 0]
        return torch.zeros(200).index_add(0, state.words_BX[0], probabilities)

    whole, short = first_word(decoder.for_search(None)), first_word(decoder.for_search(4))
    assert short.sum().item() == pytest.approx(1)
    allowed = {*decoder.output_words_O[:8].tolist(), *encoded.words_BS[0].tolist()}
    assert set(short.nonzero()[:, 0].tolist()) == allowed < set(whole.nonzero()[:, 0].tolist())
