"""Results go to standard output; everything else goes to standard error."""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from itertools import groupby

from rich.console import Console, RenderableType
from rich.segment import Segments

results = Console(highlight=False)
notes = Console(stderr=True, highlight=False)

HOW_TO_RESUME = ContextVar("how_to_resume", default="make the same call with resume=True")
"""What an interrupted run tells the user. The command line sets it to the command to type."""


def say(text: str) -> None:
    """Verbatim, so that brackets in a path aren't taken for markup and a command isn't wrapped."""
    notes.print(text, markup=False, emoji=False, soft_wrap=True)


def show(lines: Iterable[str]) -> None:
    """As `say`, but among the results."""
    for line in lines:
        results.print(line, markup=False, emoji=False, soft_wrap=True)


def show_table(table: RenderableType) -> None:
    """At its own width, since squeezing it into the console's would cut off names and digits."""
    results.print(Segments(results.render(table, results.options.update_width(10_000))), crop=False)


def as_ranges(numbers: Sequence[int], most: int | None = None) -> str:
    """Row numbers, such as `2, 5-9 and 40 more`, in at `most` so many ranges."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda x: x[1] - x[0])]
    text = ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs[:most])
    more = len(numbers) - sum(map(len, runs[:most]))
    return f"{text} and {more:,} more" if more else text
