"""`jobmtl.train` and `jobmtl.tune` in the caller's own process, on a real Ray."""

import json

import pytest
import ray

import jobmtl
from jobmtl.artifacts.store import Store
from tests.support import JOBS, TINY, english, save_postings

pytestmark = [pytest.mark.ray, pytest.mark.cluster]


def test_train_then_tune_in_one_process_each_give_a_model_and_its_scores(tmp_path):
    data = save_postings(english(150), tmp_path / "data.csv")
    trained = jobmtl.train(data, out=tmp_path / "train", settings=TINY)
    assert not ray.is_initialized() and Store().names() == []
    tuned = jobmtl.tune(data, out=tmp_path / "tune", settings=TINY, trials=2)
    assert not ray.is_initialized() and Store().names() == [tuned.model]
    trials = json.loads((tmp_path / "tune/trials.json").read_bytes())
    assert [trial["error"] for trial in trials] == [None, None]

    for result, folder in [(trained, tmp_path / "train"), (tuned, tmp_path / "tune")]:
        assert result.path == str(folder) and not result.earns_promotion
        assert result.verdicts["headline"].outcome == "too_few_rows"
        prediction = jobmtl.load(result.path).predict(english(1, seed=7)[0].body)
        assert prediction.model == result.model
        assert prediction.category in JOBS.values() and prediction.headline
        for split in ("valid", "test"):
            scores = jobmtl.evaluate(result.path, folder / f"{split}.jsonl").scores
            assert scores == pytest.approx(result.scores[split])
