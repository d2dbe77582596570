"""`jobmtl.label`: choose the rows, say what will be sent, ask, and write the file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, cast

from jobmtl.config.llm import LlmSettings, llm_settings
from jobmtl.data.output import ROW_FORMATS
from jobmtl.errors import LlmError, SettingsError, suggest
from jobmtl.labelling.journal import Journal
from jobmtl.pipeline.inputs import ColumnNames, named_columns, read_file
from jobmtl.pipeline.predict import check_row_count
from jobmtl.reports.console import HOW_TO_RESUME, notes, say
from jobmtl.reports.names import as_rows
from jobmtl.schema import LABELS, Label, Posting, checked_options
from jobmtl.storage import Location, checked_destination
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
    (journal := Journal(path)).check(resume)
    file = read_file(data, named_columns(columns))
    check_row_count(file, path)

    from jobmtl.labelling.output import write_labelled
    from jobmtl.labelling.run import Labelled, label_rows
    from jobmtl.labelling.teacher import Teacher
    from jobmtl.reports.progress import LabellingDisplay

    teacher = Teacher(file.postings, wanted, listed, options, settings)
    if "category" in wanted and "category" not in teacher.fill:
        say("No row has a category and none is listed with --category, so none is filled in.")
    if not teacher.fill:
        raise SettingsError("Nothing can be filled in. Hooks need Japanese, and categories a list.")
    chosen = _choose(file.postings, teacher, rows)
    _announce(chosen, teacher, journal, settings)
    if not confirm():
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
        count = write_labelled(
            file, teacher.fill, lambda row: result.labels.get(teacher.key(row), {}), path
        )
        journal.note_output()
        lost = f", and not the {n:,} that can't be read" if (n := file.table.count - count) else ""
        say(f"Wrote {as_rows(count)} to {path}{lost}.")
    _check_finished(result, len(chosen), journal)
    journal.remove()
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


def _choose(postings: Sequence[Posting], teacher: Teacher, count: int | None) -> Rows:
    from jobmtl.labelling.selection import choose_rows

    if count is None:
        return {teacher.key(row): row for row in postings if teacher.lacking(row)}
    say(f"Choosing {as_rows(count)}.")
    chosen: dict[str, Posting] = {}
    # A row gains most from a headline, and least from hooks.
    for label in sorted(teacher.fill, key=lambda name: name != "headline"):
        needs = [
            label in teacher.lacking(row) and teacher.key(row) not in chosen for row in postings
        ]
        if len(chosen) < count and any(needs):
            lacking, others = (
                [row for row, need in zip(postings, needs, strict=True) if need == kind]
                for kind in (True, False)
            )
            picked = choose_rows(lacking, others, count - len(chosen), teacher.tokenizer)
            chosen |= {teacher.key(row): row for row in picked}
    return chosen


def _announce(rows: Rows, teacher: Teacher, journal: Journal, settings: LlmSettings) -> None:
    from jobmtl.labelling.run import tokens_to_send

    new = {key: row for key, row in rows.items() if not journal.answers(key)}
    if answered := len(rows) - len(new):
        say(f"Answered before, and not paid for again: {as_rows(answered)}.")
    say(
        f"To send: {as_rows(len(new))}, about {tokens_to_send(new, teacher):,} tokens, to "
        f"{settings.model} at {settings.url}."
    )
    say("Answers add to that, and a row whose labels fail the guards is sent once more.")


def _report(result: Labelled) -> None:
    for title, counts in {"Filled in": result.filled, "Left empty": result.left_empty}.items():
        if counts:
            say(f"{title}: {', '.join(f'{n} {counts[n]:,}' for n in LABELS if counts[n])}.")
    for reason, count in result.unreadable.items():
        say(f"For {as_rows(count)}: {reason}")
    if (usage := result.usage).requests:
        say(
            f"{usage.requests:,} requests: {usage.sent:,} tokens sent, {usage.received:,} received."
        )


def _check_finished(result: Labelled, rows: int, journal: Journal) -> None:
    """Raises `LlmError` unless every row was answered, and to some use."""
    if result.unanswered:
        ((reason, _),) = result.unanswered.most_common(1)
        problem = f"No answer for {rows - len(result.labels):,} of {as_rows(rows)}. {reason}"
    elif result.is_nonsense or len(result.labels) < rows:
        remedy = "Mend the cause above, or try" if result.unreadable else "Try"
        problem = f"The last answers were of no use. {remedy} a more capable JOBMTL_LLM_MODEL."
    else:
        return
    raise LlmError(f"{problem}\n{_how_to_resume(journal)}" if journal.path.exists() else problem)


def _how_to_resume(journal: Journal) -> str:
    return f"The answers so far are in {journal.path}. To go on:\n  {HOW_TO_RESUME.get()}"
