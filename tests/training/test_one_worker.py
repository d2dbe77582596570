"""A run in the caller's own process, and how many held-out rows it predicts."""

import pickle
import subprocess
import sys

import pytest
import torch

import jobmtl
from jobmtl.data.splits import Splits
from jobmtl.pipeline.steps import prepare_run
from jobmtl.runs.finish import finish
from jobmtl.runs.folder import RunFolder
from jobmtl.storage import StoragePath
from jobmtl.training.loop import train_alone
from tests.support import CPU, TINY, english, save_postings, templated, tiny


def test_one_worker_trains_without_ray_and_gives_the_threads_back(tmp_path):
    data = save_postings(english(60), tmp_path / "data.csv")
    code = f"""
import sys, torch, jobmtl
torch.set_num_threads(3)
jobmtl.train({str(data)!r}, out={str(tmp_path / "run")!r}, settings={TINY})
assert "ray" not in sys.modules and torch.get_num_threads() == 3
"""
    subprocess.run([sys.executable, "-c", code], check=True)
    assert jobmtl.load(tmp_path / "run").predict(english(1)[0].body).headline


def test_many_held_out_rows_are_sampled_for_scores_and_all_saved(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("jobmtl.pipeline.steps._MAX_SCORED_ROWS", 20)
    parts = {"data": english(40), "valid": english(50, seed=1), "test": english(30, seed=2)}
    files = {name: save_postings(rows, tmp_path / f"{name}.csv") for name, rows in parts.items()}
    run = jobmtl.train(**files, out=tmp_path / "run", settings=TINY | {"train.valid_rows": 10})
    said = capsys.readouterr().err
    assert "Scoring 20 of the 50 validation rows." in said
    assert "Each epoch is scored on 10 validation rows" in said
    assert [run.counts[split]["accuracy"] for split in ("valid", "test")] == [20, 20]
    assert len((tmp_path / "run/test.jsonl").read_bytes().splitlines()) == 30


@pytest.mark.parametrize("rows", [lambda: english(60), lambda: templated()[:60]], ids=["en", "ja"])
def test_a_run_can_be_finished_on_another_node(tmp_path, rows):
    postings, folder = rows(), RunFolder(StoragePath.at(tmp_path / "run"))
    splits = Splits(postings[:40], postings[40:50], postings[50:])
    corpus, prepared = prepare_run(folder, splits, tiny())
    trained = train_alone(prepared, prepared.config, lambda event: None, CPU)

    def sent(value):
        return pickle.loads(pickle.dumps(value))

    def elsewhere(work):
        return sent(sent(work)(torch.device("cpu")))

    there = finish(folder, corpus, prepared, [trained], elsewhere)
    assert there.calibrated == finish(folder, corpus, prepared, [trained]).calibrated
