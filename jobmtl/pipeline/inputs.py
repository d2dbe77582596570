"""Reading the user's files for a command, and saying what was read and what was left out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from jobmtl.config import Config, with_settings
from jobmtl.config.tree import ColumnRole, Columns
from jobmtl.data.columns import ROLES, USUAL_ROLES, training_roles
from jobmtl.data.labels import label_key, relabelled
from jobmtl.data.marks import count_marks
from jobmtl.data.postings import BadRow, PostingFile, read_postings
from jobmtl.data.splits import NOTHING_TO_LEARN, Splits, cross_validation, split
from jobmtl.errors import DataError, SettingsError, suggest
from jobmtl.reports.console import as_ranges, say
from jobmtl.schema import TASKS, Posting, can_score
from jobmtl.storage import Location
from jobmtl.text.tokenizer import open_tagger
from jobmtl.text.vectors import check_vectors_file

ColumnNames = Mapping[ColumnRole, str | Sequence[str] | None]
"""For each role, its column: several to join for the body, or None to leave the role out."""

RANGES_SHOWN = 50


def named_columns(columns: ColumnNames | None) -> Columns:
    columns = columns or {}
    if unknown := [role for role in columns if role not in ROLES]:
        raise SettingsError(f"columns has no role {unknown[0]}. {suggest(unknown[0], ROLES)}")
    given = {role: columns[role] or [] for role in ROLES if role in columns}
    return {role: [names] if isinstance(names, str) else [*names] for role, names in given.items()}


def read_file(
    location: Location,
    named: Columns,
    remembered: Columns | None = None,
    roles: Collection[ColumnRole] = USUAL_ROLES,
) -> PostingFile:
    file = read_postings(location, named, remembered, roles)
    say(describe_columns(file))
    _say_left_out((row.number, row.reason) for row in file.bad_rows)
    check_usable(file)
    return file


def read_training_data(data: Location, config: Config) -> tuple[list[Posting], Config]:
    """The settings come back with the columns that were taken, for the model to remember."""
    if config.vectors.path is not None:
        check_vectors_file(Path(config.vectors.path).expanduser())
    if config.text.dictionary is not None:
        open_tagger(config.text.dictionary)
    file = read_file(data, config.data.columns, roles=training_roles(config.data))
    present = {label_key(label) for posting in file.postings for label in posting.categories}
    if absent := [old for old in config.data.labels if label_key(old) not in present]:
        say(f"No row has the category {' or '.join(absent)}, which data.labels names.")
    postings = relabelled(file.postings, config.data.labels)
    if not config.data.unlabelled_rows:
        numbers = (entry.number for entry in file if isinstance(entry.parsed, Posting))
        _say_left_out(
            (number, NOTHING_TO_LEARN)
            for number, posting in zip(numbers, postings, strict=True)
            if not can_score([posting], TASKS)
        )
    return postings, with_settings(config, {"data.columns": file.columns})


def read_splits(
    data: Location, valid: Location | None, test: Location | None, config: Config
) -> tuple[Splits, Config]:
    postings, config = read_training_data(data, config)
    labels = {label for posting in postings for label in posting.categories}

    def held_out(file: Location | None) -> list[Posting] | None:
        if file is None:
            return None
        rows = read_file(file, {}, config.data.columns).postings
        return relabelled(rows, config.data.labels, labels)

    splits = split(postings, config.data, held_out(valid), held_out(test))
    uses = {"train": splits.train, "validate": splits.valid, "test": splits.test}
    say(f"Rows: {', '.join(f'{len(rows):,} to {use}' for use, rows in uses.items() if rows)}.")
    for use, rows in uses.items():
        _say_model_labelled(f" to {use}", rows)
    if splits.how:
        say(f"Held out {splits.how}.")
    _say_unlabelled(postings, [splits], config)
    return splits, config


def read_folds(data: Location, count: int, config: Config) -> tuple[list[Splits], Config]:
    postings, config = read_training_data(data, config)
    folds = cross_validation(postings, config.data, count)
    say(f"Folds: {count}, held out {folds[0].how}.")
    _say_model_labelled("", postings)
    _say_unlabelled(postings, folds, config)
    return folds, config


def describe_columns(file: PostingFile) -> str:
    taken = ", ".join(
        role if names == [role] else f"{role}={'+'.join(names)}"
        for role, names in file.columns.items()
        if names
    )
    unused = f"; not used: {', '.join(file.unused_columns)}" if file.unused_columns else ""
    rows = f"{file.table.path}: {file.table.count:,} rows with {taken}{unused}."
    return "\n".join([rows, *file.table.source.notes])


def check_usable(file: PostingFile) -> None:
    if not any(isinstance(entry.parsed, Posting) for entry in file):
        first = next(iter(file)).parsed
        assert isinstance(first, BadRow)
        raise DataError(
            f"No row of {file.table.path} can be used. Row {first.number}: {first.reason} "
            "If that is the wrong column, give --column body=NAME."
        )


def _say_model_labelled(use: str, rows: Sequence[Posting]) -> None:
    if marks := count_marks(rows):
        totals = {task: sum(row.teaches(task) for row in rows) for task in TASKS}
        each = (f"{task} {marks[task]:,} of {total:,}" for task, total in totals.items() if total)
        say(f"Model-labelled answers{use}: {', '.join(each)}.")


def _say_unlabelled(postings: Sequence[Posting], folds: Sequence[Splits], config: Config) -> None:
    limit, total = config.data.unlabelled_rows, sum(not can_score([p], TASKS) for p in postings)
    if not (limit and total):
        return
    fewest, most = (pick(len(fold.unlabelled) for fold in folds) for pick in (min, max))
    used = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    line = (
        f"Rows with only a body: {used} of {total:,} add to the vocabulary, word vectors and idf."
    )
    if fewest < total:
        beyond = f"are beyond data.unlabelled_rows={limit}, " if total > limit else ""
        line += f" The others {beyond}are near-duplicates or would reveal held-out rows."
    say(line)


def _say_left_out(rows: Iterable[tuple[int, str]]) -> None:
    by_reason = defaultdict(list)
    for number, reason in rows:
        by_reason[reason].append(number)
    for reason, numbers in by_reason.items():
        listed = ", which `jobmtl check` lists" if len(numbers) > RANGES_SHOWN else ""
        say(f"Can't use row {as_ranges(numbers, RANGES_SHOWN)}{listed}. {reason}")
