from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jobmtl.config import load_config
from jobmtl.config.tree import DataConfig
from jobmtl.data.splits import Splits, cross_validation
from jobmtl.errors import DataError
from jobmtl.runs.ablation import Ablation, held_out_predictions, tables
from jobmtl.schema import TASKS, Prediction
from jobmtl.training.corpus import Corpus
from jobmtl.training.loop import train_alone
from jobmtl.training.prepare import prepare
from tests.support import CPU, english, tiny


@settings(max_examples=10)
@given(st.integers(30, 80), st.integers(2, 10))
def test_each_row_is_tested_once_by_a_fold_that_saw_no_copy_of_it(count, folds):
    postings = english(count)
    postings += [replace(p, id=f"copy of {p.id}", body=f"{p.body} ") for p in postings[::3]]
    splits = cross_validation(postings, DataConfig(), folds)
    assert sorted(p.id for fold in splits for p in fold.test) == sorted(p.id for p in postings)
    for fold in splits:
        assert len(fold.train + fold.valid + fold.test) == len(postings)
        assert abs(len(fold.test) - len(postings) / folds) <= 2
        assert not {p.headline for p in fold.test} & {p.headline for p in fold.train + fold.valid}


def test_too_many_folds_are_refused():
    with pytest.raises(DataError, match="too few for 20 folds"):
        cross_validation(english(15), DataConfig(), 20)


@pytest.mark.parametrize(
    ("preset", "tasks", "subsets", "schedules", "models"),
    [("paper", TASKS, 7, 4, 10), ("default", TASKS, 7, 4, 11), ("paper", TASKS[::2], 3, 2, 4)],
)
def test_every_subset_and_schedule_is_trained_once(preset, tasks, subsets, schedules, models):
    ablation = Ablation.of(tasks, load_config(preset))
    counts = len(ablation.subsets), len(ablation.schedules), len(ablation.variants)
    assert counts == (subsets, schedules, models)


@pytest.mark.parametrize("subtask", [None, "without_common"])
def test_a_variant_learns_and_predicts_only_its_own_tasks(subtask):
    splits = Splits(english(12), english(4, seed=1), english(3, seed=2))
    corpus = Corpus(splits, tiny({"tags.variant": subtask}))
    whole = prepare(corpus)
    for variant in Ablation.of(TASKS, whole.config).subsets:
        prepared = variant.of(whole)
        trained = train_alone(prepared, prepared.config, lambda event: None, CPU)
        assert set(trained.best.losses) - {"tags"} == set(variant.tasks)
        prediction = held_out_predictions(corpus, prepared, trained, CPU)[0]
        assert tuple(task for task in TASKS if prediction.answer(task)) == variant.tasks


def test_the_tables_pair_each_line_with_the_first():
    folds = cross_validation(english(60), DataConfig(), 2)
    ablation = Ablation.of(TASKS, load_config("paper"))

    def predicted(variant, number, fold):
        # Only the phrase helps the category, and only in the first fold.
        is_helped = "phrase" in variant.tasks and number == 0
        return [
            Prediction(category=p.categories[0] if is_helped else "?", phrase="x", headline="x")
            for p in fold.test
        ]

    predictions = {
        variant.name: [predicted(variant, *fold) for fold in enumerate(folds)]
        for variant in ablation.variants
    }
    found = tables(ablation, folds, predictions)
    assert [comparison.number for comparison in found.comparisons] == [4, 5, 6, 7, 7, 7]
    alone, phrase, headline, both = found.comparisons[2].lines
    assert (alone.name, alone.gain, both.name) == ("Alone", None, "+ phrase + headline")
    assert phrase.gain.low < phrase.gain.value == 0.5 < phrase.gain.high
    assert (phrase.folds_ahead, headline.folds_ahead, headline.gain.value) == (1, 0, 0)
    assert found.comparisons[2].counts == {"accuracy": 60, "macro_f1": 60}
    assert found.comparisons[0].lines[-1].name == "First sentence"
