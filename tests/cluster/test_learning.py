"""`jobmtl train` and `jobmtl tune` as real processes on a real Ray."""

import json
import signal
import subprocess

import pytest

from jobmtl import Client, load
from jobmtl.artifacts.store import Store, find_model
from jobmtl.config import load_config
from jobmtl.data.postings import as_row
from jobmtl.data.writing import write_rows
from jobmtl.demo import free_port
from tests.support import (
    TINY_FLAGS,
    command,
    english,
    json_lines,
    listening_hosts,
    running,
    still_running,
    wait_for,
)

pytestmark = pytest.mark.ray


@pytest.fixture
def learn(tmp_path):
    """The command line for a small file with a column name of its own."""
    rows = [as_row(posting) for posting in english(150)]
    write_rows(({"text": row.pop("body"), **row} for row in rows), tmp_path / "data.csv")
    data = [tmp_path / "data.csv", "--column", "body=text", "--out", tmp_path / "run"]
    return lambda verb, *options: command(verb, *data, *TINY_FLAGS, *options)


def run(arguments):
    return subprocess.run(arguments, capture_output=True, text=True, timeout=300)


def test_train_stays_on_loopback_and_leaves_a_run_and_nothing_else(learn, jobmtl, tmp_path):
    hosts, log, folder = set(), tmp_path / "log", tmp_path / "run"
    with running(learn("train", "--workers", 2, "--set", "train.epochs=3"), log) as process:
        wait_for(lambda: hosts.update(listening_hosts(process)) or "Epoch 1/3" in log.read_text())
        started = process.children(recursive=True)
        assert process.wait(120) == 0, log.read_text()
    assert hosts == {"127.0.0.1"}
    wait_for(lambda: not still_running(started), 20)

    ids = json.loads((folder / "splits.json").read_text())
    assert sorted(id_ for part in ids.values() for id_ in part) == sorted(
        p.id for p in english(150)
    )
    assert f"on {len(ids['test'])} test rows" in log.read_text() and " left" in log.read_text()
    assert not (folder / "checkpoints").exists()
    assert Store().names() == []
    assert len(json_lines(jobmtl("predict", folder, tmp_path / "data.csv").out)) == 150


def test_tune_stores_the_best_trial_and_survives_a_failed_one(learn, tmp_path):
    (tmp_path / "search.yaml").write_text("trials: 9\nspace: {train.l2: [1.0e+39]}")
    result = run(learn("tune", "--search", tmp_path / "search.yaml", "--trials", 2))
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
    first, second = json.loads((tmp_path / "run/trials.json").read_text())
    assert (first["settings"], first["error"]) == ({}, None) and "diverged" in second["error"]
    assert Store().current().manifest == find_model(tmp_path / "run").manifest
    assert result.stdout.startswith("Model ")


@pytest.mark.cluster
def test_tune_with_ddp_trials_keeps_the_winners_settings(learn, tmp_path):
    (tmp_path / "search.yaml").write_text(
        "space: {train.batch_size: [2], model.encoder_layers: [2]}"
    )
    options = ["--search", tmp_path / "search.yaml", "--trials", 2, "--workers", 2, "--no-promote"]
    result = run(learn("tune", *options))
    assert result.returncode == 0, result.stderr
    assert load_config(str(tmp_path / "run/config.yaml")).model.encoder_layers == 2
    (name,) = Store().names()
    assert Store().latest() is None and f"jobmtl models promote {name}" in result.stderr


@pytest.mark.cluster
def test_a_search_out_of_time_still_gives_a_model(learn, tmp_path):
    result = run(learn("tune", "--trials", 50, "--minutes", 0.01, "--set", "train.epochs=500"))
    assert result.returncode == 0, result.stderr
    assert len(json.loads((tmp_path / "run/trials.json").read_text())) == 1
    assert Store().current().manifest.best_epoch == 1


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["train", "--workers", 9999], "Lower --workers"),
        (["train", "--set", "train.l2=1e39"], "diverged"),
        (["tune", "--trials", 2, "--set", "train.l2=1e39"], "Every trial failed"),
    ],
)
def test_a_run_that_fails_says_why_and_stores_nothing(learn, options, message):
    result = run(learn(*options))
    assert result.returncode == 1 and "Traceback" not in result.stderr, result.stderr
    assert message in result.stderr.splitlines()[-1]
    assert Store().names() == []


@pytest.mark.cluster
@pytest.mark.parametrize("verb", ["train", "tune"])
def test_ctrl_c_ends_everything_and_is_no_success(learn, tmp_path, verb):
    endless = ["--set", "train.epochs=9999", "--set", "train.patience=9999"]
    with running(learn(verb, *endless), tmp_path / "log") as process:
        wait_for(lambda: (tmp_path / "run/checkpoints" / verb).exists())
        wait_for(
            lambda: process.children() and any((tmp_path / "run/checkpoints" / verb).iterdir())
        )
        started = process.children(recursive=True)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    wait_for(lambda: not still_running(started), 20)
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert Store().names() == []


@pytest.mark.cluster
def test_t5_and_the_subtask_train_on_two_workers_and_are_served(learn, t5, tmp_path):
    options = ["--config", t5, "--workers", 2, "--set", "tags.variant=without_common"]
    result = run(learn("train", *options, "--set", "train.epochs=4"))
    assert result.returncode == 0, result.stderr
    assert "a night nurse" in (tmp_path / "run/report.html").read_text()
    port, log, body = free_port(), tmp_path / "log", english(1, seed=2)[0].body
    with running(command("serve", tmp_path / "run", "--port", port), log):
        wait_for(lambda: "Serving model" in log.read_text())
        served = Client(f"http://127.0.0.1:{port}").predict(body)
    assert served == load(tmp_path / "run").predict(body) and served.phrase == "Data Analyst"


@pytest.mark.cluster
def test_a_search_varies_the_subtask_over_a_pretrained_encoder(learn, bert, tmp_path):
    result = run(learn("tune", "--config", bert, "--trials", 2, "--set", "tags.variant=class_free"))
    assert result.returncode == 0, result.stderr
    _, second = json.loads((tmp_path / "run/trials.json").read_text())
    assert {"tags.phrases", "pretrained.learning_rate"} < set(second["settings"])
    assert "tags" in second["history"][0]["losses"]
