"""Asking a large language model, which drafts for a prediction or labels rows for training.

1. `prompt.py` builds the question for both uses, and reads the answer.
2. `chat.py` sends it to an OpenAI-compatible server, within the budget of `tokens.py`.
3. `grounding.py` finds the faults that only such a model's texts have. They pass the filter too.

The two uses are `inference/drafts.py` and `labelling/`.
"""
