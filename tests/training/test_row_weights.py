from dataclasses import replace

import numpy as np
import pytest
import torch

from jobmtl.config import with_settings
from jobmtl.data.splits import Splits
from jobmtl.runs.folder import RunFolder, rows_digest
from jobmtl.schema import TASKS
from jobmtl.storage import StoragePath
from jobmtl.training.batching import shard_of
from jobmtl.training.cache import prepare_cached
from jobmtl.training.loop import TrainingLoop, train_alone
from jobmtl.training.step import ProcessGroup
from tests.support import CPU, corpus_of, english, marked, prepare, tiny

WEIGHT = "train.model_labelled_weight"
PLAIN = {"model.hints": False, "train.clip_norm": None}
MIXED = english(4) + marked(english(12, seed=1), "headline")


def gradients(prepared, weight, rows, group=None):
    """Of one worker's shard, without the other workers' parts."""
    loop = TrainingLoop(prepared, with_settings(prepared.config, {WEIGHT: weight}), ProcessGroup())
    loop.learner.step(shard_of(loop.examples, np.array(rows), group or ProcessGroup()), 1)
    heads = loop.learner.network.heads
    return {
        "headline": heads["headline"].output.bias.grad,
        "phrase": heads["phrase"].output.bias.grad,
    }


@pytest.fixture(scope="module")
def prepared():
    return prepare(MIXED, MIXED[:2], tiny(PLAIN))


@pytest.mark.parametrize("weight", [0, 0.25, 3])
def test_the_weight_scales_a_marked_answers_gradient_even_in_a_batch_of_one_kind(prepared, weight):
    # Every headline has the same length, and a quarter of them are people's.
    mean = 0.25 + 0.75 * weight
    for rows, factor in (([0, 1], 1 / mean), ([4, 5], weight / mean)):
        plain, weighed = gradients(prepared, 1, rows), gradients(prepared, weight, rows)
        assert plain["headline"].abs().max() > 0.01
        torch.testing.assert_close(weighed["headline"], plain["headline"] * factor)
        assert torch.equal(weighed["phrase"], plain["phrase"])


def test_two_shards_sum_to_the_weighted_mean_over_target_words():
    rows = [replace(p, headline=p.headline + " now" * (n % 5)) for n, p in enumerate(MIXED)]
    prepared, numbers = prepare(rows, rows[:2], tiny(PLAIN | {WEIGHT: 0.25})), np.arange(16)
    network = prepared.new_network(prepared.config)
    losses = network(prepared.examples.batch(numbers))["headline"].detach().numpy()
    weights = np.where(numbers < 4, 1, 0.25)
    expected = weights @ losses / (weights @ prepared.examples.targets["headline"].lengths(numbers))

    total = 0
    for rank in (0, 1):
        loop = TrainingLoop(prepared, prepared.config, ProcessGroup())
        shard = shard_of(loop.examples, numbers[::-1], ProcessGroup(rank, 2))
        total += loop.learner.step(shard, 1)[list(shard.scales).index("headline")].item()
    assert total == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("rows", [[5, 0, 6, 7, 1], [5]])
def test_two_shards_gradients_sum_to_the_joined_batchs(prepared, rows):
    parts = [gradients(prepared, 0.25, rows, ProcessGroup(rank, 2))["headline"] for rank in (0, 1)]
    torch.testing.assert_close(sum(parts), gradients(prepared, 0.25, rows)["headline"])


@pytest.mark.parametrize(("tasks", "weight"), [((), 0.25), (TASKS, 0)])
def test_the_weight_changes_nothing_where_the_answers_are_of_one_kind(tasks, weight):
    def weights(rows, settings):
        prepared = prepare(rows, english(3, seed=1), tiny(settings))
        return train_alone(prepared, prepared.config, lambda event: None, CPU).weights

    ours = weights(marked(english(20), *tasks), {WEIGHT: weight})
    torch.testing.assert_close(ours, weights(english(20), {}), rtol=0, atol=0)


def test_cached_data_takes_the_marks_of_the_rows_at_hand(tmp_path, monkeypatch):
    monkeypatch.setenv("JOBMTL_CACHE", str(tmp_path))
    prepare_cached(corpus_of(marked(MIXED), MIXED[:2], tiny()))
    prepared, was_cached = prepare_cached(corpus_of(MIXED, MIXED[:2], tiny({WEIGHT: 0.5})))
    assert was_cached and prepared.model_labelled["headline"].tolist() == list(range(4, 16))


def test_a_resumed_run_has_its_marks_and_hooks_and_notices_other_ones(tmp_path):
    rows = [replace(posting, hooks=("seeks",)) for posting in MIXED]
    folds, folder = [Splits(rows, english(2, seed=2), [])], RunFolder(StoragePath.at(tmp_path))
    folder.save_rows(folds)
    assert folder.read_rows() == folds
    for other in (marked(rows), MIXED):
        assert rows_digest([replace(folds[0], train=other)]) != rows_digest(folds)
