from dataclasses import replace

import numpy as np
import pytest
import ray.train
import torch
from ray.train.torch import TorchTrainer

from jobmtl.cluster.job import Job
from jobmtl.cluster.resources import Plan
from jobmtl.cluster.session import ray_session
from jobmtl.cluster.train import FileRendezvous, join_process_group, train_with_ddp
from jobmtl.config import with_settings
from jobmtl.storage import StoragePath
from jobmtl.training.batching import shard_of
from jobmtl.training.loop import TrainingLoop, train_alone
from jobmtl.training.step import ProcessGroup
from tests.support import CPU, english, prepare, tiny

pytestmark = pytest.mark.ray
# Like dropout, hints are drawn by each worker for its own rows.
NO_DRAWS = {"model.hints": False}


@pytest.fixture(scope="module", autouse=True)
def private_ray():
    with ray_session():
        yield


@pytest.mark.cluster
def test_two_workers_take_the_step_of_one_on_the_joined_batch(tmp_path):
    # The second worker gets the odd rows, which have no phrase, and nothing of a one-row batch.
    postings = [replace(p, phrase=None) if row % 2 else p for row, p in enumerate(english(8))]
    prepared = prepare(postings, postings, tiny(NO_DRAWS | {"train.clip_norm": None}))

    def gradients(group):
        config = with_settings(prepared.config, {"train.batch_size": 8 // group.size})
        found = []
        for rows in (np.arange(8), np.array([1, 3, 5]), np.array([2])):
            learner = TrainingLoop(prepared, config, group).learner
            learner.step(shard_of(prepared.examples, rows, group), 1)
            found.append({name: p.grad for name, p in learner.network.named_parameters()})
        return found

    def work():
        group = join_process_group(tmp_path)
        torch.save(gradients(group), tmp_path / f"{group.rank}.pt")

    TorchTrainer(
        work,
        torch_config=FileRendezvous(),
        scaling_config=ray.train.ScalingConfig(num_workers=2),
        run_config=ray.train.RunConfig(storage_path=str(tmp_path)),
    ).fit()
    for rank in (0, 1):
        torch.testing.assert_close(torch.load(tmp_path / f"{rank}.pt"), gradients(ProcessGroup()))


@pytest.mark.cluster
@pytest.mark.parametrize("valid_rows", [1, 7])
def test_a_whole_run_is_that_of_one_worker_whatever_the_row_counts(tmp_path, valid_rows):
    settings = NO_DRAWS | {"train.epochs": 2, "train.batch_size": 4}
    prepared = prepare(english(33), english(valid_rows, seed=1), tiny(settings))
    plan = Plan(workers=2, cpus=1, gpus=0, runs_at_once=1, is_private=True)
    job = Job.of(prepared, plan, StoragePath.at(tmp_path))
    two = train_with_ddp(job, lambda event: None)
    joined = with_settings(prepared.config, {"train.batch_size": 8})
    one = train_alone(prepared, joined, lambda event: None, CPU)

    assert [epoch.scores for epoch in two.history] == [epoch.scores for epoch in one.history]
    assert two.history[-1].losses == pytest.approx(one.history[-1].losses, rel=1e-4)
    torch.testing.assert_close(two.weights, one.weights, atol=1e-3, rtol=0)
