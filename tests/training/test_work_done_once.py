"""The passes over every body, which take most of a large run's time outside training."""

from collections import Counter

import pytest

from jobmtl.data import duplicates
from jobmtl.data.splits import split
from jobmtl.pipeline.steps import prepare_run
from jobmtl.runs.finish import finish
from jobmtl.runs.folder import RunFolder
from jobmtl.storage import StoragePath
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.training.loop import train_alone
from tests.support import CPU, english, templated, tiny


@pytest.fixture
def calls(monkeypatch, tmp_path):
    """How often each text has been tokenized and sketched, starting with an empty cache."""
    monkeypatch.setenv("JOBMTL_CACHE", str(tmp_path / "cache"))
    calls = {"tokenized": Counter(), "sketched": Counter()}

    def count(owner, name, work, position):
        real = getattr(owner, name)

        def counted(*arguments, **named):
            calls[work][arguments[position]] += 1
            return real(*arguments, **named)

        monkeypatch.setattr(owner, name, counted)

    count(Tokenizer, "split", "tokenized", 1)
    count(Tokenizer, "spaced", "tokenized", 1)
    count(duplicates, "_sketch_one", "sketched", 0)
    return calls


@pytest.mark.parametrize("rows", [lambda: english(60), lambda: templated()[:60]], ids=["en", "ja"])
def test_a_run_tokenizes_and_sketches_each_body_once(calls, tmp_path, rows):
    config, folder = tiny({"train.epochs": 2}), RunFolder(StoragePath.at(tmp_path / "run"))
    splits = split(rows(), config.data)
    corpus, prepared = prepare_run(folder, splits, config)
    trained = train_alone(prepared, prepared.config, lambda event: None, CPU)
    # Two finalists, as after a search.
    assert finish(folder, corpus, prepared, [trained, trained]).held_out == "test"

    for work, counts in calls.items():
        for name, part in splits.parts.items():
            assert {counts[posting.body] for posting in part} == {1}, (work, name)
