import json
import re
import shutil

import pytest

from jobmtl.errors import DataError
from jobmtl.storage import StoragePath, atomic_write
from tests.support import english


@pytest.fixture
def data(tmp_path):
    """Two training rows and three new ones."""
    rows = [
        {"body": p.body, "headline": p.headline, "phrase": p.phrase, "category": p.categories[0]}
        for p in english(2) + english(3, seed=7)
    ]
    path = tmp_path / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_trained_rows_are_warned_of_everywhere(jobmtl, english_run, data, tmp_path):
    report = tmp_path / "new" / "report.html"
    result = jobmtl("evaluate", english_run, data, "--json", "--report", report)
    figures = json.loads(result.out)
    warning = "trained on 2 of these 5 rows"
    assert warning in result.err and warning in figures["warnings"][0]
    assert warning in report.read_text(encoding="utf-8")
    assert figures["trained_rows"] == figures["subsets"]["seen_headline"]["rows"] == 2
    assert figures["agreement"]["rates"]["all"]["reference"] == 1
    assert " seeks a " not in result.out
    assert list(report.parent.iterdir()) == [report]


def test_held_out_rows_get_no_warning_and_the_table_has_the_main_rates(jobmtl, english_run):
    result = jobmtl("evaluate", english_run, english_run / "test.jsonl")
    assert "Warning" not in result.err
    assert "specificity" in result.out
    assert "Category: too few rows to tell (20; it takes 30)" in result.out
    assert re.search(r"Category accuracy +20 +1.000", result.out)
    assert "(references 100.0%)" in result.out


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("rows.jsonl", "would replace the input"),
        ("link.html", "would replace the input"),
        (".", "is a folder"),
        ("other.csv", "with .html"),
        ("rows.jsonl/report.html", "Can't write"),
        ("x" * 300 + ".html", "Can't write"),
    ],
)
def test_a_bad_destination_is_refused_before_any_work(jobmtl, english_run, data, name, message):
    (data.parent / "link.html").symlink_to(data)
    before = data.read_bytes()
    result = jobmtl("evaluate", english_run, data, "--report", data.parent / name)
    assert (result.code, result.out, len(result.err.splitlines())) == (1, "", 1)
    assert message in result.err
    assert data.read_bytes() == before
    assert {path.name for path in data.parent.iterdir()} == {"rows.jsonl", "link.html"}


def test_a_limit_is_applied_and_audited(jobmtl, english_run, data):
    figures = json.loads(jobmtl("evaluate", english_run, data, "--json", "--max-chars", 14).out)
    assert figures["form"]["headline"]["rates"]["over_limit"] == {"model": 0, "reference": 1}


def test_a_failed_write_leaves_the_old_report(tmp_path):
    report = tmp_path / "report.html"
    report.write_text("old")
    with (
        pytest.raises(DataError, match="No space left"),
        atomic_write(StoragePath.at(report)) as partial,
    ):
        partial.write_text("the new")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_rows_that_chose_the_model_get_a_caution(jobmtl, english_run):
    result = jobmtl("evaluate", english_run, english_run / "valid.jsonl")
    assert "chosen and calibrated on 20 of these 20 rows" in result.err


@pytest.mark.parametrize(
    ("verb", "flag", "name"),
    [("evaluate", "--report", "report.html"), ("predict", "--out", "test.jsonl")],
)
def test_a_runs_own_files_are_not_replaced(jobmtl, english_run, data, tmp_path, verb, flag, name):
    run = shutil.copytree(english_run, tmp_path / "run")
    (run / name).write_text("the run's")
    (tmp_path / "link").symlink_to(run)
    for folder in (run, tmp_path / "link", run / "model/.."):
        result = jobmtl(verb, english_run, data, flag, folder / name)
        assert result.code == 1 and f"the run's own {name}" in result.err
    assert (run / name).read_text() == "the run's"
    assert jobmtl(verb, english_run, data, flag, run / f"new-{name}").code == 0
