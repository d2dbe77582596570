"""Tells a person's answers from those that a large language model gave."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from jobmtl.schema import TASKS, Posting, Task


def marked_tasks(posting: Posting) -> list[Task]:
    """The tasks whose answer is model-labelled. A mark with no answer behind it means nothing."""
    return [task for task in TASKS if task in posting.model_labelled and posting.teaches(task)]


def count_marks(postings: Iterable[Posting]) -> Counter[Task]:
    return Counter(task for posting in postings for task in marked_tasks(posting))


def of_one_kind(postings: Iterable[Posting], by_model: Collection[Task]) -> list[Posting]:
    """Every row, with only a model's answers to the tasks `by_model`, and people's to the rest."""

    def kept(posting: Posting) -> Posting:
        dropped = {*marked_tasks(posting)} ^ {*by_model}
        blanks: dict[str, Any] = {task: None for task in dropped if task != "category"}
        if "category" in dropped:
            blanks["categories"] = ()
        return posting.changed(**blanks) if blanks else posting

    return list(map(kept, postings))
