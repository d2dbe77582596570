"""The models that prediction consults beside the network, when `decode.joint` is on.

They have memorised the training rows, so they are no input to the network, and the weight of what
they say is fitted on validation rows.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from jobmtl.schema import TextTask
from jobmtl.signals.classifiers import LinearClassifier, TitleClassifier
from jobmtl.signals.ngrams import BigramFluency, Template, commonest_templates
from jobmtl.signals.retriever import TERMS_COMPARED, Retriever
from jobmtl.signals.tfidf import TfIdfIndex
from jobmtl.spans.composer import SpanModel
from jobmtl.spans.quality import Quality
from jobmtl.text.hashing import content_of
from jobmtl.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class AuxiliaryModels:
    retriever: Retriever
    body_classifier: LinearClassifier
    title_classifier: TitleClassifier | None
    """None unless the model has both categories and a text output."""
    japanese: bool
    spans: SpanModel | None = None
    """With `decode.spans`, for Japanese headlines."""
    quality: Quality | None = None
    """With `decode.spans`: weighs what the trained model thinks of a headline."""

    @classmethod
    def fit(
        cls, index: TfIdfIndex, labels: list[str], tasks: Sequence[TextTask], tokenizer: Tokenizer
    ) -> Self:
        numbers = {label: number for number, label in enumerate(labels)}
        row_labels = [
            [numbers[label] for label in row.categories if label in numbers]
            for row in index.postings
        ]
        outputs = {
            task: [tokenizer.split(row.answer(task) or "").keys for row in index.postings]
            for task in tasks
        }
        titles = [
            (content_of(keys), categories)
            for rows in outputs.values()
            for keys, categories in zip(rows, row_labels, strict=True)
        ]
        lists = index.inverted(TERMS_COMPARED)
        return cls(
            Retriever(index.tfidf, lists, outputs, row_labels, len(labels)),
            LinearClassifier.fit(index, labels, balanced=True),
            TitleClassifier.fit(titles, len(labels)) if titles and labels else None,
            japanese=tokenizer.language == "ja",
        )

    @cached_property
    def output_counts(self) -> dict[TextTask, Counter[tuple[str, ...]]]:
        """How many training rows have each phrase and each headline."""
        return {task: Counter(map(tuple, rows)) for task, rows in self.retriever.outputs.items()}

    @cached_property
    def fluency(self) -> dict[TextTask, BigramFluency]:
        return {
            task: BigramFluency(outputs, self.japanese)
            for task, outputs in self.output_counts.items()
        }

    @cached_property
    def templates(self) -> list[Template]:
        outputs = self.retriever.outputs
        pairs = zip(outputs.get("headline", []), outputs.get("phrase", []), strict=False)
        return commonest_templates(pairs)
