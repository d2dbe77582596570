"""Runs every claim check on a headline, ignoring a job board's own labels such as 【PICKUP】."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from jobmtl.evaluation.audit.conditions import reversed_claims, unsupported_conditions
from jobmtl.evaluation.audit.findings import TERM, Body, Finding, letters
from jobmtl.evaluation.audit.morphology import Analyzer, Word, nfkc
from jobmtl.evaluation.audit.names import (
    WordUsage,
    unsupported_companies,
    unsupported_english_names,
    unsupported_japanese_names,
)
from jobmtl.evaluation.audit.numbers import unsupported_numbers
from jobmtl.evaluation.audit.roles import misattributed, without_other_jobs
from jobmtl.schema import Posting

# A number, a place or a working condition is a claim however many headlines make it.
_MAY_BE_LABELS = ("company", "name", "term")
_MIN_LABEL_SHARE, _MIN_LABEL_COUNT = 0.005, 10
# Without this limit, a body put in the headline column by mistake would take seconds per row.
_MAX_CHARS = 500


@dataclass(frozen=True)
class Auditor:
    analyzer: Analyzer
    usage: WordUsage
    companies: Set[str] = frozenset()
    """Known companies, normalised by `bare_company_name`."""
    labels: Set[str] = frozenset()
    """The board's own labels, from `recurring_labels`."""

    def findings(self, headline: str, body: str) -> list[Finding]:
        """Unsupported claims in headline order. Where two overlap, the more specific one wins."""
        claim, words, source = self._read(headline, body)
        found = [*self._unsupported(claim, words, source), *misattributed(claim, words, source)]
        if own := without_other_jobs(claim, source):
            found += [f._replace(kind="party") for f in self._unsupported(claim, words, own)]
            found += (
                claim.finding("party", *term.span())
                for term in TERM.finditer(claim.folded)
                if source.mentions(term[0]) and not own.mentions(term[0])
            )
        return self._reported(found)

    def _read(self, headline: str, body: str) -> tuple[Body, list[Word], Body]:
        claim = Body(nfkc(headline[:_MAX_CHARS]), self.analyzer)
        return claim, self.analyzer.words(claim.text), Body(body, self.analyzer)

    def _reported(self, found: Iterable[Finding]) -> list[Finding]:
        """Without the board's labels, and without findings that overlap an earlier one."""
        kept: list[Finding] = []
        for finding in found:
            if not any(finding.start < other.end and other.start < finding.end for other in kept):
                kept.append(finding)
        claims = [
            f for f in kept if f.kind not in _MAY_BE_LABELS or letters(f.text) not in self.labels
        ]
        return sorted(claims, key=lambda finding: finding.start)

    def _unsupported(self, headline: Body, words: list[Word], body: Body) -> Iterator[Finding]:
        yield from self._absent(headline, words, body)
        yield from reversed_claims(headline, body)

    def _absent(self, headline: Body, words: list[Word], body: Body) -> Iterator[Finding]:
        yield from unsupported_companies(headline.text, words, body, self.companies, self.usage)
        yield from unsupported_conditions(headline, body)
        yield from unsupported_numbers(headline, words, body)
        if self.analyzer.japanese:
            yield from unsupported_japanese_names(
                headline.text, words, body, self.usage, self.analyzer
            )
        else:
            yield from unsupported_english_names(headline.text, body, self.usage)

    def recurring_labels(self, train: Sequence[Posting]) -> list[str]:
        """The board's own labels: terms that many headlines have and their bodies lack.

        Most uses must be unsupported, or a popular skill that a few bodies omit would count too.
        """
        rows = [(posting.headline, posting.body) for posting in train if posting.headline]
        # The later checks take most of the time, and can neither find a label nor displace one.
        absent = (self._reported(self._absent(*self._read(*row))) for row in rows)
        unsupported = Counter(
            key
            for findings in absent
            for key in {letters(f.text) for f in findings if f.kind in _MAY_BE_LABELS}
        )
        headlines = [Body(headline, self.analyzer) for headline, _ in rows]
        return sorted(
            key
            for key, count in unsupported.items()
            if count >= max(_MIN_LABEL_COUNT, _MIN_LABEL_SHARE * len(rows))
            and 2 * count > sum(headline.mentions(key) for headline in headlines)
        )
