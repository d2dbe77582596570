"""`jobmtl train` and `jobmtl tune` as real processes on a real Ray."""

import json
import os

import pytest

from jobmtl import Client, load
from jobmtl.artifacts.store import Store, find_model
from jobmtl.config import load_config
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row
from jobmtl.demo import free_port
from jobmtl.storage import StoragePath
from tests.support import (
    command,
    english,
    json_lines,
    listening_hosts,
    run,
    running,
    still_running,
    wait_for,
)

pytestmark = pytest.mark.ray


@pytest.mark.cluster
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
    assert "too few rows to tell" in log.read_text() and "models promote" not in log.read_text()
    assert log.read_text().endswith(f"jobmtl serve {folder}\n")
    assert not (folder / "checkpoints").exists()
    assert Store().names() == []
    assert len(json_lines(jobmtl("predict", folder, tmp_path / "data.csv").out)) == 150


def test_tune_stores_the_best_trial_and_survives_a_failed_one(learn, tmp_path):
    (tmp_path / "search.yaml").write_text("trials: 9\nspace: {train.l2: [1.0e+39]}")
    result = run(learn("tune", "--search", tmp_path / "search.yaml", "--trials", 2))
    assert result.returncode == 0 and "Traceback" not in result.stderr, result.stderr
    first, second = json.loads((tmp_path / "run/trials.json").read_text())
    assert (first["settings"], first["error"]) == ({}, None) and "diverged" in second["error"]
    (name,) = Store().names()
    assert Store().get(name).manifest == find_model(tmp_path / "run").manifest
    # A tenth of 150 rows can't measure it.
    assert Store().latest() is None and f"jobmtl serve {name}" in result.stderr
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
    assert find_model(tmp_path / "run").manifest.best_epoch == 1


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
@pytest.mark.parametrize("workers", [1, 2])
def test_poor_trials_are_pruned_and_free_their_workers(learn, tmp_path, workers):
    (tmp_path / "search.yaml").write_text("grace_epochs: 1\nspace: {train.clip_norm: [1.0e-20]}")
    options = ["--search", tmp_path / "search.yaml", "--trials", 3, "--workers", workers]
    # All of the machine for each trial, so that they run in turn.
    options += ["--set", f"resources.cpus={os.cpu_count() // workers}"]
    result = run(learn("tune", *options, "--set", "train.epochs=6", "--set", "train.patience=6"))
    assert result.returncode == 0 and "No trial beat the first" in result.stderr, result.stderr
    trials = json.loads((tmp_path / "run/trials.json").read_text())
    assert [(t["pruned"], len(t["history"])) for t in trials] == [(False, 6), (True, 2), (True, 2)]


@pytest.mark.cluster
def test_workers_predict_what_one_process_does_in_the_same_order(english_run, jobmtl, tmp_path):
    rows = [
        as_row(posting) | {"id": n if n % 2 else f"00{n}"} for n, posting in enumerate(english(700))
    ]
    rows[300]["body"] = " "
    write_rows(rows, StoragePath.at(tmp_path / "new.jsonl"))
    arguments = ["predict", english_run, tmp_path / "new.jsonl", "--max-chars", 20]
    shared = run(command(*arguments, "--workers", 2))
    assert shared.returncode == 0 and len(shared.stderr.splitlines()) == 2, shared.stderr
    assert json_lines(shared.stdout) == json_lines(jobmtl(*arguments).out)
    assert [row["id"] for row in json_lines(shared.stdout)] == [row["id"] for row in rows]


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
