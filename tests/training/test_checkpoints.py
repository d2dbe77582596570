"""CheckpointFolder and run folders, without Ray."""

from dataclasses import replace
from functools import cache
from itertools import islice

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from jobmtl.data.splits import Splits
from jobmtl.errors import TrainingError
from jobmtl.storage import StoragePath
from jobmtl.training.checkpoint import CheckpointFolder, final_model
from jobmtl.training.events import Diverged, EpochEnd, Resumed
from jobmtl.training.loop import TrainingLoop, train_alone
from jobmtl.training.step import Learner, ProcessGroup
from tests.support import CPU, english, prepare, tiny

# Twelve steps an epoch, with all that is drawn at random switched on.
SETTINGS = {"train.epochs": 3, "train.batch_size": 2, "train.checkpoint_steps": 5}
SETTINGS |= {"model.dropout": 0.3, "model.word_dropout": 0.1}
SPLITS = Splits(english(24), english(5, seed=1), [])


@cache
def prepared():
    return prepare(SPLITS.train, SPLITS.valid, tiny(SETTINGS))


@cache
def undisturbed():
    return train_alone(prepared(), prepared().config, lambda event: None, CPU)


def resume(checkpoints, data=None):
    events, data = [], data or prepared()
    return train_alone(data, data.config, events.append, CPU, checkpoints=checkpoints), events


def stop_before_step(number, checkpoints, data=None):
    data = data or prepared()
    loop = TrainingLoop(data, data.config, ProcessGroup(), checkpoints=checkpoints)
    step = loop.learner.step

    def fragile(shard, at):
        if at == number:
            raise KeyboardInterrupt
        return step(shard, at)

    loop.learner.step = fragile
    with pytest.raises(KeyboardInterrupt):
        list(loop)


def assert_same(one, other):
    torch.testing.assert_close(one.weights, other.weights, rtol=0, atol=0)
    for ours, theirs in zip(one.history, other.history, strict=True):
        assert replace(ours, seconds=0) == replace(theirs, seconds=0)


@settings(max_examples=6)
@given(st.sets(st.integers(5, 35), min_size=1, max_size=2).map(sorted))
def test_a_run_stopped_anywhere_loses_under_an_interval_and_ends_the_same(tmp_path_factory, stops):
    checkpoints = CheckpointFolder(StoragePath.at(tmp_path_factory.mktemp("shelf")))
    for step in stops:
        stop_before_step(step, checkpoints)
    trained, events = resume(checkpoints)
    assert 0 <= stops[-1] - round(events[0].epochs_done * 12) < 5
    assert_same(trained, undisturbed())
    assert_same(final_model(checkpoints, trained.config), trained)
    assert len(checkpoints.path.names()) == 2


def test_a_checkpoint_cut_short_gives_way_to_the_one_before(tmp_path):
    checkpoints = CheckpointFolder(StoragePath.at(tmp_path))
    stop_before_step(23, checkpoints)
    latest = max(tmp_path.iterdir())
    latest.write_bytes(latest.read_bytes()[:-9])
    (tmp_path / ".half.partial").write_bytes(b"x")
    assert final_model(checkpoints, prepared().config) is None
    trained, events = resume(checkpoints)
    assert round(events[0].epochs_done * 12) == 17
    assert_same(trained, undisturbed())
    assert len(checkpoints.path.names()) == 2


def test_a_finished_model_is_not_trained_again(tmp_path):
    checkpoints = CheckpointFolder(StoragePath.at(tmp_path))
    resume(checkpoints)
    trained, events = resume(checkpoints)
    assert list(map(type, events)) == [Resumed]
    assert_same(trained, undisturbed())


def test_a_pretrained_model_resumes_too_and_its_frozen_weights_are_not_saved(tmp_path, bert):
    data = prepare(SPLITS.train, SPLITS.valid, tiny(SETTINGS | {"train.epochs": 1}, bert))
    checkpoints = CheckpointFolder(StoragePath.at(tmp_path))
    stop_before_step(7, checkpoints, data)
    trained, _ = resume(checkpoints, data)
    assert_same(trained, resume(None, data)[0])
    assert not [name for name in trained.weights if "word_embeddings" in name]


def test_a_resumed_run_keeps_the_precision_that_it_chose(tmp_path, monkeypatch):
    checkpoints = CheckpointFolder(StoragePath.at(tmp_path))
    stop_before_step(7, checkpoints)
    monkeypatch.setattr("jobmtl.training.step.choose_precision", lambda *_: "bf16")
    assert_same(resume(checkpoints)[0], undisturbed())


def poison(monkeypatch, number):
    step = Learner.step

    def poisoned(learner, shard, at):
        if at == number:
            next(learner.network.parameters()).data.fill_(torch.nan)
        return step(learner, shard, at)

    monkeypatch.setattr(Learner, "step", poisoned)


def test_a_late_nan_leaves_the_best_epoch_before_it(tmp_path, monkeypatch):
    before = TrainingLoop(prepared(), prepared().config, ProcessGroup())
    list(islice((event for event in before if isinstance(event, EpochEnd)), 2))
    poison(monkeypatch, 26)
    trained, events = resume(checkpoints := CheckpointFolder(StoragePath.at(tmp_path)))
    assert events[-1] == Diverged(3) and trained.best.epoch == 2
    torch.testing.assert_close(
        final_model(checkpoints, trained.config).weights, before.best, rtol=0, atol=0
    )


def test_a_nan_before_every_task_had_its_turn_leaves_no_model(tmp_path, monkeypatch):
    poison(monkeypatch, 14)
    with pytest.raises(TrainingError, match="diverged in epoch 2"):
        resume(checkpoints := CheckpointFolder(StoragePath.at(tmp_path)))
    assert final_model(checkpoints, prepared().config) is None
