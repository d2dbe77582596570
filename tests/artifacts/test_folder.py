import json
import shutil

import ipadic
import pytest

import jobmtl
from jobmtl.artifacts import serialization
from jobmtl.artifacts.store import Store, find_model
from jobmtl.errors import ModelError
from tests.support import save_run, templated


@pytest.fixture
def copy(japanese_run, tmp_path):
    return shutil.copytree(japanese_run / "model", tmp_path / "別の 場所")


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_a_saved_and_moved_model_predicts_the_same(japanese_run, copy):
    bodies = [posting.body for posting in templated()[600:620]]
    assert jobmtl.load(copy).predict_many(bodies) == jobmtl.load(japanese_run).predict_many(bodies)
    assert {file.suffix for file in copy.iterdir()} == {".json", ".safetensors"}


@pytest.mark.parametrize("name", ["manifest.json", "lexicon.json", "weights.safetensors"])
@pytest.mark.parametrize("damage", ["remove", "cut", "flip"])
def test_damage_is_named(copy, name, damage):
    content = (copy / name).read_bytes()
    (copy / name).unlink()
    if damage != "remove":
        (copy / name).write_bytes(content[:-1] + (b"" if damage == "cut" else b"\x01"))
    with pytest.raises(ModelError, match=name):
        jobmtl.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format_version=99), "newer jobmtl"),
        (lambda manifest: manifest["config"]["model"].update(hidden_size=8), "don't fit"),
        (lambda manifest: manifest.update(dictionary="another"), "JOBMTL_DICTIONARY"),
    ],
)
def test_a_model_that_would_predict_wrongly_is_refused(copy, change, message):
    edit_manifest(copy, change)
    with pytest.raises(ModelError, match=message):
        jobmtl.load(copy)


@pytest.mark.parametrize(
    "change",
    [
        lambda manifest: manifest.update(name="../outside"),
        lambda manifest: manifest["files"].update({"../outside": ""}),
    ],
)
def test_a_manifest_cannot_write_outside_the_store(copy, change):
    edit_manifest(copy, change)
    with pytest.raises(ModelError, match="damaged"):
        Store().add(find_model(copy))


def test_a_dictionary_that_moved_is_found_through_the_environment(tmp_path, monkeypatch):
    dictionary = tmp_path / "dictionary"
    dictionary.symlink_to(ipadic.DICDIR)
    save_run(
        tmp_path / "run", templated()[:20], templated()[20:24], {"text.dictionary": str(dictionary)}
    )
    moved = dictionary.rename(tmp_path / "moved")
    # As if it were NEologd, for which the bundled ipadic can't stand in.
    identity = serialization.dictionary_identity
    monkeypatch.setattr(serialization, "dictionary_identity", lambda path: path and identity(path))
    with pytest.raises(ModelError, match="JOBMTL_DICTIONARY"):
        jobmtl.load(tmp_path / "run")
    monkeypatch.setenv("JOBMTL_DICTIONARY", str(moved))
    assert jobmtl.load(tmp_path / "run").tokenizer.dictionary == str(moved)
