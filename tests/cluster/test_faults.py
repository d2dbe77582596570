"""Real processes and nodes are killed, and the weights must be those of an undisturbed run."""

import json
import os
import shlex
import signal
import sys
from contextlib import suppress

import psutil
import pytest

from jobmtl.artifacts.store import Store, find_model
from jobmtl.config import load_config
from jobmtl.storage import StoragePath
from jobmtl.training.checkpoint import Checkpoint, CheckpointFolder
from tests.cluster.nodes import add_node, several_nodes
from tests.support import (
    TINY_FLAGS,
    command,
    english,
    run,
    running,
    save_postings,
    still_running,
    wait_for,
)

pytestmark = [pytest.mark.ray, pytest.mark.cluster]

# About sixty steps an epoch on two workers. Vectors come from fastText, which never repeats itself.
SETTINGS = ["train.epochs=4", "train.batch_size=2", "train.checkpoint_steps=10", "train.patience=9"]
SETTINGS += [
    "model.dropout=0.2",
    "vectors.epochs=1",
    "resources.cpus=1",
    "train.learning_rate=0.0005",
]
FLAGS = [*TINY_FLAGS, *(part for setting in SETTINGS for part in ("--set", setting))]


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    data = save_postings(english(300), tmp_path_factory.mktemp("data") / "data.jsonl")
    return lambda out, *more: command("train", data, "--workers", 2, *FLAGS, "--out", out, *more)


@pytest.fixture(scope="module")
def undisturbed(train, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    result = run(train(out))
    assert result.returncode == 0, result.stderr
    assert find_model(out).manifest.best_epoch > 1, "or the weights would predate the faults"
    return weights(out)


def weights(out):
    return find_model(out).manifest.files["weights.safetensors"]


def wait_until_mid_epoch(out, name="model"):
    def state():
        with suppress(FileNotFoundError):
            checkpoint = Checkpoint.latest(
                CheckpointFolder(StoragePath.at(out / "checkpoints" / name))
            )
            return checkpoint and checkpoint.state.steps and checkpoint.state

    return wait_for(state)


def workers_of(process, title):
    def is_one(child):
        with suppress(psutil.Error):
            return title in " ".join(child.cmdline())

    return list(filter(is_one, process.children(recursive=True)))


def hint(log):
    """The command that an interrupted run said to type."""
    program, *arguments = shlex.split(log.read_text().strip().splitlines()[-1])
    assert (program, arguments[-1]) == ("jobmtl", "--resume")
    return [sys.executable, "-m", program, *arguments]


def test_a_worker_killed_mid_epoch_is_replaced(train, undisturbed, tmp_path):
    out, log = tmp_path / "run", tmp_path / "log"
    with running(train(out), log) as process:
        wait_until_mid_epoch(out)
        workers_of(process, "RayTrainWorker")[-1].kill()
        assert process.wait(200) == 0, log.read_text()
    assert "Going on from the checkpoint" in log.read_text() and "Traceback" not in log.read_text()
    assert weights(out) == undisturbed


def test_a_node_that_is_removed_is_made_up_for_by_a_new_one(train, undisturbed, tmp_path):
    out, log = tmp_path / "run", tmp_path / "log"
    with several_nodes(1, 1) as cluster, running(train(out), log) as process:
        wait_until_mid_epoch(out)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)
        add_node(cluster, num_cpus=1)
        assert process.wait(300) == 0, log.read_text()
    assert "Going on from the checkpoint" in log.read_text()
    assert weights(out) == undisturbed


def test_a_killed_driver_is_resumed_even_with_its_last_checkpoint_cut_short(
    train, undisturbed, tmp_path, monkeypatch
):
    out = tmp_path / "run"
    with running(train(out), tmp_path / "log") as process:
        wait_for(lambda: len([*out.glob("checkpoints/model/*.safetensors")]) > 1)
        started = process.children(recursive=True)
        agents = workers_of(process, "Agent")
        process.kill()
    wait_for(lambda: set(still_running(started)) <= set(agents), 30)
    os.truncate(max(out.glob("checkpoints/model/*.safetensors")), 1000)

    monkeypatch.setenv("JOBMTL_CACHE", str(tmp_path / "empty"))
    refused = run(train(out, "--resume", "--set", "train.seed=1"))
    assert refused.returncode == 1 and "train.seed=0, not 1" in refused.stderr
    result = run(train(out, "--resume"))
    assert result.returncode == 0 and "Going on from the checkpoint" in result.stderr, result.stderr
    assert weights(out) == undisturbed
    # Ray's two agents spend a minute trying to report the death, and only then exit.
    wait_for(lambda: not still_running(agents), 70)


def interrupt(process, log):
    started = process.children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    wait_for(lambda: not still_running(started), 20)
    assert "Traceback" not in log.read_text()
    assert Store().names() == []


def test_ctrl_c_ends_everything_and_says_how_to_resume(train, undisturbed, tmp_path):
    out, log = tmp_path / "my run", tmp_path / "log"
    with running(train(out), log) as process:
        wait_until_mid_epoch(out)
        interrupt(process, log)
    result = run(hint(log))
    assert result.returncode == 0 and "Going on from the checkpoint" in result.stderr, result.stderr
    assert weights(out) == undisturbed and not (out / "checkpoints").exists()
    assert "already finished" in run(hint(log)).stderr


def test_a_search_outlives_a_killed_trial_and_keeps_its_finished_trials_when_resumed(
    learn, tmp_path
):
    (tmp_path / "search.yaml").write_text("space: {schedule.alpha: {low: 0.1, high: 1}}")
    out, log, most = tmp_path / "run", tmp_path / "log", 0
    search = learn("tune", "--search", tmp_path / "search.yaml", "--trials", 7, *FLAGS)

    def done():
        nonlocal most
        most = max(most, len([*out.glob("checkpoints/trial-*")]))
        return [trial for trial in json.loads((out / "trials.json").read_text()) if trial["done"]]

    with running(search, log) as process:
        wait_until_mid_epoch(out, "trial-1")
        for worker in workers_of(process, "ImplicitFunc"):
            worker.kill()
        wait_for(lambda: len(done()) >= 5, 200)
        interrupt(process, log)
    before = done()
    assert most <= 2 + os.cpu_count(), "the first, the best, and those that are running"
    assert not [trial for trial in before if trial["error"]]
    # The first trial loses its last checkpoint, and must make that up from the one before.
    os.truncate(max(out.glob("checkpoints/trial-1/*.safetensors")), 1000)
    before = [trial for trial in before if trial["number"] > 1]

    result = run(hint(log))
    assert result.returncode == 0, result.stderr
    assert len(done()) == 7 and all(trial in done() for trial in before)
    assert Store().names() == [find_model(out).manifest.name]
    assert load_config(str(out / "config.yaml")) == find_model(out).manifest.config


def test_an_interrupted_ablation_keeps_its_finished_models(learn, tmp_path):
    out, log = tmp_path / "run", tmp_path / "log"
    with running(learn("ablate", "--folds", 2, "--config", "paper"), log) as process:
        wait_for(lambda: len([*out.glob("predictions/*.json")]) >= 3)
        interrupt(process, log)
    before = {path: path.stat().st_mtime_ns for path in out.glob("predictions/*.json")}
    assert len(before) < 20

    result = run(hint(log))
    assert result.returncode == 0 and f"of which {len(before)} are done" in result.stderr
    assert before == {path: path.stat().st_mtime_ns for path in before}
    tables = json.loads((out / "tables.json").read_text())
    assert tables["rows"] == 150 and [len(c["lines"]) for c in tables["comparisons"]] == [
        5,
        *[4] * 5,
    ]
    assert "Table 7: Headline under each schedule" in result.stdout
    assert "Folds ahead" in (out / "report.html").read_text()
