"""Format 1 didn't save a run's training rows, so resuming finds them again. No Ray starts here."""

import json
import shutil
from dataclasses import replace

import pytest

from jobmtl.data.postings import read_postings
from jobmtl.errors import SettingsError
from jobmtl.pipeline.run import RunRequest, given_settings, load_run
from jobmtl.text.cleaning import clean_body
from tests.support import json_lines, save_postings


@pytest.fixture
def folder(released, tmp_path):
    folder = shutil.copytree(released / "interrupted-train", tmp_path / "run")
    if json.loads((folder / "run.json").read_bytes())["format_version"] > 1:
        pytest.skip("Later formats save their rows.")
    return folder


@pytest.fixture(autouse=True)
def changed_cleaning(monkeypatch):
    """Every body changes a little, and with it the hash that picks its split."""
    monkeypatch.setattr(
        "jobmtl.data.postings.clean_body",
        lambda body: clean_body(body).replace("**", "").replace("。", "．") + "．",
    )


def load(data, out, resume=True):
    request = RunRequest("train", data, None, None, given_settings(None, {}, None), {}, {})
    return load_run(request, out, resume)


def ids(splits):
    return {name: [row.id for row in rows] for name, rows in splits.parts.items()}


def test_the_run_keeps_its_own_splits(released, folder, tmp_path, capsys):
    data, saved = released / "ja.jsonl", json.loads((folder / "splits.json").read_bytes())
    assert ids(load(data, tmp_path / "new", resume=False).folds[0]) != saved

    (splits,) = load(data, folder).folds
    assert ids(splits) == saved
    assert "It keeps its own splits" in capsys.readouterr().err
    for name in ("valid", "test"):
        rows = json_lines((folder / f"{name}.jsonl").read_text(encoding="utf-8"))
        assert [row.body for row in splits.parts[name]] == [row["body"] for row in rows]


def test_the_recovered_rows_outlast_another_interruption(released, folder, monkeypatch):
    first = load(released / "ja.jsonl", folder)
    with pytest.raises(KeyboardInterrupt), first.in_progress():
        raise KeyboardInterrupt
    monkeypatch.setattr("jobmtl.data.postings.clean_body", lambda body: body[::-1])
    assert load(released / "ja.jsonl", folder).folds == first.folds


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: [replace(row, body=rows[n - 1].body) for n, row in enumerate(rows)],
        lambda rows: [replace(row, categories=("Other",)) for row in rows],
        lambda rows: rows[: len(rows) * 3 // 4],
    ],
    ids=["other bodies", "other categories", "fewer rows"],
)
def test_other_data_under_the_same_ids_is_refused(released, folder, tmp_path, change):
    rows = read_postings(released / "ja.jsonl").postings
    with pytest.raises(SettingsError, match="on other data"):
        load(save_postings(change(rows), tmp_path / "other.jsonl"), folder)
    assert load(save_postings(rows, tmp_path / "same.jsonl"), folder).is_resumed
