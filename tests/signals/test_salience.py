from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jobmtl
from jobmtl.signals.salience import select_words
from jobmtl.text.hashing import HashedTokens
from jobmtl.training import prepare as preparing
from tests.support import english, prepare, save_run, tiny

FILLER = [
    "we",
    "value",
    "trust",
    "and",
    "care",
    "about",
    "people",
    "and",
    "their",
    "future",
    "in",
    "every",
    "town",
    "we",
    "serve",
]


def buried(postings, words, seed=0):
    """Each behind some sentences about the company, and before a few more."""
    random = np.random.default_rng(seed)

    def filler(count):
        return " ".join(" ".join(random.choice(FILLER, 9)) + "." for _ in range(count // 10))

    return [replace(p, body=f"{filler(words)} {p.body} {filler(40)}") for p in postings]


def test_a_title_first_named_after_word_1000_comes_out(tmp_path):
    settings = {"train.epochs": 8, "text.body_words": 40, "text.vocabulary_size": 30}
    save_run(tmp_path / "run", buried(english(240), 200), buried(english(20, 1), 200), settings)
    postings = buried(english(9, seed=2), 1200)
    results = jobmtl.load(tmp_path / "run").predict_many(p.body for p in postings)
    for posting, result in zip(postings, results, strict=True):
        assert (result.headline, result.phrase) == (posting.headline, posting.phrase)
        assert any(posting.phrase.lower() in passage.text for passage in result.passages)
        assert sum(len(passage.text) for passage in result.passages) < len(posting.body) / 10


@given(st.lists(st.sampled_from(["job", "a", ".", "nurse"]), min_size=1, max_size=300), st.data())
def test_passages_are_in_order_within_the_limit_and_never_none(words, data):
    limit = data.draw(st.integers(1, 320))
    salience = np.random.default_rng(limit).random(len(words), dtype=np.float32)
    positions = select_words(HashedTokens.of(words), salience, limit).tolist()
    assert positions == sorted(set(positions)) and 0 < len(positions) <= limit
    assert len(words) > limit or len(positions) == len(words)


def test_a_training_row_is_read_without_its_own_answer_or_its_duplicates(monkeypatch):
    # Only these rows' answers have the word, so only a leak could make it salient for them.
    postings = english(200)
    marked = replace(postings[0], body=f"the zebra herd. {postings[0].body}", headline="zebra")
    readings, read = [], preparing.EncoderInput.of
    monkeypatch.setattr(preparing.EncoderInput, "of", lambda *a: readings.append(a) or read(*a))
    prepared = prepare([marked] * 8 + postings[1:], postings[:2], tiny())
    body, salience, *_ = readings[0]
    at = body.hashes[1] % salience.log_ratios.shape[1]
    assert salience.log_ratios[0, at] == pytest.approx(0)
    assert prepared.salience.log_ratios[0, at] > 1
