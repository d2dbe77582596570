"""One posting's drafts of one output, and what the next search for it may use."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from jobmtl.inference.request import Request
from jobmtl.inference.review import Draft, review
from jobmtl.inference.steering import CLOSES, LOOSE, OPENS, PLAIN
from jobmtl.schema import TextTask
from jobmtl.text.form import BRACKETS
from jobmtl.text.lexicon import OutputWords
from jobmtl.text.shapes import is_content
from jobmtl.text.vocabulary import FIRST_WORD
from jobmtl.text.words import PAUSE

_FOLLOW_PHRASE = 2.0
_DISCOURAGE = 1.5
_EXCERPTS = 8
_BRACKET_KINDS = {
    bracket: first + number
    for number, pair in enumerate(BRACKETS.items())
    for first, bracket in zip((OPENS, CLOSES), pair, strict=True)
}


class Stock:
    """The words that one decoder can generate, whose slots come before a posting's own."""

    def __init__(
        self,
        task: TextTask,
        output: OutputWords,
        spellings: Sequence[str],
        keys: Sequence[str],
        guarded: bool,
    ) -> None:
        self.task = task
        self.style = output.style
        self.form = output.form if guarded else None
        self.spellings = [PAUSE] * FIRST_WORD + list(spellings)
        self.keys = [PAUSE] * FIRST_WORD + list(keys)
        self.slots = {key: slot for slot, key in enumerate(keys, FIRST_WORD)}
        # A posting that seeks clerks backs Clerk. Short words would be others': ios, iOS, IO.
        self.plurals = {f"{key}s": at for key, at in self.slots.items() if len(key) > 3}
        self.bias = np.array(
            [0 if key in output.free or not guarded else -np.inf for key in self.keys], np.float32
        )
        self._code = lru_cache(maxsize=2**16)(self._encode)
        self.codes = self.codes_of(self.keys)

    def codes_of(self, keys: Sequence[str]) -> NDArray[np.int64]:
        return np.fromiter(map(self._code, keys), np.int64, len(keys))

    def _encode(self, key: str) -> int:
        """A word's width, kind, whether it can't come first and whether it names anything."""
        kind, not_first = PLAIN, key == PAUSE
        if self.form is not None:
            not_first |= key in self.form.never_first
            if "loose_end" in self.form.strict and key in self.form.never_last:
                kind = LOOSE
            if "bracket" in self.form.strict:
                kind = _BRACKET_KINDS.get(key, kind)
        width = len(key) + (key.isalnum() and self.style.case != "free")
        return width << 24 | kind << 16 | not_first << 8 | is_content(key)


class Desk:
    def __init__(self, stock: Stock, request: Request) -> None:
        self.stock = stock
        self.request = request
        self.drafts: dict[tuple[int, ...], Draft] = {}
        self.keys = stock.keys + request.read_keys
        self.codes = np.concatenate([stock.codes, stock.codes_of(request.read_keys)])
        self.bias = np.concatenate([stock.bias, np.zeros(len(request.read_keys), np.float32)])
        for slots in (stock.slots, stock.plurals):
            self.bias[[slots[key] for key in request.words.positions if key in slots]] = 0
        self._allowed = self.bias == 0
        self._shift(filter(is_content, request.brief.phrase_keys), _FOLLOW_PHRASE)
        for rule in request.brief.forbidden:
            allowed = map(self.keys.__getitem__, np.isfinite(self.bias).nonzero()[0].tolist())
            self._shift(list(filter(rule.search, allowed)), -np.inf)

    @property
    def clean(self) -> list[Draft]:
        return [draft for draft in self.drafts.values() if draft.is_clean]

    @property
    def showable(self) -> list[Draft]:
        return [draft for draft in self.drafts.values() if not draft.refused]

    def add(self, slots: list[int]) -> Draft:
        if (known := self.drafts.get(tuple(slots))) is not None:
            return known
        keys = [self.keys[slot] for slot in slots]
        spelled = [
            self.stock.spellings[s] if s < len(self.stock.keys) else self.keys[s] for s in slots
        ]
        draft = Draft(slots, keys, self.stock.style.write(spelled, self.request.words))
        review(draft, self.stock.task, self.request, self.stock.form)
        self.drafts[tuple(slots)] = draft
        return draft

    def offer(self, keys: Sequence[str]) -> None:
        """A draft from elsewhere than a search, if the decoder could have written it."""
        slots = [self._slot(key) for key in keys]
        if slots and all(slots) and self._allowed[slots].all():
            self.add(slots)

    def offer_excerpts(self) -> None:
        """The last resort: the posting's likeliest runs of content words, and its words alone."""
        keys, salience = self.request.read_keys, self.request.salience
        runs = [tuple(run) for named, run in groupby(keys, is_content) if named]
        excerpts = {*(run for run in runs if len(run) <= 4), *pairwise(keys), *zip(keys)}
        wanted = len(self.clean) + _EXCERPTS

        def worth(excerpt: tuple[str, ...]) -> tuple[bool, float, tuple[str, ...]]:
            return all(map(is_content, excerpt)), sum(salience[key] for key in excerpt), excerpt

        for excerpt in sorted(excerpts, key=worth, reverse=True):
            if len(self.clean) < wanted:
                self.offer(excerpt)

    def learn_from(self, drafts: Sequence[Draft]) -> None:
        """Make the next search do without what went wrong in these."""
        self._shift([key for draft in drafts for key in draft.culprits], -np.inf)
        self.discourage([draft for draft in drafts if draft.stale])

    def discourage(self, drafts: Iterable[Draft]) -> None:
        used = {key for draft in drafts for key in draft.content}
        self._shift(used - {*self.request.brief.phrase_keys}, -_DISCOURAGE)

    def _shift(self, keys: Iterable[str], amount: float) -> None:
        self.bias[[self._slot(key) for key in keys]] += amount

    def _slot(self, key: str) -> int:
        """Zero, which is padding's, for a word that has none."""
        return self.stock.slots.get(key) or self._own_slots.get(key, 0)

    @cached_property
    def _own_slots(self) -> dict[str, int]:
        last_first = reversed(list(enumerate(self.request.read_keys, len(self.stock.keys))))
        return {key: slot for slot, key in last_first}
