from dataclasses import replace

import pytest

from jobmtl.artifacts.serialization import exposure_of
from jobmtl.artifacts.store import Store, find_model
from jobmtl.config.tree import DataConfig
from jobmtl.data.duplicates import SketchCache
from jobmtl.data.postings import read_postings
from jobmtl.data.splits import split
from jobmtl.evaluation.clusters import are_enough, clusters_of
from jobmtl.evaluation.verdicts import MIN_ROWS
from jobmtl.runs import promotion
from jobmtl.runs.promotion import promote_if_better
from jobmtl.sample import SAMPLE_PATH
from jobmtl.schema import TASKS
from tests.support import english, save_run, templated

FRESH = english(60, seed=9)
UNTRAINED = {"train.learning_rate": 1e-9}


@pytest.fixture(scope="module")
def models(tmp_path_factory, english_run):
    def untrained(rows):
        return save_run(tmp_path_factory.mktemp("run"), rows, english(6, seed=3), UNTRAINED)

    def measured(rows, held_out, epochs):
        settings = {"train.epochs": epochs, "train.patience": epochs}
        return save_run(tmp_path_factory.mktemp("run"), rows, held_out, settings)

    def classifier(label_of):
        rows = [
            replace(p, phrase=None, headline=None, categories=label_of(p)) for p in english(180)
        ]
        return measured(rows[:100], rows[100:], 1)

    rows, sample = english(60, seed=2), read_postings(SAMPLE_PATH).postings
    return {
        "good": measured(english(240), english(80, seed=1), 4),
        "sample": measured(sample[:120], sample[120:200], 1),
        "unmeasured": find_model(english_run),
        "level": classifier(lambda p: p.categories),
        "chance": classifier(lambda p: (str(ord(p.body[0]) % 2),)),
        "poor": untrained(rows),
        "knows Acme": untrained([replace(row, company="Acme") for row in rows]),
        "no phrase": untrained([replace(row, phrase=None) for row in rows]),
        "other labels": untrained([replace(row, categories=("All",)) for row in rows]),
    }


@pytest.fixture
def judge(models):
    def judge(new, current=None, action="search", rows=FRESH):
        store = Store()
        if current:
            store.record(store.add(models[current]).manifest.name, action, after=None)
        decision = promote_if_better(store, store.add(models[new]), rows, SketchCache())
        expected = new if decision.promoted else current
        assert (store.latest() and store.current().manifest) == (
            expected and models[expected].manifest
        )
        return decision

    return judge


@pytest.mark.parametrize("current", [None, "sample", "poor"])
def test_a_search_replaces_nothing_the_sample_or_a_worse_model(judge, current):
    assert judge("good", current).promoted


@pytest.mark.parametrize(
    ("new", "current", "action", "reason"),
    [
        ("poor", "good", "search", "doesn't beat"),
        ("good", "good", "search", "doesn't beat"),
        ("good", "no phrase", "search", "outputs differ: it adds phrase"),
        ("good", "other labels", "search", "adds Care, Office, Transport and drops All"),
        ("good", "poor", "promote", "by hand"),
        ("good", "poor", "rollback", "by hand"),
        ("good", "sample", "promote", "by hand"),
    ],
)
def test_otherwise_it_only_compares(judge, new, current, action, reason):
    decision = judge(new, current, action)
    assert not decision.promoted and reason in decision.reason
    assert decision.rows == len(FRESH) and set(decision.scores) == {"new", "current"}


def test_it_says_when_only_the_current_model_knows_the_companies(judge):
    rows = [replace(row, company="ACME Inc.", headline=None, phrase=None) for row in FRESH]
    assert "alone trained on these companies" in judge("poor", "knows Acme", rows=rows).reason


@pytest.mark.parametrize(
    ("new", "current", "reason"),
    [
        *[("unmeasured", current, "too few") for current in (None, "sample", "poor")],
        *[("chance", current, "constant") for current in (None, "sample")],
    ],
)
def test_an_unmeasured_or_worthless_model_is_never_promoted(judge, new, current, reason):
    decision = judge(new, current)
    assert not decision.promoted and reason in decision.reason


def test_a_classifier_that_only_matches_a_good_baseline_may_fill_an_empty_store(judge, models):
    assert models["level"].manifest.verdicts["category"].outcome == "not_distinguishable"
    assert judge("level").promoted


def test_the_sample_never_replaces_a_real_model(judge):
    assert "bundled sample" in judge("sample", "poor", rows=templated()[700:760]).reason


def test_rows_that_either_model_trained_on_do_not_count(judge):
    seen = [replace(row, body=f"{row.body} !") for row in english(40) + english(40, seed=2)]
    decision = judge("good", "poor", rows=seen + FRESH[:5])
    assert (decision.promoted, decision.rows) == (False, 5)


def test_a_promotion_by_hand_during_the_comparison_wins(models, monkeypatch):
    store = Store()
    good, poor, chosen = (store.add(models[name]) for name in ("good", "poor", "no phrase"))
    store.record(poor.manifest.name, "search", after=None)

    def promote_meanwhile(*arguments):
        store.record(chosen.manifest.name, "promote", after=store.latest())
        return exposure_of(*arguments)

    monkeypatch.setattr(promotion, "exposure_of", promote_meanwhile)
    assert not promote_if_better(store, good, FRESH, SketchCache()).promoted
    assert store.current().manifest == chosen.manifest


def test_the_samples_test_rows_can_measure_every_output_so_that_the_demo_has_a_model():
    splits = split(read_postings(SAMPLE_PATH).postings, DataConfig())
    for task in TASKS:
        rows = [row for row in splits.test if row.answer(task)]
        assert len(rows) >= MIN_ROWS and are_enough(clusters_of(rows, splits.sketches))
