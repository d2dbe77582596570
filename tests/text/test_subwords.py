import pickle
from functools import cache, partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.config.tree import PretrainedConfig
from jobmtl.model.inputs import EncoderInput
from jobmtl.text.cleaning import clean
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.training.hub import open_backbone
from tests.hub import ENCODER, MULTILINGUAL, T5

every_tokenizer = pytest.mark.parametrize("name", [ENCODER, T5, MULTILINGUAL])


@cache
def backbone(name, max_tokens=64):
    return open_backbone(PretrainedConfig(model=name, max_tokens=max_tokens), [])


def split(name, text, language="en", max_tokens=64):
    words = Tokenizer(language).split(text)
    return words, backbone(name, max_tokens).split(words, range(len(words.keys)))


@every_tokenizer
def test_a_whole_text_has_the_ids_that_the_library_gives_it(name):
    from transformers import AutoTokenizer

    text = "Hiring a phlebotomist (full-time), at $45,000."
    words, (ids, starts, ends) = split(name, text)
    assert ids.tolist() == AutoTokenizer.from_pretrained(name)(text)["input_ids"]
    for key, start, end in zip(words.keys, starts, ends, strict=True):
        assert key in backbone(name).text_of(ids[start:end].tolist()).lower()


def test_a_japanese_subword_may_belong_to_two_words():
    words, (ids, starts, ends) = split(MULTILINGUAL, "経理の担当者を募集しています", "ja")
    spelled = [backbone(MULTILINGUAL).text_of(ids[a:b]) for a, b in zip(starts, ends, strict=True)]
    assert all(key in text for key, text in zip(words.keys, spelled, strict=True))
    assert spelled != words.keys


@every_tokenizer
@given(st.text(st.sampled_from([*"ab1 .\n\u3000漢あｶ😀㈱", "\u0301"]), min_size=1, max_size=60))
def test_any_text_gives_at_least_a_word_and_spans_within_the_limit(name, text):
    words, (ids, starts, ends) = split(name, clean(text) or "a", "ja", max_tokens=16)
    assert 0 < len(ids) <= 16 and 0 < len(starts) <= len(words.keys)
    assert ((starts >= 0) & (starts <= ends) & (ends <= len(ids))).all()


def test_a_special_token_in_a_posting_is_only_text_even_on_a_worker():
    words, _ = split(ENCODER, "nurse [SEP] [PAD]")
    ids = pickle.loads(pickle.dumps(backbone(ENCODER))).split(words, range(7)).ids
    assert not set(ids[1:-1].tolist()) & set(backbone(ENCODER).special_ids)


def test_a_salient_passage_at_the_end_survives_the_subword_limit():
    words = Tokenizer("en").split(
        "Zxqv wvkj qqpz xxjk is here. " * 30 + "We seek a night nurse now."
    )

    def salience(body):
        return np.array([0.01 + (key == "nurse") for key in words.keys], np.float32)

    reading = EncoderInput.of(
        HashedTokens.of(words.pieces), salience, 100, partial(backbone(ENCODER).split, words)
    )
    assert words.keys.index("nurse") in reading.positions
    assert 32 < len(reading.subwords.ids) <= 64 and len(reading.subwords.ends) == len(reading.cues)
