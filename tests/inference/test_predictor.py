from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import jobmtl
from jobmtl.errors import DataError
from jobmtl.model.runtime import dedicated_process
from tests.support import english, save_run, templated


@pytest.fixture(scope="module")
def model(japanese_run):
    return jobmtl.load(japanese_run)


def outputs(predictions):
    return [(p.category, p.phrase, p.headline) for p in predictions]


def test_a_word_outside_the_vocabulary_is_copied_as_the_posting_spells_it(english_run):
    model = jobmtl.load(english_run)
    assert "mcquibble" not in model.lexicon.vocabulary.ids
    result = model.predict("some other words come first. McQuibble seeks a night nurse. do apply.")
    assert outputs([result]) == [("Care", "Night Nurse", "Night Nurse at McQuibble")]


def test_a_loaded_model_takes_one_thread_and_leaves_the_callers_setting(english_run):
    model, seen = jobmtl.load(english_run), []
    model.network.encoder.register_forward_hook(lambda *_: seen.append(torch.get_num_threads()))
    torch.set_num_threads(2)
    try:
        model.predict("Acme seeks a night nurse.")
        assert torch.get_num_threads() == 2
        with dedicated_process(2):
            model.predict("Acme seeks a night nurse.")
    finally:
        torch.set_num_threads(1)
    assert seen == [1, 2]


def test_a_batch_equals_its_rows_one_by_one_and_from_threads(model):
    bodies = [posting.body for posting in templated()[600:650]]
    together = model.predict_many(iter(bodies))
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(model.predict, bodies))
    assert outputs(together) == outputs(alone)
    assert [p.confidence for p in together] == pytest.approx(
        [p.confidence for p in alone], abs=1e-3
    )
    assert len(set(outputs(together))) > 10


def test_a_bad_body_costs_only_its_own_row(model):
    results = model.predict_many(["", templated()[0].body, None])
    assert [bool(result.error) for result in results] == [True, False, True]
    assert outputs(results[:2]) == [
        (None, None, None),
        *outputs([model.predict(templated()[0].body)]),
    ]
    with pytest.raises(DataError, match="empty"):
        model.predict(" ")
    with pytest.raises(DataError, match="list of bodies"):
        model.predict_many("営業")
    assert model.predict_many([]) == []


@given(st.text(st.characters() | st.sampled_from("営業　 \x00\ud800</s>")))
def test_any_text_gets_tidy_outputs_or_an_error(model, text):
    (result,) = model.predict_many([text], candidates=2, company=text[:9].replace("\ud800", ""))
    assert result.model_validate_json(result.model_dump_json()) == result
    for output in () if result.error else (result.headline, result.phrase):
        assert output and output == output.strip()
        assert "  " not in output and "\n" not in output and "<unk>" not in output


def test_another_customers_name_is_learnt_but_never_written(tmp_path):
    def of_acme(postings):
        return [replace(p, headline=f"{p.phrase} at Acme", company="Acme") for p in postings]

    train = of_acme(english(150)) + [replace(p, company=p.headline[-7:]) for p in english(9, 1)]
    bodies = [posting.body for posting in english(12, seed=3)]
    for guards in (False, True):
        settings = {"train.epochs": 3, "decode.guards": guards}
        save_run(tmp_path / str(guards), train, of_acme(english(20, seed=2)), settings)
        results = jobmtl.load(tmp_path / str(guards)).predict_many(bodies, candidates=2)
        assert all(result.headline for result in results)
        assert any("Acme" in "".join(result.candidates) for result in results) != guards
