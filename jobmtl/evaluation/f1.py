"""F1 over labels, for any weighting of the rows. Shapes: N rows, W weightings, L labels."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.sparse import csr_array

from jobmtl.evaluation.row_scores import Floats, ratio


class LabelMarks:
    def __init__(self, rows: Sequence[tuple[Collection[str], Collection[str]]]) -> None:
        """Each row's true labels and its predicted ones. A row with no true one doesn't count."""
        truths = [truth for truth, _ in rows]
        guesses = [guess if truth else () for truth, guess in rows]
        names = sorted({label for labels in (*truths, *guesses) for label in labels})
        number = {name: column for column, name in enumerate(names)}

        def marks(sets: Sequence[Collection[str]]) -> csr_array:
            columns = [number[label] for labels in sets for label in labels]
            offsets = np.cumsum([0, *map(len, sets)])
            return csr_array((np.ones(len(columns)), columns, offsets), (len(sets), len(names)))

        true_NL, guessed_NL = marks(truths), marks(guesses)
        self._marks = true_NL, guessed_NL, true_NL * guessed_NL

    def micro_f1(self, weights_WN: Floats) -> Floats:
        true_W, guessed_W, right_W = ((weights_WN @ marks).sum(axis=1) for marks in self._marks)
        return ratio(2 * right_W, true_W + guessed_W)

    def macro_f1(self, weights_WN: Floats) -> Floats:
        """Over the labels that the weighted rows have."""
        true_WL, guessed_WL, right_WL = (weights_WN @ marks for marks in self._marks)
        f1_WL = np.nan_to_num(ratio(2 * right_WL, true_WL + guessed_WL))
        return ratio(f1_WL.sum(axis=1), (true_WL > 0).sum(axis=1))
