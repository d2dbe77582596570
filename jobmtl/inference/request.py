"""One posting with what was asked for it, checked and read."""

import re
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from jobmtl.config.boards import Board, find_board
from jobmtl.errors import DataError, SettingsError, suggest
from jobmtl.guards.claims import SourceSupport
from jobmtl.model.inputs import EncoderInput
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import Options, Passage, TextTask
from jobmtl.signals.salience import Salience
from jobmtl.text.cleaning import clean, clean_body, offsets_in_body
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.text.words import PAUSE, Words, key_of

# Half of a character, which JSON can carry in and UTF-8 can't carry out.
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class ResolvedOptions:
    """The options, resolved against one model. Many postings may share one."""

    candidates: int
    max_chars: dict[TextTask, int | None]
    forbidden: list[re.Pattern[str]]
    avoid: list[list[str]]
    """As keys."""
    label: int | None
    phrase: str | None
    phrase_keys: list[str]
    lead: str
    """The fixed phrase and the company, which are read as the posting's first lines."""
    lead_words: int

    @classmethod
    def of(cls, options: Options, lexicon: Lexicon, tokenizer: Tokenizer) -> "ResolvedOptions":
        try:
            board = find_board(name) if (name := options.get("board")) else Board()
        except SettingsError as error:
            raise DataError(f"board: {error}") from None
        limits = [n for n in (options.get("max_chars"), board.headline_chars) if n is not None]
        phrase, company = (
            " ".join(clean(text or "").split())
            for text in (options.get("phrase"), options.get("company"))
        )
        lead = "".join(f"{line}\n" for line in (phrase, company) if line)
        return cls(
            candidates=options.get("candidates") or 1,
            max_chars={"headline": min(limits, default=None), "phrase": board.phrase_chars},
            forbidden=board.patterns,
            avoid=[tokenizer.split(clean(text)).keys for text in options.get("avoid") or []],
            label=_label_number(options.get("category"), lexicon.labels),
            phrase=phrase or None,
            phrase_keys=tokenizer.split(phrase).keys,
            lead=lead,
            lead_words=len(tokenizer.split(lead).pieces),
        )


@dataclass(frozen=True)
class Request:
    original: str
    brief: ResolvedOptions
    words: Words
    """Of the lead and the whole body."""
    shaped: HashedTokens
    reading: EncoderInput
    backing: SourceSupport

    @classmethod
    def of(
        cls,
        body: str,
        brief: ResolvedOptions,
        tokenizer: Tokenizer,
        salience: Salience | None,
        limit: int,
        lexicon: Lexicon,
    ) -> "Request":
        words = tokenizer.split(brief.lead + clean_body(body))
        shaped = HashedTokens.of(words.pieces)
        split = partial(lexicon.backbone.split, words) if lexicon.backbone else None
        stressed = len(brief.phrase_keys)
        reading = EncoderInput.of(shaped, salience, limit, split, brief.lead_words, stressed)
        return cls(body, brief, words, shaped, reading, SourceSupport(words, lexicon.companies))

    @cached_property
    def read_keys(self) -> list[str]:
        return list(map(self.words.keys.__getitem__, self.reading.positions.tolist()))

    @cached_property
    def salience(self) -> dict[str, float]:
        """Each read word's greatest."""
        return dict(sorted(zip(self.read_keys, self.reading.salience.tolist(), strict=True)))

    def passages(self) -> list[Passage]:
        lead, keys = len(self.brief.lead), self.words.keys
        positions = self.reading.positions[self.reading.positions >= self.brief.lead_words]
        edges = []
        for run in np.split(positions, (np.diff(positions) > 1).nonzero()[0] + 1):
            if visible := [at for at in run.tolist() if keys[at] != PAUSE]:
                edges += [self.words.span(visible[0])[0], self.words.span(visible[-1])[1]]
        offsets = offsets_in_body(self.original, [max(edge - lead, 0) for edge in edges])
        return [
            Passage(start=start, end=end, text=_SURROGATE.sub("\ufffd", self.original[start:end]))
            for start, end in zip(offsets[::2], offsets[1::2], strict=True)
        ]


def _label_number(category: str | None, labels: list[str]) -> int | None:
    if not category:
        return None
    if not labels:
        raise DataError("category: This model has learnt no categories. Leave the option out.")
    for spelled in (str, key_of):
        if spelled(category) in (known := list(map(spelled, labels))):
            return known.index(spelled(category))
    raise DataError(f"category: The model doesn't know {category!r}. {suggest(category, labels)}")
