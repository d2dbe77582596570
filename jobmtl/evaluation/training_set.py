"""What evaluation needs to know of the training rows, as the model folder keeps it."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

from jobmtl.evaluation.agreement import Judge
from jobmtl.evaluation.audit.auditor import Auditor
from jobmtl.evaluation.audit.morphology import Analyzer, fold_without_spaces
from jobmtl.evaluation.audit.names import WordUsage, bare_company_name
from jobmtl.evaluation.metrics import language_of
from jobmtl.schema import Posting
from jobmtl.text.tokenizer import Language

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
        by_language = defaultdict(list)
        for posting in sample:
            by_language[language_of(posting)].append(posting)
        ordinary, names, labels = set[str](), set[str](), set[str]()
        for language, postings in by_language.items():
            own = WordUsage.fit(postings, language == "ja")
            auditor = Auditor(Analyzer(language == "ja"), own, companies)
            ordinary |= own.ordinary
            names |= own.names
            labels.update(auditor.recurring_labels(postings))
        usage = WordUsage(ordinary=frozenset(ordinary), names=frozenset(names))
        headlines = np.unique(headline_hashes([p.headline for p in train if p.headline]))
        return cls(companies, headlines, usage, frozenset(labels), Judge.fit(train))

    def auditors(self, postings: Sequence[Posting]) -> list[Auditor]:
        """An auditor for each row, in the row's language. It also knows the rows' companies."""
        companies = self.companies | {bare_company_name(p.company) for p in postings if p.company}

        @cache
        def auditor(language: Language) -> Auditor:
            return Auditor(Analyzer(language == "ja"), self.usage, companies, self.labels)

        return [auditor(language_of(posting)) for posting in postings]


def headline_hashes(headlines: Sequence[str]) -> NDArray[np.uint64]:
    digests = (
        hashlib.blake2b(fold_without_spaces(h).encode(), digest_size=8).digest() for h in headlines
    )
    return np.frombuffer(b"".join(digests), dtype="<u8")
