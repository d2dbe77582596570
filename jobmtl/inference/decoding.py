"""The network as a generator: constrained beam search over a batch of postings.

The same decoder also scores what other generators propose, so that all share one scale.
Shapes: see `beam.py`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from jobmtl.config import Config
from jobmtl.config.tree import DecodeConfig
from jobmtl.inference.beam import BeamConstraints, Hypothesis, beam_search, score_outputs
from jobmtl.inference.candidates import Candidate, CandidatePool, Likelihood, Proposal
from jobmtl.inference.filter import Guards
from jobmtl.inference.grammar import fit_to_posting
from jobmtl.inference.vocabulary import TargetVocabulary
from jobmtl.model.decoder import ANY_LENGTH, Decoder, PointerGeneratorState
from jobmtl.model.encoder import EncoderOutput
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import TextTask
from jobmtl.text.hashing import is_content
from jobmtl.text.vocabulary import END, FIRST_WORD, UNKNOWN

_HYPOTHESES_KEPT, _SCORED_TOGETHER = 8, 4
# Added to a word's log-probability during the search.
_FIXED_PHRASE_BONUS, _REPEAT_PENALTY, _DIVERSITY_PENALTY = 2.0, -2.0, -1.5
_NO_LIMIT = 10**6


@dataclass(frozen=True)
class PackedDecoder:
    """One task's decoder, made ready for search once, when the model is loaded."""

    module: Decoder
    vocabulary: TargetVocabulary
    guards: Guards | None
    config: DecodeConfig
    max_words: int
    chars_per_word: float

    @classmethod
    def of(cls, task: TextTask, decoder: Decoder, lexicon: Lexicon, config: Config) -> Self:
        output = lexicon.outputs[task]
        module = decoder.for_search(output.shortlist if config.decode.shortlist else None)
        ids = module.output_words_O[FIRST_WORD:].tolist()
        spellings = [lexicon.words[id_ - FIRST_WORD] for id_ in ids]
        guards = Guards.of(lexicon, task, config.decode.grammar) if config.decode.guards else None
        vocabulary = TargetVocabulary(spellings, output.style, guards)
        max_words = config.text.max_words(task)
        return cls(module, vocabulary, guards, config.decode, max_words, output.form.word_chars)


class BatchSearch:
    """One decoder's beam searches on one batch. Each pool's word biases last between them."""

    def __init__(
        self,
        decoder: PackedDecoder,
        encoded: EncoderOutput,
        labels_B: Tensor,
        pools: Sequence[CandidatePool],
    ) -> None:
        """`labels_B` is the category that the decoder is told to write for."""
        self.decoder, self.pools = decoder, pools
        self._start = PointerGeneratorState.start(decoder.module, encoded)
        self._labels_B = labels_B
        self._rows = {pool: row for row, pool in enumerate(pools)}
        self._biases = {pool: _initial_bias(pool) for pool in pools}

    def propose(self) -> dict[CandidatePool, list[Proposal]]:
        """The first search, for every pool."""
        if new := [pool for pool in self.pools if pool.task not in pool.request.first_search]:
            for pool, hypotheses in self._search(dict.fromkeys(new, ANY_LENGTH)).items():
                pool.request.first_search[pool.task] = hypotheses
        return {
            pool: [
                Proposal(_keys(pool, found), likelihood=Likelihood(found.score, found.end))
                for found in pool.request.first_search[pool.task]
            ]
            for pool in self.pools
        }

    def propose_again(
        self, lengths: Mapping[CandidatePool, int]
    ) -> dict[CandidatePool, list[Proposal]]:
        """A further search for some pools, in which the decoder is told how many words to write."""
        # That hint and the bans distort its scores, so `score` computes them afresh.
        return {
            pool: [Proposal(_keys(pool, found)) for found in hypotheses]
            for pool, hypotheses in self._search(lengths).items()
        }

    def ban(self, pool: CandidatePool, keys: Iterable[str]) -> None:
        self._biases[pool][pool.vocabulary.slots(keys)] = -np.inf

    def discourage(self, pool: CandidatePool, candidates: Iterable[Candidate]) -> None:
        """Makes later searches less likely to reuse these candidates' words, but for the title."""
        keys = {key for candidate in candidates for key in candidate.content} - {*pool.title}
        self._biases[pool][pool.vocabulary.slots(keys)] += _DIVERSITY_PENALTY

    def score(self) -> None:
        """Gives a likelihood to each accepted candidate that has none, by forced decoding.

        A word that the decoder can neither generate nor copy is scored as the unknown word.
        """
        unscored = [
            (pool, sorted(candidates, key=lambda c: -len(c.keys)))
            for pool in self.pools
            if (candidates := [c for c in pool.accepted if c.likelihood is None])
        ]
        # A CPU pays for padding, so it takes a few like postings at a time.
        unscored.sort(key=lambda pair: sum(len(c.keys) for c in pair[1]))
        size = _SCORED_TOGETHER if self._labels_B.is_cpu else len(self.pools)
        for start in range(0, len(unscored), size):
            self._score(dict(unscored[start : start + size]))

    def _score(self, unscored: Mapping[CandidatePool, Sequence[Candidate]]) -> None:
        steps = 1 + max(len(c.keys) for candidates in unscored.values() for c in candidates)
        slots_BKT = np.full((len(unscored), max(map(len, unscored.values())), steps), END)
        for slots_KT, (pool, candidates) in zip(slots_BKT, unscored.items(), strict=True):
            for slots_T, candidate in zip(slots_KT, candidates, strict=False):
                slots_T[: len(candidate.keys)] = pool.vocabulary.slots(candidate.keys, UNKNOWN)
        state = self._state(dict.fromkeys(unscored, ANY_LENGTH), steps)
        scores_BKT = score_outputs(state, self._labels_B.new_tensor(slots_BKT)).tolist()
        for scores_KT, candidates in zip(scores_BKT, unscored.values(), strict=True):
            for scores_T, candidate in zip(scores_KT, candidates, strict=False):
                length = len(candidate.keys)
                candidate.likelihood = Likelihood(sum(scores_T[: length + 1]), scores_T[length])

    def _search(
        self, lengths: Mapping[CandidatePool, int]
    ) -> dict[CandidatePool, list[Hypothesis]]:
        decoder, pools = self.decoder, list(lengths)
        traits = [[decoder.vocabulary.traits, pool.vocabulary.source_traits] for pool in pools]
        if has_grammar := bool(decoder.guards and decoder.guards.grammar):
            traits = [
                [fit_to_posting(np.concatenate(parts), pool)]
                for parts, pool in zip(traits, pools, strict=True)
            ]
        columns = self._padded(traits, 0).unbind(-1)
        chars_BX, kinds_BX, never_first_BX, is_content_BX, forms_BX, follows_BX = columns
        limits = [pool.request.options.max_chars[pool.task] or _NO_LIMIT for pool in pools]
        constraints = BeamConstraints(
            bias_BX=self._padded([[self._biases[pool]] for pool in pools], -np.inf),
            repeat_bias_BX=is_content_BX * (_REPEAT_PENALTY if decoder.guards else 0.0),
            kinds_BX=kinds_BX,
            chars_BX=chars_BX,
            # Each word's length counts a space after it, which the last word doesn't have.
            chars_left_BK=chars_BX.new_tensor(limits)[:, None] + 1,
            states_BK=chars_BX.new_zeros(len(pools), 1),
            forms_BX=forms_BX if has_grammar else None,
            follows_BX=follows_BX if has_grammar else None,
        )
        state = self._state(lengths, decoder.max_words + 1)
        found = beam_search(
            state, never_first_BX.bool(), decoder.max_words, decoder.config, constraints
        )
        return {pool: best[:_HYPOTHESES_KEPT] for pool, best in zip(pools, found, strict=True)}

    def _state(self, lengths: Mapping[CandidatePool, int], steps: int) -> PointerGeneratorState:
        """The decoder's start for some pools, with their category and length hints."""
        rows = [self._rows[pool] for pool in lengths]
        rows_B, lengths_B = self._labels_B.new_tensor([rows, [*lengths.values()]])
        is_whole = rows == [*self._rows.values()]
        state = self._start if is_whole else self._start.select_rows(rows_B)
        return state.with_hints(self._labels_B[rows_B], lengths_B, steps)

    def _padded(self, rows: Sequence[Sequence[NDArray[np.generic]]], fill: float) -> Tensor:
        """Each row is the concatenation of its parts, padded to the batch's X slots."""
        first = rows[0][0]
        shape = len(rows), self._start.words_BX.shape[1], *first.shape[1:]
        matrix = np.empty(shape, first.dtype)
        for padded, parts in zip(matrix, rows, strict=True):
            end = sum(map(len, parts))
            np.concatenate(parts, out=padded[:end])
            padded[end:] = fill
        return torch.from_numpy(matrix).to(self._labels_B.device)


def _initial_bias(pool: CandidatePool) -> NDArray[np.float32]:
    """Rules out words that the posting lacks or the board forbids. Favours a fixed phrase's."""
    vocabulary, options = pool.vocabulary, pool.request.options
    bias = np.where(vocabulary.allowed, np.float32(0), np.float32(-np.inf))
    bias[vocabulary.slots(filter(is_content, options.phrase_keys))] += _FIXED_PHRASE_BONUS
    for rule in options.forbidden:
        allowed = map(vocabulary.keys.__getitem__, np.isfinite(bias).nonzero()[0].tolist())
        bias[vocabulary.slots(filter(rule.search, allowed))] = -np.inf
    return bias


def _keys(pool: CandidatePool, hypothesis: Hypothesis) -> list[str]:
    return [pool.vocabulary.keys[slot] for slot in hypothesis.slots]
