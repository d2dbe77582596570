"""What a run learns from. All that can be wrong with it shows before Ray starts."""

from pathlib import Path

from jobmtl.cli.reading import read_file, say_unusable
from jobmtl.config import Config, with_settings
from jobmtl.data.columns import parse_columns
from jobmtl.data.labels import relabelled
from jobmtl.data.postings import BadRow
from jobmtl.data.splits import NOTHING_TO_LEARN, Splits, split
from jobmtl.errors import SettingsError
from jobmtl.reports.console import say
from jobmtl.schema import TASKS, Posting
from jobmtl.text.tokenizer import open_tagger
from jobmtl.text.vectors import check_vectors_file
from jobmtl.text.words import key_of


def read_inputs(
    data: str, valid: str | None, test: str | None, config: Config, columns: list[str] | None
) -> tuple[Splits, Config]:
    postings, config = read_data(data, config, columns)
    known = {label for posting in postings for label in posting.categories}
    valid_rows, test_rows = (
        relabelled(read_file(file, {}, config.data.columns).postings, config.data.labels, known)
        if file
        else None
        for file in (valid, test)
    )
    splits = split(postings, config.data, valid_rows, test_rows)
    counts = {"train": splits.train, "validate": splits.valid, "test": splits.test}
    sizes = ", ".join(f"{len(rows):,} to {use}" for use, rows in counts.items() if rows)
    say(f"Rows: {sizes}.")
    check_fit(splits, config)
    return splits, config


def read_data(data: str, config: Config, columns: list[str] | None) -> tuple[list[Posting], Config]:
    """The settings come back with the columns that were taken, for the model to remember."""
    if config.vectors.path is not None:
        check_vectors_file(Path(config.vectors.path).expanduser())
    if config.text.dictionary is not None:
        # Workers and replicas have working folders of their own.
        dictionary = str(Path(config.text.dictionary).expanduser().absolute())
        open_tagger(dictionary)
        config = with_settings(config, {"text.dictionary": dictionary})

    file = read_file(data, config.data.columns | parse_columns(columns or []))
    present = {key_of(label) for posting in file.postings for label in posting.categories}
    if absent := [old for old in config.data.labels if key_of(old) not in present]:
        say(f"No row has the category {' or '.join(absent)}, which data.labels names.")
    postings = relabelled(file.postings, config.data.labels)
    numbers = (entry.number for entry in file if isinstance(entry.read, Posting))
    say_unusable(
        BadRow(posting.id, number, NOTHING_TO_LEARN)
        for number, posting in zip(numbers, postings, strict=True)
        if not any(map(posting.teaches, TASKS))
    )
    return postings, with_settings(config, {"data.columns": file.columns})


def check_fit(splits: Splits, config: Config) -> None:
    """Whether these settings can be used with these rows."""
    if not any(getattr(config.score, task) for task in splits.tasks):
        raise SettingsError(
            f"No output counts in the overall score. Set score.{splits.tasks[-1]} above 0."
        )
    if config.tags.variant not in (None, "class_free") and "category" not in splits.tasks:
        raise SettingsError(
            "No row has a category to mine phrases for. "
            "Add --column category=NAME, or --set tags.variant=class_free."
        )
    if config.pretrained.model is not None:
        from jobmtl.training.hub import open_backbone

        say(f"Loading {config.pretrained.model}.")
        open_backbone(config.pretrained, splits.train)
