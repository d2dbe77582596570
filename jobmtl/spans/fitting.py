"""Refines the starter on a board's rows. Its weights are the prior, so more rows outweigh them."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import log
from random import Random

from jobmtl.guards.sentences import fold
from jobmtl.schema import Posting
from jobmtl.spans.analysis import Rankers, best_sentences, hook_finder
from jobmtl.spans.chunks import content_words, read_document
from jobmtl.spans.composer import SpanModel
from jobmtl.spans.frames import MIN_EMPLOYERS, Style, parts_of
from jobmtl.spans.hooks import HookFinder
from jobmtl.spans.job_names import is_within, job_names, title_key, trade_of, without_employment
from jobmtl.spans.linear import Features, Weights, fit_listwise, fit_logistic, merged
from jobmtl.spans.overlap import bigrams, dice, share_found
from jobmtl.spans.starter import starter
from jobmtl.spans.titles import TitleFinder
from jobmtl.spans.topics import SectionedDocument

# Parsing takes about 10 ms a row, and more rows than this barely change the weights.
_MAX_ROWS = 1200
# A headline is weaker evidence than the starter's labels: it is one good answer of many.
_HOOK_L2, _TITLE_L2 = 10.0, 10.0
# A headline teaches which hook to choose only if it has this much of one, by character pairs.
_MIN_OVERLAP, _NEARLY_BEST = 0.5, 0.9
_MIN_DOCUMENTS, _MAX_BOARD_TITLES = 3, 200
# The starter's idf and hook ranker count for as much as this many of the board's rows.
_PRIOR_ROWS = 1000
# On a board of many trades, about this share of postings are the only one of theirs.
_USUAL_NOVELTY = 0.3

_Labelled = list[tuple[Features, bool]]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """All rows' tokens are needed to the end, so the garbage collector would scan them in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_collector_paused()
def fit_span_model(postings: Sequence[Posting]) -> SpanModel:
    """Some of `postings` have a headline."""
    headlined = _sampled([row for row in postings if row.headline])
    style = Style.learn([(row.headline or "", _employer(row)) for row in headlined])
    # Labelled hooks say more than a headline does, so their rows go first.
    rows = [*_sampled([row for row in postings if row.hooks]), *headlined]
    prior = starter().jobs if style.has_titles else starter().articles
    # Postings of one employer repeat its text, and would teach one sentence many times.
    rows = list({(_employer(r), r.hooks or r.headline): r for r in rows}.values())[:_MAX_ROWS]
    documents = [read_document(row.body) for row in rows]
    share = len(rows) / (len(rows) + _PRIOR_ROWS)
    rarity = _blended(prior.rankers.rarity, rarity_in(documents), share, missing=1)
    changes: dict[str, object] = {"rarity": rarity}
    if style.has_hooks:
        finders = [hook_finder(document, rarity, not style.has_titles) for document in documents]
        changes |= _hook_rankers(rows, finders, prior.rankers, share)
    if style.has_titles:
        changes |= _title_rankers(rows, documents, prior.rankers)
    return SpanModel(
        rankers=prior.rankers.model_copy(update=changes), quality=prior.quality, style=style
    )


def rarity_in(documents: Sequence[SectionedDocument]) -> dict[str, float]:
    """Each word's idf, from 0 to 1. A word in too few documents to tell is left out."""
    counts = Counter(
        lemma
        for document in documents
        for lemma in {
            word.lemma for sentence in document for word in content_words(sentence.tokens)
        }
    )
    total = len(documents)
    return {
        word: round(log(total / count) / log(total), 2)
        for word, count in sorted(counts.items())
        if count >= _MIN_DOCUMENTS
    }


def _sampled(rows: Sequence[Posting]) -> list[Posting]:
    return Random(0).sample(rows, min(len(rows), _MAX_ROWS))


def _employer(row: Posting) -> str:
    return row.company or str(row.id)


def _blended(prior: Weights, own: Weights, share: float, missing: float) -> Weights:
    return {
        name: round(share * own.get(name, missing) + (1 - share) * prior.get(name, missing), 3)
        for name in sorted({*prior, *own})
    }


def _hook_rankers(
    rows: Sequence[Posting], finders: Sequence[HookFinder], prior: Rankers, share: float
) -> dict[str, object]:
    """Fields of `Rankers`."""
    answers = [
        (hooks, f) for row, f in zip(rows, finders, strict=True) if (hooks := _hooks_of(row))
    ]
    of_sentences = (_sentence_list(finder, hooks) for hooks, finder in answers)
    fitted = fit_listwise(of_sentences, _HOOK_L2, prior.sentences)
    sentences = _blended(prior.sentences, fitted, share, missing=0)
    of_hooks = (_hook_list(finder, sentences, hooks) for hooks, finder in answers)
    fitted = fit_listwise(of_hooks, _HOOK_L2, prior.hooks)
    return {"sentences": sentences, "hooks": _blended(prior.hooks, fitted, share, missing=0)}


def _hooks_of(row: Posting) -> list[str]:
    """Those that it is labelled with, and what its headline says beside the job title."""
    hooks = list(row.hooks)
    # A model that gave both would only be counted twice.
    if row.headline and not (hooks and "headline" in row.model_labelled):
        parts = parts_of(row.headline)
        hooks.append(max(parts.before, parts.after, key=len) if parts else row.headline)
    return [fold(hook).lower() for hook in hooks]


def _sentence_list(finder: HookFinder, answers: Sequence[str]) -> _Labelled:
    wanted = list(map(bigrams, answers))
    is_good = _closest(
        [max(share_found(pairs, s.text) for pairs in wanted) for s in finder.quotable]
    )
    # Many headlines quote nothing and so teach nothing, and features take most of the time.
    if not any(is_good):
        return []
    return list(zip((features for _, features in finder.sentences()), is_good, strict=True))


def _hook_list(finder: HookFinder, of_sentences: Weights, answers: Sequence[str]) -> _Labelled:
    hooks = list(finder.hooks(best_sentences(finder, of_sentences)))
    found, wanted = [bigrams(hook.text.lower()) for hook in hooks], list(map(bigrams, answers))
    is_good = _closest([max(dice(own, pairs) for pairs in wanted) for own in found])
    if not any(is_good):
        return []
    return list(zip(map(merged, finder.features(hooks)), is_good, strict=True))


def _closest(closeness: Sequence[float]) -> list[bool]:
    """Marks those that are about as close to the answer as any, if that is close enough."""
    least = max(_NEARLY_BEST * max(closeness, default=0), _MIN_OVERLAP)
    return [value >= least for value in closeness]


def _title_rankers(
    rows: Sequence[Posting], documents: Sequence[SectionedDocument], prior: Rankers
) -> dict[str, object]:
    """Fields of `Rankers`. Where a row has no phrase, its title is the one in its headline."""
    answers = [
        (row, title, TitleFinder(document))
        for row, document in zip(rows, documents, strict=True)
        if (title := _title_of(row))
    ]
    employers = defaultdict(set)
    for row, title, _ in answers:
        employers[without_employment(title)].add(_employer(row))
    ranked = sorted(employers, key=lambda title: (-len(employers[title]), title))
    shared = [t for t in ranked if t and len(employers[t]) >= MIN_EMPLOYERS][:_MAX_BOARD_TITLES]
    found = [(title_key(title), finder.titles(shared)) for _, title, finder in answers]
    truths = [
        (title.features, is_true)
        for answer, titles in found
        for title in titles
        if (is_true := _is_true(title_key(title.text), answer)) is not None
    ]
    trades = Counter(trade_of(title) for _, title, _ in answers)
    choices = (
        [(t.features, title_key(t.text) == answer) for t in titles] for answer, titles in found
    )
    return {
        "true_titles": fit_logistic(truths, _TITLE_L2, _with_trades(prior.true_titles, trades)),
        "best_titles": fit_listwise(choices, _TITLE_L2, prior.best_titles),
        "board_titles": shared,
    }


def _with_trades(weights: Weights, trades: Counter[str]) -> Weights:
    """Lowers the trades that the board never posts, the more if it seldom posts a new one."""
    novelty = (sum(count == 1 for count in trades.values()) + 1) / (trades.total() + 1)
    doubt = min(log(novelty / _USUAL_NOVELTY), 0)
    lacking = (f"trade {trade}" for trade in sorted({*map(trade_of, job_names())} - trades.keys()))
    return weights | {name: weights.get(name, 0) + doubt for name in lacking}


def _title_of(row: Posting) -> str | None:
    parts = parts_of(row.headline or "")
    return row.phrase or (parts.title if parts else None)


def _is_true(title: str, answer: str) -> bool | None:
    """None if the answer doesn't tell: an エンジニア may or may not be an iOSエンジニア."""
    if title == answer or (title in job_names() and is_within(answer, title)):
        return True
    is_known = answer in job_names()
    return False if is_known and not is_within(title, answer) else None
