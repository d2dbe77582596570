"""What a search decides, on made-up histories. No Ray starts here."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.cluster.tune import Pruner, trial_metrics
from jobmtl.config import Config, with_settings
from jobmtl.config.search import DEFAULT_SPACE, Range, heaviest, usable_space
from jobmtl.config.tree import ScoreConfig
from jobmtl.data.splits import Splits
from jobmtl.evaluation.metrics import overall
from jobmtl.reports.page import evaluation_page
from jobmtl.reports.run import Search, run_sections
from jobmtl.runs.finish import FIRST_TRIAL, finish
from jobmtl.runs.folder import RunFolder
from jobmtl.runs.importance import importances
from jobmtl.runs.trials import Trial, finalists, next_trial
from jobmtl.schema import TASKS
from jobmtl.storage import StoragePath
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import EpochEnd
from jobmtl.training.loop import train_alone
from jobmtl.training.memory import worker_bytes
from tests.reports.test_page import Parsed
from tests.support import CPU, english, prepare, tiny

SPACE = {"model.dropout": Range(low=0, high=0.9), "model.encoder_layers": [1, 2]}
CONFIG = Config()


def history(*scores, waits=0):
    return [
        EpochEnd(n, 0, {}, {}, n > waits, {}, score, score == max(scores[:n]), "fp32")
        for n, score in enumerate(scores, 1)
    ]


def stopped_after(number, epochs, earlier=(0.9, 0.8, 0.7)):
    done = [Trial(n, {}, history(*[score] * 9), True) for n, score in enumerate(earlier, 100)]
    pruned, trial = [], SimpleNamespace(trial_id="new", config={"number": number})
    pruner = Pruner(2, done, pruned.append)
    pruner.on_trial_add(None, trial)
    for count in range(1, len(epochs) + 1):
        pruner.on_trial_result(None, trial, trial_metrics(epochs[:count]))
        if pruned == [number]:
            return count
    return None


@given(st.integers(0, 9))
def test_a_poor_trial_is_pruned_only_once_its_tasks_have_all_been_on(waits):
    assert stopped_after(2, history(*[0.1] * 12, waits=waits)) == waits + 2


def test_the_first_trial_and_a_good_one_are_never_pruned():
    assert stopped_after(1, history(*[0.1] * 12)) is None
    assert stopped_after(2, history(0, 0, 0, 0, *[0.85] * 8, waits=4)) is None


def searched(count, score, space=SPACE, config=CONFIG):
    trials = []
    for _ in range(count):
        trials.append(trial := next_trial(trials, space, config))
        trial.history, trial.done = history(score(trial.value("model.dropout", config))), True
    return trials


def test_proposals_start_from_the_settings_as_given_and_close_in_on_what_matters():
    trials = searched(30, lambda dropout: 1 - abs(dropout - 0.7))
    assert trials[0].settings == {}
    assert len({trial.settings["model.dropout"] for trial in trials[1:]}) == 29
    assert sum(trial.best.overall > 0.85 for trial in trials[-10:]) >= 6
    assert importances(trials, SPACE, Config()).keys() == {"model.dropout"}
    assert importances(trials[:4], SPACE, Config()) == {}
    # Nothing but the list decides the next, which is what lets a search resume.
    assert next_trial(trials[:20], SPACE, Config()).settings == trials[20].settings


@pytest.mark.parametrize("count", [8, 20])
@pytest.mark.parametrize("seed", range(3))
def test_no_setting_is_credited_for_noise(count, seed):
    random, config = np.random.default_rng(seed), with_settings(Config(), {"train.seed": seed})
    space = usable_space(DEFAULT_SPACE, config, TASKS, ())
    trials = searched(count, lambda dropout: random.random(), space, config)
    assert importances(trials, space, config) == {}


def test_the_finalists_are_the_first_and_the_best_that_ran_to_its_end():
    trials = [Trial(n, {}, history(n / 10), done=True) for n in range(1, 7)]
    trials[5].error, trials[4].pruned, trials[3].done = "failed", True, False
    assert [trial.number for trial in finalists(trials)] == [1, 3]


def test_users_weigh_the_outputs_in_the_overall_score():
    scores = {"accuracy": 1.0, "headline_rouge_l": 0.2}
    assert overall(scores, ScoreConfig(headline=3)) == pytest.approx(0.4)
    assert overall(scores, ScoreConfig(category=0, phrase=9)) == pytest.approx(0.2)
    prepared = prepare(
        english(12), english(5, seed=1), tiny({"score": {"phrase": 0, "headline": 0}})
    )
    best = train_alone(prepared, prepared.config, lambda event: None, CPU).best
    assert best.overall == best.scores["accuracy"]


def test_memory_is_estimated_for_the_heaviest_settings_in_the_space():
    prepared = prepare(english(12), english(5, seed=1), tiny())
    heavy = heaviest(DEFAULT_SPACE, prepared.config)
    assert (heavy.model.hidden_size, heavy.model.attention) == (384, "additive")
    wider = with_settings(heavy, {"train.batch_size": 512})
    light, heavy, wider = (worker_bytes(prepared, c) for c in (prepared.config, heavy, wider))
    assert light + 10**8 < heavy < wider - 10**8


@pytest.fixture(scope="module")
def contest():
    splits = Splits(english(60), english(20, seed=1), english(20, seed=2))
    corpus = Corpus(splits, tiny({"decode.joint": False}))
    prepared = prepare(splits.train, splits.valid, corpus.config)
    poor, good = (
        train_alone(prepared, with_settings(prepared.config, changes), lambda event: None, CPU)
        for changes in ({"train.learning_rate": 1e-9}, {"train.epochs": 8, "train.patience": 8})
    )
    return corpus, prepared, poor, good


def test_the_first_trial_is_kept_unless_the_finished_model_beats_it(contest, tmp_path):
    corpus, prepared, poor, good = contest
    finished = finish(RunFolder(StoragePath.at(tmp_path)), corpus, prepared, [good, poor])
    assert finished.trained is good and finished.gain is None


def test_the_report_has_the_gain_the_trials_and_the_plots(contest, tmp_path):
    corpus, prepared, poor, good = contest
    finished = finish(RunFolder(StoragePath.at(tmp_path)), corpus, prepared, [poor, good])
    gain = finished.gain.differences[FIRST_TRIAL]["overall"]
    assert finished.trained is good and 0 < gain.low < gain.value < gain.high
    assert finished.gain.model["overall"].value == pytest.approx(
        overall(finished.evaluation.scores)
    )

    trials = [*searched(9, lambda dropout: dropout), Trial(10, {}, done=True, error="<b>lost")]
    space = SPACE | {"train.clip_norm": Range(low=1, high=9, log=True)}
    config = with_settings(Config(), {"train.clip_norm": None, "score.headline": 2})
    calibrated = dict(zip((1, 3), finished.calibrated, strict=True))
    search = Search(trials, 3, space, config, calibrated)
    page = evaluation_page(finished.evaluation, "x", run=run_sections(finished, search))
    assert f"{gain.value:+.3f}" in page and "Trial 10: &lt;b&gt;lost" in page
    assert page.count("<figure>") == 2 + len(SPACE) + 3
    text = " ".join(Parsed(page).text.split())
    first, winner = (f"{calibrated[number]['overall']:.3f}" for number in (1, 3))
    assert calibrated[3]["overall"] == pytest.approx(overall(finished.evaluations["valid"].scores))
    assert f"Overall 20 {first}{winner}" in text and f"3 chosen {winner}" in text
    assert [trial.number for trial in search.ranked[:2]] == [3, 1]
    assert "25.0% the category’s accuracy;" in text and "50.0% the headline’s mean of" in text
    assert f"model.dropout0.3{trials[2].settings['model.dropout']:.3g}" in text
    assert "Never varied: train.clip_norm." in text
    assert "Loss weights λ" in page and "://" not in page and "nan," not in page
