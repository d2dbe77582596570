"""Stored files hold tables under these hashes and codes. Changing one needs a new format."""

import hashlib

from jobmtl.config.tree import DataConfig
from jobmtl.data.duplicates import sketch
from jobmtl.data.splits import split
from jobmtl.evaluation.training_set import headline_hashes
from jobmtl.model.inputs import EncoderInput
from jobmtl.schema import Posting
from jobmtl.text.hashing import HashedTokens, pair_hashes

TOKENS = HashedTokens.of(["ＡＩ", "Nurse", "経理", "の", "。"])


def test_the_hashes_of_words_and_pairs():
    assert TOKENS.hashes.tolist() == [156340709, 3531500867, 471625300, 1192464398, 1825623468]
    assert pair_hashes(TOKENS.hashes).tolist() == [2286184311, 2122391080, 3294991919, 1187233260]


def test_the_numbers_of_shapes_and_cues():
    assert TOKENS.shapes.tolist() == [4, 3, 2, 1, 0]
    assert EncoderInput.of(TOKENS, None, 9).cues.tolist() == [320, 240, 160, 80, 0]


def test_the_sketch_of_a_body():
    content = sketch(["経理担当を募集します。 Ｗe are hiring an accountant."]).tobytes()
    assert hashlib.sha256(content).hexdigest()[:16] == "c391f10d0387918e"


def test_the_hash_of_a_headline():
    assert headline_hashes(["経理を 募集！"]).tolist() == [6588058956541072427]


def test_the_split_that_a_body_goes_to():
    rows = [Posting(n, hashlib.sha256(str(n).encode()).hexdigest(), "x") for n in range(40)]
    splits = split(rows, DataConfig(valid_share=0.1, test_share=0.1))
    assert [row.id for row in splits.valid] == [8, 11, 20, 35]
    assert [row.id for row in splits.test] == [15, 24, 39]
