"""Japanese headlines that are grammatical by construction: a whole span, a frame and a job title.

Start at `composer.py`, then read downwards:

1. `composer.py` puts the best hooks and titles into the board's frames (`frames.py`), and orders
   the results by their chance of being published (`quality.py`).
2. `analysis.py` ranks one posting's hooks and titles with linear models (`linear.py`).
3. `hooks.py` lists noun phrases and clauses, and `statements.py` an article's shortened sentences,
   from the chunks of `chunks.py`. Their features are in `sentence_features.py`, `hook_features.py`
   and `topics.py`.
4. `titles.py` lists job titles, with the help of `job_names.py`, `cues.py` and `internship.py`.

`starter.py` loads the weights that ship, and `fitting.py` refines them on a board's own rows.
"""
