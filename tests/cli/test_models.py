import shutil

import pytest

from jobmtl.artifacts.store import Store, find_model
from tests.support import english, save_run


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
