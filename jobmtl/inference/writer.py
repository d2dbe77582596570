"""Drafts of one output for a batch of postings: search, review, and search again where needed."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from jobmtl.config import Config
from jobmtl.inference.beam import BeamConstraints, beam_search, score_outputs
from jobmtl.inference.desk import Custom, Desk
from jobmtl.inference.request import Request
from jobmtl.inference.review import Draft
from jobmtl.inference.stock import Stock
from jobmtl.model.decoder import ANY_LENGTH, CopyState, Decoder
from jobmtl.model.encoder import Encoded
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import TextTask
from jobmtl.text.vocabulary import END, FIRST_WORD

_DRAFTS_PER_SEARCH = 8
_DRAFTS_LEARNT_FROM = 3
_REPEAT_COST = 2.0
# An ending less likely than this, in logs, was forced by the limit.
_FORCED_END = -2.0
# For each further search, the share of the limit that the decoder is told to fill.
_FILLS = (0.9, 0.7, 0.5)
_STRETCHES = (ANY_LENGTH, 1.3, 0.7)


class Writer:
    def __init__(self, task: TextTask, decoder: Decoder, lexicon: Lexicon, config: Config) -> None:
        output, vocabulary = lexicon.outputs[task], lexicon.vocabulary
        self.decoder = decoder.for_search(output.shortlist if config.decode.shortlist else None)
        numbers = (self.decoder.output_words_O[FIRST_WORD:] - FIRST_WORD).tolist()
        spellings, keys = (
            [words[n] for n in numbers] for words in (lexicon.words, vocabulary.keys)
        )
        self.stock = Stock(task, output, spellings, keys, config)
        self.config = config.decode
        self.word_chars = output.form.word_chars


class Drafting:
    """One writer at work on one batch."""

    def __init__(
        self,
        writer: Writer,
        custom: Custom,
        encoded: Encoded,
        requests: Sequence[Request],
        labels_B: Tensor,
    ) -> None:
        self.writer = writer
        self.desks = [Desk(writer.stock, custom, request) for request in requests]
        self._state = CopyState.start(writer.decoder, encoded)
        self._labels_B = labels_B

    def draft(self, offers: Sequence[Sequence[Sequence[str]]]) -> None:
        """Leaves each desk with scored drafts, clean if at all possible."""
        self._search(dict.fromkeys(range(len(self.desks)), ANY_LENGTH))
        for fill in _FILLS:
            lacking = [(row, d) for row, d in enumerate(self.desks) if self._needs_more(d, fill)]
            self._search({row: self._length(desk, fill) for row, desk in lacking})
        for desk, offered in zip(self.desks, offers, strict=True):
            for keys in offered:
                desk.offer(keys)
            desk.offer_titled()
            if not (desk.clean if desk.stock.form else desk.showable):
                desk.offer_excerpts()
        self._score()

    def draft_others(self, shown: Mapping[int, list[Draft]], attempt: int) -> None:
        """For some rows, drafts unlike those that they have, and at times of another length."""
        lengths = {}
        for row, drafts in shown.items():
            desk = self.desks[row]
            desk.discourage(drafts if attempt % 2 == 0 else drafts[1:])
            most = self._length(desk, _FILLS[0]) or self.writer.stock.max_words
            lengths[row] = min(round(_STRETCHES[attempt % 3] * (len(drafts[0].keys) + 1)), most)
        self._search(lengths)
        for row in shown:
            self.desks[row].offer_titled()
        self._score()

    def _needs_more(self, desk: Desk, fill: float) -> bool:
        if self.writer.stock.form is None:
            return all(draft.refused or draft.stale for draft in desk.drafts.values())
        if fill == _FILLS[0] and self._limit(desk):
            return all(draft.end < _FORCED_END for draft in desk.clean)
        return not desk.clean

    def _limit(self, desk: Desk) -> int | None:
        return desk.request.brief.max_chars[desk.stock.task]

    def _length(self, desk: Desk, fill: float) -> int:
        if (limit := self._limit(desk)) is None:
            return ANY_LENGTH
        return min(max(int(fill * limit / self.writer.word_chars), 1), self.writer.stock.max_words)

    def _search(self, lengths: Mapping[int, int]) -> None:
        """For some rows, each told to write so many words."""
        if not lengths:
            return
        desks, writer = [self.desks[row] for row in lengths], self.writer
        codes_BX = self._stacked([desk.codes for desk in desks], 0)
        not_first_BX = (codes_BX >> 8 & 1).bool()
        steering = BeamConstraints(
            bias_BX=self._stacked([desk.bias for desk in desks], -np.inf),
            repeat_bias_BX=(codes_BX & 1) * (-_REPEAT_COST * (writer.stock.form is not None)),
            kinds_BX=codes_BX >> 16 & 0xFF,
            widths_BX=codes_BX >> 24,
            # A word's width counts the space after it, which the last word hasn't.
            room_BK=codes_BX.new_tensor([[(self._limit(desk) or 10**6) + 1] for desk in desks]),
            places_BK=codes_BX.new_zeros(len(desks), 1),
        )
        state = self._hinted(lengths)
        found = beam_search(state, not_first_BX, writer.stock.max_words, writer.config, steering)
        for desk, endings, length in zip(desks, found, lengths.values(), strict=True):
            is_first = not desk.drafts and length == ANY_LENGTH
            drafts = [desk.add(ending.slots) for ending in endings[:_DRAFTS_PER_SEARCH]]
            desk.learn_from(drafts[:_DRAFTS_LEARNT_FROM])
            # Other searches are biased or hinted, so their scores can't be compared.
            for draft, ending in zip(drafts if is_first else [], endings, strict=False):
                draft.score, draft.end = ending.score, ending.end

    def _score(self) -> None:
        waiting = {
            row: drafts
            for row, desk in enumerate(self.desks)
            if (drafts := [draft for draft in desk.showable if draft.score is None])
        }
        if not waiting:
            return
        longest = max(len(draft.slots) for drafts in waiting.values() for draft in drafts)
        slots_BKT = np.full((len(waiting), max(map(len, waiting.values())), longest + 1), END)
        for slots_KT, drafts in zip(slots_BKT, waiting.values(), strict=True):
            for slots_T, draft in zip(slots_KT, drafts, strict=False):
                slots_T[: len(draft.slots)] = draft.slots
        state = self._hinted(dict.fromkeys(waiting, ANY_LENGTH))
        scores_BKT = score_outputs(state, self._labels_B.new_tensor(slots_BKT)).tolist()
        for scores_KT, drafts in zip(scores_BKT, waiting.values(), strict=True):
            for scores, draft in zip(scores_KT, drafts, strict=False):
                draft.end = scores[len(draft.slots)]
                draft.score = sum(scores[: len(draft.slots) + 1])

    def _hinted(self, lengths: Mapping[int, int]) -> CopyState:
        rows_B, lengths_B = self._labels_B.new_tensor([[*lengths], [*lengths.values()]])
        state = self._state if len(lengths) == len(self.desks) else self._state.select_rows(rows_B)
        return state.hinted(self._labels_B[rows_B], lengths_B, self.writer.stock.max_words + 2)

    def _stacked(self, rows: Sequence[NDArray[np.generic]], fill: float) -> Tensor:
        matrix = np.full((len(rows), self._state.words_BX.shape[1]), fill, rows[0].dtype)
        for padded, row in zip(matrix, rows, strict=True):
            padded[: len(row)] = row
        return torch.from_numpy(matrix).to(self._labels_B.device)
