"""A large language model's headlines as candidates: what it is asked, and which draft is chosen.

A draft that passes the filter beats every local headline. The reranker's weights and `quality` were
fitted on local ones, and would hold a fluent paraphrase's unfamiliar words against it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np

from jobmtl.inference.candidates import Candidate, CandidatePool, Proposal
from jobmtl.inference.features import NBestList, RerankFeatures
from jobmtl.inference.review import reasons_against
from jobmtl.llm.grounding import as_line, ungrounded
from jobmtl.llm.prompt import EXAMPLES, Question
from jobmtl.schema import Prediction
from jobmtl.signals.auxiliary import AuxiliaryModels
from jobmtl.text.hashing import content_of

# Beyond those that the caller wants, since the filter may refuse some.
_SPARE_DRAFTS = 2


@dataclass(frozen=True)
class PendingDraft:
    """A posting that has its local prediction, and waits for drafts."""

    local: Prediction
    pool: CandidatePool
    """For the drafts alone."""
    rerank: Callable[[list[Candidate]], Prediction]
    usable: list[Candidate] = field(default_factory=list)

    @cached_property
    def question(self) -> Question:
        pool, options = self.pool, self.pool.request.options
        is_wanted = pool.contains_phrase and not options.phrase
        known = {
            "company": options.company,
            "phrase": options.phrase,
            "likely_phrase": self.local.phrase if is_wanted else None,
            "category": None if options.label is None else self.local.category,
        }
        return Question(
            pool.request.posting.cleaned,
            ["headlines"],
            options.board_rules,
            known,
            [{"headline": text} for text in self._examples],
            headlines=options.candidates + _SPARE_DRAFTS,
            avoid=list(options.avoid),
        )

    def add(self, drafts: Iterable[str]) -> list[tuple[str, str]]:
        """Filters them, and keeps the usable. Returns the others, each with the reason."""
        refused = []
        for text in filter(None, map(as_line, drafts)):
            draft = self.pool.add(Proposal(text, is_fluent=True, source="llm"))
            if reason := self._reason_against(draft):
                refused.append((text, reason))
            else:
                self.usable.append(draft)
        return refused

    def drafted(self) -> Prediction:
        return self.rerank(self.usable)

    def failed(self, reason: str) -> Prediction:
        flags = [*self.local.flags, "llm_failed"]
        return self.local.model_copy(update={"flags": flags, "llm_error": reason})

    def _reason_against(self, draft: Candidate) -> str:
        pool, request = self.pool, self.pool.request
        if reasons := reasons_against(draft.verdict, request.posting):
            return " ".join(reasons)
        if request.options.phrase and not content_of(request.options.phrase_keys) <= draft.content:
            return "It doesn't contain the known phrase."
        free = pool.filter.guards.free_words.union(pool.title) if pool.filter.guards else ()
        return ungrounded(draft.text, request.posting.facts.document, self._examples, free)

    @cached_property
    def _examples(self) -> list[str]:
        nearest = (self.pool.vocabulary.detokenize(keys) for keys, _ in self.pool.neighbours)
        return list(dict.fromkeys(nearest))[:EXAMPLES]


def with_drafts(
    features: RerankFeatures,
    drafts: Sequence[Candidate],
    contains_phrase: bool,
    auxiliary: AuxiliaryModels | None,
) -> RerankFeatures:
    """The drafts as the only headlines. The phrase follows them, if they should contain it."""
    labels = len(features.categories.network)
    outputs = dict(features.outputs)
    outputs["headline"] = ranked_drafts(drafts, labels, auxiliary)
    if contains_phrase and (phrases := outputs.get("phrase")):
        is_used = [
            phrase.verdict.is_clean and any(phrase.content <= draft.content for draft in drafts)
            for phrase in phrases.candidates
        ]
        if any(is_used):
            used = list(compress(phrases.candidates, is_used))
            outputs["phrase"] = NBestList(
                used, phrases.features[is_used], phrases.label_log_probs[is_used]
            )
    return replace(features, outputs=outputs)


def ranked_drafts(
    headlines: Sequence[Candidate], labels: int, auxiliary: AuxiliaryModels | None
) -> NBestList:
    log_probs = np.zeros((len(headlines), labels), np.float32)
    if auxiliary and auxiliary.title_classifier:
        log_probs = auxiliary.title_classifier.log_probabilities(c.content for c in headlines)
    return NBestList(
        headlines, np.zeros((len(headlines), 0), np.float32), log_probs, is_ranked=True
    )
