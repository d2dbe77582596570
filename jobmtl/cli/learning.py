"""The one pipeline behind `train`, `tune` and `ablate`: prepare, fit on Ray, calibrate, save."""

from collections.abc import Callable, Sequence

from jobmtl.artifacts.serialization import load_phrases
from jobmtl.cluster.job import Job, RemoteCheckpoints
from jobmtl.cluster.resources import plan_for_cluster
from jobmtl.cluster.session import ray_session
from jobmtl.config import Config
from jobmtl.config.search import Space, heaviest
from jobmtl.data.splits import Splits
from jobmtl.model.pretrained import is_t5
from jobmtl.reports.console import results, say
from jobmtl.reports.page import evaluation_page
from jobmtl.reports.run import Search, run_sections
from jobmtl.reports.scores import evaluation_table
from jobmtl.runs.finish import Finished, finish
from jobmtl.runs.folder import PREPARED, RunFolder
from jobmtl.storage import write_page
from jobmtl.training.cache import cache_folder, pack, prepare_cached, unpack
from jobmtl.training.checkpoint import CheckpointFolder
from jobmtl.training.events import Trained
from jobmtl.training.memory import worker_bytes
from jobmtl.training.prepare import Prepared


def learn(
    run: RunFolder,
    splits: Splits,
    config: Config,
    fit: Callable[[Job], Sequence[Trained]],
    workers: int,
    trials: int = 1,
    space: Space | None = None,
) -> Finished:
    """`fit` gives one model, or a search's finalists."""
    with ray_session():
        plan = plan_for_cluster(config.resources, workers, trials)
        prepared = prepare_once(run, splits, config)
        run.save_inputs(splits, prepared.vectors)
        if plan.runs_at_once > 1:
            estimate = worker_bytes(prepared, heaviest(space or {}, prepared.config))
            plan = plan_for_cluster(config.resources, workers, trials, estimate)
        say(f"Training on {plan}.")
        finalists = fit(Job.of(prepared, plan, RemoteCheckpoints.under(run.checkpoints)))

    say("Calibrating and scoring the best weights.")
    finished = finish(run, splits, prepared, finalists)
    results.print(evaluation_table(finished.evaluation, finished.rows_in_words))
    return finished


def prepare_once(run: RunFolder, splits: Splits, config: Config, name: str = PREPARED) -> Prepared:
    """A resumed run takes its own copy: fastText would give it other vectors."""
    kept = CheckpointFolder(run.checkpoints / name)
    if content := kept.latest():
        say("Resuming, with the words and vectors that the run has.")
        return Prepared.of(config, *unpack(content), splits.valid)
    say("Preparing words and vectors.")
    prepared, was_cached = prepare_cached(splits.train, splits.valid, config)
    if was_cached:
        say(f"Took them from the cache in {cache_folder()}.")
    say(_describe(prepared))
    kept.save(pack(prepared))
    return prepared


def report(run: RunFolder, finished: Finished, search: Search | None = None) -> None:
    page = evaluation_page(
        finished.evaluation,
        f"the {finished.held_out} split",
        finished.model.manifest.config.text.language,
        load_phrases(finished.model),
        run_sections(finished, search),
    )
    write_page(page, run.report)
    say(f"Saved the run in {run.path}. Its report is {run.report}.")


def _describe(prepared: Prepared) -> str:
    lexicon = prepared.lexicon
    language = "Japanese" if lexicon.language == "ja" else "English"
    learning = f"Learning {', '.join(lexicon.tasks)} in {language}"
    if lexicon.backbone is None:
        return (
            f"{learning}. The vocabulary has {len(lexicon.words):,} words; "
            f"fastText covers {prepared.vectors.coverage:.1%} of them."
        )
    writes = lexicon.outputs and is_t5(lexicon.backbone.architecture)
    return (
        f"{learning} with the encoder{' and decoder' * bool(writes)} of "
        f"{prepared.config.pretrained.model}, reading up to {lexicon.backbone.max_tokens} subwords."
    )
