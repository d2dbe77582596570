"""`jobmtl.tune`."""

import os
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jobmtl.artifacts.store import Store
from jobmtl.cluster import chosen_workers
from jobmtl.config.loading import checked, flatten
from jobmtl.config.search import SearchSettings, heaviest, load_search, usable_space
from jobmtl.data.splits import Splits
from jobmtl.errors import SettingsError
from jobmtl.evaluation.verdicts import why_unearned
from jobmtl.pipeline.inputs import ColumnNames
from jobmtl.pipeline.run import Run, RunRequest, RunResult, given_settings, load_run
from jobmtl.reports.console import notes, say, show_table
from jobmtl.reports.names import SPLITS, as_rows
from jobmtl.runs.folder import TRIALS
from jobmtl.storage import Location

if TYPE_CHECKING:
    from jobmtl.runs.finish import Finished

# These shape the result, so they are saved with the run. The budget may change when it resumes.
_SAVED_OPTIONS = {"workers", "grace_epochs"}
# Trials differ by less than epochs do, so it takes more rows to tell them apart.
_VALID_ROWS = 2000


def tune(
    data: Location | None = None,
    *,
    valid: Location | None = None,
    test: Location | None = None,
    out: Location | None = None,
    workers: int | None = None,
    resume: bool = False,
    trials: int | None = None,
    minutes: float | None = None,
    promote: bool = True,
    search: Location | None = None,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: ColumnNames | None = None,
) -> RunResult:
    """Search the loss schedule and the architecture, and put the best model in the store.

    `search` is a YAML file like tune/search.yaml, which the other arguments override.
    """
    started = time.time()
    paths = {"data": data, "valid": valid, "test": test, "config": config}
    arguments: dict[str, Any] = {name: os.fspath(path) for name, path in paths.items() if path}
    arguments |= {k: v for k, v in {"trials": trials, "minutes": minutes}.items() if v is not None}
    from_file = load_search(Path(search)).model_dump(exclude_unset=True) if search else {}
    asked = checked(SearchSettings, from_file | arguments | chosen_workers(workers))
    if asked.data is None:
        raise SettingsError("No data to search on. Name a file: jobmtl tune DATA")
    # A store that can't be reached should show now, and not hours from now.
    Store().latest()

    stated = asked.model_fields_set
    given = given_settings(asked.config if "config" in stated else None, settings, columns)
    options, defaults = (
        asked.model_dump(include=n) for n in (_SAVED_OPTIONS & stated, _SAVED_OPTIONS)
    )
    request = RunRequest("tune", asked.data, asked.valid, asked.test, given, options, defaults)
    run = load_run(request, out, resume)
    if run.spec.is_finished:
        return run.result()
    (splits,), fixed = run.folds, dict(flatten(settings or {}))
    space = usable_space(asked.space, run.spec.config, splits.tasks, fixed)
    space_json = asked.model_copy(update={"space": space}).model_dump(mode="json")["space"]
    run = run.with_option("space", space_json, is_given="space" in stated)
    saved = {name: run.spec.options[name] for name in (*_SAVED_OPTIONS, "space")}

    with run.in_progress():
        from jobmtl.pipeline.steps import within_scoring_limit

        deadline = started + 60 * asked.minutes if asked.minutes else None
        asked = checked(SearchSettings, asked.model_dump() | saved)
        scored = within_scoring_limit(splits)
        _add_to_store(_search(run, scored, asked, deadline), scored, promote)
    return run.result()


def _search(
    run: Run, splits: Splits, settings: SearchSettings, deadline: float | None
) -> "Finished":
    from jobmtl.cluster.job import Job, run_on_worker
    from jobmtl.cluster.session import ray_session
    from jobmtl.cluster.tune import search
    from jobmtl.evaluation.references import model_labelled_tasks
    from jobmtl.pipeline.steps import finish_run, prepare_run, write_report
    from jobmtl.reports.plots import shown
    from jobmtl.reports.progress import SearchDisplay
    from jobmtl.reports.run import Search
    from jobmtl.reports.scores import finalists_table, gain_table
    from jobmtl.runs.trials import Trial
    from jobmtl.training.memory import worker_bytes

    folder, config = run.folder, run.spec.config
    trials = folder.read_json(TRIALS, list[Trial]) or []
    say(f"Searching {', '.join(settings.space) or 'nothing: --set fixes all that applies'}.")
    if kept := [trial for trial in trials if trial.is_scored]:
        say(f"Keeping {len(kept)} finished {'trials' if len(kept) > 1 else 'trial'}.")

    with ray_session() as cluster:
        count = settings.trials if settings.space else 1
        plan = cluster.plan(config.resources, settings.workers, count)
        corpus, prepared = prepare_run(folder, splits, config, min_valid_rows=_VALID_ROWS)
        folder.save_inputs(run.folds[0], prepared.vectors)
        if plan.runs_at_once > 1:
            memory = worker_bytes(prepared, heaviest(settings.space, prepared.config))
            plan = cluster.plan(config.resources, settings.workers, count, memory)
        say(f"Training on {plan}.")
        job = replace(Job.of(prepared, plan, folder.checkpoints), deadline=deadline)
        with SearchDisplay(notes, settings.trials, job.epochs, deadline, kept) as display:

            def on_change(trial: Trial) -> None:
                folder.save_json(TRIALS, trials)
                display(trial)

            finalists = search(job, settings, trials, on_change)
        on_device = partial(run_on_worker, plan)
        finished = finish_run(folder, corpus, prepared, list(finalists.values()), on_device)

    number = list(finalists)[finished.winner]
    searched = Search(
        trials,
        number,
        settings.space,
        config,
        dict(zip(finalists, finished.calibrated, strict=True)),
    )
    if len(finalists) > 1:
        by_model = model_labelled_tasks([splits.valid[row] for row in corpus.selection_rows])
        show_table(finalists_table(searched.calibrated, finished.selection_counts, by_model))
    if finished.gain:
        title = f"Trial {number} against the first, on the {SPLITS[finished.held_out]} rows"
        show_table(gain_table(title, finished.gain, finished.evaluation.model_labelled))
    if number == 1:
        say("No trial beat the first, the settings as given, on the validation rows.")
    else:
        changes = [f"{key}={shown(new)}" for key, (_, new) in searched.changes.items()]
        say(f"Trial {number} was chosen. It changed {' '.join(changes) or 'no setting'}.")
    write_report(folder, finished, searched)
    return finished


def _add_to_store(finished: "Finished", splits: Splits, promote: bool) -> None:
    from jobmtl.pipeline.steps import print_verdicts
    from jobmtl.reports.scores import scores_table
    from jobmtl.runs.promotion import Decision, promote_if_better

    store, manifest = Store(), finished.model.manifest
    stored, name = store.add(finished.model), manifest.name
    decision = Decision(False, "--no-promote was given")
    if promote:
        held_out = splits.parts[finished.held_out]
        decision = promote_if_better(store, stored, held_out, splits.sketches)
    if decision.rows:
        title = f"On {as_rows(decision.rows, 'held-out')} that neither model trained on"
        show_table(scores_table(title, decision.scores, decision.counts, decision.model_labelled))
        if decision.is_optimistic:
            say("Warning: These rows chose the new model, so they favour it. Give --test rows.")
    print_verdicts(finished)
    unearned = why_unearned(manifest.verdicts, manifest.config.score)
    if decision.promoted:
        but = f" But {unearned}." if unearned else ""
        say(f"Model {name} is now current in {store.path}: {decision.reason}.{but}")
        return
    say(f"Model {name} is in {store.path}, but isn't current: {decision.reason}.")
    if unearned and unearned != decision.reason:
        say(f"It hasn't earned promotion: {unearned}.")
    say(f"To serve it all the same: jobmtl serve {name}")
    anyway = " against that advice" if unearned else ""
    say(f"To make it current{anyway}: jobmtl models promote {name}")
