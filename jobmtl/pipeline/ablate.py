"""`jobmtl ablate`: the paper's tables 4 to 7, by cross-validation."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from jobmtl.errors import DataError, TrainingError
from jobmtl.pipeline.inputs import ColumnNames
from jobmtl.pipeline.run import Run, RunRequest, given_settings, load_run
from jobmtl.reports.console import notes, say, show_table
from jobmtl.runs.folder import PREPARED
from jobmtl.schema import TASKS, Prediction, can_score
from jobmtl.storage import Location, write_page

if TYPE_CHECKING:
    from jobmtl.runs.ablation import Cell


def ablate(
    data: Location,
    *,
    folds: int | None = None,
    out: Location | None = None,
    resume: bool = False,
    config: Location | None = None,
    settings: Mapping[str, Any] | None = None,
    columns: ColumnNames | None = None,
) -> None:
    given, options = given_settings(config, settings, columns), {"folds": folds} if folds else {}
    run = load_run(
        RunRequest("ablate", data, None, None, given, options, {"folds": 10}), out, resume
    )
    if run.spec.is_finished:
        return
    tasks = [
        task
        for task in TASKS
        if all(task in fold.tasks and can_score(fold.valid, [task]) for fold in run.folds)
    ]
    if len(tasks) < 2:
        raise DataError(
            f"Every fold has only {tasks[0] if tasks else 'a few rows'}, and comparing takes two "
            "of category, phrase and headline. Name another column, like --column headline=NAME."
        )

    with run.in_progress():
        from jobmtl.reports.page import ablation_page
        from jobmtl.reports.scores import comparison_table
        from jobmtl.runs.ablation import Ablation, Cell, tables

        ablation, folder = Ablation.of(tasks, run.spec.config), run.folder
        numbers = range(1, len(run.folds) + 1)
        cells = [Cell(number, variant) for number in numbers for variant in ablation.variants]
        left = [cell for cell in cells if not (folder.path / cell.file).exists()]
        done = f", of which {len(cells) - len(left)} are done" if left != cells else ""
        say(
            f"{len(ablation.variants)} variants on {len(numbers)} folds: {len(cells)} models{done}."
        )
        failures = _train(run, left, len(cells)) if left else []

        predictions = {
            variant.name: [
                folder.read_json(Cell(number, variant).file, list[Prediction]) or []
                for number in numbers
            ]
            for variant in ablation.variants
        }
        complete = {name: by_fold for name, by_fold in predictions.items() if all(by_fold)}
        found = tables(ablation, run.folds, complete)
        for comparison in found.comparisons:
            show_table(comparison_table(comparison, found.folds))
        if found.comparisons:
            folder.save_config(run.spec.config)
            folder.save_json("tables.json", found)
            write_page(ablation_page(found), folder.report)
            say(f"Saved the run in {folder.path}. Its report is {folder.report}.")
        if failures:
            raise TrainingError(f"{len(failures)} of the models failed. The first: {failures[0]}")


def _train(run: Run, cells: "list[Cell]", total: int) -> list[str]:
    """Saves each cell's predictions. Returns the cause of each failure."""
    from jobmtl.cluster.ablate import Fold, run_cells
    from jobmtl.cluster.job import Job
    from jobmtl.cluster.session import Cluster, ray_session
    from jobmtl.pipeline.steps import prepare_run
    from jobmtl.reports.progress import AblationDisplay
    from jobmtl.training.memory import worker_bytes

    folder, config, failures = run.folder, run.spec.config, []

    def prepared_folds(cluster: Cluster) -> Iterator[Fold]:
        plan = None
        for number in sorted({cell.fold for cell in cells}):
            name = f"{PREPARED}-{number}"
            corpus, prepared = prepare_run(folder, run.folds[number - 1], config, name)
            if plan is None:
                memory = worker_bytes(prepared, prepared.config)
                plan = cluster.plan(config.resources, 1, len(cells), memory)
                say(f"Training on {plan}.")
            job = Job.of(prepared, plan, folder.checkpoints)
            yield Fold(job, corpus.completed(), [cell for cell in cells if cell.fold == number])

    with ray_session() as cluster, AblationDisplay(notes, total, total - len(cells)) as display:
        # Before the slow work, to refuse at once what the cluster can't give.
        cluster.plan(config.resources, 1)
        for cell, outcome in run_cells(prepared_folds(cluster)):
            if isinstance(outcome, str):
                failures.append(outcome)
            else:
                pairs = zip(run.folds[cell.fold - 1].test, outcome, strict=True)
                rows = [{"id": row.id} | p.model_dump(exclude_defaults=True) for row, p in pairs]
                folder.save_json(cell.file, rows)
            display(cell.variant.name, cell.fold, outcome if isinstance(outcome, str) else None)
    return failures
