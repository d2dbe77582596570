"""Runs every claim check on a headline, ignoring a job board's own labels such as 【PICKUP】."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from jobmtl.evaluation.audit.conditions import unsupported_conditions
from jobmtl.evaluation.audit.findings import Body, Finding, letters
from jobmtl.evaluation.audit.morphology import Analyzer, nfkc
from jobmtl.evaluation.audit.names import (
    WordUsage,
    unsupported_companies,
    unsupported_english_names,
    unsupported_japanese_names,
)
from jobmtl.evaluation.audit.numbers import unsupported_numbers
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
        headline, source = nfkc(headline[:_MAX_CHARS]), Body(body)
        words = self.analyzer.words(headline)
        kept: list[Finding] = []
        for finding in (
            *unsupported_companies(headline, words, source, self.companies, self.usage),
            *unsupported_conditions(headline, source),
            *unsupported_numbers(headline, words, source),
            *(
                unsupported_japanese_names(headline, words, source, self.usage, self.analyzer)
                if self.analyzer.japanese
                else unsupported_english_names(headline, source, self.usage)
            ),
        ):
            if not any(finding.start < other.end and other.start < finding.end for other in kept):
                kept.append(finding)
        claims = [
            f for f in kept if f.kind not in _MAY_BE_LABELS or letters(f.text) not in self.labels
        ]
        return sorted(claims, key=lambda finding: finding.start)

    def recurring_labels(self, train: Sequence[Posting]) -> list[str]:
        """The board's own labels: terms that many headlines have and their bodies lack.

        Most uses must be unsupported, or a popular skill that a few bodies omit would count too.
        """
        rows = [(posting.headline, posting.body) for posting in train if posting.headline]
        unsupported = Counter(
            key
            for row in rows
            for key in {letters(f.text) for f in self.findings(*row) if f.kind in _MAY_BE_LABELS}
        )
        headlines = [Body(headline) for headline, _ in rows]
        return sorted(
            key
            for key, count in unsupported.items()
            if count >= max(_MIN_LABEL_COUNT, _MIN_LABEL_SHARE * len(rows))
            and 2 * count > sum(headline.mentions(key) for headline in headlines)
        )
