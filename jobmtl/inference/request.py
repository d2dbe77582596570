"""One posting to predict for: its options, its words, and the part that the network reads."""

import re
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from jobmtl.config.boards import Board, find_board
from jobmtl.data.labels import label_key
from jobmtl.errors import DataError, SettingsError, suggest
from jobmtl.guards.compounds import BoundWords, bound_words
from jobmtl.inference.beam import Hypothesis
from jobmtl.inference.posting import PostingText
from jobmtl.llm.prompt import BoardRules
from jobmtl.model.inputs import EncoderInput
from jobmtl.model.lexicon import Lexicon
from jobmtl.schema import Options, Passage, TextTask
from jobmtl.signals.salience import Salience
from jobmtl.text.caching import cached_property
from jobmtl.text.cleaning import clean
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Tokenizer
from jobmtl.text.words import PAUSE, Words

FirstSearch = dict[TextTask, list[Hypothesis]]
"""What each decoder's first beam search found for one posting, before any retry."""


@dataclass(frozen=True)
class ResolvedOptions:
    """The caller's options, with the board looked up and the texts tokenized."""

    candidates: int
    max_chars: dict[TextTask, int | None]
    forbidden: list[re.Pattern[str]]
    allows_places: bool
    avoid: dict[str, list[str]]
    """The headlines to avoid, each with its keys."""
    label: int | None
    company: str | None
    phrase: str | None
    phrase_keys: list[str]
    prefix: str
    """The fixed phrase and the company, which are read as the posting's first lines."""
    prefix_words: int
    llm: bool

    @classmethod
    def of(cls, options: Options, labels: list[str], tokenizer: Tokenizer) -> Self:
        try:
            board = find_board(name) if (name := options.get("board")) else Board()
        except SettingsError as error:
            raise DataError(f"board: {error}", "board") from None
        limits = [n for n in (options.get("max_chars"), board.headline_chars) if n is not None]
        phrase = " ".join(clean(options.get("phrase") or "").split())
        company = " ".join(clean(options.get("company") or "").split())
        prefix = "".join(f"{line}\n" for line in (phrase, company) if line)
        return cls(
            candidates=options.get("candidates") or 1,
            max_chars={"headline": min(limits, default=None), "phrase": board.phrase_chars},
            forbidden=board.patterns,
            allows_places=board.places,
            avoid={text: tokenizer.split(clean(text)).keys for text in options.get("avoid") or []},
            label=_label_number(options.get("category"), labels),
            company=company or None,
            phrase=phrase or None,
            phrase_keys=tokenizer.split(phrase).keys,
            prefix=prefix,
            prefix_words=len(tokenizer.split(prefix).pieces),
            llm=bool(options.get("llm")),
        )

    @property
    def board_rules(self) -> BoardRules:
        limits = self.max_chars
        return BoardRules(limits["headline"], limits["phrase"], self.forbidden, self.allows_places)


@dataclass(frozen=True)
class Request:
    posting: PostingText
    options: ResolvedOptions
    words: Words
    """The options' prefix, then the whole cleaned body."""
    tokens: HashedTokens
    encoder_input: EncoderInput
    first_search: FirstSearch = field(default_factory=dict)
    """Filled in by beam search, which skips that search if it is filled already."""

    @classmethod
    def of(
        cls,
        body: str,
        words: Words,
        options: ResolvedOptions,
        lexicon: Lexicon,
        salience: Salience | None,
        max_words: int,
    ) -> Self:
        tokens = HashedTokens.of(words.pieces)
        split = partial(lexicon.backbone.split, words) if lexicon.backbone else None
        encoder_input = EncoderInput.of(
            tokens, salience, max_words, split, options.prefix_words, len(options.phrase_keys)
        )
        posting = PostingText(
            body, words.text[len(options.prefix) :], options.company, options.phrase
        )
        return cls(posting, options, words, tokens, encoder_input)

    @cached_property
    def source_keys(self) -> list[str]:
        """The words that the network reads, and so can copy."""
        return list(map(self.words.keys.__getitem__, self.encoder_input.positions.tolist()))

    @cached_property
    def supported_keys(self) -> frozenset[str]:
        """The whole posting's words, and the singular of each: "clerks" supports Clerk."""
        keys = self.words.key_set
        # A short word's s is seldom a plural: iOS doesn't support IO.
        return keys.union([key[:-1] for key in keys if key[-1] == "s" and len(key) > 4])

    @cached_property
    def bound_words(self) -> BoundWords:
        return bound_words(self.words.folded)

    @cached_property
    def salience(self) -> dict[str, float]:
        """The highest salience of each source word."""
        scores = self.encoder_input.salience
        rising = scores.argsort()
        keys = map(self.source_keys.__getitem__, rising.tolist())
        return dict(zip(keys, scores[rising].tolist(), strict=True))

    def passages(self) -> list[Passage]:
        """The runs of words that the network reads, as spans of the caller's own text."""
        positions, keys = self.encoder_input.positions, self.words.keys
        positions = positions[positions >= self.options.prefix_words]
        edges = []
        for run in np.split(positions, (np.diff(positions) > 1).nonzero()[0] + 1):
            if visible := [position for position in run.tolist() if keys[position] != PAUSE]:
                edges += [self.words.span(visible[0])[0], self.words.span(visible[-1])[1]]
        edges = [max(edge - len(self.options.prefix), 0) for edge in edges]
        return self.posting.passages(zip(edges[::2], edges[1::2], strict=True))


def _label_number(category: str | None, labels: list[str]) -> int | None:
    if not category:
        return None
    if category in labels:
        return labels.index(category)
    if label_key(category) in (keys := list(map(label_key, labels))):
        return keys.index(label_key(category))
    problem = "This model has learnt no categories. Leave the option out."
    if labels:
        problem = f"The model doesn't know {category!r}. {suggest(category, labels)}"
    raise DataError(f"category: {problem}", "category")
