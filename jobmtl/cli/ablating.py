"""An ablation from its first model, or from where it was interrupted, to its tables."""

from collections.abc import Iterator, Sequence

from jobmtl.cli.learning import prepare_once
from jobmtl.cluster.ablate import Cell, Fold, run_cells
from jobmtl.cluster.job import Job, RemoteCheckpoints
from jobmtl.cluster.resources import plan_for_cluster
from jobmtl.cluster.session import ray_session
from jobmtl.config import Config
from jobmtl.data.splits import Splits
from jobmtl.errors import TrainingError
from jobmtl.reports.console import notes, results, say
from jobmtl.reports.page import ablation_page
from jobmtl.reports.progress import AblationDisplay
from jobmtl.reports.scores import comparison_table
from jobmtl.runs.ablation import Ablation, tables
from jobmtl.runs.folder import PREPARED, RunFolder
from jobmtl.schema import Prediction, Task
from jobmtl.storage import write_page
from jobmtl.training.memory import worker_bytes


def run_ablation(
    run: RunFolder, folds: Sequence[Splits], tasks: Sequence[Task], config: Config
) -> None:
    ablation, numbers = Ablation.of(tasks, config), range(1, len(folds) + 1)
    cells = [Cell(fold, variant) for fold in numbers for variant in ablation.variants]
    left = [cell for cell in cells if not (run.path / _file(cell)).exists()]
    done = f", of which {len(cells) - len(left)} are done" * (left != cells)
    say(f"{len(ablation.variants)} variants on {len(folds)} folds: {len(cells)} models{done}.")
    failures = _train(run, folds, config, left, len(cells)) if left else []

    predictions = {
        variant.name: [
            run.read_json(_file(Cell(fold, variant)), list[Prediction]) or [] for fold in numbers
        ]
        for variant in ablation.variants
    }
    found = tables(ablation, folds, {name: own for name, own in predictions.items() if all(own)})
    for comparison in found.comparisons:
        results.print(comparison_table(comparison, found.folds))
    if found.comparisons:
        run.save_config(config)
        run.save_json("tables.json", found)
        write_page(ablation_page(found), run.report)
        say(f"Saved the run in {run.path}. Its report is {run.report}.")
    if failures:
        raise TrainingError(f"{len(failures)} of the models failed. The first: {failures[0]}")


def _train(
    run: RunFolder, folds: Sequence[Splits], config: Config, cells: list[Cell], total: int
) -> list[str]:
    """Why each model that failed did."""
    failures = []

    def prepared_folds() -> Iterator[Fold]:
        plan, checkpoints = None, RemoteCheckpoints.under(run.checkpoints)
        for fold in sorted({cell.fold for cell in cells}):
            prepared = prepare_once(run, folds[fold - 1], config, f"{PREPARED}-{fold}")
            if plan is None:
                estimate = worker_bytes(prepared, prepared.config)
                plan = plan_for_cluster(config.resources, 1, len(cells), estimate)
                say(f"Training on {plan}.")
            own = [cell for cell in cells if cell.fold == fold]
            yield Job.of(prepared, plan, checkpoints), folds[fold - 1], own

    def keep(cell: Cell, outcome: list[Prediction] | str) -> None:
        if isinstance(outcome, str):
            failures.append(outcome)
        else:
            pairs = zip(folds[cell.fold - 1].test, outcome, strict=True)
            rows = [{"id": row.id} | own.model_dump(exclude_defaults=True) for row, own in pairs]
            run.save_json(_file(cell), rows)
        display(cell.variant.name, cell.fold, outcome if isinstance(outcome, str) else None)

    with ray_session(), AblationDisplay(notes, total, total - len(cells)) as display:
        # Before the slow work, to refuse at once what the cluster can't give.
        plan_for_cluster(config.resources, 1)
        run_cells(prepared_folds(), keep)
    return failures


def _file(cell: Cell) -> str:
    return f"predictions/{cell.name}.json"
