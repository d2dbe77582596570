"""What each decoder may generate and how it writes, learnt from the training rows' answers."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from jobmtl.config.tree import TextConfig
from jobmtl.schema import Posting, TextTask
from jobmtl.text.form import Form
from jobmtl.text.free_words import Use, free_words
from jobmtl.text.lexicon import OutputWords
from jobmtl.text.spelling import HouseStyle
from jobmtl.text.vocabulary import Vocabulary
from jobmtl.training.tokenized import Tokenized

_SHORTLIST_MIN_COUNT = 2
# A word that bodies write with a small letter less often than this is a name.
_LOWER_CASE_SHARE = 0.02


def output_words(
    postings: Sequence[Posting],
    tokenized: Tokenized,
    used: Mapping[TextTask, Counter[str]],
    vocabulary: Vocabulary,
    config: TextConfig,
) -> dict[TextTask, OutputWords]:
    """`used` counts the answers that have each word."""
    ids, outputs = vocabulary.ids, {}
    lower_case = _lower_case(tokenized) if tokenized.language == "en" else set()
    for task, rows in tokenized.targets.items():
        answered = [row for row, words in enumerate(rows) if words.pieces]
        answers = [rows[row] for row in answered]
        uses = [
            Use(rows[row].keys, tokenized.lacked(row, rows[row]), postings[row].company)
            for row in answered
        ]
        ranked = sorted(ids, key=used[task].__getitem__, reverse=True)
        outputs[task] = OutputWords(
            ids=[ids[key] for key in ranked if used[task][key] >= config.output_min_count],
            shortlist=sum(used[task][key] >= _SHORTLIST_MIN_COUNT for key in ranked),
            free=frozenset(free_words(uses, task, tokenized.language, lower_case)),
            style=HouseStyle.learn(answers, keep=ids),
            form=Form.learn([words.keys for words in answers], sum(w.span(-1)[1] for w in answers)),
        )
    return outputs


def _lower_case(tokenized: Tokenized) -> set[str]:
    counts = np.zeros(len(tokenized.spellings), dtype=np.int64)
    for body in tokenized.bodies:
        counts[body] += 1
    every, lower = Counter[str](), Counter[str]()
    for spelling, key, count in zip(
        tokenized.spellings, tokenized.keys, counts.tolist(), strict=True
    ):
        every[key] += count
        lower[key] += count * spelling.islower()
    return {key for key, count in every.items() if lower[key] > _LOWER_CASE_SHARE * count}
