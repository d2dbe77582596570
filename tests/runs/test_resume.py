"""Which runs may be resumed, and what they go on with. No Ray starts here."""

import json
import shutil
from dataclasses import replace

import pytest

from jobmtl.config import loading
from jobmtl.errors import SettingsError, TrainingError
from jobmtl.pipeline.run import RunRequest, given_settings, load_run
from jobmtl.runs.folder import rows_digest
from jobmtl.training.checkpoint import CheckpointFolder
from tests.support import TINY, english, save_postings


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_postings(english(40), "data.jsonl")

    def load(out="run", resume=True, command="train", data="data.jsonl", valid=None, **asked):
        settings = TINY | asked.pop("settings", {})
        given = given_settings(asked.pop("config", None), settings, asked.pop("columns", None))
        request = RunRequest(command, data, valid, None, given, asked, {"workers": 1, "folds": 3})
        return load_run(request, out, resume)

    return load


def interrupted(run):
    with pytest.raises(KeyboardInterrupt), run.in_progress():
        raise KeyboardInterrupt
    return run


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"command": "tune"}, "by jobmtl train"),
        ({"workers": 2}, "with workers=1, not 2"),
        ({"settings": {"train.epochs": 2}}, "with train.epochs=1, not 2"),
        ({"settings": {"data.labels.Care": "Health"}}, "data.labels"),
        ({"config": "paper"}, 'preset="default", not "paper"'),
        ({"columns": {"phrase": None}}, "data.columns.phrase"),
        ({"data": "edited.jsonl"}, "on other data"),
        ({"valid": "edited.jsonl"}, "on other data"),
    ],
)
def test_resuming_as_something_else_is_refused_and_loses_nothing(load, asked, message):
    save_postings([replace(english(1)[0], headline="Edited"), *english(40)[1:]], "edited.jsonl")
    started = interrupted(load(resume=False))
    with pytest.raises(SettingsError, match=message):
        load(**asked)
    resumed = load(settings={"resources.cpus": 1, "train.checkpoint_steps": 9})
    assert resumed.folds == started.folds and resumed.is_resumed
    assert (resumed.spec.config.resources.cpus, resumed.spec.config.train.checkpoint_steps) == (
        1,
        9,
    )
    with resumed.in_progress():
        pass
    assert load().spec.is_finished


def test_the_same_rows_may_come_from_another_file_under_another_spelling_of_a_column(load):
    started = interrupted(load(resume=False, columns={"body": "ＢＯＤＹ"}))
    assert load(data=save_postings(english(40), "data.csv"), columns={"body": "Body"}).folds == (
        started.folds
    )


@pytest.mark.parametrize("command", ["train", "ablate"])
def test_a_run_keeps_its_settings_and_rows_under_new_defaults_cleaning_and_splitting(
    load, monkeypatch, tmp_path, command
):
    started = interrupted(load(resume=False, command=command))
    presets = shutil.copytree(loading.PRESETS, tmp_path / "presets")
    (presets / "default.yaml").write_text("{decode: {beam_size: 9}, data: {valid_share: 0.3}}")
    monkeypatch.setattr(loading, "PRESETS", presets)
    monkeypatch.setattr("jobmtl.data.postings.clean_body", str.upper)

    resumed, new = load(command=command), load("new", resume=False, command=command)
    assert (resumed.spec.config, resumed.folds) == (started.spec.config, started.folds)
    assert new.spec.config.decode.beam_size == 9 and rows_digest(new.folds) != started.spec.data


def test_damaged_saved_rows_are_read_again_from_the_data(load, tmp_path):
    started = interrupted(load(resume=False))
    saved = tmp_path / "run/checkpoints/rows/postings.jsonl"
    for damaged in (saved.read_text().replace("Nurse", "Purse"), "{"):
        saved.write_text(damaged)
        assert load().folds == started.folds


def test_a_run_is_not_resumed_by_accident_nor_while_it_runs(load):
    interrupted(load(resume=False))
    with pytest.raises(SettingsError, match="Add --resume"), load(resume=False).in_progress():
        pass
    with (
        load().in_progress(),
        pytest.raises(SettingsError, match="still going"),
        load().in_progress(),
    ):
        pass


def test_a_newer_or_damaged_run_says_so(load, tmp_path):
    interrupted(load(resume=False))
    saved = json.loads((spec := tmp_path / "run/run.json").read_text())
    for text, message in [(json.dumps(saved | {"format_version": 9}), "Upgrade"), ("{", "damaged")]:
        spec.write_text(text)
        with pytest.raises(SettingsError, match=message):
            load()


def test_without_a_folder_the_latest_run_like_this_one_is_resumed(load, tmp_path):
    with pytest.raises(SettingsError, match="no unfinished run"):
        load(None)
    other_data = {"data": save_postings(english(40, seed=1), "other.jsonl")}
    variants = [{}, {}, {"workers": 2}, {"settings": {"train.seed": 5}}, other_data]
    for number, asked in enumerate(variants, 1):
        interrupted(load(f"runs/{number}", resume=False, **asked))
    with load("runs/9", resume=False).in_progress():
        pass
    (tmp_path / "runs/notes.txt").write_text("")
    assert [load(None, **asked).folder.path.name for asked in variants] == list("22345")


@pytest.mark.parametrize(("name", "is_kept"), [("prepared", False), ("model", True)])
def test_a_failed_run_keeps_its_folder_only_if_it_learnt_something(load, tmp_path, name, is_kept):
    run = load("a/b", resume=False)
    with pytest.raises(TrainingError), run.in_progress():
        CheckpointFolder(run.folder.checkpoints / name).save(b"x")
        raise TrainingError
    assert (tmp_path / "a").exists() == is_kept
