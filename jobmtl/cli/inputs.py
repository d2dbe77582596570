"""What `train` and `tune` learn from. All that can be wrong with it shows before Ray starts."""

from pathlib import Path

from jobmtl.cli.console import say
from jobmtl.cli.reading import read_file
from jobmtl.config import Config, with_settings
from jobmtl.data.columns import parse_columns
from jobmtl.data.splits import Splits, split
from jobmtl.errors import SettingsError
from jobmtl.text.mecab import open_tagger
from jobmtl.text.vectors import check_vectors_file


def read_inputs(
    data: Path, valid: Path | None, config: Config, column_options: list[str] | None
) -> tuple[Splits, Config]:
    """The settings come back with the columns that were taken, for the model to remember."""
    if config.vectors.path is not None:
        check_vectors_file(Path(config.vectors.path).expanduser())
    if config.text.dictionary is not None:
        # Workers and replicas have working folders of their own.
        dictionary = str(Path(config.text.dictionary).expanduser().absolute())
        open_tagger(dictionary)
        config = with_settings(config, {"text.dictionary": dictionary})

    file = read_file(data, config.data.columns | parse_columns(column_options or []))
    given = None if valid is None else read_file(valid, {}, file.columns).postings
    splits = split(file.postings, config.data, given)
    used = len(splits.train) + (len(splits.valid) + len(splits.test) if given is None else 0)
    if unlabelled := len(file.postings) - used:
        say(f"Left out {unlabelled:,} rows that have no headline, phrase or category.")
    counts = {"train": splits.train, "validate": splits.valid, "test": splits.test}
    say(
        "Rows: "
        + ", ".join(f"{len(rows):,} to {use}" for use, rows in counts.items() if rows)
        + "."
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
    return splits, with_settings(config, {"data.columns": file.columns})
