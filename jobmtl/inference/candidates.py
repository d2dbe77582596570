"""Proposals, and the pool in which each is filtered and becomes a candidate."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from jobmtl.inference.filter import Filter, Verdict
from jobmtl.inference.request import Request
from jobmtl.inference.vocabulary import ExtendedVocabulary
from jobmtl.schema import Source, TextTask
from jobmtl.signals.ngrams import Template
from jobmtl.signals.retriever import Neighbour
from jobmtl.spans.composer import Composer
from jobmtl.text import cleaning
from jobmtl.text.caching import cached_property
from jobmtl.text.hashing import content_of
from jobmtl.text.tokenizer import Tokenizer


class Likelihood(NamedTuple):
    """The decoder's log-probabilities of an output. From a search, they include its word biases."""

    total: float
    """Of its words and of the end token after them."""
    end: float
    """Of the end token alone."""


class Proposal(NamedTuple):
    text: str | list[str]
    """Finished text, kept as spelt; or keys, for the detokenizer to spell and join.

    The decoder needn't know its words, and the posting needs to support only its claims.
    """
    is_fluent: bool = False
    """Fluent by construction, so the filter needn't check its bigrams."""
    likelihood: Likelihood | None = None
    """Only beam search knows this. The decoder scores the other proposals afterwards."""
    source: Source = "network"
    quality: float | None = None
    """Only the span generator knows this. The other headlines' is estimated afterwards."""


class Title(NamedTuple):
    """A phrase that a headline may be built around."""

    text: str
    keys: list[str]


@dataclass
class Candidate:
    text: str
    keys: list[str]
    verdict: Verdict
    likelihood: Likelihood | None = None
    source: Source = "network"
    quality: float | None = None

    @cached_property
    def content(self) -> frozenset[str]:
        return content_of(self.keys)

    @property
    def is_judged_by_decoder(self) -> bool:
        """The decoder finds most spans and drafts unlikely, and that says nothing against them."""
        return self.quality is None and self.source != "llm"

    @property
    def log_prob_per_word(self) -> float:
        assert self.likelihood is not None, "the decoder scores each candidate before it is ranked"
        return self.likelihood.total / (len(self.keys) + 1)


@dataclass(eq=False)
class CandidatePool:
    """One posting's candidate phrases or headlines, with all that a generator may draw on."""

    request: Request
    filter: Filter
    vocabulary: ExtendedVocabulary
    tokenizer: Tokenizer
    max_words: int
    neighbours: Sequence[Neighbour] = ()
    """The outputs of the nearest training postings."""
    templates: Sequence[Template] = ()
    phrases: Sequence[Title] = ()
    """For headlines: the phrase candidates, likeliest first."""
    contains_phrase: bool = False
    """Whether the board's own headlines usually contain their phrase."""
    composer: Composer | None = None
    candidates: dict[tuple[str, ...], Candidate] = field(default_factory=dict)
    """Everything proposed so far, under its keys."""
    accepted: list[Candidate] = field(default_factory=list)
    """The candidates that the filter didn't refuse. Only these are reranked."""
    clean: list[Candidate] = field(default_factory=list)
    """The accepted candidates that have no flag, and are unlike every headline to avoid."""

    @property
    def task(self) -> TextTask:
        return self.filter.task

    @property
    def titles(self) -> Sequence[Title]:
        """The phrases, if a headline should contain one."""
        return self.phrases if self.contains_phrase or self.request.options.phrase else ()

    @property
    def title(self) -> list[str]:
        """The likeliest phrase's keys. The reranker may yet choose another phrase."""
        return self.titles[0].keys if self.titles else []

    def emptied(self, filter_: Filter) -> "CandidatePool":
        return replace(self, filter=filter_, candidates={}, accepted=[], clean=[])

    def add(self, proposal: Proposal) -> Candidate:
        """The only way in, so every proposal meets the filter. A repeated one changes nothing."""
        if isinstance(proposal.text, str):
            text = cleaning.clean(proposal.text).replace("\n", " ")
            keys = self.tokenizer.split(text).keys
        else:
            text, keys = "", proposal.text
        if (known := self.candidates.get(tuple(keys))) is not None:
            return known
        text = text or self.vocabulary.detokenize(keys)
        verdict = self.filter.check(text, keys, self.request, self.title, proposal.is_fluent)
        self.candidates[tuple(keys)] = candidate = Candidate(
            text, keys, verdict, proposal.likelihood, proposal.source, proposal.quality
        )
        if not verdict.refused:
            self.accepted.append(candidate)
        if verdict.is_clean:
            self.clean.append(candidate)
        return candidate
