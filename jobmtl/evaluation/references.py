"""Whose answers each task is scored against: people's or a model's, and never a mixture."""

from collections.abc import Iterator, Sequence

from jobmtl.data.marks import count_marks, of_one_kind
from jobmtl.evaluation.verdicts import MIN_ROWS
from jobmtl.schema import TASKS, Posting, Task


def model_labelled_tasks(postings: Sequence[Posting]) -> list[Task]:
    """Those where people's answers are too few for a verdict, and fewer than a model's."""
    marks = count_marks(postings)
    return [
        task
        for task in TASKS
        if sum(p.teaches(task) for p in postings) - marks[task] < min(MIN_ROWS, marks[task])
    ]


def references_of(postings: Sequence[Posting]) -> list[Posting]:
    """Every row, with only the answers that count in scores."""
    return of_one_kind(postings, model_labelled_tasks(postings))


def sample_rows(postings: Sequence[Posting], limit: int) -> list[int]:
    """`limit` rows, evenly spread, and up to as many again for each task that few rows score."""

    def thinned(rows: Sequence[int]) -> Sequence[int]:
        return rows if len(rows) <= limit else [rows[n * len(rows) // limit] for n in range(limit)]

    chosen, references = set(thinned(range(len(postings)))), references_of(postings)
    for task in TASKS:
        answered = [row for row, posting in enumerate(references) if posting.teaches(task)]
        # Thinning all rows alike would lose most of those answers.
        if 2 * len(answered) < len(postings):
            chosen.update(thinned(answered))
    return sorted(chosen)


def model_labelled_warnings(tasks: Sequence[Task]) -> Iterator[str]:
    if tasks:
        yield (
            f"The references for the {' and '.join(', '.join(tasks).rsplit(', ', 1))} are "
            "model-labelled, so those scores measure only agreement with the model that labelled "
            f"them. To score an output against people's answers, give {MIN_ROWS} or more."
        )
