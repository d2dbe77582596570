"""The grammar's constraints and faults, with a random decoder in place of a trained one."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

from jobmtl.config.tree import DecodeConfig
from jobmtl.guards.conjugation import junction
from jobmtl.inference.beam import BeamConstraints, beam_search
from jobmtl.inference.candidates import CandidatePool
from jobmtl.inference.filter import Filter, Guards
from jobmtl.inference.grammar import fit_to_posting
from jobmtl.inference.request import Request, ResolvedOptions
from jobmtl.inference.review import review_of
from jobmtl.inference.vocabulary import ExtendedVocabulary, TargetVocabulary, WordTraits
from jobmtl.model.lexicon import Lexicon
from jobmtl.signals.ngrams import BigramFluency
from jobmtl.text.detokenizer import Detokenizer
from jobmtl.text.tokenizer import Tokenizer
from tests.inference.test_beam import Chain

BODY = "看護師とWebエンジニアが「最上流」を目指します。アプリを作った。がっつり開発。"
TOKENIZER = Tokenizer("ja")
LEXICON = Lexicon(language="ja", words=[], labels=[], outputs={}, companies=frozenset())
GUARDS = Guards.of(LEXICON, "headline")


def pool_for(fluency=None):
    options = ResolvedOptions.of({}, [], TOKENIZER)
    request = Request.of(BODY, TOKENIZER.split(BODY), options, LEXICON, None, max_words=99)
    style = Detokenizer(case="free", spellings={}, spaced={})
    vocabulary = ExtendedVocabulary(TargetVocabulary([], style, GUARDS), request)
    return CandidatePool(request, Filter("headline", GUARDS, fluency), vocabulary, TOKENIZER, 5)


def traits_for(pool):
    return fit_to_posting(pool.vocabulary._target.traits_of(pool.vocabulary.keys), pool)


def random_outputs(pool, rows=200):
    keys = pool.vocabulary.keys
    columns = torch.from_numpy(traits_for(pool)).expand(rows, -1, -1).unbind(-1)
    chars, kinds, never_first, _, forms, follows = columns
    # As in the network, a repeated word has only one slot.
    bias = torch.full((rows, len(keys)), -np.inf)
    bias[:, pool.vocabulary.slots(pool.request.source_keys)] = 0
    start = torch.zeros(rows, 1, dtype=torch.long)
    constraints = BeamConstraints(
        bias, torch.zeros_like(bias), kinds, chars, start + 99, start, forms, follows
    )
    logits = torch.randn(rows, *[len(keys)] * 3, generator=torch.Generator().manual_seed(0))
    chain = Chain((2 * logits).log_softmax(dim=-1), start)
    found = beam_search(chain, never_first.bool(), 5, DecodeConfig(), constraints)
    return [[keys[slot] for slot in output.slots] for outputs in found for output in outputs]


def test_no_search_cuts_a_compound_or_misjoins_a_stem():
    outputs = random_outputs(pool_for())
    firsts, lasts = ({keys[end] for keys in outputs} for end in (0, -1))
    pairs = {pair for keys in outputs for pair in pairwise(keys)}
    assert firsts.isdisjoint(["師", "ます", "た"]) and "エンジニア" in firsts
    assert lasts.isdisjoint(["最", "目指し", "作っ"]) and {"web", "師"} <= lasts
    assert pairs.isdisjoint([("「", "師"), ("を", "師"), ("最", "を"), ("最", "。")])
    assert {left for left, right in pairs if right == "ます"} <= {"目指し", "つり", "」"}
    assert ("作っ", "た") in pairs and ("作っ", "アプリ") not in pairs


def test_the_postings_own_coinage_can_be_copied():
    pool = pool_for()
    left, right = (
        WordTraits(*row) for row in traits_for(pool)[pool.vocabulary.slots(["がっ", "つり"])]
    )
    assert not junction("がっ").joins(junction("つり"))
    assert left.forms & right.follows


def test_a_word_that_the_boards_outputs_start_with_may_be_first():
    pool = pool_for(BigramFluency([["師", "を", "募集"]], japanese=True))
    assert "師" in {keys[0] for keys in random_outputs(pool)}


def verdict_on(text, guards=GUARDS):
    return Filter("headline", guards).check(text, TOKENIZER.split(text).keys, pool_for().request)


@pytest.mark.parametrize("text", ["アプリを作っする", "アプリを開発したいう！", "アプリを作っ"])
def test_the_filter_flags_a_misjoin_and_review_reports_it_once(text):
    verdict = verdict_on(text)
    assert verdict.flags == ["rough_wording"]
    problems = review_of(verdict, pool_for().request.posting).problems
    assert [problem.kind for problem in problems].count("broken") == 1


def test_the_stem_is_banned_unless_grammar_is_off():
    assert verdict_on("アプリを作っする").culprits == ["作っ"]
    assert verdict_on("アプリを作っする", replace(GUARDS, grammar=False)).is_clean


def test_an_english_model_has_no_grammar():
    english = Lexicon(language="en", words=[], labels=[], outputs={}, companies=frozenset())
    assert not Guards.of(english, "headline").grammar
