"""`jobmtl tune`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from jobmtl.cli import options
from jobmtl.config import load_config
from jobmtl.config.loading import checked
from jobmtl.config.search import SearchSettings, load_search, usable_space
from jobmtl.errors import SettingsError
from jobmtl.reports.console import results, say

if TYPE_CHECKING:
    from jobmtl.artifacts.folder import ModelFolder
    from jobmtl.schema import Posting


def tune(
    context: Context,
    data: Annotated[str | None, Argument(metavar="DATA", help=options.DATA_HELP)] = None,
    valid: options.Valid = None,
    test: options.Test = None,
    out: options.Out = None,
    workers: options.Workers = None,
    resume: options.Resume = False,
    trials: Annotated[int | None, Option(metavar="N", help="Most trials; 8 by default.")] = None,
    minutes: Annotated[
        float | None, Option(metavar="M", help="End the trials this long after the start.")
    ] = None,
    promote: Annotated[bool, Option(help="Make the best model current, if it earns that.")] = True,
    search: Annotated[
        Path | None, Option(metavar="YAML", help="Data, space and budget, like tune/search.yaml.")
    ] = None,
    preset: options.Preset = None,
    assignments: options.Assignments = None,
    columns: options.ColumnNames = None,
) -> None:
    """Search the loss schedule and the architecture, and put the best model in the store."""
    started = time.time()

    from jobmtl.artifacts.store import Store
    from jobmtl.cli.inputs import read_inputs
    from jobmtl.cli.runs import open_run
    from jobmtl.runs.folder import RunSpec

    flags = {"data": data, "valid": valid, "test": test, "config": preset}
    budget = {"workers": workers, "trials": trials, "minutes": minutes}
    given = {name: value for name, value in (flags | budget).items() if value is not None}
    settings = checked(SearchSettings, (dict(load_search(search)) if search else {}) | given)
    if settings.data is None:
        raise SettingsError("No data to search on. Name a file: jobmtl tune DATA")
    deadline = started + 60 * settings.minutes if settings.minutes else None
    config = load_config(settings.config, assignments or [])
    # A store that can't be reached should show now, and not hours from now.
    Store().latest()

    splits, config = read_inputs(settings.data, settings.valid, settings.test, config, columns)
    fixed = [assignment.partition("=")[0].strip() for assignment in assignments or []]
    space = usable_space(settings.space, config, splits.tasks, fixed)
    settings = settings.model_copy(update={"space": space})
    binding = settings.model_dump(include={"workers", "grace_epochs", "space"})
    with open_run(context, out, resume, RunSpec.of("tune", [splits], config, **binding)) as run:
        from jobmtl.cli.searching import run_search

        model = run_search(run, splits, config, settings, deadline)
        _store(model, splits.test or splits.valid, promote)


def _store(model: "ModelFolder", held_out: "list[Posting]", promote: bool) -> None:
    from jobmtl.artifacts.store import Store
    from jobmtl.reports.scores import scores_table
    from jobmtl.runs.promotion import Verdict, promote_if_better

    store = Store()
    stored, name = store.add(model), model.manifest.name
    verdict = Verdict(False, "--no-promote was given")
    if promote:
        verdict = promote_if_better(store, stored, held_out)
    if verdict.rows:
        title = f"On {verdict.rows:,} held-out rows that neither model trained on"
        results.print(scores_table(title, verdict.scores))
    if verdict.promoted:
        say(f"Model {name} is now current in {store.path}: {verdict.reason}.")
    else:
        say(f"Model {name} is in {store.path}, but isn't current: {verdict.reason}.")
        say(f"To make it current: jobmtl models promote {name}")
