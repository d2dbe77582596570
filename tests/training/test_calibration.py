import numpy as np
import pytest

import jobmtl
from jobmtl.evaluation.breakdowns import reliability
from jobmtl.schema import Posting
from tests.support import english, save_run


def noisy(count, seed):
    """Three labels in ten are drawn at random, so the best possible accuracy is 0.8."""
    random, postings = np.random.default_rng(seed), english(count, seed)
    labels = [posting.categories for posting in postings[:3]]
    return [
        Posting(
            p.id,
            p.body,
            categories=labels[random.integers(3)] if random.random() < 0.3 else p.categories,
        )
        for p in postings
    ]


def test_confidence_is_the_share_that_is_right_though_the_network_overfits(tmp_path):
    save_run(tmp_path / "run", noisy(300, 0), noisy(800, 1), {"train.epochs": 6})
    postings = noisy(1500, 2)
    results = jobmtl.load(tmp_path / "run").predict_many(posting.body for posting in postings)
    assert reliability(postings, results).error < 0.05
    assert np.mean([result.confidence for result in results]) == pytest.approx(0.8, abs=0.05)
