"""What a board's people have labelled: the examples and categories that the teacher is shown."""

import heapq
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import numpy as np

from jobmtl.llm.prompt import EXAMPLES
from jobmtl.schema import TASKS, Posting
from jobmtl.signals.retriever import TERMS_COMPARED
from jobmtl.signals.tfidf import Terms, TfIdfIndex
from jobmtl.text.hashing import HashedTokens
from jobmtl.text.tokenizer import Tokenizer

# More rows would hardly bring nearer examples.
_MAX_ROWS = 5000
# Beyond this many categories, a posting is offered its neighbours' and then the commonest.
MAX_CATEGORIES, _NEIGHBOURS = 200, 50


class BoardExamples:
    def __init__(
        self, postings: Sequence[Posting], categories: Sequence[str], tokenizer: Tokenizer
    ) -> None:
        """`categories` are the user's list. Without one, they are those that the rows have."""
        counts = Counter(label for posting in postings for label in posting.categories)
        self.categories = list(categories) or [label for label, _ in counts.most_common()]
        self.phrases = {phrase for row in postings if (phrase := own_answers(row).get("phrase"))}
        self._tokenizer = tokenizer
        rows = heapq.nlargest(_MAX_ROWS, filter(own_answers, postings), key=_worth_as_example)
        self._index = TfIdfIndex.build(rows, lambda n: self._tokens(rows[n])) if rows else None
        self._lists = self._index.inverted(TERMS_COMPARED) if self._index else None

    def nearest(self, posting: Posting) -> list[Posting]:
        """Nearest first, and never the posting itself."""
        if self._index is None or self._lists is None:
            return []
        query = self._index.tfidf.vector(Terms.of(self._tokens(posting))).pruned(TERMS_COMPARED)
        cosines = self._lists.cosines(query, len(rows := self._index.postings))
        order = np.argsort(-cosines, kind="stable").tolist()
        return [rows[n] for n in order if rows[n].body != posting.body]

    def categories_for(self, nearest: Sequence[Posting]) -> list[str]:
        if len(self.categories) <= MAX_CATEGORIES:
            return self.categories
        known = set(self.categories)
        near = [c for row in nearest[:_NEIGHBOURS] for c in row.categories if c in known]
        return list(dict.fromkeys([*near, *self.categories]))[:MAX_CATEGORIES]

    def _tokens(self, posting: Posting) -> HashedTokens:
        return HashedTokens.of(self._tokenizer.split(posting.body).pieces)


def shown(nearest: Sequence[Posting]) -> list[dict[str, str]]:
    """The first few that differ. Those with a headline go first, since most rows may have none."""
    examples: list[dict[str, str]] = []
    for row in sorted(
        nearest, key=lambda row: not row.headline or "headline" in row.model_labelled
    ):
        if len(examples) == EXAMPLES:
            break
        if (answers := own_answers(row)) not in examples:
            examples.append(answers)
    return examples


def own_answers(posting: Posting) -> dict[str, str]:
    """A person's. The model's own earlier answers would teach it nothing of the board."""
    tasks = (task for task in TASKS if task not in posting.model_labelled)
    return {task: answer for task in tasks if (answer := posting.answer(task))}


def _worth_as_example(posting: Posting) -> tuple[bool, bool, int]:
    """The hash samples evenly from a file in any order."""
    answers = own_answers(posting)
    return "headline" in answers, "phrase" in answers, crc32(posting.body.encode())
