from dataclasses import dataclass
from itertools import accumulate, pairwise, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from jobmtl.config.tree import DecodeConfig
from jobmtl.inference.beam import (
    CLOSES,
    LOOSE,
    OPENS,
    PLAIN,
    BeamConstraints,
    beam_search,
    score_outputs,
    top_k,
)
from jobmtl.text.vocabulary import END, FIRST_WORD, START

SLOTS = FIRST_WORD + 3
WORDS = range(FIRST_WORD, SLOTS)
seeds = st.integers(0, 10**6)


@dataclass
class Chain:
    """A decoder whose next word depends on the last two, so that it has state to follow."""

    table: torch.Tensor
    before: torch.Tensor

    @classmethod
    def random(cls, seed, rows):
        logits = torch.randn(rows, *[SLOTS] * 3, generator=torch.Generator().manual_seed(seed))
        return cls((2 * logits).log_softmax(dim=-1), torch.full((rows, 1), START))

    def step(self, previous):
        rows = torch.arange(len(previous))[:, None]
        return self.table[rows, self.before, previous], Chain(self.table, previous)

    def reorder_beams(self, parents):
        return Chain(self.table, self.before.gather(1, parents))

    def select_rows(self, rows):
        return Chain(self.table[rows], self.before[rows])


def search(chain, max_words, blank=(), **settings):
    blanks = torch.zeros(len(chain.table), SLOTS, dtype=torch.bool)
    blanks[:, list(blank)] = True
    found = beam_search(chain, blanks, max_words, DecodeConfig(**settings))
    return [endings[0].slots for endings in found]


@given(seeds)
def test_a_wide_beam_finds_the_likeliest_output(seed):
    chain = Chain.random(seed, rows=1)

    def likelihood(words):
        path = [START, START, *words, END]
        return sum(chain.table[0, *path[at : at + 3]] for at in range(len(path) - 2))

    outputs = [list(words) for length in (1, 2, 3) for words in product(WORDS, repeat=length)]
    found = search(chain, 3, beam_size=64, length_penalty=0, no_repeat=0)
    assert found == [max(outputs, key=likelihood)]


def test_a_search_in_which_no_word_may_come_first_finds_nothing():
    never_first = torch.ones(2, SLOTS, dtype=torch.bool)
    assert beam_search(Chain.random(0, rows=2), never_first, 6, DecodeConfig()) == [[], []]


@given(seeds, st.integers(1, 5))
def test_a_batch_equals_its_rows_one_by_one(seed, beam_size):
    chain = Chain.random(seed, rows=5)
    alone = [search(chain.select_rows([row]), 8, beam_size=beam_size)[0] for row in range(5)]
    assert search(chain, 8, beam_size=beam_size) == alone


@given(seeds, st.integers(1, 5), st.integers(1, 20))
def test_outputs_are_words_within_the_limit_with_no_repeated_pair(seed, beam_size, max_words):
    chain = Chain.random(seed, rows=3)
    chain.table[0, ..., END] = -50
    for words in search(chain, max_words, blank=[FIRST_WORD], beam_size=beam_size, no_repeat=2):
        assert 1 <= len(words) <= max_words
        assert set(words) <= set(WORDS) and words[0] != FIRST_WORD
        assert len(set(pairwise(words))) == len(words) - 1


@given(seeds, st.integers(1, 5))
def test_each_ending_has_the_score_that_the_decoder_gives_it(seed, beam_size):
    chain, config = Chain.random(seed, rows=1), DecodeConfig(beam_size=beam_size)
    (endings,) = beam_search(chain, torch.zeros(1, SLOTS, dtype=torch.bool), 6, config)
    assert len({tuple(ending.slots) for ending in endings}) == len(endings) > 0
    for ending in endings:
        scores = score_outputs(chain, torch.tensor([[[*ending.slots, END]]]))[0, 0].tolist()
        assert (ending.score, ending.end) == pytest.approx((sum(scores), scores[-1]), abs=1e-4)


@given(seeds, st.lists(st.lists(st.sampled_from(WORDS), max_size=5), min_size=1, max_size=5))
def test_outputs_of_any_lengths_score_together_as_they_do_alone(seed, outputs):
    chain = Chain.random(seed, rows=1)
    padded = [[*words, *[END] * (7 - len(words))] for words in outputs]
    together = score_outputs(chain, torch.tensor([padded]))[0]
    for words, scores in zip(outputs, together, strict=True):
        alone = score_outputs(chain, torch.tensor([[[*words, END]]]))[0, 0]
        assert scores[: len(words) + 1].tolist() == alone.tolist() and alone.ne(0).all()


@given(seeds, st.integers(2, 12), st.sampled_from([(OPENS, CLOSES), (OPENS + 3, CLOSES + 3)]))
def test_a_constrained_search_finds_the_likeliest_output_that_fits_and_is_whole(
    seed, room, brackets
):
    chain, (word, opener, closer) = Chain.random(seed, rows=1), WORDS
    kinds = torch.tensor([[LOOSE] * FIRST_WORD + [PLAIN, *brackets]])
    widths = torch.tensor([[0] * FIRST_WORD + [2, 1, 1]])
    free = torch.zeros(1, SLOTS)
    constraints = BeamConstraints(
        free, free, kinds, widths, torch.tensor([[room]]), torch.tensor([[0]])
    )

    def is_allowed(words):
        depths = list(accumulate((slot == opener) - (slot == closer) for slot in words))
        fits = len(words) + words.count(word) <= room
        return fits and min(depths) >= 0 and max(depths) <= 2 and depths[-1] == 0

    def likelihood(words):
        return score_outputs(chain, torch.tensor([[[*words, END]]])).sum()

    outputs = [list(words) for length in range(1, 5) for words in product(WORDS, repeat=length)]
    config = DecodeConfig(beam_size=64, length_penalty=0, no_repeat=0)
    (endings,) = beam_search(chain, free.bool(), 4, config, constraints)
    assert all(is_allowed(ending.slots) for ending in endings)
    assert endings[0].slots == max(filter(is_allowed, outputs), key=likelihood)


@given(seeds, st.integers(1, 6000), st.integers(1, 8))
def test_top_k_equals_torchs(seed, width, k):
    scores = torch.randn(3, width, generator=torch.Generator().manual_seed(seed)).double()
    scores[0, -1] = scores[1, :2] = 9
    values, indices = top_k(scores, k)
    assert torch.equal(values, scores.topk(min(k, width)).values)
    assert torch.equal(scores.gather(1, indices), values)
    assert all(len(set(row)) == len(row) for row in indices.tolist())
