"""The one text that scores best against a set of texts: what blandness alone can earn."""

from collections.abc import Sequence

from rouge_score.rouge_scorer import RougeScorer
from sklearn.feature_extraction.text import CountVectorizer

from jobmtl.evaluation.metrics import ScoredWords

_MAX_TEXTS = 500
_SHORTLIST = 5


def best_constant(texts: Sequence[str], words: ScoredWords) -> str:
    """Shared words, which are cheap to count for all pairs, shortlist for ROUGE-L itself."""
    texts = texts[:: -(-len(texts) // _MAX_TEXTS)]
    tokens = [words.tokenize(text) or [text] for text in texts]
    present = CountVectorizer(analyzer=list, binary=True).fit_transform(tokens)
    shared = (present @ present.T).toarray()
    overlap = (shared / (shared.diagonal()[:, None] + shared.diagonal())).sum(axis=1)
    shortlist: list[str] = list(dict.fromkeys(texts[row] for row in overlap.argsort()[::-1]))[
        :_SHORTLIST
    ]
    scorer = RougeScorer(["rougeL"], tokenizer=words)
    return max(shortlist, key=lambda ours: sum(scorer.score(t, ours)["rougeL"][-1] for t in texts))
