"""`jobmtl rating sheet` and `jobmtl rating tally`."""

import os
import random
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from jobmtl.artifacts.folder import ModelFolder
from jobmtl.artifacts.store import find_model
from jobmtl.data.duplicates import SketchCache
from jobmtl.errors import DataError, ModelError, SettingsError
from jobmtl.pipeline.evaluate import matched
from jobmtl.pipeline.inputs import ColumnNames, named_columns, read_file
from jobmtl.rating.key import KEY_SUFFIX, find_key, key_beside, make_key, read_key
from jobmtl.rating.ratings import read_sheet
from jobmtl.rating.sheet import SHEET_FORMATS, write_sheet
from jobmtl.rating.systems import MODEL_LABELLED, REFERENCE, Answer, answers_in_file
from jobmtl.rating.words import words_by_language
from jobmtl.reports.console import say
from jobmtl.schema import Options, Posting
from jobmtl.storage import Location, StoragePath, atomic_write, checked_destination
from jobmtl.text.tokenizer import detect_language

if TYPE_CHECKING:
    from jobmtl.rating.tally import Tally


def make_sheet(
    data: Location,
    out: Location,
    *,
    models: Sequence[str],
    against: Mapping[str, str],
    rows: int,
    seed: int,
    options: Options,
    columns: ColumnNames | None = None,
) -> None:
    """Write a blind sheet for a random sample of the postings, and its key beside it."""
    _check_systems(models, against, options)
    path = _new_sheet(out, data)
    folders = {model if models[1:] else "model": _headline_model(model) for model in models}
    first = next(iter(folders.values()), None)
    remembered = first.manifest.config.data.columns if first else None
    postings = read_file(data, named_columns(columns), remembered).postings
    rivals = {name: _rival(name, file, postings) for name, file in against.items()}

    from jobmtl.evaluation.clusters import clusters_of

    sketches = SketchCache()
    usable = _untrained_rows(postings, folders, sketches)
    chosen = random.Random(seed).sample(usable, min(rows, len(usable)))
    sample = [postings[row] for row in chosen]
    bodies = [posting.body for posting in sample]
    answers = {name: _predict(folder, bodies, options) for name, folder in folders.items()}
    answers |= {name: [given[row] for row in chosen] for name, given in rivals.items()}
    sources = {name: folder.manifest.name for name, folder in folders.items()} | dict(against)
    clusters = clusters_of(sample, sketches, _known_companies(first)).tolist()
    key = make_key(sample, clusters, answers, sources, seed)
    if not key.headlines:
        raise DataError("No system has a headline for the postings drawn. Give more --rows.")

    # The key goes first: a sheet without one could be filled in, but never tallied.
    with atomic_write(key_beside(path)) as partial:
        partial.write_text(key.model_dump_json(indent=1), encoding="utf-8")
    try:
        write_sheet(key, bodies, words_by_language()[detect_language(bodies)], path)
    except BaseException:
        key_beside(path).remove()
        raise
    say(f"Wrote {len(key.headlines):,} headlines for {len(sample):,} postings to {path}.")
    say(f"Send editors only the sheet. Keep {key_beside(path)}, which says whose each headline is.")


def tally_sheets(sheets: Sequence[Location], key_file: Location | None = None) -> "Tally":
    """Tally one or more editors' copies of a sheet."""
    paths = list(map(StoragePath.at, sheets))
    for number, path in enumerate(paths):
        if path.name.endswith(KEY_SUFFIX):
            raise DataError(f"{path} is a key. Name only sheets, and give the key with --key.")
        if path in paths[:number]:
            raise DataError(f"{path} is named twice. Name each editor's copy once.")
    filled = list(map(read_sheet, paths))
    key = read_key(StoragePath.at(key_file)) if key_file else find_key(paths, filled[0].tag)
    ratings = {str(sheet.path): sheet.ratings(key) for sheet in filled}
    if not any(ratings.values()):
        raise DataError(
            f"None of the {len(key.headlines):,} headlines has a verdict. "
            "Fill in the sheet and save it, or name the editors' copies."
        )
    warnings = [warning for sheet in filled for warning in sheet.warnings(key)]
    for warning in warnings:
        say(f"Warning: {warning}")

    from jobmtl.rating.tally import tally

    return tally(key, ratings, warnings)


def _check_systems(models: Sequence[str], against: Mapping[str, str], options: Options) -> None:
    if not models and not against:
        raise SettingsError("There is nothing to rate. Give --model MODEL or --against NAME=FILE.")
    if not models and any(value is not None for value in options.values()):
        raise SettingsError("--board and --max-chars apply only to a model. Add --model MODEL.")
    names = [REFERENCE, MODEL_LABELLED, *(["model"] if len(models) == 1 else models), *against]
    if twice := [name for name in names if names.count(name) > 1]:
        raise SettingsError(f"Two systems would be called {twice[0]}. Rename or drop one.")


def _new_sheet(out: Location, data: Location) -> StoragePath:
    path = checked_destination(os.fspath(out), SHEET_FORMATS, os.fspath(data))
    # Even beside an empty sheet or none, the key may be all that decodes the editors' copies.
    for existing in (path, key_beside(path)):
        if existing.exists():
            raise DataError(
                f"{existing} exists, and editors' work may depend on it. Give another --out."
            )
    return path


def _headline_model(model: str) -> ModelFolder:
    folder = find_model(model)
    if "headline" not in folder.manifest.tasks:
        raise ModelError(f"{model} writes no headlines. Give a model that was trained on some.")
    return folder


def _rival(name: str, file: str, postings: Sequence[Posting]) -> list[Answer]:
    answers = answers_in_file(file, postings, matched(name, file, postings))
    if not any(answer.headline for answer in answers):
        raise DataError(f"{file} has no headlines. Put them in a column called headline.")
    if any(not 0 <= (answer.quality or 0) <= 1 for answer in answers):
        say(f"Warning: the quality in {file} isn't a chance from 0 to 1, so it is ignored.")
        return [answer.model_copy(update={"quality": None}) for answer in answers]
    return answers


def _untrained_rows(
    postings: Sequence[Posting], folders: Mapping[str, ModelFolder], sketches: SketchCache
) -> list[int]:
    """A model may recite a training row's headline, and editors' time is too dear for that."""
    rows = list(range(len(postings)))
    for name, folder in folders.items():
        from jobmtl.artifacts.serialization import exposure_of

        exposure = exposure_of(folder, postings, sketches)
        if not (rows := [row for row in rows if not exposure.trained[row]]):
            raise DataError(f"No posting is new to {name}. Give others, like its test.jsonl.")
        if trained := int(exposure.trained.sum()):
            say(f"Left out {trained:,} rows that {name} trained on, or their near-duplicates.")
        if validated := int(exposure.validated[rows].sum()):
            say(
                f"Warning: {name} was chosen and calibrated on {validated:,} of the {len(rows):,} "
                "rows to draw from, so its ratings may be optimistic. Rate test rows."
            )
    return rows


def _predict(folder: ModelFolder, bodies: list[str], options: Options) -> list[Answer]:
    from jobmtl.artifacts.serialization import load_predictor

    predictions = load_predictor(folder).predict_many(bodies, **options)
    return [Answer.of(prediction.headline, prediction.model_dump()) for prediction in predictions]


def _known_companies(folder: ModelFolder | None) -> frozenset[str]:
    if folder is None:
        return frozenset()
    from jobmtl.artifacts.serialization import load_stats

    return load_stats(folder).companies
