"""What evaluation needs to know of the training rows, as the model folder keeps it."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.evaluation.agreement import Judge
from jobmtl.evaluation.audit.auditor import Auditor
from jobmtl.evaluation.audit.morphology import Analyzer, squeeze
from jobmtl.evaluation.audit.names import Usage, bare_company_name
from jobmtl.evaluation.metrics import is_japanese
from jobmtl.schema import Posting

# These bound the time to fit, and the model folder's size.
_MAX_BODIES = 5000
_MAX_COMPANIES = 200_000
_TEXTS, _ARRAYS = "evaluation.json", "evaluation.safetensors"


class _Texts(BaseModel):
    companies: list[str]
    usage: Usage
    labels: list[str]
    judge_labels: list[str]
    judge_grams: list[str]


@dataclass(frozen=True)
class TrainingSetStats:
    """`TrainingSetStats()` knows nothing: the measures that need it are left out."""

    companies: frozenset[str] = frozenset()
    """As `bare_company_name` gives them."""
    headlines: NDArray[np.uint64] = field(default_factory=lambda: headline_hashes([]))
    usage: Usage = field(default_factory=Usage)
    labels: frozenset[str] = frozenset()
    """The board's own recurring labels in headlines."""
    judge: Judge | None = None

    @classmethod
    def fit(cls, train: Sequence[Posting]) -> "TrainingSetStats":
        counts = Counter(bare_company_name(posting.company) for posting in train if posting.company)
        companies = frozenset(key for key, _ in counts.most_common(_MAX_COMPANIES))
        rows = np.random.default_rng(0).permutation(len(train))[:_MAX_BODIES]
        sample = [train[row] for row in rows if train[row].headline]
        japanese = is_japanese(sample)
        usage = Usage.fit(sample, japanese)
        labels = Auditor(Analyzer(japanese), usage, companies).recurring_labels(sample)
        headlines = np.unique(headline_hashes([p.headline for p in train if p.headline]))
        return cls(companies, headlines, usage, frozenset(labels), Judge.fit(train))

    @classmethod
    def load(cls, folder: ModelFolder) -> "TrainingSetStats":
        texts = _Texts.model_validate_json(folder.read(_TEXTS))
        arrays = safetensors.numpy.load(folder.read(_ARRAYS))
        judge = None
        if "judge" in arrays:
            judge = Judge(texts.judge_labels, texts.judge_grams, arrays["judge"])
        companies, labels = frozenset(texts.companies), frozenset(texts.labels)
        return cls(companies, arrays["headlines"], texts.usage, labels, judge)

    def files(self) -> dict[str, bytes]:
        judge = self.judge
        texts = _Texts(
            companies=sorted(self.companies),
            usage=self.usage,
            labels=sorted(self.labels),
            judge_labels=judge.labels if judge else [],
            judge_grams=judge.grams if judge else [],
        )
        arrays: dict[str, NDArray[Any]] = {"headlines": self.headlines}
        if judge:
            arrays["judge"] = judge.weights
        return {_TEXTS: texts.model_dump_json().encode(), _ARRAYS: safetensors.numpy.save(arrays)}

    def auditor(self, postings: Sequence[Posting]) -> Auditor:
        """One that also knows the companies of `postings`."""
        companies = self.companies | {bare_company_name(p.company) for p in postings if p.company}
        return Auditor(Analyzer(is_japanese(postings)), self.usage, companies, self.labels)


def headline_hashes(headlines: Sequence[str]) -> NDArray[np.uint64]:
    digests = (hashlib.blake2b(squeeze(h).encode(), digest_size=8).digest() for h in headlines)
    return np.frombuffer(b"".join(digests), dtype="<u8")
