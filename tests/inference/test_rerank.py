"""The reranker's choices, with candidates and weights written out here and no trained model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.inference.candidates import Candidate, Likelihood
from jobmtl.inference.features import CandidateFeatures, CategoryFeatures, NBestList, RerankFeatures
from jobmtl.inference.filter import Verdict
from jobmtl.inference.request import ResolvedOptions
from jobmtl.inference.rerank import Calibration, Reranker
from jobmtl.text.tokenizer import Tokenizer

LABELS = ["Care", "Office", "Transport"]
CARE, OFFICE, TRANSPORT = range(3)
SUGGESTS_CARE, SUGGESTS_OFFICE = (0.98, 0.01, 0.01), (0.01, 0.98, 0.01)
ENGLISH = Tokenizer("en")
WITH_TITLE = Calibration(phrase_in_headline=0.9)
RESEMBLING, ROUGH = Verdict(resembles_avoided=True), Verdict(flags=["rough_wording"])
SEX_OR_AGE = Verdict(flags=["sex_or_age"])
TIERS = [Verdict(), RESEMBLING, ROUGH, SEX_OR_AGE]


class Entry(NamedTuple):
    text: str
    log_prob_per_word: float = -1.0
    verdict: Verdict = Verdict()
    suggests: tuple[float, ...] = (1 / 3, 1 / 3, 1 / 3)
    features: dict[str, float] | None = None


def nbest(entries):
    candidates, rows = [], []
    for entry in entries:
        keys = ENGLISH.split(entry.text).keys
        likelihood = Likelihood(entry.log_prob_per_word * (len(keys) + 1), 0)
        candidates.append(Candidate(entry.text, keys, entry.verdict, likelihood))
        values = dict.fromkeys(CandidateFeatures._fields, 0) | (entry.features or {})
        rows.append(CandidateFeatures(**values))
    suggested = np.array([entry.suggests for entry in entries], np.float32)
    return NBestList(candidates, np.array(rows, np.float32), np.log(suggested))


def features_of(network=(3, 0, 0), linear=None, fixed_suggests=None, **outputs):
    zeros = np.zeros(len(network))
    return RerankFeatures(
        CategoryFeatures(*np.array([network, linear or zeros, zeros, zeros, zeros], np.float32)),
        {task: nbest(entries) for task, entries in outputs.items()},
        np.log(np.array(fixed_suggests, np.float32)) if fixed_suggests else None,
        familiarity=0.5,
        body_words=20,
    )


def rerank(features, calibration=None, joint=True, **options):
    reranker = Reranker(calibration or Calibration(), joint)
    return reranker.rerank(features, ResolvedOptions.of(options, LABELS, ENGLISH))


def texts(choice):
    return [candidate.text for candidate in choice.outputs.values()]


def winner(headlines, *arguments, **options):
    return rerank(features_of(headline=headlines), *arguments, **options).outputs["headline"].text


def alternatives(headlines, **options):
    features, reranker = features_of(headline=headlines), Reranker(Calibration())
    resolved = ResolvedOptions.of(options, LABELS, ENGLISH)
    choice = reranker.rerank(features, resolved)
    return [c.text for c in reranker.alternatives(features.outputs["headline"], choice, resolved)]


def test_by_default_the_networks_likeliest_outputs_win():
    features = features_of(
        network=np.log([1, 7, 2]),
        linear=(0, 0, 50),
        phrase=[Entry("Typist", -2), Entry("Clerk", -1)],
        headline=[Entry("Desk", -1.5), Entry("Join a big calm office", -1), Entry("Work", -3)],
    )
    choice = rerank(features)
    assert texts(choice) == ["Clerk", "Join a big calm office"]
    assert choice.probabilities == pytest.approx([0.1, 0.7, 0.2])
    assert (choice.label, choice.labels, choice.title, choice.flags) == (OFFICE, [OFFICE], [], [])


def test_before_calibration_the_prior_weights_apply():
    """Validation during training ranks this way, so the best epoch depends on it."""
    entries = [Entry("Likelier", -1), Entry("Agreed", -2, features={"consensus": 1})]
    assert winner(entries) == "Agreed"
    assert winner(entries, Calibration(candidate_weights={"headline": {}})) == "Likelier"


@pytest.mark.parametrize("name", CandidateFeatures._fields)
def test_a_weight_acts_on_its_own_feature_and_output(name):
    others = {other: 1 for other in CandidateFeatures._fields if other != name}
    entries = [Entry("Nurse", -1, features=others), Entry("Carer", -2, features={name: 1})]
    calibration = Calibration(candidate_weights={"phrase": {}, "headline": {name: 0.5}})
    choice = rerank(features_of(phrase=entries, headline=entries), calibration)
    assert texts(choice) == ["Nurse", "Carer"]


def test_category_weights_mix_the_classifiers():
    features = features_of(network=(2, 0, 0), linear=(0, 0, 1))
    choice = rerank(features, Calibration(category_weights={"network": 0.5, "linear": 3}))
    assert choice.label == TRANSPORT
    assert choice.probabilities == pytest.approx(np.exp([1, 0, 3]) / np.exp([1, 0, 3]).sum())


def test_ties_go_to_the_first():
    phrases, headlines = [Entry("Nurse"), Entry("Carer")], [Entry("Join us"), Entry("Apply")]
    choice = rerank(features_of(network=(0, 2, 2), phrase=phrases, headline=headlines))
    assert (choice.label, texts(choice)) == (OFFICE, ["Nurse", "Join us"])
    swapped = rerank(features_of(phrase=phrases[::-1], headline=headlines[::-1]))
    assert texts(swapped) == ["Carer", "Apply"]


@pytest.mark.parametrize("fault", [Verdict(soft_faults=1), Verdict(disfluency=0.3)])
def test_a_small_fault_costs_a_small_lead(fault):
    assert winner([Entry("Faulty", -1, fault), Entry("Sound", -1.1)]) == "Sound"
    assert winner([Entry("Faulty", -1, fault), Entry("Sound", -3)]) == "Faulty"


@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("best", range(len(TIERS)))
def test_the_best_tier_wins_whatever_its_score_and_keeps_its_flags(best, joint):
    entries = [Entry(f"Tier {n}", 10 * n - 40, verdict) for n, verdict in enumerate(TIERS)]
    choice = rerank(features_of(headline=entries[best:][::-1]), joint=joint)
    assert texts(choice) == [f"Tier {best}"] and choice.flags == TIERS[best].flags


@pytest.mark.parametrize("task", ["phrase", "headline"])
def test_between_close_candidates_the_one_that_fits_the_category_wins(task):
    entries = [
        Entry("Nurse", -1.2, suggests=SUGGESTS_CARE),
        Entry("Clerk", suggests=SUGGESTS_OFFICE),
    ]
    assert texts(rerank(features_of(network=(3, 0, 0), **{task: entries}))) == ["Nurse"]
    assert texts(rerank(features_of(network=(0, 3, 0), **{task: entries}))) == ["Clerk"]


def test_a_fixed_category_pulls_harder_than_a_predicted_one():
    entries = [Entry("Nurse", -4, suggests=SUGGESTS_CARE), Entry("Clerk", suggests=SUGGESTS_OFFICE)]
    predicted = rerank(features_of(phrase=entries))
    assert (predicted.label, texts(predicted)) == (CARE, ["Clerk"])
    assert predicted.flags == ["disagreement"]
    fixed = rerank(features_of(phrase=entries), category="Care")
    assert (fixed.label, texts(fixed), fixed.flags) == (CARE, ["Nurse"], [])


def test_a_fixed_category_is_kept_with_its_real_probability():
    choice = rerank(features_of(network=np.log([4, 4, 2])), category="Transport")
    assert (choice.labels, choice.flags) == ([TRANSPORT], [])
    assert choice.probabilities == pytest.approx([0.4, 0.4, 0.2])


def test_a_phrase_and_a_headline_that_share_words_beat_a_slightly_likelier_pair():
    def pair(log_prob):
        phrases = [Entry("Carer", -1), Entry("Night Nurse", log_prob)]
        headlines = [Entry("Join Acme", -1), Entry("Night Nurse Wanted", log_prob)]
        return texts(rerank(features_of(phrase=phrases, headline=headlines)))

    assert pair(-1.1) == ["Night Nurse", "Night Nurse Wanted"]
    assert pair(-2) == ["Carer", "Join Acme"]


def test_with_joint_off_beam_searchs_order_stands():
    features = features_of(
        phrase=[Entry("Clerk", -5, suggests=SUGGESTS_OFFICE), Entry("Nurse")],
        headline=[Entry("Join Acme", -5), Entry("Clerk")],
    )
    assert texts(rerank(features)) == ["Nurse", "Clerk"]
    assert texts(rerank(features, joint=False)) == ["Clerk", "Join Acme"]


def test_the_headline_follows_the_phrase_only_where_real_headlines_do():
    features = features_of(
        phrase=[Entry("Night Nurse", -1), Entry("Staff", -3)],
        headline=[Entry("Staff Wanted", -1), Entry("Night Nurse at Acme", -9)],
    )
    free = rerank(features, Calibration(phrase_in_headline=0.75))
    assert (texts(free), free.title) == (["Night Nurse", "Staff Wanted"], [])
    bound = rerank(features, WITH_TITLE)
    assert texts(bound) == ["Night Nurse", "Night Nurse at Acme"]
    assert (bound.title, bound.flags) == (["night", "nurse"], [])


def test_a_fixed_phrase_counts_for_less_than_a_flag_and_more_than_the_score():
    best_first = [
        Entry("Night Nurse at Acme"),
        Entry("Nurse for the Night"),
        Entry("Night Nurse Wanted", verdict=RESEMBLING),
        Entry("Nurse Wanted"),
        Entry("Join Acme"),
        Entry("Night Nurse at", verdict=ROUGH),
        Entry("Young Night Nurse", verdict=SEX_OR_AGE),
    ]
    entries = [entry._replace(log_prob_per_word=n - 10) for n, entry in enumerate(best_first)]
    winners = [winner(entries[n:][::-1], phrase="Night Nurse") for n in range(len(entries))]
    assert winners == [entry.text for entry in best_first]


@pytest.mark.parametrize(
    ("headline", "flags"), [("Night Ward Nurse", []), ("Night Nurse", ["disagreement"])]
)
def test_a_headline_needs_over_half_of_the_titles_words(headline, flags):
    choice = rerank(features_of(headline=[Entry(headline)]), phrase="Senior Night Ward Nurse")
    assert choice.flags == flags


def test_a_fixed_phrase_changes_the_category_only_if_it_clearly_disagrees():
    alone = rerank(features_of(network=(30, 0, 0)))
    mild = rerank(features_of((30, 0, 0), fixed_suggests=(0.1, 0.8, 0.1)), phrase="Assistant")
    assert mild.label == CARE and mild.probabilities.tolist() == alone.probabilities.tolist()

    features = features_of((30, 0, 0), fixed_suggests=SUGGESTS_OFFICE)
    clear = rerank(features, phrase="Clerk")
    assert clear.label == OFFICE and clear.probabilities.sum() == pytest.approx(1)
    assert rerank(features, phrase="Clerk", category="Care").label == CARE


def test_a_fixed_phrase_that_limits_sex_or_age_is_flagged_once():
    assert rerank(features_of(), phrase="Waitress").flags == ["sex_or_age"]
    features = features_of(headline=[Entry("Waitress Wanted", verdict=SEX_OR_AGE)])
    assert rerank(features, phrase="Waitress").flags == ["sex_or_age"]


def test_with_thresholds_each_category_has_its_own_probability():
    probabilities = np.array([0.6, 0.9, 0.7])
    features = features_of(network=np.log(probabilities / (1 - probabilities)) + 2)

    def choose(*thresholds, **options):
        return rerank(features, Calibration(thresholds=thresholds, category_bias=-2), **options)

    assert choose(0.5, 0.5, 0.5).probabilities == pytest.approx(probabilities)
    assert choose(0.5, 0.5, 0.5).labels == [OFFICE, TRANSPORT, CARE]
    assert choose(0.5, 0.5, 0.8).labels == [OFFICE, CARE]
    assert choose(0.99, 0.99, 0.99).labels == [OFFICE]
    assert choose(0.99, 0.5, 0.5, category="Care").labels == [CARE, OFFICE, TRANSPORT]


def test_a_model_without_categories_still_chooses_its_texts():
    entries = [Entry("Carer", -2, suggests=()), Entry("Nurse", -1, suggests=())]
    choice = rerank(features_of(network=(), headline=entries))
    assert (choice.label, choice.labels, choice.flags, texts(choice)) == (None, [], [], ["Nurse"])


@pytest.mark.parametrize(
    ("reached", "missed", "flag"),
    [
        ({"min_body_words": 20}, {"min_body_words": 21}, "unfamiliar"),
        ({"min_familiarity": 0.5}, {"min_familiarity": 0.6}, "unfamiliar"),
        (
            {"min_log_prob_per_word": {"headline": -1, "phrase": 0}},
            {"min_log_prob_per_word": {"headline": -0.9}},
            "low_confidence",
        ),
    ],
)
def test_falling_below_a_calibrated_limit_is_flagged(reached, missed, flag):
    features = features_of(headline=[Entry("Nurse", -1)])
    assert rerank(features, Calibration(**reached)).flags == []
    assert rerank(features, Calibration(**missed)).flags == [flag]


def test_a_category_less_likely_than_not_is_flagged():
    assert rerank(features_of(network=np.log([51, 25, 24]))).flags == []
    assert rerank(features_of(network=np.log([49, 26, 25]))).flags == ["low_confidence"]


def test_alternatives_are_clean_different_and_best_first():
    headlines = [
        Entry("Care for Patients", -5),
        Entry("Night Nurse at Acme", -1),
        Entry("Acme Night Nurse", -2),
        Entry("Ward Work at", -0.1, ROUGH),
        Entry("Hospital Job", -0.1, RESEMBLING),
        Entry("Join the Ward", -3),
        Entry("Ward: Join Us", -4),
    ]
    different = ["Night Nurse at Acme", "Join the Ward", "Care for Patients"]
    assert alternatives(headlines, candidates=10) == different
    assert alternatives(headlines, candidates=2) == different[:2]


def test_alternatives_all_have_the_title_and_need_differ_only_outside_it():
    headlines = [
        Entry("Join Acme", -0.1),
        Entry("Night Ward Nurse Wanted", -2),
        Entry("Night Ward Nurse at Acme", -1),
    ]
    found = alternatives(headlines, candidates=3, phrase="Night Ward Nurse")
    assert found == ["Night Ward Nurse at Acme", "Night Ward Nurse Wanted"]


def test_a_flagged_winner_is_still_the_first_alternative():
    headlines = [Entry("Ward at", -2, ROUGH), Entry("Nurse at", -1, ROUGH)]
    assert alternatives(headlines, candidates=2) == ["Nurse at"]


ENTRIES = st.builds(
    Entry,
    st.sampled_from(["Nurse", "Night Nurse", "Clerk", "Nurse at Acme", "Join Acme"]),
    st.floats(-20, 0),
    st.sampled_from(TIERS),
    st.sampled_from([SUGGESTS_CARE, SUGGESTS_OFFICE]),
    st.none(),
)
ENTRY_LISTS = st.lists(ENTRIES, min_size=1, max_size=4)


@given(
    st.lists(st.floats(-200, 200), min_size=3, max_size=3),
    ENTRY_LISTS,
    ENTRY_LISTS,
    st.sampled_from([None, *LABELS]),
)
def test_any_choice_is_a_distribution_and_the_best_tiers(network, phrases, headlines, category):
    features = features_of(network, phrase=phrases, headline=headlines)
    choice = rerank(features, category=category)
    assert choice.probabilities.min() >= 0
    assert choice.probabilities.sum() == pytest.approx(1, abs=1e-4)
    assert choice.label == (LABELS.index(category) if category else choice.probabilities.argmax())
    for task, entries in [("phrase", phrases), ("headline", headlines)]:
        assert choice.outputs[task] in features.outputs[task].candidates
        assert choice.outputs[task].verdict.tier == min(entry.verdict.tier for entry in entries)
    without_texts = rerank(replace(features, outputs={}), category=category)
    assert without_texts.labels == choice.labels
