"""Results go to standard output; everything else goes to standard error."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

results = Console(highlight=False)
notes = Console(stderr=True, highlight=False)


def say(text: str) -> None:
    """As it is: brackets in a path or a label are not markup, and a command isn't wrapped."""
    notes.print(text, markup=False, emoji=False, soft_wrap=True)


def in_runs(numbers: Sequence[int], most: int | None = None) -> str:
    """Such as `2, 5-9 and 40 more`."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    text = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:most])
    more = len(numbers) - sum(map(len, runs[:most]))
    return text + f" and {more:,} more" * bool(more)
