"""The hook and title rankers, and what they find in one posting."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import exp, log
from typing import NamedTuple

from pydantic import BaseModel

from jobmtl.guards.sentences import Sentence
from jobmtl.spans.hooks import Hook, HookFinder
from jobmtl.spans.internship import internship_features
from jobmtl.spans.job_names import names_an_internship, title_key
from jobmtl.spans.linear import (
    FeatureParts,
    Features,
    Weights,
    merged,
    probability,
    score,
    score_each,
)
from jobmtl.spans.statements import StatementFinder
from jobmtl.spans.titles import OWN_NARROW_TITLE, TitleFinder
from jobmtl.spans.topics import SectionedDocument

# A title's preference is multiplied by its probability of being true, to this power.
_TRUTH_EXPONENT = 3.0
# Raters lean to the usual name of a job, but an employer who asks for a Railsエンジニア means it.
_OWN_TITLE_BONUS = 1.5


def hook_finder(
    document: SectionedDocument, rarity: Mapping[str, float], is_article: bool
) -> HookFinder:
    return (StatementFinder if is_article else HookFinder)(document, rarity)


def best_sentences(finder: HookFinder, weights: Weights) -> list[Sentence]:
    ranked = sorted(finder.sentences(), key=lambda found: -score(weights, found[1]))
    return [sentence for sentence, _ in ranked[: finder.SENTENCES]]


class Rankers(BaseModel, extra="forbid"):
    """Each is a linear model's weights, under its features' names."""

    sentences: dict[str, float] = {}
    hooks: dict[str, float] = {}
    true_titles: dict[str, float] = {}
    """Whether a title is true of the job, as エンジニア is of every engineer's."""
    best_titles: dict[str, float] = {}
    """Which title an editor would choose."""
    internship: dict[str, float] = {}
    rarity: dict[str, float] = {}
    """The idf of each word that isn't rare, from 0 to 1."""
    board_titles: list[str] = []
    """Titles that several of the board's employers have used."""


class RankedHook(NamedTuple):
    hook: Hook
    score: float
    log_prob: float
    """Of being the posting's best hook."""
    parts: FeatureParts

    @property
    def features(self) -> Features:
        return merged(self.parts)


class RankedTitle(NamedTuple):
    text: str
    """With インターン, if the job is an internship."""
    probability: float
    """Of being true of the job, and of its being an internship or not."""
    preference: float
    """Relative to the posting's most preferred title, which has 1."""
    features: Features


class _WeighedTitle(NamedTuple):
    features: Features
    probability: float
    """Of being true of the job."""
    score: float


@dataclass(frozen=True)
class Analysis:
    document: SectionedDocument
    rankers: Rankers
    is_article: bool = False
    _weighed_titles: dict[str, _WeighedTitle] = field(default_factory=dict, init=False)

    @cached_property
    def hooks(self) -> list[RankedHook]:
        """Best first, each text once."""
        finder = hook_finder(self.document, self.rankers.rarity, self.is_article)
        hooks = list(finder.hooks(best_sentences(finder, self.rankers.sentences)))
        if not hooks:
            return []
        parts = list(finder.features(hooks))
        scores = list(score_each(self.rankers.hooks, parts))
        best = max(scores)
        log_total = best + log(sum(exp(value - best) for value in scores))
        ranked: dict[str, RankedHook] = {}
        for value, hook, own in sorted(zip(scores, hooks, parts, strict=True), key=lambda s: -s[0]):
            ranked.setdefault(hook.text, RankedHook(hook, value, value - log_total, own))
        return list(ranked.values())

    @cached_property
    def titles(self) -> list[RankedTitle]:
        """Best first. An internship's all say so."""
        texts = list(self._found_titles.values())
        if self._internship > 0.5:
            says_so = self.document.has("インターン")
            texts = [f"{text}インターン" if says_so else f"学生{text}" for text in texts]
        ranked = map(self._ranked, texts, self._found_titles)
        if 2 * sum(sentence.is_japanese for sentence in self.document) > len(self.document):
            return sorted(ranked, key=lambda title: -title.preference)
        # The rankers can't read a posting in English, so only its safest title is offered.
        return sorted(ranked, key=lambda title: -title.probability)[:1]

    def rank_title(self, text: str) -> RankedTitle:
        """Scores a title from any source, such as the network or the caller."""
        return self._ranked(text, title_key(text))

    def _ranked(self, text: str, key: str) -> RankedTitle:
        title, is_internship = self._weighed(key), names_an_internship(text)
        employment_chance = self._internship if is_internship else 1 - self._internship
        chance = title.probability * employment_chance
        preference = exp(min(title.score - self._best_title_score, 0))
        return RankedTitle(text, chance, preference * min(2 * employment_chance, 1), title.features)

    def _weighed(self, key: str) -> _WeighedTitle:
        """Once for each title, since most of a posting's candidates name the same few."""
        if key not in self._weighed_titles:
            features = self._title_finder.features(key)
            chance = probability(self.rankers.true_titles, features)
            bonus = _OWN_TITLE_BONUS * features.get(OWN_NARROW_TITLE, 0)
            preferred = score(self.rankers.best_titles, features) + bonus
            # A narrow title that is in doubt loses to a wider one that is certainly true.
            total = preferred + _TRUTH_EXPONENT * log(chance)
            self._weighed_titles[key] = _WeighedTitle(features, chance, total)
        return self._weighed_titles[key]

    @cached_property
    def _best_title_score(self) -> float:
        return max((self._weighed(key).score for key in self._found_titles), default=0)

    @cached_property
    def _found_titles(self) -> dict[str, str]:
        return self._title_finder.spellings(self.rankers.board_titles)

    @cached_property
    def _title_finder(self) -> TitleFinder:
        return TitleFinder(self.document)

    @cached_property
    def _internship(self) -> float:
        if not (self.document.has("インターン") or self.document.has("学生")):
            return 0.0
        return probability(self.rankers.internship, internship_features(self.document))
