"""One posting's drafts of one output, and what the next search for it may use."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from jobmtl.guards.claims import is_number
from jobmtl.inference.request import Request
from jobmtl.inference.review import Draft, review
from jobmtl.inference.stock import Stock
from jobmtl.signals.ngrams import BigramFluency, Template, template_of
from jobmtl.text.hashing import content_of, is_content

_FOLLOW_PHRASE = 2.0
_DISCOURAGE = 1.5


class Custom(NamedTuple):
    """What past outputs of this kind teach, once training is over."""

    junctions: BigramFluency | None = None
    is_strict: bool = False
    """Whether an odd junction is a fault, and doesn't just lower a draft's rank."""
    frames: Sequence[Template] = ()


class Desk:
    def __init__(self, stock: Stock, custom: Custom, request: Request) -> None:
        self.stock = stock
        self.custom = custom
        self.request = request
        self.drafts: dict[tuple[int, ...], Draft] = {}
        self.titles: list[list[str]] = []
        """The job's name, which a headline should have, and then other names for it."""
        self.keys = stock.keys + request.read_keys
        self.codes = np.concatenate([stock.codes, stock.codes_of(request.read_keys)])
        self.bias = np.concatenate([stock.bias, np.zeros(len(request.read_keys), np.float32)])
        for slots in (stock.slots, stock.plurals):
            self.bias[[slots[key] for key in request.words.key_set if key in slots]] = 0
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

    def add(self, slots: list[int], is_fluent: bool = False) -> Draft:
        if (known := self.drafts.get(tuple(slots))) is not None:
            return known
        keys = [self.keys[slot] for slot in slots]
        spelled = [
            self.stock.spellings[s] if s < len(self.stock.keys) else self.keys[s] for s in slots
        ]
        draft = Draft(slots, keys, self.stock.style.write(spelled, self.request.words))
        title = content_of(self.titles[0] if self.titles else [])
        review(draft, self.stock.task, self.request, self.stock.form, title)
        if self.custom.junctions is not None and not (draft.refused or is_fluent):
            draft.oddity = self.custom.junctions.oddity(keys, self.request.words)
            if self.custom.is_strict and draft.oddity >= 1:
                draft.flags.append("rough_wording")
        self.drafts[tuple(slots)] = draft
        return draft

    def offer(self, keys: Sequence[str], is_fluent: bool = False) -> bool:
        """Adds a draft if the decoder could have written it. Says whether it is new and clean."""
        slots = [self._slot(key) for key in keys]
        if not (0 < len(slots) <= self.stock.max_words and self._allowed[slots].all()):
            return False
        return (
            all(slots) and tuple(slots) not in self.drafts and self.add(slots, is_fluent).is_clean
        )

    def offer_titled(self) -> None:
        """Drafts with the job's name in place of another, and if too few do, past headlines."""
        if not self.titles:
            return
        title, *others = self.titles
        # What the phrase may say, its headline may.
        self._allowed[list(map(self._slot, title))] = True
        for keys in [d.keys for d in self.drafts.values() if template_of(d.keys, title) is None]:
            frames = (template_of(keys, other) for other in sorted(others, key=len, reverse=True))
            if frame := next(filter(None, frames), None):
                self.offer([*frame[0], *title, *frame[1]])
        wanted = 2 * (self.request.brief.candidates - 1)
        wanted = wanted or not any(template_of(draft.keys, title) for draft in self.clean)
        for before, after in [*self.custom.frames, ((), ())]:
            if wanted > 0:
                wanted -= self.offer([*before, *title, *after], is_fluent=True)

    def offer_excerpts(self) -> None:
        """The last resort: the posting's likeliest runs of content words, and its words alone."""
        keys, salience = self.request.read_keys, self.request.salience
        runs = [tuple(run) for named, run in groupby(keys, is_content) if named]
        excerpts = {*(run for run in runs if len(run) <= 4), *pairwise(keys), *zip(keys)}
        wanted = self.request.brief.candidates

        def worth(excerpt: tuple[str, ...]) -> tuple[bool, float, tuple[str, ...]]:
            names = all(is_content(key) and not is_number(key) for key in excerpt)
            return names, sum(salience[key] for key in excerpt), excerpt

        for excerpt in sorted(excerpts, key=worth, reverse=True):
            if wanted > 0:
                wanted -= self.offer(excerpt)

    def learn_from(self, drafts: Sequence[Draft]) -> None:
        """Make the next search do without what went wrong in these."""
        self._shift([key for draft in drafts for key in draft.culprits], -np.inf)
        self.discourage(d for d in drafts if d.stale or (d.oddity >= 1 and self.custom.is_strict))

    def discourage(self, drafts: Iterable[Draft]) -> None:
        used = {key for draft in drafts for key in draft.content}
        self._shift(used.difference(*self.titles[:1]), -_DISCOURAGE)

    def _shift(self, keys: Iterable[str], amount: float) -> None:
        self.bias[[self._slot(key) for key in keys]] += amount

    def _slot(self, key: str) -> int:
        """Zero, which is padding's, for a word that has none."""
        return self.stock.slots.get(key) or self._own_slots.get(key, 0)

    @cached_property
    def _own_slots(self) -> dict[str, int]:
        last_first = reversed(list(enumerate(self.request.read_keys, len(self.stock.keys))))
        return {key: slot for slot, key in last_first}
