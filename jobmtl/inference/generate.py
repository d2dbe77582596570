"""Step 1, generate: fill each posting's pool with candidates.

Beam search goes first, for the whole batch at once, and is retried where the filter accepts nothing
good. Then each `Generator` runs on each pool. To add one, write a function that yields
`Proposal(text)`, and list it in `GENERATORS`: the filter and the reranker need no change.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from jobmtl.inference.candidates import Candidate, CandidatePool, Proposal
from jobmtl.inference.decoding import BatchSearch
from jobmtl.inference.span_generator import from_more_spans, from_spans
from jobmtl.model.decoder import ANY_LENGTH
from jobmtl.signals.ngrams import Template, template_of
from jobmtl.text.hashing import is_content, is_number

Generator = Callable[[CandidatePool], Iterable[Proposal]]
"""Called for each posting and `pool.task`. The pool grows with each proposal as it is yielded."""

# For each repair, the share of the character limit that the decoder is told to fill.
_REPAIR_FILLS = (0.9, 0.7, 0.5)
# An end token with a lower log-probability than this was forced by the character limit.
_FORCED_END = -2.0
# How many of a search's best hypotheses have their faults ruled out of the next search.
_HYPOTHESES_LEARNT_FROM = 3
_ALTERNATIVE_SEARCHES = 9
# Those searches take turns at these multiples of the chosen headline's length; None is any.
_ALTERNATIVE_LENGTHS = (None, 1.3, 0.7)
_NEIGHBOURS_PROPOSED = 5
# A neighbour's headline with a smaller vote almost never wins, and scoring it takes time.
_MIN_HEADLINE_VOTE = 0.1
_MAX_EXCERPT_WORDS = 4


def generate(search: BatchSearch, generators: Sequence[Generator]) -> None:
    """Leaves each of `search.pools` with filtered and scored candidates."""

    def repair(pool: CandidatePool, attempt: int) -> int | None:
        if not _needs_repair(pool, attempt):
            return None
        return _words_to_fill(search, pool, _REPAIR_FILLS[attempt])

    _add_hypotheses(search, search.propose())
    _retry(search, search.pools, len(_REPAIR_FILLS), repair)
    _run_generators(search, search.pools, generators)


def generate_alternatives(
    search: BatchSearch,
    pools: Sequence[CandidatePool],
    select: Callable[[CandidatePool], list[Candidate]],
) -> dict[CandidatePool, list[Candidate]]:
    """Searches on until `select` finds as many different headlines as the caller asked for.

    Only this step knows that number, so it can't change which headline is chosen.
    """
    _run_generators(search, pools, [from_more_spans, _from_more_templates])
    selected = {pool: select(pool) for pool in pools}

    def diversify(pool: CandidatePool, attempt: int) -> int | None:
        chosen, *others = selected[pool]
        if len(selected[pool]) >= pool.request.options.candidates:
            return None
        # Every other search spares the chosen headline's words, which may be the only apt ones.
        search.discourage(pool, others if attempt % 2 else selected[pool])
        if (stretch := _ALTERNATIVE_LENGTHS[attempt % len(_ALTERNATIVE_LENGTHS)]) is None:
            return ANY_LENGTH
        longest = _words_to_fill(search, pool, _REPAIR_FILLS[0]) or pool.max_words
        return min(round(stretch * (len(chosen.keys) + 1)), longest)

    def select_again(searched: Sequence[CandidatePool]) -> None:
        _run_generators(search, searched, [with_title_swapped, _from_more_templates])
        selected.update({pool: select(pool) for pool in searched})

    _retry(search, pools, _ALTERNATIVE_SEARCHES, diversify, select_again)
    return selected


def _retry(
    search: BatchSearch,
    pools: Sequence[CandidatePool],
    attempts: int,
    next_length: Callable[[CandidatePool, int], int | None],
    after_search: Callable[[Sequence[CandidatePool]], None] = lambda searched: None,
) -> None:
    """The one retry loop. `next_length` is the words to ask for, or None once a pool is done."""
    for attempt in range(attempts):
        lengths = {p: length for p in pools if (length := next_length(p, attempt)) is not None}
        if not (pools := list(lengths)):
            return
        _add_hypotheses(search, search.propose_again(lengths))
        after_search(pools)


def _add_hypotheses(search: BatchSearch, found: Mapping[CandidatePool, list[Proposal]]) -> None:
    """Filters what a search found, and steers the next search away from its faults."""
    for pool, proposals in found.items():
        best = [pool.add(proposal) for proposal in proposals][:_HYPOTHESES_LEARNT_FROM]
        search.ban(pool, (key for candidate in best for key in candidate.verdict.culprits))
        search.discourage(
            pool, (c for c in best if c.verdict.resembles_avoided or c.verdict.is_disfluent)
        )


def _run_generators(
    search: BatchSearch, pools: Sequence[CandidatePool], generators: Sequence[Generator]
) -> None:
    for pool in pools:
        for generator in generators:
            for proposal in generator(pool):
                pool.add(proposal)
    search.score()


def _needs_repair(pool: CandidatePool, attempt: int) -> bool:
    """Whether to search again: the pool has no candidate yet that is worth returning."""
    if pool.filter.guards is None:
        return all(candidate.verdict.resembles_avoided for candidate in pool.accepted)
    if attempt == 0 and pool.request.options.max_chars[pool.task]:
        # A headline that the limit cut short can pass the filter, and still be unfinished.
        return all(c.likelihood and c.likelihood.end < _FORCED_END for c in pool.clean)
    return not pool.clean


def _words_to_fill(search: BatchSearch, pool: CandidatePool, share: float) -> int:
    """About how many words fill a share of the character limit, if there is a limit."""
    if (limit := pool.request.options.max_chars[pool.task]) is None:
        return ANY_LENGTH
    return min(max(int(share * limit / search.decoder.chars_per_word), 1), pool.max_words)


def from_neighbours(pool: CandidatePool) -> Iterator[Proposal]:
    """The outputs of the nearest training postings."""
    for keys, vote in pool.neighbours[:_NEIGHBOURS_PROPOSED]:
        if (pool.task == "phrase" or vote >= _MIN_HEADLINE_VOTE) and _is_writable(pool, keys):
            yield Proposal(keys, source="retrieved")


def with_title_swapped(pool: CandidatePool) -> Iterator[Proposal]:
    """Each headline proposed so far, with the likeliest job title in place of a less likely one."""
    if not (title := pool.title):
        return
    other_titles = sorted((other.keys for other in pool.titles[1:]), key=len, reverse=True)
    for old in [c for c in pool.candidates.values() if template_of(c.keys, title) is None]:
        template = next(
            filter(None, (template_of(old.keys, other) for other in other_titles)), None
        )
        if template and _is_writable(pool, template.filled(title), title):
            yield Proposal(template.filled(title), source=old.source)


def from_templates(pool: CandidatePool) -> Iterator[Proposal]:
    """If no clean headline has the job title, the commonest template that makes one."""
    if not any(template_of(candidate.keys, pool.title) for candidate in pool.clean):
        yield from _filled_templates(pool, wanted=1)


def _from_more_templates(pool: CandidatePool) -> Iterator[Proposal]:
    """Two for each alternative that was asked for."""
    return _filled_templates(pool, wanted=2 * (pool.request.options.candidates - 1))


def _filled_templates(pool: CandidatePool, wanted: int) -> Iterator[Proposal]:
    """The board's headline templates, commonest first, with the job title; then the bare title."""
    title, enough = pool.title, len(pool.clean) + wanted
    for template in [*pool.templates, Template()] if title else ():
        if len(pool.clean) >= enough:
            return
        if _is_writable(pool, template.filled(title), title):
            yield Proposal(template.filled(title), is_fluent=True, source="retrieved")


def from_excerpts(pool: CandidatePool) -> Iterator[Proposal]:
    """The last resort, if no candidate is clean: the posting's most salient words."""
    good_enough = pool.clean if pool.filter.guards else pool.accepted
    if good_enough:
        return
    keys, salience = pool.request.source_keys, pool.request.salience
    runs = [tuple(run) for has_content, run in groupby(keys, is_content) if has_content]
    excerpts = {
        *(run for run in runs if len(run) <= _MAX_EXCERPT_WORDS),
        *pairwise(keys),
        *zip(keys),
    }

    def rank(excerpt: tuple[str, ...]) -> tuple[bool, float, tuple[str, ...]]:
        is_all_words = all(is_content(key) and not is_number(key) for key in excerpt)
        return is_all_words, sum(salience[key] for key in excerpt), excerpt

    for excerpt in sorted(excerpts, key=rank, reverse=True):
        if pool.clean:
            return
        if len(excerpt) <= pool.max_words:
            yield Proposal(list(excerpt), source="spans")


def _is_writable(pool: CandidatePool, keys: list[str], title: Sequence[str] = ()) -> bool:
    """Text that comes from other postings is worth proposing only if the decoder could write it."""
    return len(keys) <= pool.max_words and pool.vocabulary.can_write(keys, also_allowed=title)


GENERATORS: tuple[Generator, ...] = (
    from_neighbours,
    with_title_swapped,
    from_spans,
    from_templates,
    from_excerpts,
)
"""They run in this order, so a new one belongs before the last resort."""
