import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.config import load_config
from jobmtl.config.tree import ScheduleConfig, TaskSchedule
from jobmtl.errors import TrainingError
from jobmtl.model.inputs import Examples, Ragged
from jobmtl.training.batching import epoch_batches
from jobmtl.training.loop import TrainingLoop, train_alone
from jobmtl.training.schedule import learning_rates, loss_weight, planned_epochs
from tests.support import CPU, english, learner_for, prepare, shard, tiny


def train(postings, settings, valid=None, deadline=None):
    prepared = prepare(postings, valid or english(5, seed=1), tiny(settings))
    return train_alone(prepared, prepared.config, lambda event: None, CPU, deadline)


@given(st.floats(0, 9), st.floats(0, 9), st.floats(0.1, 9), st.floats(0.1, 2))
def test_the_schedule_is_equation_11(p, p_th, lambda_const, alpha):
    config = ScheduleConfig(alpha=alpha, phrase=TaskSchedule(p_th=p_th, lambda_const=lambda_const))
    expected = lambda_const / (1 + math.exp((p_th - p) / alpha))
    assert loss_weight(config, "phrase", p) == pytest.approx(expected)


def test_a_steep_or_constant_schedule():
    assert loss_weight(load_config("paper", ["schedule.alpha=1e-9"]).schedule, "phrase", 0) == 0
    assert loss_weight(load_config("paper", ["schedule.kind=constant"]).schedule, "phrase", 0) == 1


@pytest.mark.parametrize(
    ("rows", "settings", "epochs"),
    [
        (10, [], 20),
        (400, [], 14),
        (1600, [], 7),
        (500_000, [], 6),
        (1600, ["schedule.headline.p_th=3"], 10),
        (1600, ["schedule.headline.p_th=3", "schedule.kind=constant"], 7),
        (1600, ["schedule.headline.p_th=3", "train.epochs=2"], 2),
    ],
)
def test_a_runs_length_follows_its_rows(rows, settings, epochs):
    assert planned_epochs(load_config("default", settings), rows, workers=1) == epochs


def test_more_workers_take_fewer_steps_and_so_more_epochs():
    assert planned_epochs(load_config("default"), 1600, workers=4) == 14


def test_an_annealed_rate_warms_up_and_ends_at_zero():
    def rates(preset):
        config = load_config(preset, ["train.learning_rate=1"])
        return [learning_rates(config, None, progress, 10)[0] for progress in (0, 0.5, 1, 5.5, 10)]

    assert rates("default") == pytest.approx([0.1, 1, 1, 0.5, 0])
    assert rates("paper") == [1] * 5


def test_a_step_weighs_each_task_by_its_place_in_the_epoch():
    def gradient(settings):
        learner, prepared = learner_for(english(32), {"train.clip_norm": None} | settings)
        learner.step(shard(prepared, range(16)), number=3)  # p = 1.5, at two steps an epoch
        return learner.network.heads["phrase"].output.bias.grad

    scheduled = gradient({"schedule.phrase.p_th": 2, "schedule.phrase.lambda_const": 3})
    plain = gradient({"schedule.kind": "constant"})
    torch.testing.assert_close(scheduled, plain * 3 / (1 + math.exp(1)))


@given(st.integers(1, 400), st.integers(1, 40), st.integers(0, 9))
def test_an_epoch_has_every_row_once(count, size, epoch):
    words = Ragged.of([1] * (row % 7 + 1) for row in range(count))
    batches = epoch_batches(Examples(words, words, {}), size, 0, epoch)
    assert sorted(np.concatenate(batches)) == list(range(count))
    assert len(batches) == math.ceil(count / size)


def test_runs_repeat_with_their_seed():
    first, again, other = (
        train(english(33), {"model.dropout": 0.3, "train.seed": seed}).weights for seed in (1, 1, 2)
    )
    assert all(torch.equal(first[name], again[name]) for name in first)
    assert not any(torch.equal(first[name], other[name]) for name in first)


@pytest.mark.parametrize(("p_th", "epochs"), [(0, 3), (4, 7)])
def test_patience_starts_once_every_task_has_switched_on(p_th, epochs):
    # Nothing is learnt at this rate, so the first epoch stays the best.
    settings = {"train.epochs": 20, "train.patience": 2, "train.learning_rate": 1e-12}
    settings["train.anneal"] = False
    trained = train(english(12), settings | {"schedule.headline.p_th": p_th})
    assert (len(trained.history), trained.best.epoch) == (epochs, 1)


@pytest.mark.parametrize(
    ("accuracies", "epochs", "best"),
    [
        ([0.5, 0.9, 0.89, 0.895], 4, 4),
        # Small losses don't add up unnoticed: each epoch is held against the highest score.
        ([0.9, 0.885, 0.87, 0.855], 4, 2),
        ([0.9, 0.5, 0.5, 0.5, 0.95], 4, 1),
    ],
)
def test_an_annealed_run_keeps_its_latest_epoch_unless_it_is_plainly_worse(
    monkeypatch, accuracies, epochs, best
):
    scores = iter(accuracies)
    monkeypatch.setattr(TrainingLoop, "validate", lambda loop: {"accuracy": next(scores)})
    trained = train(english(12), {"train.epochs": len(accuracies)})
    assert (len(trained.history), trained.best.epoch) == (epochs, best)


def test_the_best_epochs_weights_are_kept(monkeypatch):
    def weights(accuracies):
        scores = iter(accuracies)
        monkeypatch.setattr(TrainingLoop, "validate", lambda loop: {"accuracy": next(scores)})
        return train(english(12), {"train.epochs": len(accuracies), "train.anneal": False}).weights

    torch.testing.assert_close(weights([0.1, 0.9, 0.5]), weights([0.1, 0.9]), rtol=0, atol=0)


def test_a_deadline_cuts_the_epoch_short_and_still_gives_a_model():
    trained = train(english(40), {"train.epochs": 9, "train.batch_size": 1}, deadline=0)
    assert len(trained.history) == 1 and trained.weights
    assert trained.best.loss_weights["headline"] == pytest.approx(1 / (1 + math.exp(-0.25 / 0.5)))


def test_divergence_is_an_error_and_not_a_model():
    with pytest.raises(TrainingError, match="diverged in epoch 1"):
        train(english(64), {"train.learning_rate": 1e37})


def test_validation_rows_teach_nothing():
    valid = [replace(p, body="zebra zebra zebra", categories=("Zoo",)) for p in english(3)]
    prepared = prepare(english(17), valid, tiny())
    assert "zebra" not in prepared.lexicon.vocabulary.ids and "Zoo" not in prepared.lexicon.labels
    assert train(english(17), {}, valid).best.scores["accuracy"] == 0


def test_the_embedding_starts_from_the_vectors():
    learner, prepared = learner_for(english(60), {"vectors.epochs": 1})
    found = prepared.vectors.matrix.any(axis=1)
    vectors = prepared.vectors.matrix[found]
    embedding = learner.network.encoder.embedding.weight.detach().numpy()[found]
    assert np.corrcoef((vectors - vectors.mean(0)).ravel(), embedding.ravel())[0, 1] > 0.999
