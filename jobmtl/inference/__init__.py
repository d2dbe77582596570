"""From a trained network to predictions, in three steps. Start at `predictor.py`.

1. Generate (`generate.py`): beam search and the other generators propose phrases and headlines.
2. Filter (`filter.py`): every proposal is checked for false claims, bad form and the options.
3. Rerank (`rerank.py`): the category and the texts are chosen together, by `features.py`.

With the option `llm`, a large language model then drafts more headlines (`drafter.py`), which are
filtered and reranked too (`drafts.py`).

"Phrase" is the short job title as an output; `title` is the phrase that a headline should contain.
A "key" is a word without width or letter case.
"""
