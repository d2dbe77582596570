"""What evaluation needs to know of the training rows, as the model folder keeps it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from jobmtl.evaluation.agreement import Judge
from jobmtl.evaluation.audit.auditor import Auditor
from jobmtl.evaluation.audit.morphology import Analyzer, fold_without_spaces
from jobmtl.evaluation.audit.names import WordUsage, bare_company_name
from jobmtl.evaluation.metrics import is_japanese
from jobmtl.schema import Posting

# These bound the time to fit, and the model folder's size.
_MAX_BODIES = 5000
_MAX_COMPANIES = 200_000


@dataclass(frozen=True)
class TrainingSetStats:
    """With the defaults, which know nothing, the measures that need these are left out."""

    companies: frozenset[str] = frozenset()
    """Their names, as `bare_company_name` gives them."""
    headlines: NDArray[np.uint64] = field(default_factory=lambda: headline_hashes([]))
    usage: WordUsage = field(default_factory=WordUsage)
    labels: frozenset[str] = frozenset()
    """The board's own recurring labels in headlines, such as 【PICKUP】."""
    judge: Judge | None = None

    @classmethod
    def fit(cls, train: Sequence[Posting]) -> "TrainingSetStats":
        counts = Counter(bare_company_name(posting.company) for posting in train if posting.company)
        companies = frozenset(key for key, _ in counts.most_common(_MAX_COMPANIES))
        rows = np.random.default_rng(0).permutation(len(train))[:_MAX_BODIES]
        sample = [train[row] for row in rows if train[row].headline]
        japanese = is_japanese(sample)
        usage = WordUsage.fit(sample, japanese)
        labels = Auditor(Analyzer(japanese), usage, companies).recurring_labels(sample)
        headlines = np.unique(headline_hashes([p.headline for p in train if p.headline]))
        return cls(companies, headlines, usage, frozenset(labels), Judge.fit(train))

    def auditor(self, postings: Sequence[Posting]) -> Auditor:
        """An auditor that also knows the companies of `postings`."""
        companies = self.companies | {bare_company_name(p.company) for p in postings if p.company}
        return Auditor(Analyzer(is_japanese(postings)), self.usage, companies, self.labels)


def headline_hashes(headlines: Sequence[str]) -> NDArray[np.uint64]:
    digests = (
        hashlib.blake2b(fold_without_spaces(h).encode(), digest_size=8).digest() for h in headlines
    )
    return np.frombuffer(b"".join(digests), dtype="<u8")
