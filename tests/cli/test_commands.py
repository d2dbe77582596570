import json
import os
import subprocess
import sys

import pytest

from jobmtl.artifacts.store import find_model
from jobmtl.sample import SAMPLE_PATH
from tests.support import command, json_lines


@pytest.mark.parametrize("split", ["valid", "test"])
def test_evaluate_reproduces_the_saved_scores(jobmtl, japanese_run, split):
    result = jobmtl("evaluate", japanese_run, japanese_run / f"{split}.jsonl", "--json")
    evaluation = json.loads(result.out)
    assert evaluation["scores"] == find_model(japanese_run).manifest.scores[split]
    assert evaluation["scores"]["headline_rouge_l"] > 0.3
    baselines = {"first_sentence", "nearest_posting", "best_constant", "linear_classifier"}
    assert set(evaluation["baselines"]) == baselines


def test_evaluate_prints_a_table(jobmtl, japanese_run):
    table = jobmtl("evaluate", japanese_run, japanese_run / "test.jsonl").out
    assert f"{find_model(japanese_run).manifest.scores['test']['macro_f1']:.3f}" in table


def test_predict_writes_a_row_for_each_row_in_order(jobmtl, japanese_run, tmp_path):
    data = tmp_path / "new.csv"
    data.write_text("id,本文\n007,経理を募集します。\n008,\n009,看護師を募集。\n", encoding="utf-8")
    result = jobmtl("predict", japanese_run, data, "--column", "body=本文")
    rows = json_lines(result.out)
    assert [(row["id"], bool(row["headline"]), bool(row["error"])) for row in rows] == [
        ("007", True, False),
        ("008", False, True),
        ("009", True, False),
    ]
    assert "row 3" in result.err
    (one,) = json_lines(jobmtl("predict", japanese_run, "--text", "経理を募集します。").out)
    assert one["headline"] == rows[0]["headline"]

    jobmtl("predict", japanese_run, data, "--column", "body=本文", "--out", tmp_path / "out.jsonl")
    assert json_lines((tmp_path / "out.jsonl").read_text(encoding="utf-8")) == rows


def test_predictions_are_utf8_in_any_locale(japanese_run):
    arguments = command("predict", japanese_run, japanese_run / "test.jsonl")
    output = subprocess.check_output(arguments, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert not json_lines(output.decode())[0]["headline"].isascii()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train missing.csv", "Can't read missing.csv: No such file or directory. Check the path"),
        ("train SAMPLE --column body=text", "no column text; it has id, company"),
        ("train SAMPLE --set train.epoch=1", "Did you mean train.epochs?"),
        ("train SAMPLE --set vectors.path=none.vec", "Correct vectors.path"),
        ("train SAMPLE --set text.dictionary=none", "no MeCab dictionary"),
        ("train few.csv --out new", "Only 1 rows"),
        ("train SAMPLE --out RUN", "already holds something. Give another --out"),
        ("tune SAMPLE --out few.csv", "Give another --out"),
        ("tune SAMPLE --trials 0", "trials can't be 0"),
        ("train SAMPLE --resume", "no unfinished run"),
        ("train SAMPLE --out ftp://host/run", "s3://BUCKET/KEY"),
        ("ablate SAMPLE --folds 9999", "change --folds"),
        ("tune", "jobmtl tune DATA"),
        ("predict RUN --text=", "The body is empty"),
        ("predict RUN", "either a FILE of postings or one --text"),
        ("predict RUN few.csv --out few.csv", "would replace the input"),
        ("predict RUN few.csv --out out.pdf", ".jsonl or .csv or .xlsx"),
        ("predict nothing few.csv", "There is no model nothing"),
        ("evaluate . few.csv", "holds no model"),
        ("evaluate RUN bodies.csv", "--column headline=NAME"),
        ("serve", "is empty. Fill it with `jobmtl tune DATA`"),
    ],
)
def test_a_mistake_gets_a_short_error_and_changes_nothing(
    jobmtl, japanese_run, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "few.csv").write_text("body,headline\nx,y\n")
    (tmp_path / "bodies.csv").write_text("body\nx\n")

    def files():
        paths = [*tmp_path.rglob("*"), *japanese_run.rglob("*")]
        return {path: path.is_file() and path.read_bytes() for path in paths}

    before, names = files(), {"SAMPLE": SAMPLE_PATH, "RUN": japanese_run}
    result = jobmtl(*(names.get(word, word) for word in arguments.split()))
    assert (result.code, result.out) == (1, "")
    assert message in result.err.splitlines()[-1]
    assert files() == before


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import jobmtl; jobmtl.Client()", []),
        ("import jobmtl.cli; jobmtl.cli.app(['--help'], standalone_mode=False)", []),
        (
            "import jobmtl.cli, sys; jobmtl.cli.app("
            "['check', sys.argv[1] + '/test.jsonl'], standalone_mode=False)",
            [],
        ),
        ("import jobmtl, sys; jobmtl.load(sys.argv[1]).predict('営業')", ["torch"]),
    ],
)
def test_torch_and_ray_are_imported_only_where_needed(japanese_run, code, heavy):
    report = "import sys; print([name for name in ('torch', 'ray') if name in sys.modules])"
    output = subprocess.check_output([sys.executable, "-c", f"{code}; {report}", japanese_run])
    assert output.decode().splitlines()[-1] == str(heavy)
