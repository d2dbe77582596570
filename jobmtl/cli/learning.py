"""The one pipeline behind `train` and `tune`: prepare, fit on Ray, save. Only the fit differs."""

from collections.abc import Callable

from jobmtl.artifacts.phrases import load_phrases
from jobmtl.cli.console import results, say
from jobmtl.cluster.checkpoints import checkpoint_place
from jobmtl.cluster.resources import in_words, plan_for_cluster
from jobmtl.cluster.session import ray_session
from jobmtl.cluster.train import Job
from jobmtl.config import Config
from jobmtl.data.splits import Splits
from jobmtl.model.transformer import is_t5
from jobmtl.reports.page import evaluation_page
from jobmtl.reports.scores import evaluation_table
from jobmtl.training.cache import cache_folder, prepare_cached
from jobmtl.training.events import Trained
from jobmtl.training.finish import Finished, finish
from jobmtl.training.prepare import Prepared
from jobmtl.training.run_folder import RunFolder


def learn(
    run: RunFolder,
    splits: Splits,
    config: Config,
    fit: Callable[[Job], Trained],
    workers: int,
    trials: int = 1,
) -> Finished:
    with ray_session():
        plan = plan_for_cluster(config.resources, workers, trials)
        say("Preparing words and vectors.")
        prepared, was_cached = prepare_cached(splits.train, splits.valid, config)
        if was_cached:
            say(f"Took them from the cache in {cache_folder()}.")
        say(_describe(prepared))
        run.save_inputs(splits, prepared.vectors)
        each = in_words(plan.cpus, plan.gpus)
        at_once = f", {plan.runs_at_once} trials at a time" if plan.runs_at_once > 1 else ""
        say(f"Training on {workers} worker{'s' * (workers > 1)} with {each}{at_once}.")
        job = Job.of(prepared, plan, checkpoint_place(run, plan))
        trained = fit(job)

    say(f"Calibrating and scoring the weights of epoch {trained.best.epoch}.")
    finished = finish(run, splits, prepared, trained)
    job.checkpoints.remove_folder()
    rows = "test rows" if finished.held_out == "test" else "validation rows"
    results.print(evaluation_table(finished.evaluation, rows))
    language, phrases = prepared.lexicon.language, load_phrases(finished.model)
    page = evaluation_page(finished.evaluation, f"the {finished.held_out} split", language, phrases)
    run.report.write_text(page, encoding="utf-8")
    say(f"Saved the run in {run.path}. Its report is {run.report}.")
    return finished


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
