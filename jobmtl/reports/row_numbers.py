"""Many row numbers in few characters."""

from collections.abc import Sequence
from itertools import groupby


def in_runs(numbers: Sequence[int], most: int | None = None) -> str:
    """Such as `2, 5-9 and 40 more`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    text = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:most])
    more = len(numbers) - sum(map(len, runs[:most]))
    return text + f" and {more:,} more" * bool(more)
