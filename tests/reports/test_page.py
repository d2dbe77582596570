from html.parser import HTMLParser
from itertools import combinations

import pytest

from jobmtl.evaluation.evaluate import evaluate_predictions
from jobmtl.evaluation.training_set import TrainingSetStats
from jobmtl.reports.page import ConfusionMatrix, evaluation_page
from jobmtl.schema import TASKS, Passage, Posting, Prediction
from tests.support import english


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data):
        self.text += data


def test_markup_stays_text_and_nothing_is_loaded():
    def markup(where):
        return f'"><img src=x onerror=y><script>{where}{{{{7*7}}}}</script>'

    places = ["id", "body", "headline", "phrase", "label", "guess", "written", "model", "file"]
    posting = Posting(*map(markup, places[:4]), categories=(markup("label"),))
    guess = Prediction(category=markup("guess"), phrase="", headline=markup("written"))
    evaluation = evaluate_predictions(
        [posting], [guess], {}, TrainingSetStats(), model=markup("model")
    )
    html = evaluation_page(evaluation, markup("file"))
    page = Parsed(html)
    assert [place for place in places if markup(place) not in page.text] == []
    assert not page.tags & {"img", "script", "link", "iframe"}
    assert not page.attributes & {"src", "href", "onerror"}
    assert "url(" not in html and "@import" not in html


@pytest.mark.parametrize("rows", [1, 10])
@pytest.mark.parametrize("tasks", [c for n in (1, 2, 3) for c in combinations(TASKS, n)])
def test_the_sections_follow_the_outputs(tasks, rows):
    postings = english(rows)
    answers = {"category": "Office", "phrase": "Data Analyst", "headline": "Remote Data Analyst"}
    guess = Prediction(**{task: answers[task] for task in tasks}, flags=["unfamiliar"])
    guesses = [guess.model_copy(update={"confidence": 0.9 if guess.category else None})] * rows
    evaluation = evaluate_predictions(
        postings, guesses, {"best_constant": guesses}, TrainingSetStats.fit(english(30, 1))
    )
    text = Parsed(evaluation_page(evaluation, "rows.csv")).text
    assert ("Confusion matrix" in text) == ("Calibration" in text) == ("category" in tasks)
    assert ("Unsupported claims" in text) == ("Not in the body: Remote" in text)
    assert ("Unsupported claims" in text) == ("headline" in tasks)
    assert ("Agreement" in text) == (len(tasks) > 1)
    assert "Unfamiliar" in text and text.count(f"too few rows to tell ({rows}; it") == len(tasks)
    assert all(f"{value:z.3f}" in text for value in evaluation.scores.values())


def test_a_large_matrix_keeps_every_row_and_the_mistakes_of_small_categories():
    confusion = {f"c{n:03}": {f"c{n:03}": 300 - n} for n in range(200)}
    confusion["c199"]["c000"] = 7
    matrix = ConfusionMatrix.of(confusion)
    assert (matrix.labels[0], len(matrix.counts), matrix.left_out) == ("c000", 17, 184)
    assert sum(map(sum, matrix.counts)) == sum(range(101, 301)) + 7
    assert matrix.counts[-1][0] == 7
    assert matrix.mistakes == [(("c199", "c000"), 7)]
    assert (matrix.categories[0].recall, matrix.categories[0].precision) == (1, 300 / 307)


def test_a_worst_row_shows_the_passages_that_were_read():
    body = f"Unread opening. {'x ' * 400}Nurse <b>wanted. {'y ' * 50}Nights only. Unread end."
    passages = [
        Passage(start=body.index(text), end=body.index(text) + len(text), text=text)
        for text in ("Nurse <b>wanted.", "Nights only.")
    ]
    guess = Prediction(headline="Driver", passages=passages)
    evaluation = evaluate_predictions([Posting(1, body, "Nurse")], [guess], {}, TrainingSetStats())
    text = " ".join(Parsed(evaluation_page(evaluation, "rows.csv")).text.split())
    assert "… Nurse <b>wanted. … Nights only. …" in text and "Unread" not in text
