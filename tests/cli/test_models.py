import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from jobmtl.artifacts.store import Store, find_model, find_source
from jobmtl.errors import ModelError, SettingsError
from jobmtl.pipeline.deploy import promote
from jobmtl.pipeline.inputs import read_splits
from jobmtl.reports.console import results
from jobmtl.serving.reloader import ModelReloader
from jobmtl.storage import StoragePath
from tests.support import english, save_postings, save_run, tiny


@pytest.fixture
def runs(japanese_run, english_run, tmp_path):
    save_run(tmp_path / "third", english(12), english(4, seed=1))
    folders = (japanese_run, english_run, tmp_path / "third")
    return {find_model(folder).manifest.name: folder for folder in folders}


def current():
    return Store().current().manifest.name


def test_rollbacks_walk_back_through_promotions(jobmtl, runs):
    for name, folder in runs.items():
        assert jobmtl("models", "promote", folder).code == 0
        assert current() == name
    for name in reversed(list(runs)[:-1]):
        jobmtl("models", "rollback")
        assert current() == name
    assert "No earlier model" in jobmtl("models", "rollback").err
    (marked,) = [line for line in jobmtl("models", "list").out.splitlines() if "current" in line]
    assert current() in marked


def test_the_list_has_each_outputs_verdict_and_its_rows(jobmtl, japanese_run, monkeypatch):
    monkeypatch.setattr(results, "width", 200)
    jobmtl("models", "promote", japanese_run)
    accuracy = find_model(japanese_run).manifest.scores["test"]["accuracy"]
    assert (
        f"category: not distinguishable, {accuracy:.3f} on 50 rows" in jobmtl("models", "list").out
    )


def test_only_a_model_that_is_not_current_can_be_removed(jobmtl, runs):
    first, second, third = runs
    for folder in runs.values():
        jobmtl("models", "promote", folder)
    assert "is the current model" in jobmtl("models", "remove", third).err
    assert "no model .." in jobmtl("models", "remove", "..").err
    assert jobmtl("models", "remove", second).code == 0
    jobmtl("models", "rollback")
    assert (current(), set(Store().names())) == (first, {first, third})


def test_a_damaged_model_is_not_promoted(jobmtl, japanese_run, tmp_path):
    copy = shutil.copytree(japanese_run, tmp_path / "copy")
    (copy / "model/weights.safetensors").write_bytes(b"")
    assert "damaged" in jobmtl("models", "promote", copy).err
    assert (Store().names(), Store().latest()) == ([], None)


def test_a_damaged_old_record_does_not_stop_an_endpoint_from_starting(jobmtl, runs):
    for folder in runs.values():
        jobmtl("models", "promote", folder)
    log = Store().path / "promotions"
    (log / log.names()[0]).write(b"{")
    assert ModelReloader(find_source(None), "cpu").served.manifest.name == list(runs)[-1]
    assert "is damaged. Delete it." in jobmtl("models", "rollback").err


def test_two_promotions_at_once_lose_neither_model(jobmtl, runs, monkeypatch):
    first, second, third = runs
    jobmtl("models", "promote", runs[first])
    # Both see the same latest record before either writes its own.
    both_decided, record = threading.Barrier(2), Store.record

    def in_step(*arguments, **named):
        both_decided.wait(30)
        record(*arguments, **named)
        both_decided.wait(30)

    with monkeypatch.context() as patch, ThreadPoolExecutor(2) as pool:
        patch.setattr(Store, "record", in_step)
        tried = {name: pool.submit(promote, str(runs[name])) for name in (second, third)}
        (loser,) = [name for name, result in tried.items() if result.exception()]
    assert f"{current()} was promoted at the same moment" in str(tried[loser].exception())
    assert {current(), loser} == {second, third} and set(Store().names()) == set(runs)
    jobmtl("models", "rollback")
    assert current() == loser


@pytest.mark.parametrize("is_promoted_first", [True, False])
def test_a_promotion_that_meets_a_removal_leaves_a_current_model(
    jobmtl, runs, monkeypatch, is_promoted_first
):
    first, second, _ = runs
    for name in (first, second):
        jobmtl("models", "promote", runs[name])
    store, remove = Store(), StoragePath.remove

    def with_a_promotion(path):
        monkeypatch.setattr(StoragePath, "remove", remove)
        steps = [lambda: store.record(first, "promote", store.latest()), lambda: remove(path)]
        for step in steps[:: 1 if is_promoted_first else -1]:
            with suppress(ModelError):
                step()

    monkeypatch.setattr(StoragePath, "remove", with_a_promotion)
    assert jobmtl("models", "remove", first).code == is_promoted_first
    assert current() == (first if is_promoted_first else second) and store.current().read_all()


def test_renamed_and_retired_categories_reach_training_promotion_and_evaluation(
    jobmtl, english_run, tmp_path
):
    data = save_postings(english(90), tmp_path / "data.jsonl")
    labels = {"data.labels": {"Care": "Health", "Transport": None}}
    splits, _ = read_splits(data, None, None, tiny(labels))
    assert {posting.categories for posting in splits.train} == {("Office",), ("Health",), ()}
    save_run(tmp_path / "new", splits.train, splits.valid + splits.test, labels)

    jobmtl("models", "promote", english_run)
    assert jobmtl("models", "promote", tmp_path / "new").err.splitlines()[1:] == [
        "Labels: it adds Health and drops Care, Transport.",
        "  Care is now Health.",
        "  Transport is retired.",
        "Warning: Too few held-out rows measure its category, phrase and headline.",
    ]
    scores = json.loads(jobmtl("evaluate", tmp_path / "new", data, "--json").out)["scores"]
    assert scores["accuracy"] == 1
    with pytest.raises(SettingsError, match="both a new name and an old one"):
        tiny({"data.labels": {"a": "b", "b": "c"}})
