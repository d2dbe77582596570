"""`jobmtl.label`: choose the rows, say what will be sent, ask, and write the file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

from jobmtl.config.llm import LlmSettings, llm_settings
from jobmtl.data.output import ROW_FORMATS
from jobmtl.errors import DataError, LlmError, SettingsError, suggest
from jobmtl.labelling.journal import Journal
from jobmtl.pipeline.inputs import ColumnNames, named_columns, read_file
from jobmtl.pipeline.predict import check_row_count
from jobmtl.reports.console import HOW_TO_RESUME, notes, say
from jobmtl.schema import LABELS, Label, Posting, checked_options
from jobmtl.storage import Location, StoragePath, checked_destination
from jobmtl.text.cleaning import clean

if TYPE_CHECKING:
    from jobmtl.labelling.run import Labelled, Rows
    from jobmtl.labelling.teacher import Teacher


def label(
    data: Location,
    out: Location,
    *,
    rows: int | None = None,
    fill: Sequence[str] = LABELS,
    categories: Sequence[str] = (),
    board: str | None = None,
    max_chars: int | None = None,
    resume: bool = False,
    columns: ColumnNames | None = None,
    confirm: Callable[[], bool] = lambda: True,
) -> Labelled:
    """Have the model at `JOBMTL_LLM_URL` fill in what the rows lack, and write them all to `out`.

    `confirm` is called once the rows and tokens have been stated. If it is false, nothing is sent.
    """
    settings, options = llm_settings(), checked_options({"board": board, "max_chars": max_chars})
    wanted, listed = _checked_fill(fill), _checked_categories(categories)
    if rows is not None and rows < 1:
        raise SettingsError("rows must be at least 1. Leave it out to label every row.")
    path = checked_destination(str(out), ROW_FORMATS, str(data))
    journal = _open_journal(path, resume)
    file = read_file(data, named_columns(columns))
    check_row_count(file, path)

    from jobmtl.labelling.output import write_labelled
    from jobmtl.labelling.run import Labelled, label_rows
    from jobmtl.labelling.teacher import Teacher
    from jobmtl.reports.progress import LabellingDisplay

    teacher = Teacher(file.postings, wanted, listed, options)
    if "category" in wanted and "category" not in teacher.fill:
        say("No row has a category and none is listed with --category, so none is filled in.")
    chosen = _choose(file.postings, teacher, rows)
    if _announce(chosen, teacher, journal, settings) and not confirm():
        say("Nothing was sent.")
        return Labelled()
    try:
        with LabellingDisplay(notes, len(chosen)) as display:
            result = label_rows(chosen, teacher, journal, settings, display)
    except KeyboardInterrupt:
        say(f"\n{_how_to_resume(journal)}")
        raise
    _report(result)
    if result.filled or not chosen:
        write_labelled(file, teacher.fill, lambda p: result.labels.get(teacher.key(p), {}), path)
        say(f"Wrote {file.table.count:,} rows to {path}.")
    _finish(result, len(chosen), journal)
    return result


def _checked_fill(fill: Sequence[str]) -> list[Label]:
    names = [fill] if isinstance(fill, str) else list(fill)
    if unknown := [name for name in names if name not in LABELS]:
        raise SettingsError(f"Can't fill in {unknown[0]}. {suggest(unknown[0], LABELS)}")
    return cast(list[Label], names)


def _checked_categories(categories: Sequence[str]) -> list[str]:
    if isinstance(categories, str):
        raise SettingsError("categories is one string. Give a list of them.")
    return list(dict.fromkeys(filter(None, map(clean, categories))))


def _open_journal(out: StoragePath, resume: bool) -> Journal:
    """What is there already was paid for, and a person may have corrected it since."""
    journal = Journal(out)
    if journal.path.exists() and not resume:
        raise DataError(
            f"{journal.path} has the answers of an unfinished run. Add --resume, or delete it."
        )
    if out.exists() and not journal.path.exists():
        raise DataError(
            f"{out} exists, and no run on it is unfinished. Give another --out. "
            "To label more of its rows, give it as DATA."
        )
    return journal


def _choose(postings: Sequence[Posting], teacher: Teacher, count: int | None) -> Rows:
    from jobmtl.labelling.selection import choose_rows

    lacking = [row for row in postings if teacher.lacking(row)]
    if count is not None and lacking:
        # A row that lacks only its hooks, say, gains less than one that lacks its headline.
        missing = {name for row in lacking for name in teacher.lacking(row)}
        neediest = next(name for name in ("headline", *LABELS) if name in missing)
        candidates = [row for row in lacking if neediest in teacher.lacking(row)]
        labelled = [row for row in postings if neediest not in teacher.lacking(row)]
        lacking = choose_rows(candidates, labelled, count, teacher.tokenizer)
        say(f"Chose {len(lacking):,} varied rows of the {len(candidates):,} with no {neediest}.")
    return {teacher.key(row): row for row in lacking}


def _announce(rows: Rows, teacher: Teacher, journal: Journal, settings: LlmSettings) -> bool:
    """Whether any row is new."""
    from jobmtl.labelling.run import tokens_to_send

    new = {key: row for key, row in rows.items() if not journal.answers(key)}
    if answered := len(rows) - len(new):
        say(f"{answered:,} rows were answered before, and aren't paid for again.")
    if new:
        say(
            f"To send: {len(new):,} rows, about {tokens_to_send(new, teacher):,} tokens, to "
            f"{settings.model} at {settings.url}."
        )
        say("A row whose labels fail the guards is sent once more.")
    elif not rows:
        say("No row lacks anything, so none is sent.")
    return bool(new)


def _report(result: Labelled) -> None:
    for title, counts in {"Filled in": result.filled, "Left empty": result.left_empty}.items():
        if counts:
            say(f"{title}: {', '.join(f'{n} {counts[n]:,}' for n in LABELS if counts[n])}.")
    for reason, count in result.unreadable.items():
        say(f"For {count:,} rows: {reason}")
    if (usage := result.usage).requests:
        say(
            f"{usage.requests:,} requests: {usage.sent:,} tokens sent, {usage.received:,} received."
        )


def _finish(result: Labelled, rows: int, journal: Journal) -> None:
    """Raises `LlmError` unless every row was answered, and to some use."""
    if result.unanswered:
        ((reason, _),) = result.unanswered.most_common(1)
        resume = f"\n{_how_to_resume(journal)}" if journal.path.exists() else ""
        raise LlmError(
            f"{rows - len(result.labels):,} of {rows:,} rows have no answer. {reason}{resume}"
        )
    journal.remove()
    if rows and not result.filled:
        raise LlmError(
            f"No label for the first {len(result.labels):,} rows could be used, so nothing was "
            "written. Try a more capable JOBMTL_LLM_MODEL."
        )


def _how_to_resume(journal: Journal) -> str:
    return f"The answers so far are in {journal.path}. To go on:\n  {HOW_TO_RESUME.get()}"
