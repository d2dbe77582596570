"""`jobmtl tune`."""

import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from jobmtl.cli import options
from jobmtl.cli.console import notes, results, say
from jobmtl.config import load_config
from jobmtl.config.loading import checked
from jobmtl.config.search import SearchSettings, Space, load_search, usable_space
from jobmtl.errors import SettingsError

if TYPE_CHECKING:
    from jobmtl.artifacts.folder import ModelFolder
    from jobmtl.cluster.train import Job
    from jobmtl.schema import Posting
    from jobmtl.training.events import Trained
    from jobmtl.training.run_folder import RunFolder


def tune(
    data: Annotated[Path | None, Argument(metavar="DATA", help=options.DATA_HELP)] = None,
    valid: options.Valid = None,
    out: options.Out = None,
    workers: Annotated[int | None, Option(metavar="N", help="DDP workers for each trial.")] = None,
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
    from jobmtl.cli.inputs import read_inputs
    from jobmtl.training.run_folder import new_run_folder

    flags = {"data": data, "valid": valid, "config": preset}
    budget = {"workers": workers, "trials": trials, "minutes": minutes}
    given = {name: value for name, value in (flags | budget).items() if value is not None}
    settings = checked(SearchSettings, (dict(load_search(search)) if search else {}) | given)
    if settings.data is None:
        raise SettingsError("No data to search on. Name a file: jobmtl tune DATA")
    deadline = time.time() + 60 * settings.minutes if settings.minutes else None
    config = load_config(settings.config, assignments or [])

    with new_run_folder(out) as run:
        splits, config = read_inputs(settings.data, settings.valid, config, columns)
        fixed = [assignment.partition("=")[0].strip() for assignment in assignments or []]
        space = usable_space(settings.space, config, splits.tasks, fixed)

        from jobmtl.cli.learning import learn

        fit = partial(_search, run=run, space=space, count=settings.trials, deadline=deadline)
        finished = learn(run, splits, config, fit, settings.workers, settings.trials)
    _store(finished.model, splits.test or splits.valid, promote)


def _search(
    job: "Job", run: "RunFolder", space: Space, count: int, deadline: float | None
) -> "Trained":
    from jobmtl.cluster.tune import search
    from jobmtl.reports.progress import SearchDisplay

    with SearchDisplay(notes, count, job.config.train.epochs, deadline) as display:
        best, trained, trials = search(replace(job, deadline=deadline), space, count, display)
    run.save_json("trials.json", [asdict(trial) for trial in trials])
    say(f"Trial {best.number} is the best on the validation rows.")
    return trained


def _store(model: "ModelFolder", held_out: "list[Posting]", promote: bool) -> None:
    from jobmtl.artifacts.store import Store
    from jobmtl.reports.scores import scores_table
    from jobmtl.training.promotion import Verdict, promote_if_better

    store = Store()
    stored, name = store.add(model), model.manifest.name
    verdict = Verdict(False, "--no-promote was given")
    if promote:
        verdict = promote_if_better(store, stored, held_out)
    if verdict.rows:
        title = f"On {verdict.rows:,} held-out rows that neither model trained on"
        results.print(scores_table(title, verdict.scores))
    if verdict.promoted:
        say(f"Model {name} is now current in {store.place}: {verdict.reason}.")
    else:
        say(f"Model {name} is in {store.place}, but isn't current: {verdict.reason}.")
        say(f"To make it current: jobmtl models promote {name}")
