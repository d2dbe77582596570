"""The one text that scores best against a set of texts: what blandness alone can earn."""

from collections.abc import Sequence

from sklearn.feature_extraction.text import CountVectorizer

from jobmtl.evaluation.metrics import ScoredWords
from jobmtl.evaluation.rouge import rouge_l_f

_MAX_TEXTS = 500
_SHORTLIST = 5


def best_constant(texts: Sequence[str], words: ScoredWords) -> str:
    """Shared words, which are cheap to count for all pairs, shortlist for ROUGE-L itself."""
    texts = texts[:: -(-len(texts) // _MAX_TEXTS)]
    split = {text: words.tokenize(text) for text in texts}
    tokens = [split[text] or [text] for text in texts]
    present = CountVectorizer(analyzer=list, binary=True).fit_transform(tokens)
    shared = (present @ present.T).toarray()
    overlap = (shared / (shared.diagonal()[:, None] + shared.diagonal())).sum(axis=1)
    shortlist: list[str] = list(dict.fromkeys(texts[row] for row in overlap.argsort()[::-1]))[
        :_SHORTLIST
    ]
    return max(shortlist, key=lambda ours: sum(rouge_l_f(split[t], split[ours]) for t in texts))
