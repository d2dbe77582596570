"""Rows with only a body: which are used, and for what."""

from dataclasses import replace

import numpy as np
import pytest

from jobmtl.config import load_config
from jobmtl.config.tree import DataConfig
from jobmtl.data.splits import Splits, cross_validation, split
from jobmtl.pipeline.inputs import read_splits
from jobmtl.runs.folder import RunFolder, rows_digest
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from jobmtl.text.hashing import HashedTokens
from jobmtl.training import prepare as preparing
from jobmtl.training.cache import cache_key
from jobmtl.training.corpus import Corpus
from tests.support import english, save_postings, tiny

ROWS = english(60)
BODIES = [Posting(p.id, f"{p.body} Forklift.") for p in english(20, seed=1)]


def reposts(rows):
    return [Posting(f"again-{p.id}", f"{p.body}!") for p in rows]


def test_they_change_no_split_and_reposts_are_dropped():
    splits = split([*BODIES, *ROWS, *reposts(ROWS), *reposts(BODIES)], DataConfig())
    assert splits.parts == split(ROWS, DataConfig()).parts
    assert sorted(p.body.rstrip("!") for p in splits.unlabelled) == sorted(p.body for p in BODIES)


def test_reposts_of_given_held_out_files_and_of_folds_are_dropped():
    valid, test = english(5, seed=2), english(5, seed=3)
    given = split([*ROWS, *BODIES, *reposts(valid + test)], DataConfig(), valid, test)
    for splits in (given, *cross_validation([*ROWS, *BODIES, *reposts(ROWS)], DataConfig(), 3)):
        assert set(splits.unlabelled) == set(BODIES)


def test_a_held_out_companys_other_bodies_are_dropped():
    rows = [replace(p, company=f"Firm{n % 20}") for n, p in enumerate(ROWS)]
    bodies = [replace(p, company=f"FIRM{n} Inc.") for n, p in enumerate(BODIES)]
    splits = split(rows + bodies, DataConfig(hold_out="company"))
    trained = {f"{p.company.upper()} Inc." for p in splits.train}
    assert {p.company for p in splits.unlabelled} == trained and len(trained) < 20


def test_bodies_as_new_as_the_held_out_rows_are_dropped():
    rows = [replace(p, date=f"{1960 + n}-01-01") for n, p in enumerate(ROWS)]
    dates = ["1980-01-01", None, "2012-01-01", "2030-01-01"]
    bodies = [replace(p, date=date) for p, date in zip(BODIES, dates, strict=False)]
    assert set(split(rows + bodies, DataConfig(hold_out="date")).unlabelled) == set(bodies[:2])


def test_the_sample_is_capped_and_the_same_in_any_order():
    config = DataConfig(unlabelled_rows=7)
    chosen = split(ROWS + BODIES, config).unlabelled
    assert len(chosen) == 7 and chosen == split(BODIES[::-1] + ROWS, config).unlabelled
    assert not split(ROWS + BODIES, load_config("paper").data).unlabelled


def corpora(settings=None):
    splits = Splits(ROWS, ROWS[:2], [])
    return [Corpus(replace(splits, unlabelled=rows), tiny(settings)) for rows in ([], BODIES)]


def test_their_words_get_vectors_and_displace_no_training_word():
    without, with_ = map(preparing.prepare, corpora({"vectors.epochs": 1}))
    assert with_.lexicon.words == [*without.lexicon.words, "Forklift"]
    assert with_.vectors.coverage >= without.vectors.coverage
    assert with_.vectors.matrix[-1].any() and len(with_.examples) == len(ROWS)
    full = {"vectors.epochs": 1, "text.vocabulary_size": len(without.lexicon.words)}
    for settings in (full, {"vectors.epochs": 0}):
        assert preparing.prepare(corpora(settings)[1]).lexicon.words == without.lexicon.words


def test_they_count_in_the_idf_and_are_no_neighbours():
    index = corpora()[1].index
    assert index.postings == ROWS and len(index.vectors) == len(ROWS)
    (column,) = index.tfidf.hashes.searchsorted(HashedTokens.of(["nurse"]).hashes)
    count = sum("nurse" in p.body for p in ROWS + BODIES)
    assert index.tfidf.idf[column] == pytest.approx(1 + np.log(81 / (1 + count)))


def test_the_cache_and_a_resumed_run_know_of_them(tmp_path):
    without, with_ = corpora()
    assert cache_key(without) != cache_key(with_)
    assert rows_digest([without.splits]) != rows_digest([with_.splits])
    folder = RunFolder(StoragePath.at(tmp_path))
    folder.save_rows([with_.splits])
    assert folder.read_rows()[0].unlabelled == BODIES


def test_check_and_train_say_how_they_are_used(jobmtl, tmp_path, capsys):
    path = save_postings([*ROWS, *BODIES, *reposts(ROWS[:3])], tmp_path / "rows.jsonl")
    report = " ".join(jobmtl("check", path).out.split())
    assert "Body only 23 more" in report and "Left out" not in report
    read_splits(path, None, None, tiny())
    assert "only a body: 20 of 23 add to the vocabulary" in capsys.readouterr().err
    read_splits(path, None, None, tiny(preset="paper"))
    assert "Can't use row 61" in capsys.readouterr().err
