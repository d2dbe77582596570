"""How much each row's answer counts in the loss, where a task has model-labelled answers too."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from jobmtl.model.inputs import Examples, Rows
from jobmtl.schema import Head


def with_row_weights(examples: Examples, marked: Mapping[Head, Rows], weight: float) -> Examples:
    """The `marked` rows get `weight` times a person's. A task with one kind of answer gets none.

    The weights average 1 over a task's target words in all the rows. Dividing by each batch's own
    weights instead would cancel `weight` in every batch that has no answer of a person's.
    """
    if weight == 1:
        return examples
    weights = {}
    for task, targets in examples.targets.items():
        lengths = np.diff(targets.offsets)
        if task in marked and 0 < lengths[marked[task]].sum() < lengths.sum():
            by_row = np.ones(len(examples))
            by_row[marked[task]] = weight
            weights[task] = (by_row / np.average(by_row, weights=lengths)).astype(np.float32)
    return replace(examples, weights=weights)
