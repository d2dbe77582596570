"""The steps before and after fitting, which `train`, `tune` and `ablate` share."""

from collections.abc import Sequence

from jobmtl.artifacts.serialization import dump_prepared, load_prepared, load_top_phrases
from jobmtl.config import Config, with_settings
from jobmtl.data.splits import Splits
from jobmtl.model.pretrained import is_t5
from jobmtl.reports.console import results, say
from jobmtl.reports.page import evaluation_page
from jobmtl.reports.run import Search, run_sections
from jobmtl.reports.scores import evaluation_table
from jobmtl.runs.finish import Finished, finish
from jobmtl.runs.folder import PREPARED, RunFolder
from jobmtl.storage import write_page
from jobmtl.training.cache import cache_folder, prepare_cached
from jobmtl.training.checkpoint import CheckpointFolder
from jobmtl.training.corpus import Corpus
from jobmtl.training.events import Trained
from jobmtl.training.prepare import Prepared


def prepare_run(
    folder: RunFolder, splits: Splits, config: Config, name: str = PREPARED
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
    folder: RunFolder, corpus: Corpus, prepared: Prepared, finalists: Sequence[Trained]
) -> Finished:
    say("Calibrating and scoring the best weights.")
    finished = finish(folder, corpus, prepared, finalists)
    results.print(evaluation_table(finished.evaluation, finished.rows_in_words))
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
