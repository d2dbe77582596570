"""The forms that save memory in a large run change nothing that is read from them."""

import pickle

import numpy as np
import pytest
import safetensors.numpy
from pydantic import TypeAdapter

from jobmtl.artifacts.serialization import dump_prepared
from jobmtl.data.labels import relabelled
from jobmtl.data.output import write_rows
from jobmtl.data.postings import as_row, read_postings
from jobmtl.data.splits import split
from jobmtl.model.inputs import RaggedBuilder
from jobmtl.runs.folder import RunFolder, rows_digest
from jobmtl.schema import Posting
from jobmtl.storage import StoragePath
from jobmtl.text.tokenizer import TokenizedTexts, Tokenizer
from jobmtl.training.corpus import Corpus
from jobmtl.training.prepare import prepare
from tests.support import english, tiny


def is_compressed(posting):
    return isinstance(posting.held_body, bytes)


def test_a_compressed_posting_is_the_same_posting():
    plain = Posting(1, "経理を募集 • 𠮷", "見出し", categories=("old",))
    held, adapter = plain.compressed(), TypeAdapter(Posting)
    assert (held, hash(held), repr(held)) == (plain, hash(plain), repr(plain))
    assert adapter.validate_json(adapter.dump_json(held)) == plain
    for copy in (pickle.loads(pickle.dumps(held)), *relabelled([held], {"old": "new"})):
        assert is_compressed(copy) and copy.body == plain.body


def test_a_file_with_compressed_bodies_is_split_saved_and_prepared_alike(tmp_path, monkeypatch):
    write_rows(map(as_row, english(60)), StoragePath.at(tmp_path / "a.jsonl"))
    config, folder = tiny({"vectors.epochs": 0}), RunFolder(StoragePath.at(tmp_path / "run"))
    plain = split(read_postings(tmp_path / "a.jsonl").postings, config.data)
    monkeypatch.setattr("jobmtl.data.postings._UNCOMPRESSED_ROWS", 20)
    postings = read_postings(tmp_path / "a.jsonl").postings
    assert sum(map(is_compressed, postings)) == 40

    folder.save_rows([split(postings, config.data)])
    (held,) = folder.read_rows()
    assert any(map(is_compressed, held.train)) and rows_digest([held]) == rows_digest([plain])
    one, other = (dump_prepared(prepare(Corpus(rows, config)).data) for rows in (plain, held))
    np.testing.assert_equal(safetensors.numpy.load(one), safetensors.numpy.load(other))


def test_more_spellings_than_two_bytes_can_number():
    texts = [" ".join(f"w{n}" for n in range(2**16 + 5)), "w1 w65535 new w65534 w65536", ""]
    tokenized = TokenizedTexts(texts, Tokenizer("en"))
    assert [words.pieces for words in tokenized] == [text.split() for text in texts]


@pytest.mark.parametrize("largest", [2**15 - 1, 2**15])
def test_a_ragged_array_holds_its_largest_value(largest):
    builder = RaggedBuilder(largest)
    for row in (rows := [[0, largest], [], [3]]):
        builder.append(row)
    assert builder.build().rows() == rows
