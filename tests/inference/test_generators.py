"""A caller's own generator, whose text the decoder could never have written."""

import math

import pytest

import jobmtl
from jobmtl.inference.candidates import Proposal
from jobmtl.inference.generate import GENERATORS
from jobmtl.inference.predictor import Predictor
from jobmtl.inference.rerank import Calibration

BODY = "Acme seeks a night nurse. You will care for zookeepers and astronauts. It is not remote."
# The posting has only the plurals, so the decoder can neither generate nor copy the singulars.
SUPPORTED = "Night Nurse for the Zookeeper and the Astronaut at Acme"
INVENTED = [f"{SUPPORTED} {ending}" for ending in ("Globex", "500", "Remote")]
PREFERS_LONG = Calibration(candidate_weights={"headline": {"log_length": 100}})


class Proposes:
    """A generator of fixed headlines. It keeps the last pool that it saw."""

    def __init__(self, *texts):
        self.texts = texts

    def __call__(self, pool):
        if pool.task == "headline":
            self.pool = pool
            yield from (Proposal(text, is_fluent=True) for text in self.texts)

    def candidate(self, text):
        return self.pool.candidates[tuple(self.pool.tokenizer.split(text).keys)]


@pytest.fixture(scope="module")
def model(english_run):
    return jobmtl.load(english_run)


def with_generator(model, generator, calibration=None):
    return Predictor(
        model.network,
        model.lexicon,
        model.config,
        model.salience,
        model.auxiliary,
        calibration or model.calibration,
        generators=[generator, *GENERATORS],
    )


def test_a_supported_proposal_is_scored_and_offered_as_written(model):
    generator = Proposes(SUPPORTED)
    result = with_generator(model, generator).predict(BODY, candidates=10)
    assert SUPPORTED in result.candidates
    assert {"zookeeper", "astronaut"}.isdisjoint(generator.pool.vocabulary.keys)
    assert -math.inf < generator.candidate(SUPPORTED).log_prob_per_word < 0


def test_a_proposal_wins_or_loses_by_its_score(model):
    generator = Proposes(SUPPORTED)
    assert with_generator(model, generator, PREFERS_LONG).predict(BODY).headline == SUPPORTED
    by_likelihood = with_generator(model, generator, Calibration()).predict(BODY)
    assert by_likelihood.headline != SUPPORTED
    assert generator.candidate(SUPPORTED) in generator.pool.clean


@pytest.mark.parametrize("invented", INVENTED)
def test_an_unsupported_proposal_is_dropped_though_it_would_have_won(model, invented):
    generator = Proposes(invented, SUPPORTED)
    predictor = with_generator(model, generator, PREFERS_LONG)
    result = predictor.predict(BODY, candidates=10)
    assert result.headline == SUPPORTED and invented not in result.candidates
    assert set(generator.candidate(invented).verdict.culprits) == {invented.split()[-1].lower()}
    assert (
        predictor.predict(f"{invented}. You will care for zookeepers and astronauts.").headline
        == invented
    )


@pytest.mark.parametrize("options", [{"max_chars": len(SUPPORTED) - 1}, {"avoid": [SUPPORTED]}])
def test_the_callers_options_apply_to_proposals(model, options):
    generator = Proposes(SUPPORTED)
    result = with_generator(model, generator, PREFERS_LONG).predict(BODY, candidates=3, **options)
    assert generator.candidate(SUPPORTED).verdict.refused and SUPPORTED not in result.candidates


def test_each_posting_of_a_batch_judges_a_proposal_for_itself(model):
    predictor = with_generator(model, Proposes(SUPPORTED), PREFERS_LONG)
    results = predictor.predict_many([BODY, "Globex seeks a night nurse.", BODY])
    assert [result.headline == SUPPORTED for result in results] == [True, False, True]
