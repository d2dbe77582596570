"""Keeps a search from cutting one posting's compounds, by changing the traits of their words."""

import numpy as np
from numpy.typing import NDArray

from jobmtl.guards.conjugation import Form
from jobmtl.inference.beam import LOOSE
from jobmtl.inference.candidates import CandidatePool
from jobmtl.inference.vocabulary import WordTraits
from jobmtl.text.names import is_word

_KIND, _NEVER_FIRST, _FORMS, _FOLLOWS = map(
    WordTraits._fields.index, ("kind", "never_first", "forms", "follows")
)
# A compound's later part needs a word before it: not a bracket, as in [型], nor a particle.
_NO_HOST = (Form.BREAK | Form.PARTICLE | Form.CASE | Form.OBJECT).value


def fit_to_posting(traits: NDArray[np.int64], pool: CandidatePool) -> NDArray[np.int64]:
    """Changes and returns `traits`, a row of `WordTraits` for each of the pool's slots."""
    slots, board = pool.vocabulary.slots, pool.filter.fluency
    continuations, starts, stems = pool.request.bound_words
    if board is not None:
        # The board's own outputs show that a word can stand there, whatever this posting does.
        continuations = frozenset(key for key in continuations if not board.has_first(key))
        starts = frozenset(key for key in starts if not board.has_last(key))
    traits[slots(continuations), _NEVER_FIRST] = True
    traits[slots(continuations), _FOLLOWS] &= ~_NO_HOST
    traits[slots(starts | stems), _KIND] = LOOSE
    traits[slots(starts), _FORMS] = Form.PREFIX
    _allow_own_pairs(traits, pool)
    return traits


def _allow_own_pairs(traits: NDArray[np.int64], pool: CandidatePool) -> None:
    """The posting's own words can be copied in order, even where MeCab misreads them: がっ|つり."""
    keys = pool.request.source_keys
    slots = np.array(pool.vocabulary.slots(keys), np.int64)
    refused = (traits[slots[:-1], _FORMS] & traits[slots[1:], _FOLLOWS]) == 0
    for left in refused.nonzero()[0].tolist():
        pair = keys[left : left + 2]
        # The network reads passages, so neighbours here may be far apart in the posting.
        if all(map(is_word, pair)) and pool.request.words.has_pair(*pair):
            traits[slots[left + 1], _FOLLOWS] |= traits[slots[left], _FORMS]
