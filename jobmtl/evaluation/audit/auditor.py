"""Every check on one headline, less the board's own recurring labels."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass

from jobmtl.evaluation.audit.conditions import unsupported_conditions
from jobmtl.evaluation.audit.findings import Body, Finding, letters
from jobmtl.evaluation.audit.morphology import Analyzer, narrow
from jobmtl.evaluation.audit.names import (
    Usage,
    unsupported_companies,
    unsupported_english_names,
    unsupported_japanese_names,
)
from jobmtl.evaluation.audit.numbers import unsupported_numbers
from jobmtl.schema import Posting

# A number, a place or a working condition is a claim however many headlines make it.
_MAY_BE_LABELS = ("company", "name", "term")
_LABEL_SHARE, _LABEL_COUNT = 0.005, 10
# A body in the headline's column would take seconds a row.
_MAX_CHARS = 500


@dataclass(frozen=True)
class Auditor:
    tagger: Analyzer
    usage: Usage
    companies: Set[str] = frozenset()
    """As `company_key` gives them."""
    labels: Set[str] = frozenset()
    """As `recurring_labels` gives them."""

    def findings(self, headline: str, body: str) -> list[Finding]:
        """In the headline's order. Of two that overlap, the more specific kind stays."""
        headline, source = narrow(headline[:_MAX_CHARS]), Body(body)
        words = self.tagger.words(headline)
        kept: list[Finding] = []
        for finding in (
            *unsupported_companies(headline, words, source, self.companies, self.usage),
            *unsupported_conditions(headline, source),
            *unsupported_numbers(headline, words, source),
            *(
                unsupported_japanese_names(headline, words, source, self.usage, self.tagger)
                if self.tagger.japanese
                else unsupported_english_names(headline, source, self.usage)
            ),
        ):
            if not any(finding.start < other.end and other.start < finding.end for other in kept):
                kept.append(finding)
        claims = [
            f for f in kept if f.kind not in _MAY_BE_LABELS or letters(f.text) not in self.labels
        ]
        return sorted(claims, key=lambda finding: finding.start)

    def recurring_labels(self, past: Sequence[Posting]) -> list[str]:
        """What very many headlines carry, and most of them without their body having it.

        The second condition keeps a popular skill, which a few bodies always omit, a claim.
        """
        rows = [(posting.headline, posting.body) for posting in past if posting.headline]
        unsupported = Counter(
            key
            for row in rows
            for key in {letters(f.text) for f in self.findings(*row) if f.kind in _MAY_BE_LABELS}
        )
        headlines = [Body(headline) for headline, _ in rows]
        return sorted(
            key
            for key, count in unsupported.items()
            if count >= max(_LABEL_COUNT, _LABEL_SHARE * len(rows))
            and 2 * count > sum(headline.mentions(key) for headline in headlines)
        )
