import os
import shutil
from dataclasses import replace
from pathlib import Path

import ipadic
import numpy as np
import pytest
import torch

from jobmtl.config.tree import TextConfig, VectorsConfig
from jobmtl.training import cache
from jobmtl.training.cache import cache_key, prepare_cached
from tests.support import corpus_of, english, tiny

ROWS = english(20)
CHANGES = {
    "text.language": "ja",
    "text.dictionary": ipadic.DICDIR,
    "text.vocabulary_size": 11,
    "text.output_min_count": 1,
    "text.body_words": 5,
    "text.passages": False,
    "text.supported_headlines": False,
    "text.headline_words": 2,
    "text.phrase_words": 1,
    "vectors.path": __file__,
    "vectors.size": 8,
    "vectors.epochs": 1,
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("JOBMTL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def hits(rows=ROWS, settings=None):
    return prepare_cached(corpus_of(rows, ROWS[:2], tiny(settings)))[1]


def test_a_hit_is_what_was_prepared_with_this_runs_own_settings():
    first, _ = prepare_cached(corpus_of(ROWS, ROWS[:2], tiny({"vectors.epochs": 1})))
    again, hit = prepare_cached(
        corpus_of(ROWS, ROWS[:3], tiny({"vectors.epochs": 1, "train.seed": 5}))
    )
    assert hit and (again.config.train.seed, again.config.text.language) == (5, "en")
    assert (again.lexicon.model_dump(), again.valid) == (first.lexicon.model_dump(), ROWS[:3])
    np.testing.assert_equal(vars(again.vectors), vars(first.vectors))
    np.testing.assert_equal(vars(again.salience), vars(first.salience))
    ours, theirs = (p.examples.batch(np.arange(20)) for p in (again, first))
    assert list(ours.targets) == list(theirs.targets)
    for name in ours.targets:
        assert ours.targets[name].equal(theirs.targets[name])
    assert ours.words_BS.equal(theirs.words_BS) and ours.cues_BS.equal(theirs.cues_BS)


def test_every_setting_that_shapes_the_data_is_in_the_key():
    sections = {"text": TextConfig, "vectors": VectorsConfig}
    assert set(CHANGES) == {
        f"{s}.{key}" for s, kind in sections.items() for key in kind.model_fields
    }
    keys = {cache_key(corpus_of(ROWS, [], tiny({key: value}))) for key, value in CHANGES.items()}
    assert len(keys | {cache_key(corpus_of(ROWS, [], tiny()))}) == len(CHANGES) + 1


@pytest.mark.parametrize(
    "change",
    [{"body": "x"}, {"headline": "x"}, {"phrase": None}, {"categories": ("x",)}, {"company": "x"}],
)
def test_any_change_to_a_row_or_their_order_misses(change):
    assert [hits(), hits()] == [False, True]
    assert not hits([replace(ROWS[0], **change), *ROWS[1:]])
    assert not hits(ROWS[::-1])


def test_a_rewritten_vectors_file_misses(tmp_path):
    path = tmp_path / "words.vec"
    for numbers in ("1 2", "3 4"):
        path.write_text(f"1 2\nnurse {numbers}\n")
        assert [hits(settings={"vectors.path": str(path)}) for _ in range(2)] == [False, True]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("dictionary_identity", lambda path: "rebuilt"),
        ("version", lambda library: "upgraded"),
    ],
)
def test_another_dictionary_or_library_misses(monkeypatch, name, value):
    hits()
    monkeypatch.setattr(cache, name, value)
    assert not hits()


@pytest.mark.parametrize("file", ["text/words.py", "guards/wording.yaml", "a/new/module.py"])
def test_any_change_to_the_package_misses(tmp_path, monkeypatch, file):
    copy = shutil.copytree(cache._PACKAGE, tmp_path / "jobmtl")
    hits()
    monkeypatch.setattr(cache, "_PACKAGE", copy)
    assert hits()
    (copy / file).parent.mkdir(parents=True, exist_ok=True)
    (copy / file).write_text("# changed")
    assert not hits()


def test_a_damaged_entry_is_made_again(folder):
    hits()
    (entry,) = folder.iterdir()
    entry.write_bytes(entry.read_bytes()[:-5])
    assert [hits(), hits()] == [False, True]


def test_a_cache_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("a file")
    assert [hits(), hits()] == [False, False]


def test_the_least_recently_used_entries_make_room(folder, monkeypatch):
    hits(), hits(ROWS[::-1])
    for entry in folder.iterdir():
        os.utime(entry, (0, 0))
    monkeypatch.setattr(cache, "MAX_BYTES", 2.5 * entry.stat().st_size)
    assert [hits(), hits(ROWS[1:] + ROWS[:1])] == [True, False]
    assert len(list(folder.iterdir())) == 2
    assert [hits(), hits(ROWS[::-1])] == [True, False]


def test_subwords_are_cached_under_the_models_content_and_its_limit(bert, t5, tmp_path):
    def prepare(settings=None):
        config = tiny({"pretrained.model": str(tmp_path / "model")} | (settings or {}))
        return prepare_cached(corpus_of(ROWS, ROWS[:2], config))

    shutil.copytree(Path(bert).with_name("model"), tmp_path / "model")
    (first, _), (again, hit) = (
        prepare(),
        prepare({"pretrained.learning_rate": 1.0, "tags.phrases": 3}),
    )
    assert hit and again.pretrained.keys() == first.pretrained.keys()
    torch.testing.assert_close(*(p.examples.batch(np.arange(20)).subwords for p in (again, first)))
    assert not prepare({"pretrained.max_tokens": 16})[1]
    shutil.copytree(Path(t5).with_name("model"), tmp_path / "model", dirs_exist_ok=True)
    assert not prepare()[1]
