"""Rules on what an output may claim, and on its form. `inference/` filters candidates by them.

A claim stands only if the posting affirms it. Start at `support.py`, then read downwards:

1. `support.py` has a rule for each kind of claim, with the two longest in `number_claims.py` and
   `title_claims.py`. Each gives a `Finding` (`findings.py`), and they share `objections.py`.
2. `claims.py` reads a headline into claims. `facts.py` looks up what a posting says of each, and
   `jobs.py` and `ownership.py` say which job it says it of.
3. Both sides are `Mention`s (`mentions.py`, `quantities.py`, `pay.py`): some words of a sentence,
   with their polarity and condition. `japanese.py` and `english.py` are the two grammars.
4. `sentences.py`, `tokens.py` and `morphology.py` parse. `wording.py` loads the word lists.

`form.py`, `free_words.py` and `companies.py` hold what is learnt from a board's own postings.
`conjugation.py` and `compounds.py` say where Japanese words may be joined and cut.
"""
