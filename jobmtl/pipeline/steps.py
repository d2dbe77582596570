"""The steps before and after fitting, which `train`, `tune` and `ablate` share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from jobmtl.artifacts.serialization import dump_prepared, load_prepared, load_top_phrases
from jobmtl.config import Config, with_settings
from jobmtl.data.marks import count_marks
from jobmtl.data.splits import Splits
from jobmtl.evaluation.references import model_labelled_tasks, references_of, sample_rows
from jobmtl.model.pretrained import is_t5
from jobmtl.reports.console import say, show, show_table
from jobmtl.reports.names import SPLITS, as_rows
from jobmtl.reports.page import evaluation_page
from jobmtl.reports.run import Search, run_sections
from jobmtl.reports.scores import evaluation_table
from jobmtl.reports.verdicts import run_warnings, verdict_lines
from jobmtl.runs.finish import Finished, OnDevice, finish
from jobmtl.runs.folder import PREPARED, RunFolder
from jobmtl.runs.resume import read_spec
from jobmtl.storage import write_page
from jobmtl.training.cache import cache_folder, prepare_cached
from jobmtl.training.checkpoint import CheckpointFolder
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import Trained
from jobmtl.training.prepare import Prepared

# A score on this many rows is within about 0.01 of that on any larger number.
_MAX_SCORED_ROWS = 5000


def within_scoring_limit(splits: Splits) -> Splits:
    """Without the held-out rows that would take long to predict and change no score."""
    parts = {"valid": splits.valid, "test": splits.test}
    for name, rows in parts.items():
        parts[name] = [rows[row] for row in sample_rows(rows, _MAX_SCORED_ROWS)]
        if len(parts[name]) < len(rows):
            say(f"Scoring {len(parts[name]):,} of the {as_rows(len(rows), SPLITS[name])}.")
    return replace(splits, valid=parts["valid"], test=parts["test"])


def prepare_run(
    folder: RunFolder, splits: Splits, config: Config, name: str = PREPARED, min_valid_rows: int = 0
) -> tuple[Corpus, Prepared]:
    """The prepared validation rows are those that choose epochs and trials."""
    corpus, prepared = _prepare(folder, splits, config, name)
    spec, rows = read_spec(folder), corpus.selection_rows
    if spec and spec.selects_on_repeats:
        rows = list(range(len(splits.valid)))
    if limit := config.train.valid_rows:
        sample = sample_rows([splits.valid[row] for row in rows], max(limit, min_valid_rows))
        rows = [rows[n] for n in sample]
    if len(rows) < len(splits.valid):
        valid = [splits.valid[row] for row in rows]
        prepared = replace(prepared, valid=valid, valid_bodies=corpus.valid.subset(rows))
    if skipped := _describe_skipped_headlines(splits, prepared):
        say(skipped)
    say(_describe_validation(corpus, prepared))
    return corpus, prepared


def _prepare(
    folder: RunFolder, splits: Splits, config: Config, name: str
) -> tuple[Corpus, Prepared]:
    """A resumed run takes what it prepared before: its checkpoints fit no other vocabulary."""
    saved = CheckpointFolder(folder.checkpoints / name)
    if content := saved.latest():
        say("Resuming, with the run's own settings, rows and word vectors.")
        data = load_prepared(content)
        corpus = Corpus(splits, with_settings(config, {"text.language": data.lexicon.language}))
        return corpus, Prepared.of(corpus, data)
    say("Preparing words and vectors.")
    prepared, was_cached = prepare_cached(corpus := Corpus(splits, config))
    if was_cached:
        say(f"Took them from the cache in {cache_folder()}.")
    say(_describe(prepared))
    saved.save(dump_prepared(prepared.data))
    return corpus, prepared


def finish_run(
    folder: RunFolder,
    corpus: Corpus,
    prepared: Prepared,
    finalists: Sequence[Trained],
    on_device: OnDevice,
) -> Finished:
    say("Calibrating and scoring the best weights.")
    finished = finish(folder, corpus, prepared, finalists, on_device)
    rows = as_rows(finished.evaluation.rows, SPLITS[finished.held_out])
    show_table(evaluation_table(finished.evaluation, rows))
    return finished


def write_report(folder: RunFolder, finished: Finished, search: Search | None = None) -> None:
    page = evaluation_page(
        finished.evaluation,
        f"the {finished.held_out} split",
        finished.model.manifest.config.text.language,
        load_top_phrases(finished.model),
        run_sections(finished, search),
    )
    write_page(page, folder.report)
    say(f"Saved the run in {folder.path}. Its report is {folder.report}.")


def print_verdicts(finished: Finished) -> None:
    for warning in run_warnings(finished.evaluations):
        say(f"Warning: {warning}")
    show(verdict_lines(finished.evaluation))
    if any(verdict.outcome == "too_few_rows" for verdict in finished.evaluation.verdicts.values()):
        say("To measure every output, raise data.test_share, or give --test a file of new rows.")


def _describe_skipped_headlines(splits: Splits, prepared: Prepared) -> str | None:
    """Counted from the examples, which may have come from the cache or an interrupted run."""
    targets = prepared.examples.targets.get("headline")
    if targets is None or not prepared.config.text.supported_headlines:
        return None
    total = sum(row.teaches("headline") for row in splits.train)
    if not (skipped := total - np.count_nonzero(np.diff(targets.offsets))):
        return None
    return (
        f"Left out {skipped:,} of the {total:,} training headlines, which their bodies don't "
        "support. Those rows still teach their other outputs."
    )


def _describe_validation(corpus: Corpus, prepared: Prepared) -> str:
    """The counts for the scores that each epoch and trial prints."""
    valid, by_model = references_of(prepared.valid), model_labelled_tasks(prepared.valid)
    total, new = len(corpus.splits.valid), len(corpus.calibration_rows)
    counts = {task: sum(bool(row.answer(task)) for row in valid) for task in prepared.lexicon.tasks}
    kinds = dict.fromkeys(count_marks(prepared.valid), " (people's)")
    kinds |= dict.fromkeys(by_model, " (model-labelled)")
    each = [f"{task} {count:,}{kinds.get(task, '')}" for task, count in counts.items()]
    if any(len(row.categories) > 1 for row in valid):
        each.insert(1, f"labels {sum(bool(row.categories) for row in valid):,}")
    scored = f"Each epoch is scored on {as_rows(len(valid), 'validation')}: {', '.join(each)}."
    if new == total:
        return scored
    repeats = f"Warning: {total - new:,} of the {total:,} validation rows repeat training rows"
    if len(corpus.selection_rows) == new and len(valid) <= new:
        return f"{repeats}, so they won't choose or calibrate the model.\n{scored}"
    calibration = f"only the other {new:,} will" if new else "no rows will"
    return (
        f"{repeats}. They will choose the epoch, which favours one that has memorised them, and "
        f"{calibration} calibrate the model. "
        f"Give other --valid rows, or leave out --valid.\n{scored}"
    )


def _describe(prepared: Prepared) -> str:
    lexicon = prepared.lexicon
    language = "Japanese" if lexicon.language == "ja" else "English"
    learning = f"Learning {', '.join(lexicon.tasks)} in {language}"
    if lexicon.backbone is None:
        return (
            f"{learning}. The vocabulary has {len(lexicon.words):,} words; "
            f"fastText covers {prepared.vectors.coverage:.1%} of them."
        )
    has_decoder = lexicon.outputs and is_t5(lexicon.backbone.architecture)
    return (
        f"{learning} with the {'encoder and decoder' if has_decoder else 'encoder'} of "
        f"{prepared.config.pretrained.model}, reading up to {lexicon.backbone.max_tokens} subwords."
    )
