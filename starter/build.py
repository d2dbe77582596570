"""Fits the starter on this folder's texts and labels: `make starter`.

The rankers come first. The quality models then learn from rated headlines, with scores from rankers
that never saw that text, since a user's postings will be new to them too.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from jobmtl.data.postings import read_postings
from jobmtl.guards.sentences import Sentence, fold
from jobmtl.sample import SAMPLE_PATH
from jobmtl.spans.analysis import Analysis, RankedHook, Rankers, hook_finder
from jobmtl.spans.chunks import read_document
from jobmtl.spans.composer import SpanModel
from jobmtl.spans.fitting import rarity_in
from jobmtl.spans.hooks import HookFinder
from jobmtl.spans.internship import internship_features
from jobmtl.spans.job_names import title_key
from jobmtl.spans.linear import Features, fit_listwise, fit_logistic, merged
from jobmtl.spans.overlap import overlap
from jobmtl.spans.quality import (
    BESIDE_REFERENCE,
    NO_HOOK,
    Quality,
    free_text_features,
    hook_features,
    lead_features,
    link_features,
    pairing_features,
    sequel_features,
    title_features,
)
from jobmtl.spans.starter import STARTER_PATH, Starter
from jobmtl.spans.titles import TitleFinder
from jobmtl.spans.topics import SectionedDocument
from jobmtl.text.tokenizer import Language

FOLDER = Path(__file__).parent
Kind = Literal["posting", "article", "english"]

# The penalties were chosen by cross-validation on these labels.
HOOK_L2, TITLE_L2, INTERNSHIP_L2, QUALITY_L2 = 3.0, 3.0, 1.0, 8.0
FOLDS = 4
# A labelled hook may end in another form of its verb, so it needn't match to the character.
SAME_HOOK = 0.85


class Rating(BaseModel, extra="forbid"):
    """A composed headline has its parts. Any other has the `signals` of the model that wrote it."""

    text: str = ""
    verdict: Literal["publish", "edit", "reject"]
    faults: list[Literal["false", "broken", "wrong_job", "bland"]] = []
    hook: str | None = None
    lead: str | None = None
    link: str = ""
    title: str | None = None
    signals: Features | None = None
    is_beside_reference: bool = False

    @property
    def is_sound(self) -> bool:
        return set(self.faults) <= {"bland"}


class Labels(BaseModel, extra="forbid"):
    id: str
    kind: Kind
    hooks: list[str] = []
    titles: list[str] = []
    """The right ones, best first."""
    wrong_titles: list[str] = []
    is_internship: bool = False
    ratings: list[Rating] = []


@dataclass
class Example:
    document: SectionedDocument
    labels: Labels
    rarity: dict[str, float]
    """Of all the texts of its kind."""

    @cached_property
    def titles(self) -> list[tuple[Features, bool, bool]]:
        """Each labelled title's features, whether it is true, and whether it is the best."""
        right, wrong = (
            list(map(title_key, t)) for t in (self.labels.titles, self.labels.wrong_titles)
        )
        found = {title_key(t.text): t.features for t in TitleFinder(self.document).titles()}
        best = next((key for key in right if key in found), None)
        return [(f, key in right, key == best) for key, f in found.items() if key in right + wrong]

    @cached_property
    def _hooks_by_sentence(self) -> list[tuple[Features, list[tuple[Features, bool]]]]:
        finder = hook_finder(self.document, self.rarity, self.labels.kind == "article")
        return [(own, self._hooks_in(sentence, finder)) for sentence, own in finder.sentences()]

    def _hooks_in(self, sentence: Sentence, finder: HookFinder) -> list[tuple[Features, bool]]:
        hooks = list(finder.hooks([sentence]))
        described = zip(hooks, finder.features(hooks), strict=True)
        return [(merged(parts), self._is_good(hook.text)) for hook, parts in described]

    @property
    def sentences(self) -> list[tuple[Features, bool]]:
        return [
            (own, any(is_good for _, is_good in hooks)) for own, hooks in self._hooks_by_sentence
        ]

    @property
    def hooks(self) -> list[tuple[Features, bool]]:
        return [hook for _, hooks in self._hooks_by_sentence for hook in hooks]

    def _is_good(self, hook: str) -> bool:
        """Whether it was labelled so, or a headline with it would be published."""
        is_published = any(
            r.hook == hook and not r.lead and r.verdict == "publish" for r in self.labels.ratings
        )
        return is_published or any(overlap(hook, fold(t)) >= SAME_HOOK for t in self.labels.hooks)


def read_examples(kind: Kind) -> list[Example]:
    files = (SAMPLE_PATH, FOLDER / "texts.jsonl")
    bodies = {row.id: row.body for path in files for row in read_postings(path).postings}
    labelled = [labels for labels in read_labels() if labels.kind == kind]
    documents = [read_document(bodies[labels.id]) for labels in labelled]
    return list(map(Example, documents, labelled, repeat(rarity_in(documents))))


def read_labels() -> list[Labels]:
    lines = (FOLDER / "labels.jsonl").read_text(encoding="utf-8").splitlines()
    return list(map(Labels.model_validate_json, lines))


def fit_rankers(examples: Sequence[Example]) -> Rankers:
    jobs = [example for example in examples if example.labels.kind == "posting"]
    truths = [(features, is_true) for job in jobs for features, is_true, _ in job.titles]
    choices = ([(features, is_best) for features, _, is_best in job.titles] for job in jobs)
    internships = [(internship_features(j.document), j.labels.is_internship) for j in jobs]
    return Rankers(
        sentences=fit_listwise((example.sentences for example in examples), HOOK_L2, {}),
        hooks=fit_listwise((example.hooks for example in examples), HOOK_L2, {}),
        true_titles=fit_logistic(truths, TITLE_L2, {}),
        best_titles=fit_listwise(choices, TITLE_L2, {}),
        internship=fit_logistic(internships, INTERNSHIP_L2, {}),
        rarity=examples[0].rarity,
    )


def out_of_fold(examples: Sequence[Example]) -> Iterator[tuple[Example, Analysis]]:
    for held_out in range(FOLDS):
        rankers = fit_rankers([e for n, e in enumerate(examples) if n % FOLDS != held_out])
        for example in examples[held_out::FOLDS]:
            yield example, Analysis(example.document, rankers, example.labels.kind == "article")


def rated_features(example: Example, analysis: Analysis) -> Iterator[tuple[Features, Rating]]:
    hooks = {ranked.hook.text: ranked for ranked in analysis.hooks}
    for rating in example.labels.ratings:
        if rating.signals is not None:
            of_text = {} if analysis.is_article else free_text_features(rating.text, analysis)
            yield rating.signals | of_text, rating
        elif {rating.hook, rating.lead} - {None} <= hooks.keys():  # The rankers may have changed.
            features = composed_features(rating, hooks, analysis)
            yield features | {BESIDE_REFERENCE: rating.is_beside_reference}, rating


def composed_features(rating: Rating, hooks: dict[str, RankedHook], analysis: Analysis) -> Features:
    """Those whose logits `Composer` adds up."""
    title = analysis.rank_title(rating.title) if rating.title else None
    features = title_features(title) if title else {}
    if rating.hook is None:
        return features | NO_HOOK
    features |= hook_features(hook := hooks[rating.hook])
    if rating.lead:
        lead = hooks[rating.lead]
        features |= lead_features(lead) | sequel_features(lead.hook, hook.hook)
    if title:
        (of_link,) = link_features(hook, [rating.link])
        (of_pairing,) = pairing_features(hook.hook, [rating.link], title.text)
        features |= of_link | of_pairing
    return features


def read_signals(language: Language) -> Iterator[tuple[Features, Rating]]:
    """Ratings of headlines for public corpora, whose text can't be kept here."""
    with (FOLDER / "signals.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            rating = {"verdict": row.pop("verdict"), "faults": row.pop("faults").split()}
            if row.pop("language") == language:
                yield (
                    {n: float(cell) for n, cell in row.items() if cell},
                    Rating.model_validate(rating),
                )


def fit_quality(rated: Iterable[tuple[Features, Rating]]) -> Quality:
    rows = list(rated)
    published = [(features, r.verdict == "publish") for features, r in rows if r.is_sound]
    return Quality(
        sound=fit_logistic([(features, r.is_sound) for features, r in rows], QUALITY_L2, {}),
        appealing=fit_logistic(published, QUALITY_L2, {}),
    )


def build() -> Starter:
    models, japanese = [], list(read_signals("ja"))
    for examples in (read_examples("posting"), read_examples("article")):
        rated = [row for pair in out_of_fold(examples) for row in rated_features(*pair)]
        quality = fit_quality(row for row in rated if row[1].signals is None)
        models.append(SpanModel(rankers=fit_rankers(examples), quality=quality))
        japanese += [row for row in rated if row[1].signals is not None]
    english = [
        (r.signals or {}, r) for e in read_labels() if e.kind == "english" for r in e.ratings
    ]
    english += read_signals("en")
    return Starter(
        jobs=models[0],
        articles=models[1],
        candidates={"ja": fit_quality(japanese), "en": fit_quality(english)},
    )


if __name__ == "__main__":
    STARTER_PATH.write_text(build().model_dump_json(indent=0) + "\n", encoding="utf-8")
