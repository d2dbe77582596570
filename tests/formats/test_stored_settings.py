"""A setting that a model or a run doesn't state means what `stored.yaml` says, not the default."""

import json
import shutil
from copy import deepcopy

import pytest
import yaml

from jobmtl.artifacts.store import find_model
from jobmtl.config import Config, load_config, loading
from jobmtl.config.loading import flatten
from jobmtl.runs.folder import RunFolder
from jobmtl.runs.resume import read_spec
from jobmtl.storage import StoragePath

# These hold the user's own names, and are empty unless stated.
MAPPINGS = {"data.columns", "data.labels"}
OLD_BEAM_SIZE = Config().decode.beam_size + 3


def keys(settings):
    return {key for key, _ in flatten(settings)}


def test_every_setting_has_exactly_one_stored_value():
    first, later = (keys(loading._stored()[part]) for part in ("format_1", "added_later"))
    assert first | later == keys(Config().model_dump()) - MAPPINGS
    assert not first & later


def test_a_released_config_file_is_recognised_as_a_runs_own(released):
    """It wouldn't be if a later setting were put under `format_1`."""
    saved = yaml.safe_load((released / "japanese/config.yaml").read_bytes())
    assert keys(loading._stored()["format_1"]) <= keys(saved)


@pytest.fixture
def store_beam_size(monkeypatch):
    """Makes it as if the default had changed since, or the setting had come after format 1."""

    def store(part):
        stored = deepcopy(loading._stored())
        del stored["format_1"]["decode"]["beam_size"]
        stored[part].setdefault("decode", {})["beam_size"] = OLD_BEAM_SIZE
        monkeypatch.setattr(loading, "_stored", lambda: stored)

    return store


@pytest.fixture
def run(released, tmp_path):
    return shutil.copytree(released / "japanese", tmp_path / "run")


@pytest.mark.parametrize("part", ["format_1", "added_later"])
@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("model/manifest.json", lambda run: find_model(run).manifest.config),
        ("run.json", lambda run: read_spec(RunFolder(StoragePath.at(run))).config),
    ],
    ids=["manifest", "run"],
)
def test_only_a_missing_setting_takes_the_stored_value(run, store_beam_size, part, name, read):
    as_saved = read(run)
    store_beam_size(part)
    assert read(run) == as_saved

    saved = json.loads((run / name).read_bytes())
    del saved["config"]["decode"]["beam_size"]
    (run / name).write_text(json.dumps(saved))
    assert read(run) == loading.with_settings(as_saved, {"decode.beam_size": OLD_BEAM_SIZE})


def test_a_runs_config_file_takes_the_stored_value_and_a_users_the_default(run, store_beam_size):
    store_beam_size("added_later")
    saved = yaml.safe_load((file := run / "config.yaml").read_bytes())
    del saved["decode"]["beam_size"]
    file.write_text(yaml.safe_dump(saved))
    assert load_config(str(file)).decode.beam_size == OLD_BEAM_SIZE
    assert load_config(str(file), ["decode.beam_size=2"]).decode.beam_size == 2

    file.write_text(yaml.safe_dump({"decode": saved["decode"]}))
    assert load_config(str(file)).decode.beam_size == Config().decode.beam_size
