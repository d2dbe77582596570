"""Systems given with `against` are audited as the model is."""

from jobmtl import Prediction, evaluate
from jobmtl.evaluation.evaluate import Evaluation
from jobmtl.reports.console import show_table
from jobmtl.reports.scores import evaluation_table
from tests.support import english

POSTINGS = english(8)
RIGHT = [Prediction(category=p.categories[0], headline=p.headline) for p in POSTINGS]
BOASTING = [*RIGHT[:6], *[Prediction(category="Office", headline="$987,000 a year for")] * 2]


def test_a_rival_gets_the_figures_that_it_would_get_as_the_model():
    options = {"train": english(30, seed=1), "max_chars": 20}
    alone = evaluate(BOASTING, POSTINGS, **options)
    rival = evaluate(RIGHT, POSTINGS, against={"old": BOASTING}, **options).rivals["old"]
    assert rival.agreement and rival.unsupported_claims.rates["number"].model == 0.25
    assert rival.model_dump() == alone.model_dump(include=set(rival.model_dump()))


def test_the_terminal_and_the_page_show_each_rivals_audit(tmp_path, capsys):
    against = {"old": BOASTING, "labels": [Prediction(category="Office")] * 8}
    show_table(
        evaluation_table(evaluate(RIGHT, POSTINGS, against=against, report=tmp_path / "r.html"))
    )
    assert "old:\n  Unsupported claims: 25.0% of 8 rows" in capsys.readouterr().out
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "987,000" in page.partition("The audit of old")[2]
    assert "The audit of labels" not in page


def test_an_evaluation_saved_without_rivals_still_opens():
    saved = evaluate(RIGHT, POSTINGS).model_dump_json(exclude={"rivals"})
    assert Evaluation.model_validate_json(saved).rivals == {}


def test_a_name_given_twice_is_refused(jobmtl):
    result = jobmtl("evaluate", "run", "rows.csv", "--against", "a=1.csv", "--against", "a=2.csv")
    assert result.code == 1 and "names a twice" in result.err
