"""Both uses against llama.cpp, whose model is far too small to write well."""

import pytest

import jobmtl
from jobmtl.data.postings import read_postings
from jobmtl.errors import LlmError
from jobmtl.schema import Posting
from tests.llm_server import real_llm
from tests.support import english, save_postings

pytestmark = pytest.mark.cluster

BODIES = [
    "Harbor Transit seeks a bus driver. You will drive city routes and help passengers board.",
    "Maple Clinic seeks a night nurse. You will care for patients on the children's ward.",
    "Orchid Foods seeks a data analyst. You will build sales reports for our grocery stores.",
]
CATEGORIES = ["Care", "Office", "Transport"]


@pytest.fixture(scope="module", autouse=True)
def server(tmp_path_factory):
    with (
        real_llm(tmp_path_factory.mktemp("llama") / "log") as (url, model, key),
        pytest.MonkeyPatch.context() as patch,
    ):
        variables = {"URL": url, "MODEL": model, "KEY": key, "CONCURRENCY": "2", "TIMEOUT": "300"}
        for name, value in (variables | {"ANSWER_TOKENS": "200"}).items():
            patch.setenv(f"JOBMTL_LLM_{name}", value)
        yield


@pytest.fixture
def data(tmp_path):
    return save_postings([Posting(*row) for row in enumerate(BODIES)], tmp_path / "in.jsonl")


def test_it_labels_rows_with_what_passes_the_guards(data, english_run, tmp_path):
    done = jobmtl.label(data, tmp_path / "out.csv", categories=CATEGORIES, max_chars=70)
    rows, model = read_postings(tmp_path / "out.csv").postings, jobmtl.load(english_run)
    assert done.usage.requests >= 3 and done.usage.received > 10
    assert done.filled["category"] >= 2
    for row in rows:
        assert {*row.categories} <= {*CATEGORIES}
        assert [task for task in ("category", "phrase", "headline") if row.answer(task)] == [
            *row.model_labelled
        ]
        assert not row.headline or not model.review(row.body, row.headline, max_chars=70).problems


def test_it_drafts_or_else_the_local_headline_comes_back(english_run):
    """This model mostly copies the examples, which is true only of a posting from among them."""
    model, bodies = jobmtl.load(english_run), [*BODIES, *(row.body for row in english(6))]
    results = model.predict_many(bodies, llm=True)
    assert any(result.source == "llm" for result in results)
    for body, result in zip(bodies, results, strict=True):
        assert not model.review(body, result.headline).problems
        if result.source != "llm":
            assert result.headline == model.predict(body).headline
            assert "passes the filter" in result.llm_error or "cut off" in result.llm_error


def test_a_wrong_key_is_named_as_the_cause(data, english_run, monkeypatch, tmp_path):
    monkeypatch.setenv("JOBMTL_LLM_KEY", "wrong")
    assert "JOBMTL_LLM_KEY" in jobmtl.load(english_run).predict(BODIES[0], llm=True).llm_error
    with pytest.raises(LlmError, match="JOBMTL_LLM_KEY"):
        jobmtl.label(data, tmp_path / "out.csv")
