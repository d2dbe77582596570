"""`jobmtl label`: a large language model fills in what rows lack, so that a small one can learn it.

1. `selection.py` chooses the rows that teach most.
2. `teacher.py` asks about each, with the board's `examples.py`, and checks every answer.
   `run.py` does that for many rows at once.
3. `journal.py` keeps the answers, so that none is paid for twice.
4. `output.py` writes the file's rows with their new labels.
"""
