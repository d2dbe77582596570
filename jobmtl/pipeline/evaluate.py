"""`jobmtl.evaluate`."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from jobmtl.artifacts.store import find_model
from jobmtl.config.tree import Columns, DataConfig
from jobmtl.data.duplicates import SketchCache
from jobmtl.data.labels import relabelled, spelled_as
from jobmtl.data.postings import read_predictions
from jobmtl.errors import DataError, SettingsError
from jobmtl.pipeline.inputs import ColumnNames, named_columns, read_file
from jobmtl.reports.console import say
from jobmtl.runs.folder import refuse_run_file
from jobmtl.schema import TASKS, Options, Posting, Prediction, can_score
from jobmtl.storage import Location, StoragePath, checked_destination, write_page

if TYPE_CHECKING:
    from jobmtl.evaluation.evaluate import Evaluation


def evaluate(
    model: Location | Sequence[Prediction],
    data: Location | Sequence[Posting],
    *,
    against: Mapping[str, Location | Sequence[Prediction]] | None = None,
    train: Location | Sequence[Posting] | None = None,
    max_chars: int | None = None,
    board: str | None = None,
    columns: ColumnNames | None = None,
    report: Location | None = None,
) -> "Evaluation":
    """Score a model on postings whose answers are known, beside its baselines.

    `against` names other systems' predictions, to score beside them. `model` may itself be a list
    of predictions; `train` is then the rows that the audit and the agreement judge learn from.
    """
    folder = find_model(model) if isinstance(model, str | os.PathLike) else None
    source = os.fspath(data) if isinstance(data, str | os.PathLike) else None
    page = checked_destination(os.fspath(report), (".html", ".htm"), source) if report else None
    if page is not None:
        refuse_run_file(page)
    remembered = folder.manifest.config.data if folder else DataConfig()
    postings = _postings(data, named_columns(columns), remembered)
    postings = relabelled(postings, remembered.labels, folder.manifest.labels if folder else ())
    tasks = folder.manifest.tasks if folder else TASKS
    if not can_score(postings, tasks):
        raise DataError(
            f"No row has a {' or '.join(tasks)} to compare with the model's. "
            f"Name the column, like --column {tasks[-1]}=NAME."
        )
    others = {name: matched(name, given, postings) for name, given in (against or {}).items()}

    from jobmtl.artifacts import serialization
    from jobmtl.evaluation.evaluate import evaluate_predictions
    from jobmtl.evaluation.exposure import Exposure
    from jobmtl.evaluation.training_set import TrainingSetStats
    from jobmtl.reports.page import evaluation_page
    from jobmtl.text.tokenizer import detect_language

    sketches = SketchCache()
    if folder is None:
        if board is not None:
            raise SettingsError("A board applies only to a model's predictions. Give max_chars.")
        rows = None if train is None else _postings(train, named_columns(columns), remembered)
        rows = rows and relabelled(rows, {}, (label for p in postings for label in p.categories))
        stats = TrainingSetStats.fit(rows) if rows else TrainingSetStats()
        predictions = matched("model", model, postings)
        exposure = Exposure.of(sketches.of(postings), sketches.of(rows) if rows else None)
        evaluation = evaluate_predictions(
            postings,
            predictions,
            others,
            stats,
            rivals=others,
            exposure=exposure,
            sketches=sketches,
            max_chars=max_chars,
        )
    else:
        if train is not None:
            raise SettingsError("A model knows its own training rows. Leave out `train`.")
        predictor, bodies = serialization.load_predictor(folder), [row.body for row in postings]
        baselines = serialization.load_baselines(folder).predict(
            map(predictor.tokenizer.split, bodies)
        )
        if taken := sorted(baselines.keys() & others):
            raise SettingsError(f"A baseline is called {taken[0]} too. Choose another name.")
        options = Options(max_chars=max_chars, board=board)
        evaluation = evaluate_predictions(
            postings,
            predictor.predict_many(bodies, **options),
            baselines | others,
            serialization.load_stats(folder),
            model=predictor.name,
            rivals=others,
            labels=folder.manifest.labels,
            exposure=serialization.exposure_of(folder, postings, sketches),
            sketches=sketches,
            max_chars=predictor.resolve(options).max_chars["headline"],
        )

    for warning in evaluation.warnings:
        say(f"Warning: {warning}")
    if page is not None:
        name = StoragePath.at(source).name if source else "the given rows"
        phrases = serialization.load_top_phrases(folder) if folder else None
        language = detect_language([posting.body for posting in postings])
        write_page(evaluation_page(evaluation, name, language, phrases), page)
        say(f"Wrote the report to {page}.")
    return evaluation


def _postings(
    given: Location | Sequence[Posting], named: Columns, remembered: DataConfig
) -> list[Posting]:
    if isinstance(given, str | os.PathLike):
        return read_file(given, named, remembered.columns).postings
    if not all(isinstance(row, Posting) for row in given):
        raise DataError("The postings must be a file's path, or a list of jobmtl.Posting.")
    return list(given)


def matched(
    name: str, given: Location | Sequence[Prediction], postings: Sequence[Posting]
) -> list[Prediction]:
    """A system's predictions, one for each posting."""
    if not re.fullmatch(r"\w[\w .-]*", name):
        raise SettingsError(f"Predictions can't be called {name!r}. Use letters and digits.")
    if isinstance(given, str | os.PathLike):
        given = read_predictions(given, postings)
        if missing := sum(prediction.error is not None for prediction in given):
            say(f"Warning: {name} has no answer for {missing:,} rows, which count as wrong.")
    if len(given) != len(postings) or not all(isinstance(row, Prediction) for row in given):
        raise DataError(
            f"{name} has {len(given):,} rows for {len(postings):,} postings. Give one "
            "jobmtl.Prediction for each posting, in order, or a file with an id column."
        )
    return spelled_as(given, postings)
